package capture

import (
	"bufio"
	"errors"
	"io"

	"kafkalag/internal/text/jsonscan"
)

// Each limit is several times the capture of a group with ten thousand partitions.
const (
	// MaxSize is that of one capture.
	MaxSize = 256 << 20
	// mostEntries counts partitions, members and the like, and mostNested the commits and other entries within those.
	// They hold for all the captures of one call together, since all are kept in memory.
	mostEntries, mostNested = 200_000, 2_000_000
	// mostCaptures is one for each group of a large cluster.
	mostCaptures = 5000
)

// The errors for what is past a limit.
var (
	ErrTooLarge = errors.New("the capture is over the limit of 256 MB; take a new one with kafka-lag capture, which writes none so large")
	ErrTooMany  = errors.New("the input is over the limit of 5,000 captures with 200,000 partitions, members and other entries, " +
		"and 2,000,000 commits and offsets within those; give fewer captures, as kafka-lag capture wrote them")
)

// A Budget counts the captures of one call against the limits.
type Budget struct{ captures, entries, nested int }

// Copy copies the capture at the start of text, for Decode. It stops as soon as a limit is passed.
func (b *Budget) Copy(to io.Writer, text *bufio.Reader) error {
	// A small step keeps the reader from refilling its whole buffer for each of many small captures.
	const step = 4096
	var object jsonscan.Object
	for {
		part, readErr := text.Peek(step)
		end := jsonscan.Scan(&object, part)
		if end >= 0 {
			part, readErr = part[:end], io.EOF
		}
		after, err := b.spend(&object)
		if err != nil {
			return err
		}
		if _, err := to.Write(part); err != nil {
			return err
		}
		_, _ = text.Discard(len(part)) // it was just seen
		if errors.Is(readErr, io.EOF) {
			*b = after
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

// spend gives the budget with one more capture.
func (b *Budget) spend(object *jsonscan.Object) (Budget, error) {
	after := Budget{b.captures + 1, b.entries + object.Entries - object.Nested, b.nested + object.Nested}
	switch {
	case object.Bytes > MaxSize:
		return after, ErrTooLarge
	case object.TooDeep:
		return after, damaged("it is nested deeper than any capture")
	case after.captures > mostCaptures || after.entries > mostEntries || after.nested > mostNested:
		return after, ErrTooMany
	}
	return after, nil
}
