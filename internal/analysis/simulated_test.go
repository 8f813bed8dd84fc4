package analysis_test

import (
	"fmt"
	"slices"
	"testing"

	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/testkit/sim"
)

// wrongInSlice is the most answers of one view that are wrong today, without those that the view cannot get right.
const wrongInSlice = 2

// These seeds were used while developing, so they guard against a step back and measure nothing. docs/accuracy.md has the score on others.
const sliceSeeds, propertySeeds = 200, 60

func TestSimulatedGroups(t *testing.T) {
	t.Parallel()
	// Each floor is the share of this slice that is right, less two answers.
	floors := map[sim.View]float64{sim.OffsetsLog: 96.5, sim.Sampled: 87.9, sim.FirstCall: 52.5, sim.Pastes: 47.2}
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
			if d := answer.Diagnosis; (d.Status == rule.StatusUnknown) != (d.CallAgainSeconds > 0) || d.Status != rule.StatusUnknown && len(d.Candidates) > 0 {
				t.Errorf("seed %d, %s: candidates and a time to call again come with UNKNOWN: %+v", seed, view, d)
			}
		}
	}
	for view, s := range scores {
		t.Logf("%s: %+v", view, *s)
		if s.Percent(s.Right) < floors[view] || s.Wrong-s.Blind > wrongInSlice || s.Sized-s.SizedRight > 1 || s.Sized == 0 {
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

func TestNoFaultIsSureWhileARivalFits(t *testing.T) {
	t.Parallel()
	for seed, view := range map[uint64]sim.View{
		121528: sim.OffsetsLog, 123839: sim.OffsetsLog, 128947: sim.OffsetsLog, 143924: sim.OffsetsLog, 6004539: sim.OffsetsLog,
		6000395: sim.Sampled,
	} {
		run := sim.Generate(seed)
		answer, err := run.Ask(view)
		if err != nil {
			t.Fatal(err)
		}
		if verdict, err := run.Judge(answer); err != nil || verdict.Sure {
			t.Errorf("seed %d: %s (%v)", seed, verdict.Said, err)
		}
	}
}

// Each of these was answered wrongly for want of the measure that names it.
func TestMeasuresOnSimulatedGroups(t *testing.T) {
	t.Parallel()
	for measure, c := range map[string]struct {
		seed uint64
		view sim.View
		want sim.Outcome
	}{
		"input from before the history makes no cycles":               {108588, sim.Sampled, sim.Right},
		"a lull is no measure of the input that made a backlog":       {132505, sim.OffsetsLog, sim.Right},
		"members that are each in a lull do not drain together":       {143613, sim.OffsetsLog, sim.Right},
		"an old record that a whole watch leaves unread may be stuck": {132025, sim.FirstCall, sim.Miss},
		"a backlog must outlast those that cleared":                   {107387, sim.Sampled, sim.Right},
		"one commit after an outage is no capacity":                   {107724, sim.Sampled, sim.Right},
		"a peer that keeps up with nearly as much may be faster":      {104905, sim.OffsetsLog, sim.Miss},
		"a cooperative scale-up is seen in samples":                   {104787, sim.Sampled, sim.Right},
		"a scale-up counts every member with a backlog":               {103470, sim.OffsetsLog, sim.Right},
		"a jump is compared with commits that were sampled alike":     {102345, sim.Sampled, sim.Right},
		"a jump is compared with the commits after it":                {108653, sim.Sampled, sim.Right},
		"a static member is evicted a session after its poll":         {14, sim.OffsetsLog, sim.Right},
		"an eviction shows a batch that no commit measures":           {201117, sim.Sampled, sim.Miss},
		"one eviction a moment ago is not health":                     {216668, sim.OffsetsLog, sim.Miss},
		"a silence within the commit interval is no session timeout":  {4000349, sim.OffsetsLog, sim.Right},
		"a restart backs off while other members stay":                {105667, sim.OffsetsLog, sim.Right},
		"members that close after many minutes make no storm":         {104160, sim.OffsetsLog, sim.Right},
		"an autoscaler makes no storm while the lag clears":           {114572, sim.OffsetsLog, sim.Right},
		"compaction hides who left":                                   {104165, sim.OffsetsLog, sim.Miss},
		"runs that begin by the clock are a job":                      {105117, sim.OffsetsLog, sim.Right},
		"members that time out are no job":                            {106296, sim.OffsetsLog, sim.Right},
		"an assumed session timeout leaves the poll interval open":    {200360, sim.Sampled, sim.Right},
		"a member id that comes back did not crash":                   {204217, sim.Sampled, sim.Right},
		"a new member id did not outlast the poll interval":           {201115, sim.Sampled, sim.Right},
		"one long batch leaves the poll interval open":                {100427, sim.Sampled, sim.Miss},
		"a level lag shows no stalled partition":                      {116861, sim.OffsetsLog, sim.Miss},
		"a new member id on another host is no restart":               {201262, sim.Sampled, sim.Right},
		"restarts that come twice as late are no batches":             {200150, sim.Sampled, sim.Right},
		"restarts at the longest back-off are no batches":             {200021, sim.Sampled, sim.Right},
		"a member that never finished a batch may yet rejoin":         {201881, sim.Sampled, sim.Miss},
	} {
		run := sim.Generate(c.seed)
		answer, err := run.Ask(c.view)
		if err != nil {
			t.Fatal(err)
		}
		if verdict, err := run.Judge(answer); err != nil || verdict.Outcome != c.want {
			t.Errorf("%s: want %s, got %s (%v): %s", measure, c.want, verdict.Outcome, err, answer.Diagnosis.Summary)
		}
	}
}
