package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/testkit/recording"
	"kafkalag/internal/testkit/scenario"
)

const (
	// tolerance is how far a figure may be from the truth, as a share of it.
	tolerance = 0.25
	// lagSlack covers the rounding of a point's time to seconds, and lagRecords the records in flight.
	lagSlack, lagRecords = time.Second, 5
	// lagStep is the grain of record timestamps.
	lagStep = 100 * time.Millisecond
)

// An Answer is the part of diagnose_group's result that is graded.
type Answer struct {
	Status   rule.Status    `json:"status"`
	Summary  string         `json:"summary"`
	Findings []rule.Finding `json:"findings"`
	TotalLag *int64         `json:"total_lag"`
}

// A Grade is how good an answer was. Higher is worse.
type Grade int

// Cautious is UNKNOWN, or only a true symptom. Wrong is a false fault, a false OK or a false figure.
const (
	Right Grade = iota
	Cautious
	Wrong
	WrongAndSure
)

func (g Grade) String() string {
	return [...]string{"right", "UNKNOWN or a symptom", "wrong", "wrong and sure"}[g]
}

// Judge grades an answer about the recording's group.
func (r *Recording) Judge(age time.Duration, view View, a Answer) Result {
	grade, why := judge(r.Scenario.Truth, view, a)
	if grade == Wrong && slices.Contains(r.Blind, view) {
		grade, why = Cautious, why+", which this view cannot tell apart"
	}
	return Result{Kind: r.Scenario.Kind, Age: age, View: view, Grade: grade, Why: why, Summary: a.Summary}
}

// judge says why, unless the answer is right.
func judge(truth scenario.Truth, view View, a Answer) (Grade, string) {
	faults := slices.DeleteFunc(slices.Clone(a.Findings), func(f rule.Finding) bool { return f.Severity == "info" })
	isCause := func(f rule.Finding) bool { return f.Code == truth.Cause || f.Code == truth.Second }
	untrue := slices.DeleteFunc(slices.Clone(faults), func(f rule.Finding) bool { return isCause(f) || slices.Contains(truth.Also, f.Code) })
	if i := slices.IndexFunc(untrue, func(f rule.Finding) bool { return f.Confidence == "sure" }); i >= 0 {
		return WrongAndSure, untrue[i].Code + " for " + truth.Cause
	}
	switch {
	case len(untrue) > 0:
		return Wrong, untrue[0].Code + " for " + truth.Cause
	case a.Status == rule.StatusOK:
		return judgeOK(truth, a)
	case truth.Cause == scenario.Healthy && view == FirstCall && recording.SaysItKeepsUp(a.Summary):
		return Right, ""
	case len(faults) == 0:
		return Cautious, string(a.Status) + " for " + truth.Cause
	case !isCause(faults[0]):
		return Cautious, faults[0].Code + " for " + truth.Cause
	}
	return judgeSizing(truth.ConsumersNeeded, faults[0])
}

func judgeOK(truth scenario.Truth, a Answer) (Grade, string) {
	switch {
	case truth.Cause != scenario.Healthy:
		return Wrong, "OK for " + truth.Cause
	case a.TotalLag == nil:
		return Wrong, "OK with the lag unknown"
	case truth.Info != "" && !slices.ContainsFunc(a.Findings, func(f rule.Finding) bool { return f.Code == truth.Info }):
		return Cautious, "OK without " + truth.Info
	}
	return Right, ""
}

// judgeSizing takes a range that holds the truth, or a figure near it. It always allows for one consumer, since both figures are rounded up.
func judgeSizing(needed int, f rule.Finding) (Grade, string) {
	truth, said := float64(needed), f.Numbers["consumers_needed"]
	least, most := f.Numbers["consumers_needed_min"], f.Numbers["consumers_needed_max"]
	switch {
	case needed == 0 || said == 0 && most == 0 || least <= truth && truth <= most:
		return Right, ""
	case said == 0:
		return Wrong, fmt.Sprintf("%v to %v consumers needed for %d", least, most, needed)
	case math.Abs(said-truth) > max(1, tolerance*truth):
		return Wrong, fmt.Sprintf("%v consumers needed for %d", said, needed)
	}
	return Right, ""
}

// ScoresPastLag is true for a healthy group, unless the records do not show its true lag: a script may have
// deleted them, and those sent during an outage reached the log long after their timestamps.
func (r *Recording) ScoresPastLag() bool {
	return r.Scenario.Truth.Cause == scenario.Healthy && !r.Scripted && r.Scenario.Operators.Outage == nil
}

// A LagPoint is a point of lag_over_time, whose age is known to lie between From and To.
type LagPoint struct {
	From, To time.Duration
	Lag      int64
	// AtMost is zero, or no more than Lag, where that is exact.
	AtMost int64
}

// JudgePastLag is wrong if any point is far from the true lag, and cautious if there are no points.
func (r *Recording) JudgePastLag(points []LagPoint) (Grade, string) {
	if len(points) == 0 {
		return Cautious, "no points"
	}
	for _, p := range slices.SortedFunc(slices.Values(points), func(a, b LagPoint) int { return cmp.Compare(b.Lag, a.Lag) }) {
		var truths []int64
		for age := p.From - lagSlack; age <= p.To+lagSlack; age += lagStep {
			truths = append(truths, r.Lag(age))
		}
		least, most := slices.Min(truths), slices.Max(truths)
		if lag := float64(p.Lag); lag > float64(most)*(1+tolerance)+lagRecords || float64(max(p.Lag, p.AtMost)) < float64(least)*(1-tolerance)-lagRecords {
			return Wrong, fmt.Sprintf("a lag of %d at %s for %d to %d", p.Lag, p.From.Round(time.Second), least, most)
		}
	}
	return Right, ""
}
