package offline

import (
	"bufio"
	"context"
	"io"
	"math"

	"kafkalag/internal/source/capture"
)

// measureCaptures reads an input a second time and keeps nothing, so that a capture that is too large is never loaded.
// A file's size cannot tell: it may be packed, or hold logs or other captures too.
func measureCaptures(ctx context.Context, in Input, budget capture.Budget) error {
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
		head, _ := text.Peek(longestLine) // the reading proper reports it
		start := captureIn(head)
		if start < 0 {
			return nil
		}
		_, _ = text.Discard(start) // it was just seen
		if err := budget.Copy(io.Discard, text); err != nil {
			return err
		}
	}
}
