//go:build kafka

package e2e

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

// A story is a service of three Java consumers whose batches of 500 take 12.5 s, against a poll interval of 8 s.
type story struct {
	group, protocol string
	// fromLog is false where the server has Describe alone, and must watch.
	fromLog bool

	workspace, config string
	consumers         []*kafkatest.Consumer
}

const (
	storyMsPerRecord = 25
	storyIntervalMs  = 8000
)

func TestStory(t *testing.T) {
	t.Parallel()
	for _, s := range []*story{
		{group: "order_processing_group", protocol: "classic", fromLog: true},
		{group: "story-kip848", protocol: "consumer", fromLog: true},
		{group: "story-watched-classic", protocol: "classic"},
		{group: "story-watched-kip848", protocol: "consumer"},
	} {
		t.Run(s.group, func(t *testing.T) {
			t.Parallel()
			s.breakService(t)
			start := serveAsDescriber
			if s.fromLog {
				start = serveAsAdmin
			}
			agent := start(t, "--workspace", s.workspace)
			s.diagnose(t, agent)
			if before := agent.Call(t, "verify_fix", args{"group": s.group}); before.Passed || before.WaitSeconds == 0 {
				t.Fatalf("verify_fix must refuse a storm, and say how long to wait: %s", before.Text)
			}
			s.tune(t, agent)
			s.deploy(t)
			s.verify(t, agent)
		})
	}
}

func (s *story) breakService(t *testing.T) {
	kafka.CreateTopic(t, s.group, 6)
	for partition := range int32(6) {
		kafka.Produce(t, kafkatest.Records(s.group, partition, 9000, 20*time.Minute, 2*time.Minute))
		kafka.Feed(t, s.group, partition, 2)
	}
	kafka.Commit(t, s.group, s.group, 0, 0, 0, 0, 0, 0)
	s.workspace = t.TempDir()
	s.config = writeFile(t, s.workspace, "consumer.properties",
		"# Order processing", "group.id="+s.group, "group.protocol="+s.protocol, "enable.auto.commit=false",
		"max.poll.records=500", "db.password="+mcptest.Canary+"db", "max.poll.interval.ms="+strconv.Itoa(storyIntervalMs))
	s.deploy(t)
	for _, consumer := range s.consumers {
		consumer.Await(t, "CommitFailedException", 3)
	}
}

// deploy restarts the consumers on the config file as it is now.
func (s *story) deploy(t *testing.T) {
	for _, consumer := range s.consumers {
		consumer.Stop()
	}
	s.consumers = nil
	for range 3 {
		s.consumers = append(s.consumers, java.Run(t, readFile(t, s.config), "app.topics="+s.group, "app.ms.per.record="+strconv.Itoa(storyMsPerRecord)))
	}
}

func (s *story) diagnose(t *testing.T, agent *mcptest.Agent) {
	var d mcptest.Answer
	// A short watch holds few departures, and their median may be of members that were handed partitions late.
	kafkatest.Eventually(t, func() error {
		d = agent.Call(t, "diagnose_group", args{"group": s.group})
		t.Log(d.Text)
		// An empty KIP-848 group accepts the commit of a member that it has just evicted, so a little may get through.
		if s.protocol != "consumer" || d.Expect("ERROR", "rebalance-storm") != nil {
			must(t, d.Expect("STOP", "rebalance-storm"))
		}
		lateBy := map[string]float64{"classic": 1.5, "consumer": 5}[s.protocol] // a KIP-848 member leaves with its next heartbeat
		if late := d.Findings[0].Numbers["member_lasted_seconds"] - storyIntervalMs/1000; late < -0.5 || late > lateBy || *d.TotalLag <= 50_000 {
			return fmt.Errorf("members should last the poll interval, with lag over 50,000: %s", d.Text)
		}
		return nil
	})
	storm := d.Findings[0]
	if eager := slices.Contains(d.Codes(), "eager-rebalancing"); eager != (s.protocol == "classic") {
		t.Errorf("eager-rebalancing applies to the classic group alone: %v", d.Codes())
	}
	if !s.fromLog {
		if !d.Skips("history") || !strings.Contains(d.Text, "Read on the topic __consumer_offsets") {
			t.Errorf("it should say that the log was denied, and which ACL is missing: %s", d.Text)
		}
		return
	}
	if d.WatchedSeconds > 0 || storm.Confidence != "sure" || storm.Numbers["rebalances"] < 3 || storm.Numbers["rebalance_timeout_ms"] != storyIntervalMs ||
		!strings.Contains(storm.Message, "max.poll.interval.ms") {
		t.Errorf("the log alone should prove a storm at the poll interval: %s", d.Text)
	}
	h := agent.Call(t, "group_history", args{"group": s.group})
	t.Log(h.Text)
	joined, left := 0, 0
	for _, e := range h.Events {
		joined, left = joined+len(e.Joined), left+len(e.Left)
	}
	if h.Source != "offsets-log" || h.Rebalances < 3 || h.CoversSeconds < 3*storyIntervalMs/1000 || joined < 9 || left < 9 {
		t.Errorf("the history should hold three rounds from before the server started: %s", h.Text)
	}
}

// tune applies the diff with git. It is not told how long a record takes.
func (s *story) tune(t *testing.T, agent *mcptest.Agent) {
	request := args{"group": s.group, "config_path": "consumer.properties"}
	tuned := agent.Call(t, "tune_consumer", request)
	t.Log(tuned.Text)
	records, _ := strconv.Atoi(tuned.Setting("max.poll.records"))
	// A watch dates a return to a quarter of a second, which is 2% of this batch.
	budget := map[string]int{"classic": storyIntervalMs / 2, "consumer": storyIntervalMs / 3}[s.protocol]
	if takes := records * storyMsPerRecord; takes > budget*105/100 || takes < storyIntervalMs/8 || tuned.ConsumersNeeded != 0 {
		t.Fatalf("a batch should take up to its share of the interval, and a storm should size no consumers: %s", tuned.Text)
	}
	applyDiff(t, s.workspace, tuned.Diff)
	if again := agent.Call(t, "tune_consumer", request); again.Diff != "" {
		t.Errorf("the patched file is not deployed yet, and must not be cut again: %s", again.Text)
	}
}

func (s *story) verify(t *testing.T, agent *mcptest.Agent) {
	if early := agent.Call(t, "verify_fix", args{"group": s.group, "window_seconds": 0}); early.Passed {
		t.Errorf("right after the deploy it is too early to pass: %s", early.Text)
	}
	kafkatest.Eventually(t, func() error {
		if after := agent.Call(t, "verify_fix", args{"group": s.group}); !after.Passed {
			return errors.New(after.Text + "\n" + agent.Call(t, "group_history", args{"group": s.group, "window_seconds": 0}).Text)
		}
		return nil
	})
	fixed := agent.Call(t, "diagnose_group", args{"group": s.group})
	t.Log(fixed.Text)
	must(t, fixed.Expect("OK", "catching-up"))
	for _, consumer := range s.consumers {
		if consumer.Count("CommitFailedException") > 0 {
			t.Error("a consumer still throws CommitFailedException")
		}
	}
	measured := agent.Call(t, "tune_consumer", args{"group": s.group, "config_path": "consumer.properties", "target_records_per_second": 100})
	if measured.Diff != "" || math.Abs(measured.MsPerRecord/storyMsPerRecord-1) > 0.15 || measured.ConsumersNeeded != 4 {
		t.Errorf("the fixed group should show its speed, and need no further change: %s", measured.Text)
	}
}
