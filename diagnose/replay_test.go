package diagnose_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/replay"

	"pgregory.net/rapid"

	"kafkalag/diagnose/rule"
	"kafkalag/diagnose/triage"
	"kafkalag/internal/testkit/recording"
	_ "kafkalag/internal/testkit/seeded"
)

// recordings are observations of real incidents, by file name. The real-Kafka suites make them with -record.
var recordings = sync.OnceValue(func() map[string]recording.Recording {
	all := map[string]recording.Recording{}
	paths, _ := filepath.Glob("testdata/quick/*.json.gz")
	actions, _ := filepath.Glob("testdata/actions/*.json.gz")
	for _, path := range append(paths, actions...) {
		r, err := recording.Load(path)
		if err != nil {
			panic(err)
		}
		all[strings.TrimSuffix(filepath.Base(path), ".json.gz")] = r
	}
	if len(all) == 0 {
		panic("no recordings")
	}
	return all
})

func names() []string { return slices.Sorted(maps.Keys(recordings())) }

// recorded gives a copy that a test may change.
func recorded(name string) *observation.Observation {
	var o observation.Observation
	if text, err := json.Marshal(recordings()[name].Observation); err != nil || json.Unmarshal(text, &o) != nil || o.Group.ID == "" {
		panic("no recording " + name)
	}
	return &o
}

func verdict(o *observation.Observation) recording.Verdict {
	d := diagnose.Diagnose(o)
	return recording.Verdict{Status: d.Status, Summary: d.Summary, Findings: d.Findings, Candidates: d.Candidates}
}

// outline is a verdict without its wording.
func outline(o *observation.Observation) string {
	v := verdict(o)
	text := fmt.Sprint(v.Status, " verified=", diagnose.Diagnose(o).Verify().Passed)
	for _, f := range v.Findings {
		text += fmt.Sprint(" ", f.Code, "/", f.Severity, "/", f.Confidence)
	}
	return text
}

func TestRecordedIncidents(t *testing.T) {
	for _, name := range names() {
		t.Run(name, func(t *testing.T) {
			r := recordings()[name]
			v := verdict(r.Observation)
			t.Log(outline(r.Observation), "|", v.Summary)
			if err := r.Truth.Acceptable(v, r.FullRights); err != nil {
				text, _ := json.Marshal(v)
				t.Errorf("%v: %s", err, text)
			}
			// Dead letters and a replay on purpose leave a group stable, draining and even.
			passable := slices.Contains([]string{"", "dlq-growing", "offsets-rewound"}, r.Truth.Cause)
			if r.FullRights && !passable && diagnose.Diagnose(r.Observation).Verify().Passed {
				t.Error("verify_fix passes a faulty group")
			}
		})
	}
}

func TestEveryFindingHasARealIncident(t *testing.T) {
	seen := map[string]bool{}
	var findings []rule.Finding
	for _, r := range recordings() {
		findings = append(findings, verdict(r.Observation).Findings...)
	}
	slow, err := replay.LoadSet("testdata/slow/kinds")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range slow {
		for _, m := range r.Moments {
			answer, _ := r.Diagnose(m)
			findings = append(findings, answer.Findings...)
		}
	}
	findings = slices.Concat(findings, findingsInServices(t), findingsInPrograms(t))
	for _, f := range findings {
		if seen[f.Code] = true; len(f.Evidence) == 0 || f.Severity != "info" && len(f.Remedies) == 0 {
			t.Errorf("%s lacks evidence or a remedy", f.Code)
		}
	}
	for _, r := range rule.All {
		if !seen[r.Code] {
			t.Errorf("no recording shows %s", r.Code)
		}
	}
}

// findingsInServices diagnoses each file that a real service gave.
func findingsInServices(t *testing.T) (findings []rule.Finding) {
	paths, _ := filepath.Glob("../internal/app/offline/testdata/service/*")
	logs, _ := filepath.Glob("../internal/app/offline/testdata/errors/java-*.log.gz")
	paths = append(paths, logs...)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		evidence, err := offline.Read(t.Context(), "", offline.Input{Name: path, Reader: bytes.NewReader(data)})
		if err != nil {
			t.Fatal(err)
		}
		observations, err := evidence.Observations(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range observations {
			findings = append(findings, verdict(o).Findings...)
		}
	}
	return findings
}

// visit calls change on every value within v, outermost first.
func visit(v reflect.Value, field string, change func(v reflect.Value, field string)) {
	change(v, field)
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		visit(v.Elem(), field, change)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			visit(v.Index(i), field, change)
		}
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for i := range v.NumField() {
			visit(v.Field(i), v.Type().Field(i).Name, change)
		}
	}
}

