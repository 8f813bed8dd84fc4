package diagnose_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/diagnose/triage"
	"kafkalag/internal/list"
	"kafkalag/internal/monitoring"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/tuning"
)

func TestAllToolsAgreeOnEveryRecording(t *testing.T) {
	for _, name := range names() {
		v, cause, sized := diagnose.Diagnose(recorded(name)), "", 0
		for _, f := range list.First(v.Faults(), 1) {
			cause, sized = f.Code, int(f.Numbers["consumers_needed"])
		}
		if row := triage.Of(v, true); row.Status != v.Status || row.Code != cause {
			t.Errorf("%s: the list says %s %s: %s", name, row.Status, row.Code, v.Summary)
		}
		if row := triage.Of(v, false); row.Code != "" && row.Code != cause {
			t.Errorf("%s: a snapshot says %s: %s", name, row.Code, v.Summary)
		}
		if check := v.Verify(); check.Passed && v.Status != rule.StatusOK && len(check.Warnings) == 0 {
			t.Errorf("%s: the fix passes: %s", name, v.Summary)
		}
		if !v.Group.ReadsTopics() {
			continue
		}
		plan, err := tuning.Tune(tuning.Input{Live: v}, ref.Agent)
		if err != nil || plan.Finding != cause || (sized > 0 || v.BeyondScaling() != nil) && plan.ConsumersNeeded != sized {
			t.Errorf("%s: tuning says %s and %d consumers (%v): %s", name, plan.Finding, plan.ConsumersNeeded, err, v.Summary)
		}
		scaler := monitoring.Write(monitoring.Request{Kind: "keda", Live: v})
		if v.BeyondScaling() != nil && !strings.HasPrefix(scaler.Summary, "Scaling will not fix") {
			t.Errorf("%s: the autoscaler says %s: %s", name, scaler.Summary, v.Summary)
		}
	}
}

func TestMoreEvidenceMakesNoFaultMilder(t *testing.T) {
	for piece, remove := range map[string]func(*observation.Observation){
		"details":        func(o *observation.Observation) { o.Details = observation.Details{} },
		"topic settings": func(o *observation.Observation) { o.Topics = nil },
		"dead letters":   func(o *observation.Observation) { o.DeadLetters = nil },
		"timeouts": func(o *observation.Observation) {
			visit(reflect.ValueOf(o), "", func(v reflect.Value, field string) {
				if field == "RebalanceTimeout" || field == "SessionTimeout" {
					v.SetZero()
				}
			})
		},
		"history": func(o *observation.Observation) {
			o.History, o.Watched = observation.History{Source: observation.FromWatching, From: o.At, Unbroken: o.At}, 0
			for i := range o.Partitions {
				o.Partitions[i].Commits = nil
			}
		},
	} {
		for _, name := range names() {
			less := recorded(name)
			remove(less)
			with, without := diagnose.Diagnose(recorded(name)), diagnose.Diagnose(less)
			if recordings()[name].Truth.Cause != "" && with.Status.Compare(without.Status) < 0 {
				t.Errorf("%s with its %s:\n%s\nand without:\n%s", name, piece, with.Summary, without.Summary)
			}
		}
	}
}

// withGap leaves of the samples since a time only the last.
func withGap(o *observation.Observation, since time.Time) *observation.Observation {
	h := &o.History
	h.Unbroken, o.Watched = o.At, 0
	h.Stays = slices.DeleteFunc(h.Stays, func(l observation.Lifetime) bool { return l.Joined.After(since) && !l.Left.IsZero() })
	for i := range h.Stays {
		for _, at := range []*time.Time{&h.Stays[i].Joined, &h.Stays[i].Left} {
			if at.After(since) {
				*at, h.Stays[i].Rough = o.At, true
			}
		}
	}
	h.Rebalances = slices.DeleteFunc(h.Rebalances, func(r observation.Rebalance) bool { return r.At.After(since) })
	h.States = slices.DeleteFunc(h.States, func(s observation.StateChange) bool { return s.At.After(since) })
	for i := range o.Partitions {
		p := &o.Partitions[i]
		p.Commits = slices.DeleteFunc(p.Commits, func(c observation.Commit) bool { return c.At.After(since) })
		if p.Committed != nil {
			found := observation.Mark{At: o.At, Offset: *p.Committed}
			p.Commits = append(p.Commits, observation.Commit{Mark: found, Standing: true, Within: o.At.Sub(since)})
		}
	}
	return o
}

func TestAGapInTheSamplesNeverMakesAFaultyGroupOK(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sampled := list.Filter(names(), func(name string) bool {
			r := recordings()[name]
			return r.Observation.History.Source == observation.FromWatching && r.Truth.Cause != ""
		})
		o := recorded(rapid.SampledFrom(sampled).Draw(t, "recording"))
		if diagnose.Diagnose(o).Status == rule.StatusOK {
			return // the view never showed its fault
		}
		share := rapid.Float64Range(0.1, 1).Draw(t, "share of the history")
		v := diagnose.Diagnose(withGap(o, o.At.Add(-time.Duration(share*float64(o.At.Sub(o.History.From))))))
		if v.Status == rule.StatusOK {
			t.Fatal(v.Summary)
		}
	})
}
