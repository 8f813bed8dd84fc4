//go:build kafka

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kafkalag/internal/app"
	"kafkalag/internal/source/connection"
	cluster "kafkalag/internal/source/kafka"
	"kafkalag/internal/testkit/kafkatest"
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
	// age is how many seconds it runs after it is staged. Then it is diagnosed once at each level of access, with no second try.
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

// judge asks a fresh server with every ACL and one with Describe alone, at the same time.
func (s *scene) judge(want truth) {
	var both sync.WaitGroup
	for access, settings := range map[string]connection.Settings{
		"full":     {BootstrapServers: s.kafka.Plain},
		"describe": {BootstrapServers: s.kafka.SASL, CommandConfig: describerConfig(s.T)},
	} {
		both.Go(func() {
			s.Run(access, func(t *testing.T) {
				agent := serve(t, "--bootstrap-server", settings.BootstrapServers, "--command-config", settings.CommandConfig)
				answer := agent.Call(t, "diagnose_group", args{"group": s.name})
				var verdict recording.Verdict
				must(t, json.Unmarshal([]byte(answer.Text), &verdict))
				scores.add(access, want, want.Right(verdict) == nil, answer.WatchedSeconds > 0)
				if err := want.Acceptable(verdict, access == "full"); err != nil {
					t.Errorf("%v: %s", err, answer.Text)
				}
				// Every kind of group and of trouble must also come through the other tools.
				agent.Call(t, "describe_group", args{"group": s.name})
				agent.Call(t, "partition_lag", args{"group": s.name})
				agent.Call(t, "group_history", args{"group": s.name, "window_seconds": 0})
				if list := agent.Call(t, "list_groups", args{"filter": s.name}); len(list.Groups) == 0 && want.Cause != "coordinator-unavailable" {
					t.Errorf("the listing lacks the group: %s", list.Text)
				}
			})
		})
		if *record {
			both.Go(func() { s.save(access, settings, want) })
		}
	}
	both.Wait()
}

func (s *scene) save(access string, settings connection.Settings, want truth) {
	t, err := app.Observe(app.Call{Context: s.Context()}, cluster.New(settings), s.name, app.ForDiagnosis())
	if err == nil {
		path := filepath.Join("..", "diagnose", "testdata", "quick", s.name+"."+access+".json.gz")
		err = recording.Recording{Kafka: s.kafka.Version, FullRights: access == "full", Truth: want, Observation: t.Observation}.Save(path)
	}
	if err != nil {
		s.Error(err)
	}
}

// scores counts the answers of a run, for docs/accuracy.md.
var scores = scoreboard{counts: map[string]int{}}

type scoreboard struct {
	mu     sync.Mutex
	counts map[string]int
}

func (b *scoreboard) add(access string, want truth, right, watched bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	kind := "faulty"
	if want.Cause == "" {
		kind = "healthy"
	}
	for name, counts := range map[string]bool{kind: true, kind + " right": right, "at once": !watched} {
		if counts {
			b.counts[access+" "+name]++
		}
	}
}

func (b *scoreboard) print(release *kafkatest.Release) {
	for _, access := range []string{"full", "describe"} {
		if n := func(name string) int { return b.counts[access+" "+name] }; n("faulty") > 0 {
			fmt.Printf("Kafka %s, %s ACLs: true cause first in %d of %d incidents; OK for %d of %d healthy groups; %d answers without a watch\n",
				release.Version, access, n("faulty right"), n("faulty"), n("healthy right"), n("healthy"), n("at once"))
		}
	}
}
