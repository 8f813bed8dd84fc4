package offsetslog

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/observation"
)

// clockTolerance is the disagreement between clocks that is not worth correcting.
const clockTolerance = time.Second

// A Source reads the group's partition of the offsets log.
type Source interface {
	// Bounds gives the first offset and the high watermark.
	Bounds(ctx context.Context) (start, end int64, err error)
	// Fetch gives whole batches from the one that holds an offset on, transaction markers included, with the bytes moved.
	Fetch(ctx context.Context, offset int64, maxBytes int32) (batches []Batch, size int, err error)
}

// A Budget bounds one read. What it cuts off is the oldest part.
type Budget struct {
	Bytes int
	Time  time.Duration
}

// ErrNoTrace means that the log was read and does not mention the group, as on brokers that place groups by another hash.
var ErrNoTrace = errors.New("the part of it that was read holds no record of this group")

// Log is what the offsets log holds on one group. Its times are on the coordinator's clock.
type Log struct {
	source Source
	group  string
	stretch
	// end is the offset up to which the log was read, at readAt on the local clock.
	end    int64
	readAt time.Time
	// ahead is how far the coordinator's clock is ahead of the local one.
	ahead time.Duration
	// recordBytes is the mean size of the records last fetched, so that the next fetch moves few that are not wanted.
	recordBytes float64
	// replayed is nil until the records that are held have been replayed.
	replayed *replay
	// Cut is true where the budget ended the read.
	Cut bool
}

// Read goes backwards from the end of the log through the look-back, and on until
// it knows who the members were then: a stable group wrote that long ago.
func Read(ctx context.Context, source Source, live observation.Group, lookBack time.Duration, budget Budget) (*Log, error) {
	readAt := time.Now()
	start, end, err := source.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	l := &Log{source: source, group: live.ID, stretch: newStretch(end, lookBack), end: end, readAt: readAt}
	l.Cut, err = l.readBack(ctx, &l.stretch, chunks{start: start, end: end, span: firstChunk}, budget, func() bool { return l.reachesPast(live) })
	if err != nil {
		return nil, err
	}
	if l.empty() {
		return nil, ErrNoTrace
	}
	l.setClock(time.Time{}, time.Time{})
	return l, nil
}

// FromTail is FromBatches for records that are already decoded, oldest first.
func FromTail(records []*kgo.Record, end int64, group string, lookBack time.Duration) *Log {
	return FromBatches([]Batch{{decoded: records}}, end, group, lookBack)
}

// FromBatches is what the last batches of the log hold on a group, or nil if they are damaged or do not mention it. It cannot catch up.
func FromBatches(batches []Batch, end int64, group string, lookBack time.Duration) *Log {
	l := &Log{group: group, stretch: newStretch(end, lookBack), end: end}
	if l.addAll(batches, group) != nil || l.empty() {
		return nil
	}
	l.setClock(time.Time{}, time.Time{})
	return l
}

// CatchUp adds what was written since the last read.
func (l *Log) CatchUp(ctx context.Context, budget Budget) error {
	readAt := time.Now()
	_, end, err := l.source.Bounds(ctx)
	if err != nil {
		return err
	}
	if end > l.end {
		tail := newStretch(end, l.lookBack)
		l.replayed = nil
		cut, err := l.readBack(ctx, &tail, chunks{start: l.end, end: end, span: largestChunk / chunkGrowth}, budget, func() bool { return false })
		if err != nil {
			return err
		}
		if cut || tail.oldest > l.end {
			l.stretch, l.Cut = tail, cut // what was read before no longer joins up
		} else {
			l.prepend(tail)
			l.Cut = l.shed() || l.Cut
		}
		l.setClock(l.readAt, tail.reached)
	}
	l.end, l.readAt = end, readAt
	return nil
}

// Suspend frees what only a call needs, and gives about how many bytes are left.
func (l *Log) Suspend() int {
	l.source, l.replayed, l.scratch = nil, nil, nil
	bytes := l.membershipBytes
	for _, s := range l.commits.all() {
		bytes += int(unsafe.Sizeof(*s)) + cap(s.kept)*int(unsafe.Sizeof(commit{}))
	}
	return bytes
}

// ErrBroken means that what was read before no longer joins up with the log, which has been compacted or truncated.
var ErrBroken = errors.New("it has changed since it was last read")

// Resume is CatchUp for a log that was suspended.
func (l *Log) Resume(ctx context.Context, source Source, budget Budget) error {
	oldest, end := l.oldest, l.end
	l.source = source
	err := l.CatchUp(ctx, budget)
	if err == nil && (l.end < end || l.oldest != oldest && !l.Cut) {
		return ErrBroken
	}
	return err
}

// setClock corrects for a local clock that the records prove wrong. No record can be from the
// future, and one that appeared at some time was not written before the read that missed it.
func (l *Log) setClock(missedAt, appeared time.Time) {
	if atLeast := time.Until(l.newest); atLeast > l.ahead+clockTolerance {
		l.ahead = atLeast
	}
	if atMost := appeared.Sub(missedAt); !missedAt.IsZero() && atMost < l.ahead-clockTolerance {
		l.ahead = max(time.Until(l.newest), atMost-clockTolerance) // the newest record may be as old as the last read
	}
}

// Ahead is how far the coordinator's clock is known to be ahead of the local one.
func (l *Log) Ahead() time.Duration { return l.ahead.Truncate(time.Millisecond) }
