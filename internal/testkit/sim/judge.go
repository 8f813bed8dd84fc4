package sim

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/testkit/scenario"
)

// An Outcome is how an answer compares with the truth.
type Outcome string

// The outcomes.
const (
	// Right names the cause first and no untrue fault, or calls a healthy group OK.
	Right Outcome = "right"
	// Miss is UNKNOWN, or names only a true symptom.
	Miss Outcome = "miss"
	// Wrong names an untrue fault, or calls a faulty group OK.
	Wrong Outcome = "wrong"
	// Unseen would be a miss or a false OK, but the fault was one event that lies before all that the view shows.
	Unseen Outcome = "unseen"
)

// sizingTolerance is how far off the consumers needed may be.
const sizingTolerance = 0.25

// A Verdict is the score of one answer.
type Verdict struct {
	Outcome Outcome
	// Sure is true where an untrue fault was marked sure, and FalseOK where a faulty group was called OK.
	Sure, FalseOK bool
	// Blind is true for a Wrong answer that a likelier truth would have fitted, since the view holds nothing to tell them apart.
	Blind bool
	// Sized is true where the truth and the answer both give the consumers needed.
	Sized, SizedRight bool
	// Explained is true where the answer has the information that the truth expects.
	Explained bool
	// Said is the status and the findings, in a line.
	Said string
}

// A finding is read through JSON, which is what agents see and what stays the same between releases.
type finding struct {
	Code, Severity, Confidence string
	Numbers                    map[string]float64
	AlternativeCodes           []string `json:"alternative_codes"`
}

// Judge scores an answer about this run.
func (r *Run) Judge(a Answer) (Verdict, error) {
	var findings []finding
	text, err := json.Marshal(a.Diagnosis.Findings)
	if err == nil {
		err = json.Unmarshal(text, &findings)
	}
	if err != nil {
		return Verdict{}, err
	}
	v := judge(r.Scenario.Truth, a.Diagnosis.Status, findings, a.View == Pastes)
	if r.liesBefore(a.From) && (v.Outcome == Miss || v.FalseOK) {
		v.Outcome, v.FalseOK = Unseen, false
	}
	v.Blind = v.Outcome == Wrong && r.isBlind(a, v)
	if i := slices.IndexFunc(findings, finding.sizes); i >= 0 && r.Scenario.Truth.ConsumersNeeded > 0 {
		v.Sized, v.SizedRight = true, slices.ContainsFunc(r.rightSizes(), findings[i].sizeFits)
	}
	return v, nil
}

func judge(truth scenario.Truth, status rule.Status, findings []finding, alternativesCount bool) Verdict {
	isCause := func(code string) bool { return code == truth.Cause || code == truth.Second }
	v := Verdict{Said: string(status)}
	var faults []finding
	namesTruth := func(f finding) bool {
		return alternativesCount && f.Confidence == "likely" && slices.ContainsFunc(f.AlternativeCodes, isCause)
	}
	wrong, hedged, excused := false, false, false
	for _, f := range findings {
		if f.Severity == "info" {
			v.Said += " (" + f.Code + ")"
			v.Explained = v.Explained || f.Code == truth.Info
			excused = excused || namesTruth(f)
			continue
		}
		v.Said += " " + f.Code + "/" + f.Confidence
		switch faults = append(faults, f); {
		case isCause(f.Code) || slices.Contains(truth.Also, f.Code):
		case namesTruth(f):
			hedged = true
		default:
			wrong, v.Sure = true, v.Sure || f.Confidence == "sure"
		}
	}
	healthy := truth.Cause == scenario.Healthy
	v.FalseOK = !healthy && !wrong && !excused && status == rule.StatusOK
	switch {
	case wrong || v.FalseOK:
		v.Outcome = Wrong
	case hedged:
		v.Outcome = Miss
	case healthy && (status == rule.StatusOK || status == rule.StatusWarn && len(faults) > 0),
		len(faults) > 0 && isCause(faults[0].Code):
		v.Outcome = Right
	default:
		v.Outcome = Miss
	}
	return v
}

// liesBefore reports whether the only fault is a reset or a seek that was over by a time.
func (r *Run) liesBefore(from time.Duration) bool {
	jumps := r.tally.jumps
	return len(jumps) > 0 && r.Scenario.Truth.Second == "" && jumps[len(jumps)-1].at <= from
}

// isBlind knows four cases: the view holds no long batch or hides a poll interval that is not the default, the
// scale-up that shows a sink to be saturated came before it, it falls between two rounds of a storm in a group that
// keeps up or is empty, or it falls between two runs of a job.
func (r *Run) isBlind(a Answer, v Verdict) bool {
	calm := r.rosterAt(a.From) == r.rosterAt(r.Scenario.Age+a.Observation.Watched)
	switch s := r.Scenario; {
	case s.Truth.Cause == pollIntervalRisk:
		hidden := a.View == Pastes || a.View != OffsetsLog && s.Group.PollInterval != scenario.Defaults(s.Group.Protocol, 1).PollInterval
		return v.FalseOK && (hidden || slices.Max(r.tally.riskyBatches) < a.From)
	case s.Work.SinkRate > 0 && len(s.Operators.Scales) > 0:
		return !v.FalseOK && !v.Sure && s.Operators.Scales[0].At <= a.From
	case s.Truth.Cause == rebalanceStorm:
		return calm && (v.FalseOK && keepsUp(r) || len(a.Observation.Group.Members) == 0)
	case s.Operators.Cron != nil:
		return calm && !v.Sure && len(a.Observation.Group.Members) == 0
	default:
		return false
	}
}

// rightSizes allows, where members read different topics, for an answer about the one that lags or about the whole group.
func (r *Run) rightSizes() []int {
	s := r.Scenario
	needed := s.Truth.ConsumersNeeded
	if s.Topics[0].Readers == nil {
		return []int{needed}
	}
	return []int{needed, needed + r.consumersNeeded(1), needed + s.Group.Members - r.readers()}
}

func (f finding) sizes() bool {
	return f.Numbers["consumers_needed"] > 0 || f.Numbers["consumers_needed_min"] > 0
}

func (f finding) sizeFits(needed int) bool {
	truth := float64(needed)
	inRange := f.Numbers["consumers_needed_min"] <= truth && truth <= f.Numbers["consumers_needed_max"]
	return inRange || math.Abs(f.Numbers["consumers_needed"]-truth) <= sizingTolerance*truth
}
