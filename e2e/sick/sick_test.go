//go:build kafka

// Package sick asks one server about three real brokers while they fail in turn. It is never restarted.
package sick

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

type args = mcptest.Args

const (
	victim, offsetsPartitions = 2, 12
	// spread has a partition on each broker and no replicas. safe has every replica, and the victim leads it. orphan's
	// coordinator is the victim, with no stand-in. live is a healthy group whose coordinator and leader are moved about.
	spread, safe, orphan, live = "spread", "safe", "orphan", "live"
)

// lags are those of spread's partitions, and so of the brokers with these ids.
var lags = []int{10, 20, 40}

type ward struct {
	kafka *kafkatest.Cluster
	// victimFirst has the victim as the first of its brokers.
	victimFirst *mcptest.Agent
	agent       *mcptest.Agent
}

func TestASickCluster(t *testing.T) {
	w := admit(t)
	t.Run("leaders and the coordinator move", w.moveLeaders)
	t.Run("a broker is frozen", func(t *testing.T) {
		thaw := w.kafka.Freeze(t, victim)
		w.expectVictimMissing(t)
		w.awaitLag(t, safe, 7) // its leader is replaced while the victim is still frozen
		w.expectVictimMissing(t)
		thaw()
		w.awaitHealth(t)
	})
	t.Run("a broker has crashed", func(t *testing.T) {
		revive := w.kafka.Crash(t, victim)
		w.expectVictimMissing(t)
		revive()
		w.awaitHealth(t)
	})
}

func admit(t *testing.T) *ward {
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	// The longer session keeps a failed broker listed as a leader through the first questions.
	w := &ward{kafka: kafkatest.Start(t, 3, fmt.Sprint("offsets.topic.num.partitions=", offsetsPartitions), "broker.session.timeout.ms=15000")}
	w.agent = binary.Serve(t, "--bootstrap-server", w.kafka.Plain)
	w.victimFirst = binary.Serve(t, "--bootstrap-server", w.kafka.Address(t, victim)+","+w.kafka.Plain)
	w.kafka.CreateTopic(t, spread, 3)
	for broker, lag := range lags {
		w.kafka.Place(t, spread, int32(broker), int32(broker))
		w.kafka.Produce(t, kafkatest.Records(spread, int32(broker), lag, time.Hour, time.Minute))
	}
	for _, name := range []string{safe, live} {
		w.kafka.CreateTopic(t, name, 1)
		w.kafka.Place(t, name, 0, victim, 0, 1)
	}
	w.kafka.Produce(t, kafkatest.Records(safe, 0, 7, time.Hour, time.Minute))
	w.kafka.Commit(t, spread, spread, 0, 0, 0)
	w.kafka.Commit(t, safe, safe, 0)
	w.kafka.Commit(t, orphan, safe, 0)
	for group, brokers := range map[string][]int32{spread: {0}, safe: {1}, orphan: {victim}} {
		w.coordinate(t, group, brokers...)
	}
	w.awaitHealth(t)
	return w
}

func (w *ward) coordinate(t *testing.T, group string, brokers ...int32) {
	w.kafka.Place(t, offsetslog.Topic, offsetslog.PartitionFor(group, offsetsPartitions), brokers...)
}

func (w *ward) awaitHealth(t *testing.T) {
	w.awaitLag(t, spread, 70)
	w.awaitLag(t, orphan, 7)
	kafkatest.Eventually(t, func() error {
		if list := w.agent.Call(t, "list_groups", nil); list.Skips("members") || !strings.Contains(list.Text, `"orphan"`) {
			return errors.New(list.Text)
		}
		return nil
	})
}

// awaitLag fails at once on a lesser lag that is not marked as partial.
func (w *ward) awaitLag(t *testing.T, group string, want int64) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		lag := w.agent.Call(t, "partition_lag", args{"group": group})
		if lag.TotalLag == nil || lag.Partial {
			return errors.New(lag.Text)
		}
		if *lag.TotalLag != want {
			t.Fatalf("want a lag of %d: %s", want, lag.Text)
		}
		return nil
	})
}

