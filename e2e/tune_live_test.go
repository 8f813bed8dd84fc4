//go:build kafka

package e2e

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

// TestTuneCuresALibrdkafkaStorm names neither the client, the file nor the time that a record takes.
func TestTuneCuresALibrdkafkaStorm(t *testing.T) {
	t.Parallel()
	const group, batch, msPerRecord, members = "tune-librdkafka", 100, 90, 2
	kafka.CreateTopic(t, group, members)
	for partition := range int32(members) {
		kafka.Produce(t, kafkatest.Records(group, partition, 5000, 20*time.Minute, 2*time.Minute))
	}
	kafka.Commit(t, group, group, 0, 0)
	workspace := t.TempDir()
	config := writeFile(t, workspace, "consumer.properties", "group.id="+group, "enable.auto.commit=false", "session.timeout.ms=6000", "max.poll.interval.ms=7000")
	deploy := func() (consumers []*kafkatest.Consumer) {
		for i := range members {
			consumers = append(consumers, librdkafka.Run(t, readFile(t, config), fmt.Sprint("client.id=worker-", i),
				"app.topics="+group, fmt.Sprint("app.batch=", batch), fmt.Sprint("app.ms.per.record=", msPerRecord)))
		}
		return consumers
	}
	broken, agent, request := deploy(), serveAsAdmin(t, "--workspace", workspace), args{"group": group}
	for _, consumer := range broken {
		consumer.Await(t, "CommitFailedException", 3)
	}

	tuned := agent.Call(t, "tune_consumer", request)
	t.Log(tuned.Text)
	interval, _ := strconv.Atoi(tuned.Setting("max.poll.interval.ms"))
	if takes := batch * msPerRecord; tuned.Client != "librdkafka" || interval < takes*19/10 || interval > 5*takes || tuned.ConsumersNeeded != 0 ||
		strings.Contains(tuned.Diff, "max.poll.records") || strings.Contains(tuned.Diff, "strategy") {
		t.Fatalf("the interval should hold two batches, with no key that librdkafka refuses or cannot roll: %s", tuned.Text)
	}
	applyDiff(t, workspace, tuned.Diff)
	if again := agent.Call(t, "tune_consumer", request); again.Diff != "" || !strings.Contains(again.Text, "This file is not what is deployed") {
		t.Errorf("the patched file needs nothing more, and is not deployed: %s", again.Text)
	}

	for _, consumer := range broken {
		consumer.Stop()
	}
	fixed := deploy()
	kafkatest.Eventually(t, func() error {
		if after := agent.Call(t, "verify_fix", request); !after.Passed {
			return errors.New(after.Text)
		}
		return nil
	})
	for _, consumer := range fixed {
		if consumer.Count("CommitFailedException") > 0 {
			t.Error("a commit still fails")
		}
	}
	sized := agent.Call(t, "tune_consumer", args{"group": group, "processing_ms_per_record": msPerRecord, "target_records_per_second": 40})
	if sized.Diff != "" || sized.ConsumersNeeded != 5 || !strings.Contains(sized.Text, "--topic "+group+" --partitions 5") || !strings.Contains(sized.Text, `"drain_seconds"`) {
		t.Errorf("the fixed group should need no diff, and five partitions for the target: %s", sized.Text)
	}
}

// TestTuneRollsToCooperative replaces one member at a time. A member that is refused fails, and its test with it.
func TestTuneRollsToCooperative(t *testing.T) {
	t.Parallel()
	const members, partitions = 3, 6
	for group, c := range map[string]struct {
		setting string
		deploys int
	}{
		"tune-roll-default":    {"", 1},
		"tune-roll-roundrobin": {"partition.assignment.strategy=org.apache.kafka.clients.consumer.RoundRobinAssignor", 2},
	} {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			kafka.CreateTopic(t, group, partitions)
			workspace := t.TempDir()
			config := writeFile(t, workspace, "consumer.properties", "group.id="+group, "heartbeat.interval.ms=500", c.setting)
			agent, consumers := serveAsAdmin(t, "--workspace", workspace), make([]*kafkatest.Consumer, members)
			start := func(i int) { consumers[i] = java.Run(t, readFile(t, config), "app.topics="+group) }
			for i := range members {
				start(i)
			}
			described := awaitStable(t, agent, group, members, partitions)
			tune := func() mcptest.Answer {
				return agent.Call(t, "tune_consumer", args{"group": group, "config_path": "consumer.properties", "processing_ms_per_record": 1})
			}
			for range c.deploys {
				applyDiff(t, workspace, tune().Diff)
				for i := range members {
					if early := tune(); early.Diff != "" {
						t.Fatalf("%d of %d members run the last step, so the next is not safe: %s", i, members, early.Text)
					}
					consumers[i].Stop()
					awaitStable(t, agent, group, members-1, partitions)
					start(i)
					described = awaitStable(t, agent, group, members, partitions)
				}
			}
			if done := tune(); done.Diff != "" || described.Assignor != "cooperative-sticky" ||
				!strings.Contains(readFile(t, config), "strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor\n") {
				t.Errorf("the group should run the cooperative assignor alone: %s\n%s", described.Text, done.Text)
			}
		})
	}
}
