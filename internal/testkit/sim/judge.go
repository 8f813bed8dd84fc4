package sim

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/testkit/recording"
	"kafkalag/internal/testkit/scenario"
)

// An Outcome is how an answer compares with the truth.
type Outcome string

// The outcomes.
const (
	// Right names the cause first, with a first action that helps, and no untrue fault. Or it
	// calls a healthy group OK, or says all that its view can show.
	Right Outcome = "right"
	// Miss is UNKNOWN, or names only a true symptom.
	Miss Outcome = "miss"
	// Wrong names an untrue fault, advises first what would not help, or calls a faulty group OK.
	Wrong Outcome = "wrong"
	// Unseen would be a miss or a false OK, but the fault was over before all that the view shows, or rests on a setting that it hides.
	Unseen Outcome = "unseen"
)

// sizingTolerance is how far off the consumers needed may be.
const sizingTolerance = 0.25

// A Verdict is the score of one answer.
type Verdict struct {
	Outcome Outcome
	// Sure is true where an untrue fault was marked sure, and FalseOK where a faulty group was called OK.
	Sure, FalseOK bool
	// Alternative is true of a wrong answer whose findings give the truth as an alternative.
	Alternative bool
	// FalsePass is true where verify_fix passes a group whose fault the view can show.
	FalsePass bool
	// Sized is true where the truth and the answer both give the consumers needed.
	Sized, SizedRight bool
	// Explained is true where the answer has the information that the truth expects.
	Explained bool
	// Said is the status and the findings, in a line.
	Said string
	// FirstAction is the first remedy of the first fault.
	FirstAction string
	// WrongAction is true where that alone makes the answer wrong.
	WrongAction bool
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
	switch {
	case r.cannotShow(a) && (v.Outcome == Miss || v.FalseOK):
		v.Outcome, v.FalseOK = Unseen, false
	case v.Outcome == Wrong && r.hidesDeploy(a, findings):
		v.Outcome, v.Sure = Unseen, false
	case v.Outcome == Miss && r.onlyKeepsUp(a), v.Outcome != Right && r.onlyShortOfCapacity(a, findings):
		v.Outcome = Right
	}
	v.Alternative = v.Outcome == Wrong && judge(r.Scenario.Truth, a.Diagnosis.Status, findings, true).Outcome != Wrong
	for _, f := range list.First(a.Diagnosis.Faults(), 1) {
		if v.FirstAction = firstAction(f); v.Outcome == Right && r.Scenario.Truth.Cause != scenario.Healthy &&
			!r.helps(f.Code, v.FirstAction, a.View) {
			v.Outcome, v.WrongAction = Wrong, true
		}
	}
	// verify_fix takes no pastes, and answers neither for the producers nor for a replay.
	if a.View != Pastes && !r.cannotShow(a) && !slices.Contains([]string{scenario.Healthy, "input-stopped", "offsets-rewound"}, r.Scenario.Truth.Cause) {
		if v.FalsePass, err = r.Passes(a.View); err != nil {
			return Verdict{}, err
		}
	}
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

// cannotShow reports whether the only fault is a reset, a seek, long batches or rounds of a storm that were over before
// the view begins, or batches near a poll interval that the view hides.
func (r *Run) cannotShow(a Answer) bool {
	s, jumps := r.Scenario, r.tally.jumps
	if s.Truth.Cause == pollIntervalRisk {
		return a.View == Pastes || r.pollIntervalIn(a.View) != s.Group.PollInterval || slices.Max(r.tally.riskyBatches) < a.From
	}
	if s.Truth.Cause == rebalanceStorm && len(r.tally.failures) > 0 && keepsUp(r) && r.rosterAt(a.From) == r.rosterAt(s.Age) {
		return s.Age-a.From >= r.pollIntervalIn(a.View)
	}
	return len(jumps) > 0 && s.Truth.Second == "" && jumps[len(jumps)-1].at <= a.From
}

// pollIntervalIn is the one that a view shows, or Kafka's default.
func (r *Run) pollIntervalIn(view View) time.Duration {
	if view == OffsetsLog {
		return r.Scenario.Group.PollInterval
	}
	return scenario.Defaults(r.Scenario.Group.Protocol, 1).PollInterval
}

// onlyKeepsUp reports whether the answer says that the group keeps up, which is so, and the view holds less than a poll interval.
func (r *Run) onlyKeepsUp(a Answer) bool {
	short := r.Scenario.Age+a.Observation.Watched-a.MembersFrom < r.pollIntervalIn(a.View)
	return short && recording.SaysItKeepsUp(a.Diagnosis.Summary) && (r.Scenario.Truth.Cause == scenario.Healthy || keepsUp(r))
}

// onlyShortOfCapacity reports whether a saturated sink is taken for a likely shortage, where the view begins after the scaling step that shows it.
func (r *Run) onlyShortOfCapacity(a Answer, findings []finding) bool {
	s := r.Scenario
	faults := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Severity == "info" })
	return s.Work.SinkRate > 0 && len(s.Operators.Scales) > 0 && s.Operators.Scales[len(s.Operators.Scales)-1].At <= a.CountsFrom &&
		len(faults) == 1 && (faults[0].Code == tooFewConsumers || faults[0].Code == slowProcessing) && faults[0].Confidence == "likely"
}

// hidesDeploy reports whether a slow deploy began before the view does or left no trace in it, and the answer is the shortage that is left to see.
func (r *Run) hidesDeploy(a Answer, findings []finding) bool {
	s := r.Scenario
	return s.Truth.Cause == deployRegression && (s.Operators.Deploy.At <= a.From || r.scrapesMissDeploy(a)) &&
		!slices.ContainsFunc(findings, func(f finding) bool {
			return f.Severity != "info" && !slices.Contains([]string{tooFewConsumers, slowProcessing, "uneven-assignment"}, f.Code)
		})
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
