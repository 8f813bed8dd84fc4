//go:build kafka

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kafkalag/internal/app"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/recording"
)

var (
	record = flag.Bool("record", false, "save each incident's observations in diagnose/testdata/quick")
	slow   = flag.Bool("slow", false, "also stage the incidents that take over ten minutes")
)

type truth = recording.Truth

// An incident is staged under its name, which is also its group and its topic.
type incident struct {
	name  string
	truth truth
	// age is how many seconds it runs after it is staged. Then it is diagnosed once at each level of access.
	age   int
	stage func(*scene)
	// since4 is true where it needs a protocol that came with Kafka 4.
	since4 bool
}

func TestIncidents(t *testing.T) {
	t.Parallel()
	incidents := slices.Concat(healthyGroups, unstableGroups, stuckGroups, overloadedGroups, endangeredData)
	if *slow {
		incidents = append(incidents, slowIncidents...)
	}
	// Staging a few at a time keeps two cores from distorting the first seconds of each.
	staging := make(chan struct{}, 6)
	for _, in := range incidents {
		if in.since4 && strings.HasPrefix(kafka.Version, "3.") {
			continue
		}
		t.Run(in.name, func(t *testing.T) {
			t.Parallel()
			s := &scene{T: t, kafka: kafka, name: in.name}
			staging <- struct{}{}
			time.AfterFunc(2*time.Second, func() { <-staging })
			in.stage(s)
			s.pass(in.age)
			s.judge(in.truth)
		})
	}
}

// judge asks a fresh server with every ACL and one with Describe alone, at the same time. Live timing varies, so a single
// answer fails the test only if it is sure of a wrong fault. The others count towards the score, and the recordings hold each exactly.
func (s *scene) judge(want truth) {
	var both sync.WaitGroup
	for access, settings := range map[string]connection.Settings{
		"full":     {BootstrapServers: s.kafka.Plain},
		"describe": {BootstrapServers: s.kafka.SASL, CommandConfig: describerConfig(s.T)},
	} {
		both.Go(func() {
			s.Run(access, func(t *testing.T) {
				flags := []string{"--bootstrap-server", settings.BootstrapServers, "--command-config", settings.CommandConfig}
				s.score(t, access, settings, want)
				// Every kind of group and of trouble must also come through the other tools.
				agent := serve(t, flags...)
				agent.Call(t, "diagnose_group", args{"group": s.name, "window_seconds": 0})
				agent.Call(t, "describe_group", args{"group": s.name})
				agent.Call(t, "partition_lag", args{"group": s.name})
				agent.Call(t, "group_history", args{"group": s.name, "window_seconds": 0})
				if list := agent.Call(t, "list_groups", args{"filter": s.name}); len(list.Groups) == 0 && want.Cause != "coordinator-unavailable" {
					t.Errorf("the listing lacks the group: %s", list.Text)
				}
			})
		})
	}
	both.Wait()
}

// score diagnoses in this process, so that the very observation that was judged can be kept.
func (s *scene) score(t *testing.T, access string, settings connection.Settings, want truth) {
	a := app.New(app.Config{Cluster: settings, NoSampling: true})
	defer a.Close()
	d, err := a.Diagnose(app.Call{Context: t.Context()}, app.DiagnoseArgs{GroupArg: app.GroupArg{Group: s.name}})
	must(t, err)
	verdict := recording.Verdict{Status: d.Status, Summary: d.Summary, Findings: d.Findings, Candidates: d.Candidates}
	if err := want.Harmless(verdict); err != nil {
		t.Errorf("%v: %s", err, d.Summary)
	}
	name := s.name + "." + access
	if miss := want.Acceptable(verdict, access == "full"); miss != nil {
		scores.miss(fmt.Sprintf("%s: %v: %s\n  %s", name, miss, d.Summary, saveMiss(t, name, d.Observed())))
	} else {
		scores.hit()
	}
	if *record {
		r := recording.Recording{Kafka: s.kafka.Version, FullRights: access == "full", Truth: want, Observation: d.Observed()}
		must(t, r.Save(filepath.Join("..", "diagnose", "testdata", "quick", name+".json.gz")))
	}
}

// saveMiss writes a capture that outlives the run, and gives its path.
func saveMiss(t *testing.T, name string, o *observation.Observation) string {
	cache, err := os.UserCacheDir()
	must(t, err)
	folder := filepath.Join(cache, "kafka-lag", "misses")
	must(t, os.MkdirAll(folder, 0o700))
	data, err := capture.Encode(o, "test")
	must(t, err)
	return writeFile(t, folder, name+"."+kafka.Version+".json", string(data))
}

// leastScore is the share of a run's answers that must be acceptable. On an idle machine about one in a hundred is not.
const leastScore = 0.95

var scores scoreboard

type scoreboard struct {
	mu     sync.Mutex
	hits   int
	misses []string
}

func (b *scoreboard) hit() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hits++
}

func (b *scoreboard) miss(what string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.misses = append(b.misses, what)
}

// report prints the misses and the score, and is an error if that is too low.
func (b *scoreboard) report() error {
	answers := b.hits + len(b.misses)
	for _, miss := range slices.Sorted(slices.Values(b.misses)) {
		fmt.Println("missed", miss)
	}
	fmt.Printf("Kafka %s: %d of %d live answers are acceptable\n", kafka.Version, b.hits, answers)
	if float64(b.hits) < leastScore*float64(answers) {
		return fmt.Errorf("under %.0f%% of the live answers are acceptable", 100*leastScore)
	}
	return nil
}
