//go:build kafka

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

// rowsOf gives a topic's rows by partition, with their ages taken out.
func rowsOf(answer mcptest.Answer, topic string) (rows []mcptest.Row, ages []*int64) {
	rows = slices.DeleteFunc(slices.Clone(answer.Partitions), func(r mcptest.Row) bool { return r.Topic != topic })
	slices.SortFunc(rows, func(a, b mcptest.Row) int { return a.Partition - b.Partition })
	for i := range rows {
		ages = append(ages, rows[i].LagSeconds)
		rows[i].Topic, rows[i].Partition, rows[i].LagSeconds = "", 0, nil
	}
	return rows, ages
}

// expectAge allows for the time that has passed since the records were dated.
func expectAge(t *testing.T, what string, got *int64, then time.Duration, since time.Time) {
	t.Helper()
	if low, high := int64(then.Seconds())-1, int64((then+time.Since(since)).Seconds())+1; got == nil || *got < low || *got > high {
		t.Errorf("%s: the age should be from %d to %d s, and is %s", what, low, high, cmp.Diff(nil, got))
	}
}

func TestWhatLagMeans(t *testing.T) {
	t.Parallel()
	const group, topic, compacted = "meanings", "meanings", "meanings-compacted"
	kafka.CreateTopic(t, topic, 8)
	kafka.CreateTopic(t, compacted, 1, "cleanup.policy=compact")
	began := time.Now()
	for partition := range int32(7) {
		kafka.Produce(t, kafkatest.Records(topic, partition, 1000, 1000*time.Second, 0))
	}
	var deleteBefore kadm.Offsets
	deleteBefore.AddOffset(topic, 2, 600, -1)
	_, err := kafka.Admin.DeleteRecords(t.Context(), deleteBefore)
	must(t, err)
	kafka.Transact(t, "meanings-open", kafkatest.Records(topic, 3, 25, 0, 0))
	kafka.Transact(t, "meanings-ended", kafkatest.Records(topic, 4, 10, 0, 0))(kgo.TryCommit)
	keyed := kafkatest.Records(compacted, 0, 50, 0, 0)
	for _, record := range keyed {
		record.Key = []byte(mcptest.Canary + "key")
	}
	kafka.Produce(t, keyed)
	kafka.Commit(t, group, topic, 400, 1000, 100, 990, 1010, -1, 1500)
	kafka.Commit(t, group, compacted, 10)

	want := []mcptest.Row{
		{Committed: new(int64(400)), End: new(int64(1000)), Lag: new(int64(600))},
		{Committed: new(int64(1000)), End: new(int64(1000)), Lag: new(int64(0))},
		{Committed: new(int64(100)), End: new(int64(1000)), Lag: new(int64(400)), Expired: 500},
		{Committed: new(int64(990)), End: new(int64(1025)), Lag: new(int64(35)), HeldBack: 25},
		{Committed: new(int64(1010)), End: new(int64(1011)), Lag: new(int64(0))}, // only the marker remains
		{End: new(int64(1000)), Retained: new(int64(1000))},
		{Committed: new(int64(1500)), End: new(int64(1000))},
		{End: new(int64(0)), Retained: new(int64(0))},
	}
	admin := serveAsAdmin(t)
	var answer mcptest.Answer
	kafkatest.Eventually(t, func() error { // the marker is written after the commit returns
		answer = admin.Call(t, "partition_lag", args{"group": group})
		if rows, _ := rowsOf(answer, topic); !cmp.Equal(want, rows) {
			return errors.New(cmp.Diff(want, rows))
		}
		return nil
	})
	_, ages := rowsOf(answer, topic)
	expectAge(t, "ordinary", ages[0], 600*time.Second, began)
	expectAge(t, "expired", ages[2], 400*time.Second, began)
	expectAge(t, "max_lag_seconds", answer.MaxLagSeconds, 600*time.Second, began)
	if *ages[1] != 0 || *ages[4] != 0 || ages[5] != nil || ages[6] != nil || *answer.TotalLag != 600+400+35+40 {
		t.Errorf("an age is 0 where nothing waits, and left out with the lag: %s", answer.Text)
	}
	if rows, _ := rowsOf(answer, compacted); !rows[0].UpperBound {
		t.Errorf("lag on a compacted topic is an upper bound: %s", answer.Text)
	}
	if listed := admin.Call(t, "list_groups", args{"filter": "MEANINGS"}); len(listed.Groups) != 1 || *listed.Groups[0].TotalLag != *answer.TotalLag {
		t.Errorf("list_groups should give the same total: %s", listed.Text)
	}

	bisected := serveAsDescriber(t).Call(t, "partition_lag", args{"group": group, "topic": topic})
	_, ages = rowsOf(bisected, topic)
	expectAge(t, "ordinary, with Describe alone", ages[0], 600*time.Second, began)
	expectAge(t, "expired, with Describe alone", ages[2], 400*time.Second, began)
	if !bisected.Skips("lag-seconds") {
		t.Errorf("without Read a marker counts as lag, which must be said: %s", bisected.Text)
	}
}

