package replay

import (
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// Diagnose repeats the product's outer loop: look up, diagnose, watch while that is asked for, and last fetch the details.
// It also gives the observation that was judged.
func (r *Recording) Diagnose(m Moment) (Answer, *observation.Observation) {
	for i := 0; ; i++ {
		o := r.lookedUp(m.Snapshots[i])
		needs := needsOf(o)
		if needs.Watch > o.Watched && i+1 < len(m.Snapshots) {
			for i+2 < len(m.Snapshots) && Watches[i+1] < needs.Watch {
				i++
			}
			continue
		}
		m.Snapshots[i].addDetails(o, needs)
		return answerTo(o), o
	}
}

// lookedUp is a copy of a snapshot's observation, with the answers to all its look-ups.
func (r *Recording) lookedUp(s Snapshot) *observation.Observation {
	o := *s.Observation
	o.Partitions, o.Gaps = slices.Clone(o.Partitions), slices.Clone(o.Gaps)
	for round := 0; ; round++ {
		lookups := lookupsOf(&o, round)
		if len(lookups) == 0 {
			return &o
		}
		for _, lookup := range lookups {
			r.lookUp(&o, lookup)
		}
	}
}

// lookUp answers as a broker would have when the observation was made.
func (r *Recording) lookUp(o *observation.Observation, lookup observation.Lookup) {
	for i := range o.Partitions {
		p := &o.Partitions[i]
		recorded := slices.IndexFunc(r.Partitions, func(q Partition) bool { return q.Topic == p.Topic && q.Index == p.Index })
		if p.Log == nil || recorded < 0 || lookup.Partitions != nil && !slices.Contains(lookup.Partitions, p.PartitionID) {
			continue
		}
		ends := slices.Clone(p.DatedEnds)
		for _, t := range lookup.Times {
			end := r.Partitions[recorded].Ends.Before(t.Truncate(time.Millisecond).Sub(r.Zero))
			ends = append(ends, observation.Mark{At: t, Offset: min(max(end, p.Log.Start), p.Log.End)})
		}
		slices.SortFunc(ends, func(a, b observation.Mark) int { return a.At.Compare(b.At) })
		p.DatedEnds = slices.CompactFunc(ends, func(a, b observation.Mark) bool { return a.At.Equal(b.At) })
	}
}

// addDetails gives o only the details that were asked for, and the gaps that asking for them leaves.
func (s Snapshot) addDetails(o *observation.Observation, needs observation.Needs) {
	o.Details = observation.Details{
		Keys:         only(s.Details.Keys, needs.Keys, func(d observation.KeySample) observation.PartitionID { return d.PartitionID }),
		Records:      only(s.Details.Records, needs.Records, func(d observation.RecordSample) observation.PartitionID { return d.PartitionID }),
		Transactions: only(s.Details.Transactions, needs.Producers, func(d observation.OpenTransaction) observation.PartitionID { return d.PartitionID }),
	}
	if needs.Quotas {
		o.Details.Quotas, o.Details.Fetch = s.Details.Quotas, s.Details.Fetch
	}
	if needs.Pending {
		o.Details.Pending = s.Details.Pending
	}
	asked := map[observation.Part]bool{
		observation.PartKeys: len(needs.Keys) > 0, observation.PartRecords: len(needs.Records) > 0,
		observation.PartProducers: len(needs.Producers) > 0, observation.PartQuotas: needs.Quotas,
	}
	for _, gap := range s.DetailGaps {
		if asked[gap.Part] {
			o.Gaps = append(o.Gaps, gap)
		}
	}
}

func only[T any](details []T, ids []observation.PartitionID, idOf func(T) observation.PartitionID) (kept []T) {
	for _, detail := range details {
		if slices.Contains(ids, idOf(detail)) {
			kept = append(kept, detail)
		}
	}
	return kept
}
