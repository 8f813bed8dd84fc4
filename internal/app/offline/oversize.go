package offline

import (
	"bufio"
	"context"
	"io"
	"math"

	"kafkalag/internal/source/capture"
)

// measureCaptures reads an input a second time and keeps nothing, so that a capture that is too large is never loaded.
// A file's size cannot tell: it may be packed, or hold logs or other captures too. Any other fault is left to the reading proper.
func measureCaptures(ctx context.Context, in Input) error {
	again, rereadable := in.Reader.(io.ReaderAt)
	if !rereadable {
		return nil
	}
	r, err := unpack(ctx, io.NewSectionReader(again, 0, math.MaxInt64), new(int64(MaxBytes)))
	if err != nil {
		return err
	}
	text := bufio.NewReaderSize(r, longestLine)
	for {
		head, _ := text.Peek(longestLine)
		start := captureIn(head)
		if start < 0 {
			return nil
		}
		_, _ = text.Discard(start) // it was just seen
		if skipObject(text) > capture.MaxSize {
			return capture.ErrTooLarge
		}
	}
}

// skipObject gives the size of the JSON object that it passes over. It stops once that is too much for a capture.
func skipObject(text *bufio.Reader) (size int) {
	var object document
	for size <= capture.MaxSize {
		part, err := text.Peek(longestLine)
		end := scan(&object, part)
		if end >= 0 {
			part = part[:end]
		}
		skipped, _ := text.Discard(len(part))
		if size += skipped; end >= 0 || err != nil {
			break
		}
	}
	return size
}
