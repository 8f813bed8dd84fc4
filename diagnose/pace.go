package diagnose

import (
	"slices"
	"time"
)

// Pace is what a live group shows of its own speed, for tuning. A zero field is unknown.
type Pace struct {
	// RecordTime is what the slowest member with a backlog takes for one record.
	RecordTime time.Duration
	// Storm is set while one rages.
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
func (o *Observation) Pace() Pace {
	f := newFacts(o)
	pace := Pace{InputRate: valueOf(sumFlows(f.loads).in), Partitions: len(f.read)}
	pace.AllCommitted = !f.lagIsPartial() && !slices.ContainsFunc(f.lag.Partitions, func(row PartitionLag) bool {
		return row.Lag == nil || row.Expired > 0
	})
	if s := f.ragingStorm(); s != nil {
		e := f.exitsOf(s)
		pace.Storm = &StormPace{OtherCause: e.cause == restarted || e.cause == sessionExpired, SessionExpired: e.cause == sessionExpired, Lasted: median(e.held)}
		pace.Storm.BatchAtMost, _ = f.batchBound(e)
		return pace
	}
	for _, l := range f.lagging() {
		if out := valueOf(l.flow.out); out > 0 && f.busyThroughout(l) {
			pace.RecordTime = max(pace.RecordTime, time.Duration(float64(time.Second)/out))
		}
	}
	return pace
}

// busyThroughout reports whether a member had records waiting, and was getting through them, all
// the time that its rate was measured. Otherwise that rate says nothing of its speed.
func (f *facts) busyThroughout(l load) bool {
	if l.owner == nil || l.flow.overdue(f.At) || len(moveTimes(l.behind, l.flow.from)) == 0 {
		return false
	}
	// What it has now committed must be less than was there to read: compare at each known end of the log.
	curve := inputCurve(l.behind, f.At)
	for _, end := range curve {
		if end.At.Before(l.flow.from) {
			continue
		}
		waitingThen := backlog(l.behind) + advance(l.behind, end.At) - (curve[len(curve)-1].Offset - end.Offset)
		if float64(waitingThen) <= *l.flow.out*l.flow.cadence.Seconds() {
			return false
		}
	}
	return true
}
