package reader

import (
	"cmp"
	"context"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
)

const (
	// MaxProbes is enough rounds to narrow a century down to a millisecond.
	MaxProbes = 44
	// On a slow network a round has more probes, one for each SlowRoundTrip up to widestRound, so that fewer rounds are needed.
	widestRound = 7
	// An estimate is accepted if, at the input rate around them, the records that it skipped would have arrived within this share of the
	// age, or within the one second to which ages are rounded.
	plausibleShare = 0.5
	plausibleTime  = time.Second
)

// A bisection finds the timestamp of one record by binary search, which needs only the Describe ACL.
// ListOffsets answers a timestamp with the first record that is at least as new.
type bisection struct {
	part   *observation.Partition
	target int64
	// oldest is the log's first record. below is the newest known at or before the target, and
	// above the first offset known after it. No record up to the target is as new as limit.
	oldest, below client.OffsetAnswer
	above, limit  int64
}

// bisect dates many partitions at once.
func (d *ageSearch) bisect(ctx context.Context, parts []*observation.Partition) {
	present := cmp.Or(d.present, client.Now()).Add(d.ahead).UnixMilli()
	open := map[partitionID]*bisection{}
	for _, p := range parts {
		open[p.PartitionID] = &bisection{part: p, target: p.Position(), above: p.Log.End, limit: present + 1}
	}
	for round := 0; round < MaxProbes && len(open) > 0; round++ {
		ps := client.Probes{}
		for id, b := range open {
			width := int64(min(widestRound, 1+d.client.RoundTrip()/client.SlowRoundTrip))
			if d.tiered(id.Topic) {
				width = 1
			}
			b.plan(ps, round == 0, width)
		}
		d.client.RunProbes(ctx, ps)
		for id, b := range open {
			for _, found := range ps[id].Answers {
				d.failed[id.Topic] = cmp.Or(d.failed[id.Topic], found.Err)
			}
			if precision, done := b.take(ps[id], round == 0, present); done {
				if delete(open, id); precision != "" {
					b.part.FirstUnread = &observation.Dating{
						At: time.UnixMilli(b.below.Timestamp).UTC().Add(-d.ahead), Precision: precision,
					}
				}
			}
		}
	}
}

// plan asks first for the oldest record, and then at even steps between the bounds.
func (b *bisection) plan(ps client.Probes, first bool, width int64) {
	if first {
		ps.Add(b.part.PartitionID, 0)
		return
	}
	for i := range width {
		ps.Add(b.part.PartitionID, b.below.Timestamp+max(1, (b.limit-b.below.Timestamp)*(i+1)/(width+1)))
	}
}

// take narrows by each answer of a round that still lies between the bounds. The precision is blank where the search has failed.
func (b *bisection) take(p *client.Probe, first bool, present int64) (_ observation.Precision, done bool) {
	for i, timestamp := range p.Timestamps {
		switch found := p.Answers[i]; {
		case found.Err != nil || first && found.Offset < 0:
			return "", true
		case first || timestamp > b.below.Timestamp && timestamp < b.limit:
			if precision, done := b.narrow(timestamp, found, first, present); done {
				return precision, true
			}
		}
	}
	return "", false
}

func (b *bisection) narrow(probe int64, found client.OffsetAnswer, first bool, present int64) (observation.Precision, bool) {
	switch {
	case first:
		b.oldest, b.below = found, found // after compaction it may lie beyond the target, and is then the first unread
	case found.Offset >= 0 && found.Offset <= b.target:
		b.below = found
	case found.Offset >= 0:
		b.limit, b.above = probe, min(b.above, found.Offset)
	default:
		b.limit = probe
	}
	if b.below.Offset >= b.target {
		return observation.Exact, true
	}
	if b.limit-b.below.Timestamp > 1 {
		return "", false
	}
	if b.plausible(present) {
		return observation.Estimated, true
	}
	return observation.NoLater, true
}

// plausible tells records that share a timestamp from older records behind one with a newer timestamp, which would make an old backlog
// look fresh. The input rate accounts for the number of records only in the first case.
func (b *bisection) plausible(present int64) bool {
	age := float64(max(1, present-b.below.Timestamp))
	rate := float64(b.part.Log.End-b.above) / age
	if before := b.below.Offset - b.oldest.Offset; before > 0 {
		rate = max(rate, float64(before)/float64(max(1, b.below.Timestamp-b.oldest.Timestamp)))
	}
	if rate == 0 {
		return true // the whole log has one timestamp
	}
	return float64(b.above-b.below.Offset)/rate <= max(plausibleShare*age, float64(plausibleTime.Milliseconds()))
}