func TestAgeWithTimestampsOutOfOrder(t *testing.T) {
	t.Parallel()
	const group = "out-of-order"
	kafka.CreateTopic(t, group, 2)
	began := time.Now()
	stray := kafkatest.Records(group, 0, 6000, 100*time.Minute, 0)
	stray[100].Timestamp = began.Add(-6 * time.Second)
	kafka.Produce(t, stray)
	kafka.Produce(t, kafkatest.Records(group, 1, 6000, 10*time.Minute, 10*time.Minute))
	kafka.Commit(t, group, group, 3000, 3000)

	_, exact := rowsOf(serveAsAdmin(t).Call(t, "partition_lag", args{"group": group}), group)
	expectAge(t, "read", exact[0], 50*time.Minute, began)
	answer := serveAsDescriber(t).Call(t, "partition_lag", args{"group": group})
	_, bisected := rowsOf(answer, group)
	if bisected[0] != nil {
		t.Errorf("one stray timestamp must not make 50 minutes read as seconds: %s", answer.Text)
	}
	expectAge(t, "records that share a timestamp", bisected[1], 10*time.Minute, began)
}

func TestOffsetsAgreeWithKafkasOwnTool(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"classic", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			group, old := "agree-"+protocol, "agree-old-"+protocol
			kafka.CreateTopic(t, group, 4)
			kafka.CreateTopic(t, old, 1)
			kafka.Produce(t, kafkatest.Records(old, 0, 70, 0, 0))
			for partition := range int32(4) {
				kafka.Produce(t, kafkatest.Records(group, partition, 100*int(partition+1), time.Minute, 0))
			}
			kafka.Commit(t, group, old, 5)
			kafka.Commit(t, group, group, 10, 20, 30, 40)
			// The first record takes longer than the test, so the offsets stand still.
			java.Run(t, "group.id="+group, "group.protocol="+protocol, "enable.auto.commit=false", "max.poll.interval.ms=900000",
				"app.topics="+group, "app.ms.per.record=900000")
			agent := serveAsAdmin(t)
			described := awaitStable(t, agent, group, 1, 4)
			if m := described.Members[0]; described.Type != protocol || described.LikelyClient != "java" || m.RebalanceTimeoutMs != 900_000 || m.SessionTimeoutMs != 45_000 {
				t.Errorf("describe_group should show the type, the client and both timeouts: %s", described.Text)
			}

			answer := agent.Call(t, "partition_lag", args{"group": group})
			var ours []string
			for _, row := range answer.Partitions {
				ours = append(ours, fmt.Sprint(row.Partition, *row.Committed, *row.End, *row.Lag))
			}
			slices.Sort(ours)
			if diff := cmp.Diff(kafkasOwnRows(t, group), ours); diff != "" || len(ours) != 4 {
				t.Errorf("kafka-consumer-groups disagrees:\n%s", diff)
			}
			if len(answer.Unsubscribed) != 1 || answer.Unsubscribed[0].Topic != old || *answer.TotalLag != 900 {
				t.Errorf("a topic that the group no longer reads is listed apart, outside the total: %s", answer.Text)
			}
			if d := agent.Call(t, "diagnose_group", args{"group": group, "window_seconds": 2}); d.Status == "OK" {
				t.Errorf("a backlog that is not seen to drain is not OK: %s", d.Text)
			}
		})
	}
}

// kafkasOwnRows gives "partition committed end lag" for the topic that is named as the group.
func kafkasOwnRows(t *testing.T, group string) []string {
	out, err := kafka.Tool("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
		"--bootstrap-server", kafka.Plain, "--describe", "--group", group, "--timeout", strconv.Itoa(60_000))
	must(t, err)
	var rows []string
	for line := range strings.Lines(out) {
		if columns := strings.Fields(line); len(columns) > 5 && columns[1] == group {
			rows = append(rows, strings.Join(columns[2:6], " "))
		}
	}
	slices.Sort(rows)
	return rows
}

func TestHiddenTopicNeverReadsAsLessLag(t *testing.T) {
	t.Parallel()
	const group, hidden = "half-hidden", "hidden-orders"
	kafka.CreateTopic(t, group, 1)
	kafka.CreateTopic(t, hidden, 1)
	java.Run(t, "group.id="+group, "app.topics="+group+","+hidden)
	awaitStable(t, serveAsAdmin(t), group, 1, 2)
	if d := serveAsDescriber(t).Call(t, "diagnose_group", args{"group": group, "window_seconds": 1}); d.Status != "UNKNOWN" || !d.Skips("lag") {
		t.Errorf("with a topic hidden the status is unknown: %s", d.Text)
	}
}
