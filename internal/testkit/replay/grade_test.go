package replay

import (
	"testing"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/testkit/scenario"
)

func TestJudge(t *testing.T) {
	healthy := scenario.Truth{Cause: scenario.Healthy}
	short := scenario.Truth{Cause: "too-few-consumers", Also: []string{"never-committed"}, ConsumersNeeded: 8}
	says := func(code, confidence string, numbers map[string]float64) Answer {
		return Answer{Status: rule.StatusError, Findings: []rule.Finding{{Code: code, Confidence: confidence, Numbers: numbers}}}
	}
	ok := Answer{Status: rule.StatusOK, TotalLag: new(int64)}
	for name, c := range map[string]struct {
		truth  scenario.Truth
		answer Answer
		want   Grade
	}{
		"OK":                  {healthy, ok, Right},
		"OK with lag unknown": {healthy, Answer{Status: rule.StatusOK}, Wrong},
		"a false OK":          {short, ok, Wrong},
		"UNKNOWN":             {short, Answer{Status: rule.StatusUnknown}, Cautious},
		"a symptom":           {short, says("never-committed", "sure", nil), Cautious},
		"a false fault":       {short, says("poison-record", "likely", nil), Wrong},
		"a sure false fault":  {healthy, says("poison-record", "sure", nil), WrongAndSure},
		"a size near enough":  {short, says("too-few-consumers", "likely", map[string]float64{"consumers_needed": 10}), Right},
		"a size too far":      {short, says("too-few-consumers", "likely", map[string]float64{"consumers_needed": 11}), Wrong},
		"a range that holds":  {short, says("too-few-consumers", "likely", map[string]float64{"consumers_needed_min": 4, "consumers_needed_max": 9}), Right},
		"a range that is shy": {short, says("too-few-consumers", "likely", map[string]float64{"consumers_needed_min": 4, "consumers_needed_max": 5}), Wrong},
	} {
		if got, why := judge(c.truth, Full, c.answer); got != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got, why, c.want)
		}
	}
}

func TestJudgePastLag(t *testing.T) {
	r := Recording{Partitions: []Partition{{Ends: Curve{{time.Minute, 100}}, Commits: Curve{{2 * time.Minute, 100}}}}}
	for age, want := range map[time.Duration]Grade{30 * time.Second: Wrong, 90 * time.Second: Right, 150 * time.Second: Wrong} {
		if got, why := r.JudgePastLag([]LagPoint{{From: age, To: age, Lag: 100}}); got != want {
			t.Errorf("a lag of 100 at %s: %s (%s), want %s", age, got, why, want)
		}
	}
}

func TestNothingDoesNotPass(t *testing.T) {
	if _, err := LoadSet(t.TempDir()); err == nil {
		t.Error("an empty set loaded")
	}
	if new(Score).Check() == nil {
		t.Error("an empty score passed")
	}
}
