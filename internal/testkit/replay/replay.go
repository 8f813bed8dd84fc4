package replay

import (
	"context"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

// lagPoints is as many as group_history shows.
const lagPoints = 12

// A reader plays one moment back.
type reader struct {
	*Recording
	// snapshots begins with the present one.
	snapshots []Snapshot
	latest    *observation.Observation
}

func (r *reader) Observe(context.Context) (*observation.Observation, error) {
	o := *r.snapshots[0].Observation
	o.Partitions, o.Gaps = slices.Clone(o.Partitions), slices.Clone(o.Gaps)
	r.latest = &o
	return r.latest, nil
}

func (r *reader) AddPastEnds(_ context.Context, lookups []observation.Lookup) bool {
	for _, lookup := range lookups {
		r.lookUp(r.latest, lookup)
	}
	return len(lookups) > 0
}

// Watch goes on to the first snapshot that was watched for so long.
func (r *reader) Watch(_ context.Context, total time.Duration) error {
	for len(r.snapshots) > 1 && Watches[len(Watches)-len(r.snapshots)] < total {
		r.snapshots = r.snapshots[1:]
	}
	return nil
}

func (r *reader) AddDetails(_ context.Context, o *observation.Observation, needs observation.Needs) bool {
	r.snapshots[0].addDetails(o, needs)
	return true
}

func (r *reader) Lost() bool { return false }

// Read fetches from a moment what a plan asks for.
func (r *Recording) Read(m Moment, plan diagnose.Plan) *diagnose.Verdict {
	v, _ := plan.Read(context.Background(), &reader{Recording: r, snapshots: m.Snapshots}, ref.Agent) // neither the reader nor the context fails
	return v
}

// Diagnose also gives the observation that was judged.
func (r *Recording) Diagnose(m Moment) (Answer, *observation.Observation) {
	d := r.Read(m, diagnose.Plan{})
	return Answer{Status: d.Status, Summary: d.Summary, Findings: d.Findings, TotalLag: d.Group.Lag.Total}, d.Observation
}

// PastLag is the lag_over_time that group_history would give at a moment.
func (r *Recording) PastLag(m Moment) (points []LagPoint) {
	o := r.Read(m, diagnose.Plan{Needs: func(*diagnose.Verdict) (none observation.Needs) { return none }}).Observation
	var times []time.Time
	for i := range time.Duration(lagPoints) {
		times = append(times, o.History.From.Add(o.At.Sub(o.History.From)*i/lagPoints))
	}
	r.lookUp(o, observation.Lookup{Times: times})
	for _, point := range diagnose.Measure(o).PastLag(times) {
		age := point.At.Sub(r.Zero)
		points = append(points, LagPoint{From: age, To: age, Lag: point.AtLeast, AtMost: point.AtMost})
	}
	return points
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