// expectVictimMissing asks many times at once, since the library picks a broker by chance for some requests.
func (w *ward) expectVictimMissing(t *testing.T) {
	var calls sync.WaitGroup
	defer calls.Wait()
	ask := func(agent *mcptest.Agent, tool string, args args, right func(mcptest.Answer) bool) {
		calls.Go(func() {
			if answer, err := agent.Try(t, tool, args); err != nil || !right(answer) {
				t.Errorf("%s %v: %v %s", tool, args, err, answer.Text)
			}
		})
	}
	knownPart := func(a mcptest.Answer) bool {
		return a.TotalLag != nil && *a.TotalLag == 30 && a.Partial && a.Skips("lag") && strings.Contains(a.Summary, "at least 30") && !slices.Contains(a.Codes(), "coordinator-unavailable")
	}
	for _, agent := range []*mcptest.Agent{w.agent, w.agent, w.agent, w.agent, w.agent, w.agent, w.victimFirst} {
		ask(agent, "partition_lag", args{"group": spread}, func(a mcptest.Answer) bool {
			return knownPart(a) && a.Unknown == 1 && a.Partitions[0].Partition == victim && a.Partitions[0].Lag == nil
		})
	}
	ask(w.agent, "diagnose_group", args{"group": spread, "window_seconds": 0}, func(a mcptest.Answer) bool { return knownPart(a) && a.Status != "OK" })
	ask(w.agent, "verify_fix", args{"group": spread, "window_seconds": 0}, func(a mcptest.Answer) bool { return !a.Passed })
	ask(w.agent, "group_history", args{"group": spread, "window_seconds": 0}, func(a mcptest.Answer) bool { return a.Source == "offsets-log" && a.Skips("lag") })
	ask(w.agent, "describe_group", args{"group": orphan}, func(a mcptest.Answer) bool { return a.MemberCount == nil && a.Skips("members") })
	ask(w.agent, "diagnose_group", args{"group": orphan, "window_seconds": 0}, func(a mcptest.Answer) bool {
		return a.TotalLag == nil && slices.Equal(a.Codes(), []string{"coordinator-unavailable"})
	})
	ask(w.agent, "list_groups", args{"filter": spread}, func(a mcptest.Answer) bool {
		return len(a.Groups) == 1 && a.Groups[0].Partial && strings.Contains(a.Text, "Groups may be missing")
	})
}

// moveLeaders keeps electing new ones while a healthy group is watched and a known lag is read.
func (w *ward) moveLeaders(t *testing.T) {
	w.kafka.Feed(t, live, 0, 10)
	w.coordinate(t, live, 0, 1, victim)
	w.consume(t)
	kafkatest.Eventually(t, func() error {
		if d, err := w.agent.Try(t, "diagnose_group", args{"group": live, "window_seconds": 0}); err != nil || d.Status != "OK" {
			return fmt.Errorf("%w %s", err, d.Text)
		}
		return nil
	})
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		d, err := w.agent.Try(t, "diagnose_group", args{"group": live, "window_seconds": 10})
		faulty := slices.ContainsFunc(d.Findings, func(f mcptest.Finding) bool { return f.Severity != "info" })
		// Elections that follow one another can outlast the retries of the last read, and then the answer must say so.
		if err != nil || faulty || (d.Source != "offsets-log" || d.Skips("history")) && !strings.Contains(d.Text, "__consumer_offsets could not be read") {
			t.Errorf("an election is no fault of the group, and no compaction: %v %s", err, d.Text)
		}
	}()
	var asking sync.WaitGroup
	defer asking.Wait()
	for round := int32(1); ; round++ {
		select {
		case <-watched:
			w.kafka.Place(t, safe, 0, victim, 0, 1)
			w.awaitWholeHistory(t)
			return
		default:
		}
		brokers := []int32{round % 3, (round + 1) % 3, (round + 2) % 3}
		asking.Go(func() {
			if lag, err := w.agent.Try(t, "partition_lag", args{"group": safe}); err != nil || lag.TotalLag != nil && *lag.TotalLag != 7 || lag.TotalLag == nil && !lag.Skips("lag") {
				t.Errorf("the lag is 7, or named as unknown: %v %s", err, lag.Text)
			}
		})
		w.kafka.Place(t, safe, 0, brokers...)
		w.kafka.Place(t, live, 0, brokers...)
		w.coordinate(t, live, brokers...)
	}
}

func (w *ward) awaitWholeHistory(t *testing.T) {
	kafkatest.Eventually(t, func() error {
		if d := w.agent.Call(t, "diagnose_group", args{"group": live, "window_seconds": 0}); d.Source != "offsets-log" || d.Skips("history") {
			return errors.New(d.Text)
		}
		return nil
	})
}

func (w *ward) consume(t *testing.T) {
	consumer, err := kgo.NewClient(kgo.SeedBrokers(w.kafka.Plain), kgo.ConsumerGroup(live), kgo.ConsumeTopics(live),
		kgo.AutoCommitInterval(time.Second), kgo.MetadataMinAge(100*time.Millisecond))
	must(t, err)
	t.Cleanup(consumer.Close)
	go func(ctx context.Context) {
		for ctx.Err() == nil {
			consumer.PollFetches(ctx)
		}
	}(t.Context())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
