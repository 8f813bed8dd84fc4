package offsetslog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kafkalag/internal/source/parallel"
	"kafkalag/internal/text/words"
)

const (
	// The first chunk is small, so that a short history costs one round trip. Chunks then grow to
	// about 2 MB of commits, which bounds the memory.
	firstChunk, chunkGrowth, largestChunk = 512, 4, 32_768
	// CommitBytes sizes a first fetch: a commit takes 60 to 100 bytes.
	CommitBytes                 = 100
	smallestFetch, largestFetch = 64 << 10, 2 << 20
)

var errOverBudget = errors.New("over budget")

// paceShare is the share of the budget's time after which a read checks that it is faster than the writers.
const paceShare = 5

// An OutrunError means that the log is written faster than the link carries it, so that no read could catch up.
type OutrunError struct{ Written, Read int64 }

func (e *OutrunError) Error() string {
	return fmt.Sprintf("the group's partition of it gets %s records/s, and this link carries %s/s", words.Number(e.Written), words.Number(e.Read))
}

// checkPace compares the records that were read back from end with those written after it.
func (l *Log) checkPace(ctx context.Context, began time.Time, reached, end int64) error {
	reading := time.Since(began).Seconds()
	_, now, err := l.source.Bounds(ctx)
	written, read := float64(now-end)/time.Since(began).Seconds(), float64(end-reached)/reading
	if err == nil && written > read {
		return &OutrunError{int64(written), int64(read)}
	}
	return nil // the next fetch reports a failure
}

// readBack takes the chunks into s until enough says so. It reports whether the budget ended first.
func (l *Log) readBack(ctx context.Context, s *stretch, c chunks, budget Budget, enough func() bool) (cut bool, err error) {
	timed, cancel := context.WithTimeout(ctx, budget.Time)
	defer cancel()
	c.log, c.bytesLeft = l, budget.Bytes
	began, end, paced := time.Now(), c.end, false
	for c.fetch(timed); c.err == nil; {
		batches, last := c.batches, c.end <= c.start
		// Once the chunks are full the read is a long one, and a fetch that proves needless costs little.
		ahead := !last && c.full
		if ahead {
			parallel.Run(func() { c.fetch(timed) }, func() { err = s.addAll(batches, l.group) })
		} else {
			err = s.addAll(batches, l.group)
		}
		if err != nil || last || enough() {
			return false, err
		}
		if s.membershipBytes > maxMembershipBytes {
			return true, nil
		}
		if !paced && time.Since(began) > budget.Time/paceShare {
			if err := l.checkPace(timed, began, c.end, end); err != nil {
				return false, err
			}
			paced = true
		}
		if !ahead {
			c.fetch(timed)
		}
	}
	overBudget := errors.Is(c.err, errOverBudget) || timed.Err() != nil && ctx.Err() == nil
	switch {
	case !overBudget:
		return false, c.err
	case s.reached.IsZero():
		return true, fmt.Errorf("its newest records could not be read within %s", words.Duration(budget.Time))
	}
	return true, nil
}

// chunks fetches [start, end) piece by piece, newest first.
type chunks struct {
	log              *Log
	start, end, span int64
	bytesLeft        int
	// batches is the chunk last fetched, or err says why there is none. full is true where chunks have stopped growing.
	batches []Batch
	err     error
	full    bool
}

func (c *chunks) fetch(ctx context.Context) {
	from := max(c.start, c.end-c.span)
	c.batches, c.err = c.fetchRange(ctx, from, c.end)
	if c.end = from; len(c.batches) > 0 {
		c.end = min(from, c.batches[0].first) // a batch that began earlier is not fetched twice
	}
	// Offsets are sparse where the log is compacted, so a chunk is sized by the records that it held.
	if c.full = countRecords(c.batches)*chunkGrowth > largestChunk && c.span >= largestChunk; !c.full {
		c.span *= chunkGrowth
	}
}

func (c *chunks) fetchRange(ctx context.Context, from, to int64) ([]Batch, error) {
	var all []Batch
	for from < to {
		if c.bytesLeft <= 0 {
			return nil, errOverBudget
		}
		want := min(float64(to-from)*cmp.Or(c.log.recordBytes, CommitBytes)+smallestFetch, largestFetch)
		batches, size, err := c.log.source.Fetch(ctx, from, int32(want))
		if err != nil {
			return nil, err
		}
		c.bytesLeft -= size
		if len(batches) == 0 || batches[len(batches)-1].Next <= from {
			break
		}
		if records := countRecords(batches); records > 0 {
			c.log.recordBytes = float64(size) / float64(records)
		}
		from = batches[len(batches)-1].Next
		all = append(all, slices.DeleteFunc(batches, func(b Batch) bool { return b.first >= to })...)
	}
	return all, nil
}