func TestNamesAndOrderChangeNoVerdict(t *testing.T) {
	for _, name := range names() {
		o := recorded(name)
		want := outline(o)
		const highestIndex = 1000
		visit(reflect.ValueOf(o), "", func(v reflect.Value, field string) {
			switch {
			case v.Kind() == reflect.String && v.String() != "" &&
				slices.Contains([]string{"ID", "InstanceID", "Host", "Topic", "Topics", "Name"}, field):
				reversed := []rune(v.String())
				slices.Reverse(reversed)
				v.SetString(string(reversed))
			case v.Kind() == reflect.Int32 && (field == "Index" || field == "Partitions"):
				v.SetInt(highestIndex - v.Int())
			case v.Kind() == reflect.Slice &&
				slices.Contains([]string{"Members", "Partitions", "Topics", "Assigned", "Stays", "DeadLetters"}, field):
				for i, swap := 0, reflect.Swapper(v.Interface()); i < v.Len()/2; i++ {
					swap(i, v.Len()-1-i)
				}
			}
		})
		if got := outline(o); got != want {
			t.Errorf("%s:\n was %s\n now %s", name, want, got)
		}
	}
}

func TestShufflingChangesNoVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := recorded(rapid.SampledFrom(names()).Draw(t, "recording"))
		want := outline(o)
		o.Group.Members = rapid.Permutation(o.Group.Members).Draw(t, "members")
		o.Partitions = rapid.Permutation(o.Partitions).Draw(t, "partitions")
		o.History.Stays = rapid.Permutation(o.History.Stays).Draw(t, "stays")
		if got := outline(o); got != want {
			t.Fatalf("was %s\nnow %s", want, got)
		}
	})
}

// The suite's rates are small, for two cores. A rule that was fitted to them would fail here.
func TestAHundredTimesTheTrafficChangesNoCause(t *testing.T) {
	for _, name := range names() {
		r, o := recordings()[name], recorded(name)
		lagOfOne := slices.ContainsFunc(o.Partitions, func(p observation.Partition) bool { return p.Unread() == 1 && len(p.Commits) < 5 })
		if lagOfOne || r.Truth.Right(verdict(o)) != nil {
			continue // a marker is one offset at any rate
		}
		visit(reflect.ValueOf(o), "", func(v reflect.Value, field string) {
			if v.Kind() == reflect.Int64 && slices.Contains([]string{"Offset", "Committed", "Start", "LastStable", "End", "Acknowledged"}, field) {
				v.SetInt(100 * v.Int())
			} else if field == "BytesPerSecond" {
				v.SetFloat(100 * v.Float())
			}
		})
		if err := r.Truth.Right(verdict(o)); err != nil {
			t.Errorf("%s: %v: %s", name, err, outline(o))
		}
	}
}

func TestNoObservationBreaksARule(t *testing.T) {
	for _, name := range names() {
		// Each seed damages other values: they vanish, or take a size that makes no sense.
		for seed := range 12 {
			o, step := recorded(name), 0
			visit(reflect.ValueOf(o).Elem(), "", func(v reflect.Value, field string) {
				if step++; field == "" || (step*7919+seed*104729)%(5+9*seed) != 0 {
					return
				}
				switch at, isTime := reflect.TypeAssert[time.Time](v); {
				case isTime && step%2 == 0:
					v.Set(reflect.ValueOf(at.Add(time.Duration(step%7-3) * time.Minute)))
				case v.CanInt() && step%2 == 0:
					v.SetInt([]int64{-1, 1, 1 << 30}[step%3])
				default:
					v.SetZero()
				}
			})
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				for round := range 3 {
					diagnose.Measure(o).Lookups(round)
				}
				diagnose.HistoryNeeds(diagnose.Diagnose(o))
				v := diagnose.Diagnose(o)
				results := []any{v, v.Verify(), triage.Of(v, true).Priority, v.Group.Rates, v.Group.Profile(), v.Group.PastLag([]time.Time{o.At})}
				if _, err := json.Marshal(results); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func TestListingRanksByNeedAndNotBySize(t *testing.T) {
	// The group whose records were deleted unread has no members, and its topic no input.
	order := []string{"retention-about-to-bite", "all-members-hung", "storm-that-keeps-up",
		"deleted-unread", "draining-in-turns", "drained-and-idle"}
	rank := func(name string) triage.Case { return triage.Of(diagnose.Diagnose(recorded(name+".full")), true) }
	for i := 1; i < len(order); i++ {
		if rank(order[i-1]).Compare(rank(order[i]).Priority) >= 0 {
			t.Errorf("%s should come before %s", order[i-1], order[i])
		}
	}
}

func findingsInPrograms(t *testing.T) (findings []rule.Finding) {
	paths, _ := filepath.Glob("../e2e/programs/testdata/recordings/*.full.json.gz")
	for _, path := range paths {
		findings = append(findings, verdict(recording.LoadCapture(t, path)).Findings...)
	}
	return findings
}

func TestACompactedLogShowsNoPastBacklog(t *testing.T) {
	o := recording.LoadCapture(t, "../e2e/programs/testdata/recordings/further/quix-healthy.full.json.gz")
	if episodes := diagnose.Measure(o).Episodes(); len(episodes) > 0 {
		t.Errorf("its consumer never had one: %+v", episodes)
	}
}
