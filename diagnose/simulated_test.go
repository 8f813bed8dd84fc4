package diagnose_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/testkit/sim"
)

// wrongInSlice is the most answers of one view that are wrong today.
const wrongInSlice = 3

// missizedInSlice is the most counts of consumers that are wrong today. Pastes that fall within one burst take it for the input.
var missizedInSlice = map[sim.View]int{sim.OffsetsLog: 1, sim.Sampled: 1, sim.FirstCall: 1, sim.Pastes: 3}

// These seeds were used while developing, so they guard against a step back and measure nothing. docs/accuracy.md has the score on others.
const sliceSeeds, propertySeeds = 200, 60

func TestSimulatedGroups(t *testing.T) {
	t.Parallel()
	// Each floor is the share of this slice that is right, less two answers.
	floors := map[sim.View]float64{sim.OffsetsLog: 96, sim.Sampled: 89.2, sim.Prometheus: 82, sim.FirstCall: 58.9, sim.Pastes: 51.5}
	scores := map[sim.View]*sim.Score{}
	for _, view := range sim.Views {
		scores[view] = new(sim.Score)
	}
	for seed := range uint64(sliceSeeds) {
		run := sim.Generate(seed)
		for _, view := range sim.Views {
			answer, err := run.Ask(view)
			if err != nil {
				t.Fatal(err)
			}
			verdict, err := run.Judge(answer)
			if err != nil {
				t.Fatal(err)
			}
			if scores[view].Add(verdict); verdict.Sure {
				t.Errorf("seed %d, %s: sure of a wrong fault: %s", seed, view, answer.Diagnosis.Summary)
			}
			if d := answer.Diagnosis; (d.Status != rule.StatusOK && len(d.Faults()) == 0) != (d.CallAgainSeconds > 0) {
				t.Errorf("seed %d, %s: a time to call again comes with neither OK nor a fault: %s", seed, view, d.Summary)
			}
		}
	}
	for view, s := range scores {
		t.Logf("%s: %+v", view, *s)
		if s.Percent(s.Right) < floors[view] || s.Wrong > wrongInSlice || s.FalsePass > 0 ||
			s.Sized-s.SizedRight > missizedInSlice[view] || s.Sized == 0 {
			t.Errorf("%s: %.1f%% right: %+v", view, s.Percent(s.Right), *s)
		}
	}
}

// cause is the first fault that the offsets log shows, or else the status.
func cause(t *testing.T, s scenario.Scenario) string {
	answer, err := sim.Simulate(s).Ask(sim.OffsetsLog)
	if err != nil {
		t.Fatal(err)
	}
	d := answer.Diagnosis
	if i := slices.IndexFunc(d.Findings, func(f rule.Finding) bool { return f.Severity != "info" }); i >= 0 {
		return d.Findings[i].Code
	}
	return string(d.Status)
}

// A stretched group shows less of its life in the hour that is read, so its verdict may give way to UNKNOWN, and to nothing else.
func TestScaleChangesNoVerdict(t *testing.T) {
	t.Parallel()
	for name, scale := range map[string]func(scenario.Scenario) scenario.Scenario{
		"half as slow again":    func(s scenario.Scenario) scenario.Scenario { return s.Stretched(1.5) },
		"ten times the traffic": func(s scenario.Scenario) scenario.Scenario { return s.Multiplied(10) },
	} {
		var open []string
		for seed := range uint64(propertySeeds) {
			s := sim.Generate(seed).Scenario
			switch before, after := cause(t, s), cause(t, scale(s)); {
			case before == after:
			case before == string(rule.StatusUnknown) || after == string(rule.StatusUnknown):
				open = append(open, fmt.Sprint(seed))
			default:
				t.Errorf("seed %d, %s: %s became %s: %s", seed, name, before, after, s.Summary())
			}
		}
		if len(open) > propertySeeds/20 {
			t.Errorf("%s: UNKNOWN for only one of the two with seeds %s", name, open)
		}
	}
}

func TestASeekBetweenTwoRunsIsNotOK(t *testing.T) {
	t.Parallel()
	for records, want := range map[int64]rule.Status{0: rule.StatusOK, 50_000: rule.StatusUnknown} {
		s := scenario.Scenario{
			Age: 20 * time.Minute, Group: scenario.Defaults(scenario.Eager, 1),
			Topics: []scenario.Topic{{Name: "orders", Partitions: 1, Backlog: 2 * time.Hour, Producer: scenario.Producer{Rate: 50}}},
			Client: scenario.Client{Library: scenario.Java, CommitInterval: time.Second, MaxPollRecords: 100, FetchRecords: 1000},
			Work:   scenario.Work{PerRecord: 10 * time.Millisecond, Seek: &scenario.Seek{At: 18 * time.Minute, Records: records}},
		}
		answer, err := sim.Simulate(s).Ask(sim.SecondRun)
		if err != nil || answer.Diagnosis.Status != want {
			t.Errorf("%d records: %v: %s", records, err, answer.Diagnosis.Summary)
		}
	}
}

func TestOneStuckPartitionOfManyIsNotHiddenByRareCommits(t *testing.T) {
	t.Parallel()
	const commitsEvery90Seconds = 9300693 // on 139 partitions, with a scrape each minute
	answer, err := sim.GenerateKind("partition-stalled", commitsEvery90Seconds).Ask(sim.Prometheus)
	if err != nil || answer.Diagnosis.Status == rule.StatusOK {
		t.Errorf("%v: %s", err, answer.Diagnosis.Summary)
	}
}
