package diagnose

import (
	"context"
	"time"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/analysis/rule"
)

// These names were released, and serve only the programs that use them.

// MatchesTimeout reports whether a member that was silent for span can have been removed by timeout.
//
// Deprecated: a rebalance-storm finding says which timeout ran out.
func MatchesTimeout(span, timeout time.Duration) bool {
	return model.MatchesTimeout(span.Seconds(), timeout.Seconds())
}

// A Glance is how much attention a group needs.
//
// Deprecated: use Diagnose.
type Glance = rule.Priority

// Glance diagnoses the group if it can.
//
// Deprecated: use Diagnose.
func (o *Observation) Glance() Glance { return rule.PriorityOf(context.Background(), o.plain()) }

// Habits is how a group usually behaves.
//
// Deprecated: use Pace.
type Habits = model.Profile

// Habits measures the group.
//
// Deprecated: use Pace.
func (o *Observation) Habits() Habits { return model.New(o.plain()).Profile() }

// Progress is how the group's commits moved during the History.
//
// Deprecated: use the tool group_history.
type Progress = model.Progress

// Progress sums up the commits of the History.
//
// Deprecated: use the tool group_history.
func (o *Observation) Progress() Progress { return model.New(o.plain()).Progress() }

// FirstCommits counts the partitions whose first known commit was made during the History.
//
// Deprecated: use the tool group_history.
func (o *Observation) FirstCommits() int { return model.New(o.plain()).FirstCommits() }

// HistoryNeeds is what it takes to tell the group's story.
//
// Deprecated: use the tool group_history.
func (o *Observation) HistoryNeeds() Needs { return rule.HistoryNeeds(model.New(o.plain())) }

// A LagPoint is the group's lag at a past time.
//
// Deprecated: use the tool group_history.
type LagPoint struct {
	At  time.Time
	Lag int64
}

// PastLag gives the lag at those of the times for which every commit and every end of a log is known.
//
// Deprecated: use the tool group_history.
func (o *Observation) PastLag(times []time.Time) (points []LagPoint) {
	for _, lag := range model.New(o.plain()).PastLag(times) {
		if lag.AtLeast == lag.AtMost {
			points = append(points, LagPoint{lag.At, lag.AtLeast})
		}
	}
	return points
}

// InputTimes lists the past times, oldest first, at which the ends of the logs are first wanted.
//
// Deprecated: the tools look them up.
func (o *Observation) InputTimes() []time.Time { return model.Lookups(o.plain(), 0)[0].Times }

// PastedRates gives the rates between pastes that have times.
//
// Deprecated: use the Rates of a Diagnosis.
func (o *Observation) PastedRates() Rates {
	if len(o.Pastes) == 0 {
		return Rates{}
	}
	return model.New(o.plain()).Rates()
}

// An Onset says when Prometheus shows the present backlog to begin: after Calm, the last sample without it, and by the time By.
//
// Deprecated: use the Onset of a Diagnosis.
type Onset struct {
	// Calm is nil where every sample shows a backlog.
	Calm *Sample
	By   time.Time
	// Sharp is true where the two are close enough to be given as one moment.
	Sharp bool
}

// LagOnset is nil where the group has no backlog, or there is no Archive.
//
// Deprecated: use the Onset of a Diagnosis.
func (o *Observation) LagOnset() *Onset {
	t := model.New(o.plain())
	if onset, found := t.ArchiveOnset(); found {
		return &Onset{onset.Calm, t.Clock(onset.By), onset.Sharp}
	}
	return nil
}

// DescribeOnset says when the present backlog began, after a space. It is blank where LagOnset is nil.
//
// Deprecated: use the Summary of a Diagnosis.
func (o *Observation) DescribeOnset() string { return rule.DescribeArchive(model.New(o.plain())) }
