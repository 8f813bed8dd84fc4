package model

import (
	"math"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// Rates is how a group's lag moves. A rate that could not be measured is left out.
type Rates struct {
	In  *float64 `json:"in_per_second,omitempty"`
	Out *float64 `json:"out_per_second,omitempty"`
	// Slope is how fast lag grows. It is negative where lag falls.
	Slope *float64 `json:"lag_slope_per_second,omitempty"`
	// RetentionSeconds is how soon unread records will be deleted, where that is ahead.
	RetentionSeconds *float64 `json:"retention_seconds_left,omitempty"`
	// DrainSeconds is how long the slowest member needs for its backlog, where every backlog is draining.
	DrainSeconds *float64 `json:"drain_seconds,omitempty"`
}

// Rates are over whole cycles where the input has them.
func (t *Timeline) Rates() (rates Rates) {
	if !t.Timed || t.Snapshots && -t.From < Hiccup {
		return rates
	}
	in, out := Demand(t.Assignments()), Rate{Known: true}
	held := Filter(t.Read, func(p *Partition) bool { return p.PastEnd() || p.AtOpenTransaction() && p.WaitedAtLeast() > Hiccup })
	if len(held) > 0 { // what comes in there is not read, and no backlog that could be
		in, out = t.InputRate(t.Read, -Restart, 0), Rate{}
	}
	for _, a := range t.Assignments() {
		rate, known := a.output()
		out.Value, out.Known = out.Value+rate, out.Known && known
	}
	if storm, found := t.Churn(); found && !out.Known && storm.Rounds > 1 && len(held) == 0 { // its rebalances cut every rate short
		out = Rate{Value: float64(Advance(t.Read, storm.Start, storm.Last)) / (storm.Last - storm.Start), Known: -storm.Last < storm.Calm}
	}
	if in.Known {
		rates.In = new(words.Round(in.Value))
		if out.Known {
			rates.Out, rates.Slope = new(words.Round(out.Value)), new(words.Round(in.Value-out.Value))
		}
	}
	if races := t.Races(); len(races) > 0 {
		rates.RetentionSeconds = new(math.Floor(races[0].Left))
	}
	if seconds, drains := t.DrainSeconds(); drains {
		rates.DrainSeconds = new(math.Ceil(seconds))
	}
	return rates
}

// output is the rate of commits. It is zero where they have long stood still, or nobody is there to move them.
func (a *Assignment) output() (rate float64, known bool) {
	switch {
	case a.Trend == KeepsUp || a.Trend == Recurs || a.Trend == Delayed:
		return a.Demand.Value, true
	case a.Silence >= a.SilenceLimit() || a.t.Group.State == observation.Empty && !a.t.Manual && a.Silence >= Hiccup:
		return 0, true
	}
	return a.Capacity.Value, a.Capacity.Known
}

// DrainSeconds is false where no backlog drains, or one grows or stands.
func (t *Timeline) DrainSeconds() (float64, bool) {
	draining := Filter(t.Behind(), func(a *Assignment) bool { return a.Trend == Drains })
	return Most(draining, 0, (*Assignment).DrainSeconds), len(draining) > 0 && !slices.ContainsFunc(t.Behind(), func(a *Assignment) bool { return !a.Trend.Healthy() })
}

// A Race is a partition whose first unread record grows older, and will be deleted when Left has passed.
type Race struct {
	Partition       *Partition
	Age, Kept, Left float64
}

// Races lists them, the most urgent first.
func (t *Timeline) Races() (races []Race) {
	for _, a := range t.Behind() {
		out, known := a.output()
		if !known || a.Trend == Recurs || a.Trend == Delayed {
			continue
		}
		readIn := a.Lag / out // infinite where nothing is read
		for _, p := range Filter(a.Partitions, (*Partition).Waits) {
			r := Race{Partition: p, Age: p.WaitedAtLeast(), Kept: t.KeptFor(p)}
			// The backlog was written over r.Age. Read in the same time, its head would stay as old as it is.
			if ageing := 1 - r.Age/readIn; r.Kept > 0 && r.Age > 0 && p.Committed != nil && ageing > Several*rateError {
				if r.Left = Duration(max(0, r.Kept-r.Age) / ageing).Seconds(); a.Trend != Drains || r.Left < readIn {
					races = append(races, r)
				}
			}
		}
	}
	sortBy(races, func(r Race) float64 { return r.Left })
	return races
}

// Pace is what a live group shows of its own speed, for tuning. A zero field is unknown.
type Pace struct {
	// RecordTime is what the slowest member with a backlog takes for one record.
	RecordTime time.Duration
	// Storm is set while one goes on.
	Storm *StormPace
	// InputRate is in records a second.
	InputRate float64
	// Partitions counts those that the group reads, and AllCommitted says that each has a commit inside its log.
	Partitions   int
	AllCommitted bool
}

// StormPace bounds the time of one batch from a storm.
type StormPace struct {
	// OtherCause is true where the members' lifetimes rule out the poll interval.
	OtherCause bool
	// SessionExpired is true where they last as long as the session timeout.
	SessionExpired bool
	// Lasted is how long members stayed after they began their last batch.
	Lasted time.Duration
	// BatchAtMost is zero until an evicted member has been seen to return.
	BatchAtMost time.Duration
}

// Pace measures the group's speed.
func (t *Timeline) Pace() Pace {
	pace := Pace{Partitions: len(t.Read)}
	if demand := Demand(t.Assignments()); demand.Known {
		pace.InputRate = demand.Value
	}
	pace.AllCommitted = !t.LagIsPartial() && !slices.ContainsFunc(t.Lag.Partitions, func(row observation.PartitionLag) bool { return row.Lag == nil || row.Expired > 0 })
	if s, ongoing := t.Storm(); ongoing {
		pace.Storm = &StormPace{
			OtherCause: s.End == Closed || s.End == SessionTimeout || len(s.Lifetimes) == 0, SessionExpired: s.End == SessionTimeout,
			Lasted: Duration(s.Held()), BatchAtMost: Duration(s.BatchAtMost()),
		}
		return pace
	}
	for _, a := range t.Working() {
		if a.Owner != nil && a.Capacity.Known && (a.Trend == Grows || a.Trend == Drains) {
			pace.RecordTime = max(pace.RecordTime, Duration(1/a.Capacity.Value))
		}
	}
	return pace
}

// A Profile is how a group usually behaves, for fitting alerts to it. A zero field is unknown.
type Profile struct {
	Pace
	// Cadence is the usual time between commits of its slowest member.
	Cadence time.Duration
	// MemberRate is the most records a second that one member was seen to keep up with. It may be able to do more.
	MemberRate float64
	// Topics counts the partitions of each topic that it reads. Stale lists those that it has left behind.
	Topics map[string]int
	Stale  []string
	// Retention is the shortest time for which one of its topics keeps a record.
	Retention time.Duration
	// Manual is true for a group that assigns partitions itself, and so never has members.
	Manual bool
}

// Profile measures the group.
func (t *Timeline) Profile() Profile {
	p := Profile{Pace: t.Pace(), Cadence: Duration(t.CommitInterval()), Topics: map[string]int{}, Stale: TopicsOf(t.Stale), Manual: t.Manual}
	for _, a := range t.Working() {
		if a.Lag > 0 && a.Trend != KeepsUp {
			p.Cadence = max(p.Cadence, Duration(a.Interval))
		}
		if out, _ := a.output(); a.Owner != nil && len(a.steps) > 1 { // beyond its input, a commit may have jumped over records
			p.MemberRate = max(p.MemberRate, min(a.Demand.Value, out))
		}
	}
	for _, part := range t.Read {
		p.Topics[part.Topic]++
	}
	for _, topic := range t.Topics {
		if p.Topics[topic.Name] > 0 && topic.Retention > 0 && (p.Retention == 0 || topic.Retention < p.Retention) {
			p.Retention = topic.Retention
		}
	}
	return p
}

// TopicsOf names the topics of sorted partitions.
func TopicsOf(parts []*Partition) []string {
	if len(parts) == 0 {
		return nil
	}
	return slices.Compact(Map(parts, func(p *Partition) string { return p.Topic }))
}
