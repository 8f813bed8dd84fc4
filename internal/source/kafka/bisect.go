package kafka

import (
	"cmp"
	"context"
	"time"

	"kafkalag/internal/observation"
)

const (
	// maxProbes halves a century down to a millisecond.
	maxProbes = 44
	// An estimate stands if the records that it skipped over would have arrived, at the input
	// rate around them, within this share of the age, or within the second that ages are given to.
	plausibleShare = 0.5
	plausibleTime  = time.Second
)

// A bisection closes in on the timestamp of one record with Describe alone.
// ListOffsets answers a time with the first record that is at least as new.
type bisection struct {
	part   *observation.Partition
	target int64
	// oldest is the log's first record. below is the newest known at or before the target, and
	// above the first offset known after it. No record up to the target is as new as limit.
	oldest, below answer
	above, limit  int64
	probe         int64
}

// bisect dates many partitions at once, with one probe of each in a request.
func (d *dating) bisect(ctx context.Context, parts []*observation.Partition) {
	present := cmp.Or(d.present, now()).Add(d.ahead).UnixMilli()
	open := map[partitionID]*bisection{}
	for _, p := range parts {
		open[p.PartitionID] = &bisection{part: p, target: p.Position(), above: p.Log.End, limit: present + 1}
	}
	for round := 0; round < maxProbes && len(open) > 0; round++ {
		asks := map[partitionID]int64{}
		for id, b := range open {
			asks[id] = b.probe
		}
		for id, found := range d.client.listOffsets(ctx, readUncommitted, asks) {
			b := open[id]
			if b == nil {
				continue
			}
			if found.err != nil || round == 0 && found.offset < 0 {
				delete(open, id)
			} else if precision, done := b.narrow(found, round == 0, present); done {
				b.part.FirstUnread = &observation.Dating{At: time.UnixMilli(b.below.timestamp).UTC().Add(-d.ahead), Precision: precision}
				delete(open, id)
			}
		}
	}
}

func (b *bisection) narrow(found answer, first bool, present int64) (observation.Precision, bool) {
	switch {
	case first:
		b.oldest, b.below = found, found // after compaction it may lie beyond the target, and is then the first unread
	case found.offset >= 0 && found.offset <= b.target:
		b.below = found
	case found.offset >= 0:
		b.limit, b.above = b.probe, min(b.above, found.offset)
	default:
		b.limit = b.probe
	}
	if b.below.offset >= b.target {
		return observation.Exact, true
	}
	if b.limit-b.below.timestamp > 1 {
		b.probe = b.below.timestamp + (b.limit-b.below.timestamp)/2
		return "", false
	}
	if b.plausible(present) {
		return observation.Estimated, true
	}
	return observation.NoLater, true
}

// plausible tells records that share a timestamp from ones that hide behind a single newer timestamp, which
// would make an old backlog look fresh. Only the former come in numbers that the input rate accounts for.
func (b *bisection) plausible(present int64) bool {
	age := float64(max(1, present-b.below.timestamp))
	rate := float64(b.part.Log.End-b.above) / age
	if before := b.below.offset - b.oldest.offset; before > 0 {
		rate = max(rate, float64(before)/float64(max(1, b.below.timestamp-b.oldest.timestamp)))
	}
	if rate == 0 {
		return true // the whole log has one timestamp
	}
	return float64(b.above-b.below.offset)/rate <= max(plausibleShare*age, float64(plausibleTime.Milliseconds()))
}
