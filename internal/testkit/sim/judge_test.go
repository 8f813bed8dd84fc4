package sim

import (
	"testing"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/testkit/scenario"
)

func TestJudge(t *testing.T) {
	healthy := scenario.Truth{Cause: scenario.Healthy}
	poison := scenario.Truth{Cause: poisonRecord, Also: []string{rebalanceStorm}}
	sure := func(code string) finding { return finding{Code: code, Severity: "critical", Confidence: "sure"} }
	hedged := finding{Code: slowProcessing, Severity: "critical", Confidence: "likely", AlternativeCodes: []string{scenario.Healthy}}
	for name, c := range map[string]struct {
		truth    scenario.Truth
		status   rule.Status
		findings []finding
		pasted   bool
		want     Outcome
		wantSure bool
	}{
		"healthy":                   {healthy, rule.StatusOK, []finding{{Code: "catching-up", Severity: "info"}}, false, Right, false},
		"unknown":                   {healthy, rule.StatusUnknown, nil, false, Miss, false},
		"the cause and a symptom":   {poison, rule.StatusError, []finding{sure(poisonRecord), sure(rebalanceStorm)}, false, Right, false},
		"the symptom first":         {poison, rule.StatusError, []finding{sure(rebalanceStorm), sure(poisonRecord)}, false, Miss, false},
		"the cause and a falsehood": {poison, rule.StatusError, []finding{sure(poisonRecord), sure(slowProcessing)}, false, Wrong, true},
		"a false OK":                {poison, rule.StatusOK, nil, false, Wrong, false},
		"hedged, live":              {healthy, rule.StatusError, []finding{hedged}, false, Wrong, false},
		"hedged, from pastes":       {healthy, rule.StatusError, []finding{hedged}, true, Miss, false},
	} {
		if v := judge(c.truth, c.status, c.findings, c.pasted); v.Outcome != c.want || v.Sure != c.wantSure {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestSizeFits(t *testing.T) {
	point := finding{Numbers: map[string]float64{"consumers_needed": 10}}
	span := finding{Numbers: map[string]float64{"consumers_needed": 10, "consumers_needed_min": 6, "consumers_needed_max": 20}}
	if !point.sizeFits(8) || point.sizeFits(7) || !span.sizeFits(20) || span.sizeFits(21) {
		t.Error("a size fits within a quarter of the truth, or as a range that holds it")
	}
}
