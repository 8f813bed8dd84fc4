package diagnose_test

import (
	"fmt"
	"slices"
	"testing"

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
	floors := map[sim.View]float64{sim.OffsetsLog: 96, sim.Sampled: 89.2, sim.FirstCall: 58.9, sim.Pastes: 51.5}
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
		if s.Percent(s.Right) < floors[view] || s.Wrong > wrongInSlice || s.FalsePass > 0 || s.Sized-s.SizedRight > missizedInSlice[view] || s.Sized == 0 {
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
	for _, c := range []struct {
		kind string
		seed uint64
		view sim.View
	}{
		{"scheduled-job", 121528, sim.OffsetsLog},
		{"scheduled-job", 123839, sim.OffsetsLog},
		{"member-replaced", 128947, sim.OffsetsLog},
		{"retry-topic", 143924, sim.OffsetsLog},
		{"hourly-job", 223441, sim.OffsetsLog},
		{"hourly-job", 216680, sim.Sampled},
		{"hot-partition", 6004539, sim.OffsetsLog},
		{"poison-backoff", 6000395, sim.Sampled},
	} {
		run := sim.GenerateKind(c.kind, c.seed)
		answer, err := run.Ask(c.view)
		if err != nil {
			t.Fatal(err)
		}
		if verdict, err := run.Judge(answer); err != nil || verdict.Sure {
			t.Errorf("seed %d: %s (%v)", c.seed, verdict.Said, err)
		}
	}
}

// Each of these was answered wrongly for want of the measure that names it.
func TestMeasuresOnSimulatedGroups(t *testing.T) {
	t.Parallel()
	for measure, c := range map[string]struct {
		kind string
		seed uint64
		view sim.View
		want sim.Outcome
	}{
		"input from before the history makes no cycles":               {"slow-member", 108588, sim.Sampled, sim.Right},
		"a lull is no measure of the input that made a backlog":       {"rising-troughs", 132505, sim.OffsetsLog, sim.Right},
		"members that are each in a lull do not drain together":       {"rising-troughs", 143613, sim.OffsetsLog, sim.Right},
		"an old record that a whole watch leaves unread may be stuck": {"partition-stalled", 132025, sim.FirstCall, sim.Miss},
		"a backlog must outlast those that cleared":                   {"bursts", 107387, sim.Sampled, sim.Right},
		"one commit after an outage is no capacity":                   {"broker-was-down", 107724, sim.Sampled, sim.Right},
		"a peer that keeps up with nearly as much may be faster":      {"slow-member", 104905, sim.OffsetsLog, sim.Miss},
		"a cooperative scale-up is seen in samples":                   {"saturated-sink", 104787, sim.Sampled, sim.Right},
		"a scale-up counts every member with a backlog":               {"saturated-sink", 103470, sim.OffsetsLog, sim.Right},
		"a jump is compared with commits that were sampled alike":     {"seek-forward", 102345, sim.Sampled, sim.Right},
		"a jump is compared with the commits after it":                {"seek-forward", 108653, sim.Sampled, sim.Right},
		"a static member is evicted a session after its poll":         {"storm-slow-handler", 14, sim.OffsetsLog, sim.Right},
		"an eviction shows a batch that no commit measures":           {"storm-one-member", 201117, sim.Sampled, sim.Miss},
		"one eviction a moment ago is not health":                     {"storm-slow-handler", 216668, sim.OffsetsLog, sim.Miss},
		"a silence within the commit interval is no session timeout":  {"member-replaced", 4000349, sim.OffsetsLog, sim.Right},
		"a restart backs off while other members stay":                {"storm-kills", 105667, sim.OffsetsLog, sim.Right},
		"members that close after many minutes make no storm":         {"member-replaced", 104160, sim.OffsetsLog, sim.Right},
		"an autoscaler makes no storm while the lag clears":           {"autoscaler", 114572, sim.OffsetsLog, sim.Right},
		"look-ups reach back to earlier hourly bursts":                {"rising-troughs-slowly", 200373, sim.OffsetsLog, sim.Right},
		"a wide group's shares are taken over whole cycles":           {"rising-troughs-slowly", 224945, sim.OffsetsLog, sim.Right},
		"the lull after an hourly burst is no stopped input":          {"slow-cycles", 204422, sim.OffsetsLog, sim.Right},
		"the span of a topic's first record is no lull":               {"input-stopped", 209726, sim.OffsetsLog, sim.Right},
		"the time before a wide topic's first record is no lull":      {"input-stopped", 201436, sim.OffsetsLog, sim.Right},
		"one run after a long absence may be an hourly job":           {"hourly-job", 200946, sim.OffsetsLog, sim.Miss},
		"a consumer for each batch never reaches some partitions":     {"consumer-per-request", 203334, sim.OffsetsLog, sim.Right},
		"compaction hides who left":                                   {"storm-kills", 104165, sim.OffsetsLog, sim.Miss},
		"runs that begin by the clock are a job":                      {"scheduled-job", 105117, sim.OffsetsLog, sim.Right},
		"members that time out are no job":                            {"storm-kills", 106296, sim.OffsetsLog, sim.Right},
		"an assumed session timeout leaves the poll interval open":    {"storm-one-member", 200360, sim.Sampled, sim.Right},
		"a member id that comes back did not crash":                   {"storm-poll-interval", 204217, sim.Sampled, sim.Right},
		"a new member id did not outlast the poll interval":           {"poison-backoff", 201115, sim.Sampled, sim.Right},
		"one long batch leaves the poll interval open":                {"poll-interval-risk", 100427, sim.Sampled, sim.Miss},
		"a level lag shows no stalled partition":                      {"retry-topic", 116861, sim.OffsetsLog, sim.Miss},
		"a new member id on another host is no restart":               {"storm-poll-interval", 201262, sim.Sampled, sim.Right},
		"restarts that come twice as late are no batches":             {"poison-backoff", 200150, sim.Sampled, sim.Right},
		"restarts at the longest back-off are no batches":             {"poison-backoff", 200021, sim.Sampled, sim.Right},
		"a member that never finished a batch may yet rejoin":         {"storm-poll-interval", 201881, sim.Sampled, sim.Miss},
	} {
		run := sim.GenerateKind(c.kind, c.seed)
		answer, err := run.Ask(c.view)
		if err != nil {
			t.Fatal(err)
		}
		if verdict, err := run.Judge(answer); err != nil || verdict.Outcome != c.want {
			t.Errorf("%s: want %s, got %s (%v): %s", measure, c.want, verdict.Outcome, err, answer.Diagnosis.Summary)
		}
	}
}
