package sim

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// These repeat the product's own settings.
const (
	datedPartitions, fewMarkers = 50, 8
	futureSlack                 = 5 * time.Second
)

func (r *Run) partitionOf(id observation.PartitionID) *partition {
	first := 0
	for _, topic := range r.Scenario.Topics {
		if topic.Name == id.Topic {
			break
		}
		first += topic.Partitions
	}
	return r.partitions[first+int(id.Index)]
}

func position(p *observation.Partition) int64 {
	if p.Committed == nil {
		return 0
	}
	return *p.Committed
}

func unread(p *observation.Partition) int64 { return p.Log.End - position(p) }

// dateFirstUnread dates the worst partitions, and with Read also those whose lag might be only markers.
func (v *observer) dateFirstUnread(o *observation.Observation) {
	var lagging []*observation.Partition
	for i := range o.Partitions {
		if unread(&o.Partitions[i]) > 0 {
			lagging = append(lagging, &o.Partitions[i])
		}
	}
	slices.SortStableFunc(lagging, func(a, b *observation.Partition) int { return cmp.Compare(unread(b), unread(a)) })
	for rank, p := range lagging {
		small := unread(p) <= fewMarkers
		if rank >= datedPartitions && (!small || !v.fullACLs) {
			continue
		}
		source := v.partitionOf(p.PartitionID)
		stamp := source.writtenAt(position(p), v.now) + source.topic.Producer.ClockError
		p.FirstUnread = &observation.Dating{At: clock(stamp), Precision: observation.Exact}
		if !v.fullACLs && stamp > v.now { // timestamp look-ups stop at the present
			p.FirstUnread = &observation.Dating{At: o.At, Precision: observation.Estimated}
		}
		if !v.fullACLs && (small || p.FirstUnread.Precision != observation.Exact) {
			addGap(o, observation.PartAge, "Read on the topic")
		}
	}
}

// datedEnd is the answer to a timestamp look-up.
func (v *observer) datedEnd(p *partition, t time.Duration) int64 {
	return min(p.end(v.now), p.created(min(v.now, t-p.topic.Producer.ClockError)))
}

func (v *observer) AddPastEnds(_ context.Context, asked []observation.Lookup) bool {
	o, misdated := v.latest, map[string]bool{}
	for _, p := range v.partitions {
		misdated[p.Topic] = misdated[p.Topic] || v.datedEnd(p, v.now+futureSlack) < p.end(v.now)
	}
	lookUp := func(p *observation.Partition, at []time.Time) {
		if p.Postdated = misdated[p.Topic]; p.Postdated && !o.Lacks(observation.PartInput) {
			o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartInput, Reason: "Records have timestamps in the future."})
		}
		source := v.partitionOf(p.PartitionID)
		for _, t := range at {
			p.DatedEnds = append(p.DatedEnds, observation.Mark{At: t, Offset: v.datedEnd(source, t.Sub(Start))})
		}
	}
	for _, lookup := range asked {
		if lookup.Partitions == nil {
			for i := range o.Partitions {
				lookUp(&o.Partitions[i], lookup.Times)
			}
		}
		for _, id := range lookup.Partitions {
			if i, found := find(o, id); found {
				lookUp(&o.Partitions[i], lookup.Times)
			}
		}
	}
	for i := range o.Partitions {
		ends := o.Partitions[i].DatedEnds
		slices.SortFunc(ends, func(a, b observation.Mark) int { return a.At.Compare(b.At) })
		o.Partitions[i].DatedEnds = slices.CompactFunc(ends, func(a, b observation.Mark) bool { return a.At.Equal(b.At) })
	}
	return len(asked) > 0
}

func find(o *observation.Observation, id observation.PartitionID) (int, bool) {
	return slices.BinarySearchFunc(o.Partitions, id, func(p observation.Partition, id observation.PartitionID) int { return p.Compare(id) })
}
