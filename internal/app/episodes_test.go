package app_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/app"
	"kafkalag/internal/list"
	"kafkalag/internal/render/report"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/testkit/sim"
	"kafkalag/internal/testkit/story"
	"kafkalag/internal/text/ref"
)

const minute = time.Minute

// afternoon has an outage, a surge that ends in a scaling step, and a harmless deploy. It has long since recovered.
func afternoon() scenario.Scenario {
	return scenario.Scenario{
		Age: 70 * minute, Group: scenario.Defaults(scenario.Eager, 2), Work: scenario.Work{PerRecord: 10 * time.Millisecond},
		Client: scenario.Client{
			Library: scenario.Java, AutoCommit: true, CommitInterval: 5 * time.Second, MaxPollRecords: 100, FetchRecords: 1000,
		},
		Topics: []scenario.Topic{{
			Name: "orders", Partitions: 12, Producer: scenario.Producer{Rate: 100, Steps: []scenario.Step{{At: 35 * minute, Factor: 3}}},
		}},
		Operators: scenario.Operators{
			Scales: []scenario.Scale{{At: 18 * minute}, {At: 22 * minute, Members: 2}, {At: 45 * minute, Members: 6}},
			Deploy: &scenario.Deploy{At: 29 * minute, Step: 80 * time.Second, Down: 3 * time.Second},
		},
	}
}

// replaying diagnoses a scenario as it was at a time.
func replaying(s scenario.Scenario, view sim.View) app.Diagnoser {
	return func(_ app.Call, at time.Time) (*diagnose.Verdict, error) {
		then := s
		if !at.IsZero() {
			then.Age = at.Sub(sim.Start)
		}
		return sim.Simulate(then).Read(view, diagnose.Plan{Window: new(time.Duration(0))})
	}
}

func historyOf(t *testing.T, s scenario.Scenario, view sim.View, diagnoseAt app.Diagnoser) *app.History {
	t.Helper()
	v, err := sim.Simulate(s).Read(view, app.ForHistory(time.Hour).Plan)
	if err != nil {
		t.Fatal(err)
	}
	return app.HistoryOf(app.Call{Context: t.Context(), Audience: ref.Person}, v, diagnoseAt)
}

// outline has times in minutes.
func outline(e app.Episode) string {
	at := func(text string) string {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return fmt.Sprintf("%.0f", t.Sub(sim.Start).Minutes())
		}
		return "?"
	}
	changes := list.Map(e.Changes, func(c app.Change) string { return at(c.At) + " " + c.Kind })
	return fmt.Sprintf("%s..%s %s %s %v", at(e.BeganAt), at(e.EndedAt), e.Status, e.Cause, changes)
}

func TestEpisodesHaveTheirCausesAfterRecovery(t *testing.T) {
	s := afternoon()
	h := historyOf(t, s, sim.OffsetsLog, replaying(s, sim.OffsetsLog))
	want := []string{"18..26 STOP no-consumers [18 scaling 22 scaling]", "35..49 ERROR too-few-consumers [35 input 45 scaling]"}
	if got := list.Map(h.Episodes, outline); !slices.Equal(got, want) || !strings.Contains(h.Summary, "2 episodes of lag") {
		t.Fatalf("got %q: %s", got, h.Summary)
	}
	// 100 records a second pile up for 4 minutes, and then for 10.
	for i, peak := range []float64{24_000, 60_000} {
		if got := float64(h.Episodes[i].PeakLag); math.Abs(got-peak) > peak/20 {
			t.Errorf("episode %d peaked at %.0f", i+1, got)
		}
	}
	var page, text strings.Builder
	if err := errors.Join(report.WriteHistory(&page, h, "v1"), terminal.New(&text).Show(h)); err != nil {
		t.Fatal(err)
	}
	for part, count := range map[string]int{
		`<a class="episode`: 2, `<g class="change deploy"`: 1, `<g class="change scaling"`: 3, `id="episode-2"`: 1,
		"<td>Deploy: 2 members replaced</td>": 1, "<script": 0, "NaN": 0, "ZgotmplZ": 0,
	} {
		if got := strings.Count(page.String(), part); got != count {
			t.Errorf("the page has %s %d times", part, got)
		}
	}
	for _, part := range []string{"Episode 1: no-consumers", "Episode 2: too-few-consumers", "Scaling: from 2 members to 6", "1━━"} {
		if !strings.Contains(text.String(), part) {
			t.Errorf("want %q in\n%s", part, text.String())
		}
	}
}

func TestPrometheusGivesEpisodesToAUserWithDescribeAlone(t *testing.T) {
	s := afternoon()
	h := historyOf(t, s, sim.Prometheus, replaying(s, sim.Prometheus))
	// Scrapes do not tell four minutes without members from restarts that back off, so the first has a status and may have no cause.
	if len(h.Episodes) != 2 || h.Episodes[0].Status != rule.StatusStop || h.Episodes[1].Cause != "too-few-consumers" ||
		h.Episodes[1].EndedAt == "" {
		t.Errorf("got %q: %s", list.Map(h.Episodes, outline), h.Summary)
	}
}

func TestWhatIsNotKnownOfAnEpisodeIsLeftOut(t *testing.T) {
	s := afternoon()
	s.Age, s.Operators.Scales, s.Operators.Deploy = 120*minute, nil, nil
	h := historyOf(t, s, sim.OffsetsLog, func(app.Call, time.Time) (*diagnose.Verdict, error) { return nil, errors.New("no answer") })
	if len(h.Episodes) != 1 || !h.Episodes[0].Ongoing || h.Episodes[0].Status != rule.StatusUnknown ||
		!strings.HasPrefix(outline(h.Episodes[0]), "?..? UNKNOWN  ") || !strings.Contains(fmt.Sprint(h.Skipped), "no answer") {
		t.Errorf("it began before the history, goes on, and could not be diagnosed: %+v, %v", h.Episodes, h.Skipped)
	}
}

func TestAPauseInSamplingIsNoEpisodeAndDatesNone(t *testing.T) {
	s := afternoon()
	for age, want := range map[time.Duration]string{15 * minute: "", 28 * minute: "?..?"} {
		s.Age = age
		h := historyOf(t, s, sim.SecondRun, replaying(s, sim.FirstCall))
		if got := strings.Join(list.Map(h.Episodes, outline), "; "); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("at %s: %s", age, got)
		}
	}
}

func TestAGroupThatKeptUpHasNoEpisodeAndCostsNoMore(t *testing.T) {
	s := afternoon()
	s.Topics[0].Producer.Steps, s.Operators = nil, scenario.Operators{}
	h := historyOf(t, s, sim.OffsetsLog, nil)
	if lookups := len(h.Observation.Partitions[0].DatedEnds); h.Episodes == nil || len(h.Episodes) > 0 || lookups > len(h.Lag) {
		t.Errorf("%d look-ups gave %+v", lookups, h.Episodes)
	}
}

func TestEpisodesAreUnknownWhereTimestampsAreOfNoUse(t *testing.T) {
	s := afternoon()
	s.Topics[0].Producer.ClockError = time.Hour
	if h := historyOf(t, s, sim.OffsetsLog, nil); !strings.Contains(fmt.Sprint(h.Skipped), "Episodes may be missing") {
		t.Errorf("got %+v and %v", h.Episodes, h.Skipped)
	}
}

func TestTheDeployThatEndsAStormIsMarked(t *testing.T) {
	for host, want := range map[string][]string{"new": {"restarts", "deploy"}, "old": {"restarts"}} {
		o := story.Tell(`input orders-0 10
			commits orders-0 .. every=5
			member a ..-1000 orders-0 host=old
			member a -995..-970 orders-0 host=old
			member a -965..-940 orders-0 host=old
			member a -935..-910 orders-0 host=old
			member a -905.. orders-0 host=` + host)
		h := app.HistoryOf(app.Call{Context: t.Context()}, diagnose.Diagnose(o), nil)
		if !slices.Equal(list.Map(h.Changes, func(c app.Change) string { return c.Kind }), want) {
			t.Errorf("on the %s host: %+v", host, h.Changes)
		}
	}
}

func TestOnlyMembersThatAreEachReplacedOnceAreADeploy(t *testing.T) {
	for want, operators := range map[string]scenario.Operators{
		"deploy": {Deploy: &scenario.Deploy{At: 10 * minute, Step: time.Second, Down: 20 * time.Second}},
		"deploy, scaling": {
			Deploy: &scenario.Deploy{At: 10 * minute, Step: 2 * minute}, Scales: []scenario.Scale{{At: 15 * minute, Members: 1}},
		},
		"restarts":         {Kills: &scenario.Kills{From: 5 * minute, After: 3 * minute, Member: scenario.Everyone, Leaves: true}},
		"restarts, killed": {Kills: &scenario.Kills{From: 5 * minute, After: 8 * minute, Member: scenario.Everyone}},
	} {
		s := afternoon()
		s.Age, s.Operators = 20*minute, operators
		changes := historyOf(t, s, sim.OffsetsLog, replaying(s, sim.OffsetsLog)).Changes[1:] // the first is the group's start
		kinds := list.Map(changes, func(c app.Change) string { return c.Kind })
		if strings.Join(kinds, ", ") != strings.TrimSuffix(want, ", killed") {
			t.Errorf("want %s, got %+v", want, changes)
		}
	}
}
