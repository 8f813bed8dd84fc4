//go:build kafka

// Package harmless puts a tap between the binary and a real broker, and holds every tool to what it may send, read and show.
package harmless

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

type args = mcptest.Args

// reads is spelled out again, so that a request added to the program's own list fails here until it has been thought over.
var reads = []string{
	"ApiVersions", "Metadata", "DescribeConfigs", "ListOffsets", "Fetch", "ListGroups", "FindCoordinator", "OffsetFetch", "DescribeShareGroupOffsets",
	"DescribeGroups", "ConsumerGroupDescribe", "ShareGroupDescribe", "StreamsGroupDescribe", "DescribeProducers", "ListTransactions", "DescribeClientQuotas",
}

type lab struct {
	kafka  *kafkatest.Cluster
	binary mcptest.Binary
	tap    *kafkatest.Tap
	agent  *mcptest.Agent
}

// The steps share one broker, which the first needs fresh.
func TestOnARealBroker(t *testing.T) {
	l := &lab{kafka: kafkatest.Start(t, 1, "offsets.topic.num.partitions=3", "group.initial.rebalance.delay.ms=0")}
	var err error
	l.binary, err = mcptest.Build(t.TempDir())
	must(t, err)
	l.tap, err = l.kafka.Tap(t.Context())
	must(t, err)
	defer l.tap.Close()
	l.agent = l.binary.Serve(t, "--bootstrap-server", l.kafka.Nowhere, "--no-sampling") // so that every request is a call's own

	t.Run("a fresh cluster gets no topic", l.freshCluster)
	t.Run("every tool only reads, and shows no key or value", l.onlyReads)
	t.Run("requests do not grow with groups or partitions", l.requestsStayLevel)
	t.Run("listings and watches only read", l.triage)
	t.Run("a topic is deleted or recreated between samples", l.deletedTopic)
	t.Run("a topic is hidden", l.hiddenTopic)
	t.Run("an aborted commit is no progress", l.abortedCommit)
	t.Run("large records are not read in full", l.largeRecords)
	t.Run("a slow link keeps the newest history", l.slowLink)
	t.Run("a second diagnosis reuses the connections and the history", l.secondDiagnosis)
	t.Run("a log that outruns the link is given up, and named", l.outrunLink)
	t.Run("a broker that dies during a watch leaves the samples", l.deathDuringWatch) // last, since it stays dead
}

// callAll calls every tool on a group, and gives the errors by tool.
func (l *lab) callAll(t *testing.T, group string) map[string]error {
	errs := map[string]error{}
	for _, tool := range l.agent.Tools {
		if tool.InputSchema.Properties["text"] == nil { // that one has no use for a cluster
			_, errs[tool.Name] = l.agent.Try(t, tool.Name, mcptest.Fitting(tool, args{"group": group, "window_seconds": 0, "processing_ms_per_record": 5}))
		}
	}
	return errs
}

func (l *lab) freshCluster(t *testing.T) {
	for tool, err := range l.callAll(t, "nobody") {
		if err != nil && !strings.Contains(err.Error(), "there is no group") {
			t.Errorf("%s: %v", tool, err)
		}
	}
	l.kafka.CreateTopic(t, "last", 1) // any topic that was asked for before it now exists too
	topics, err := l.kafka.Admin.ListTopicsWithInternal(t.Context())
	must(t, err)
	if len(topics) != 1 {
		t.Errorf("the tools created a topic: %v", topics.Names())
	}
}

// onlyReads stages the faults for which records, keys and producers are looked at. Every answer is checked for canaries.
func (l *lab) onlyReads(t *testing.T) {
	const group = "it's \"odd\" $(id)"
	l.kafka.CreateTopic(t, "keyed", 2)
	records := kafkatest.Records("keyed", 0, 2000, time.Hour, 10*time.Minute)
	for _, r := range records {
		r.Key = []byte(mcptest.Canary + "key")
	}
	l.kafka.Produce(t, records)
	l.kafka.Transact(t, "open", kafkatest.Records("keyed", 1, 5, time.Hour, time.Hour))
	l.kafka.Commit(t, group, "keyed", 100, 0)
	l.join(t, group, "keyed", "no-such-topic")
	l.tap.Take()
	before, err := l.kafka.Admin.ListTopicsWithInternal(t.Context())
	must(t, err)

	for tool, err := range l.callAll(t, group) {
		if err != nil {
			t.Errorf("%s: %v", tool, err)
		}
	}
	sent, _ := l.tap.Take()
	for name := range sent {
		if !slices.Contains(reads, name) {
			t.Errorf("a tool sent %s", name)
		}
	}
	if t.Log(sent); sent["Fetch"] == 0 {
		t.Errorf("the tap missed requests: %v", sent)
	}
	l.kafka.CreateTopic(t, "after", 1)
	after, err := l.kafka.Admin.ListTopicsWithInternal(t.Context())
	must(t, err)
	if len(after) != len(before)+1 {
		t.Errorf("asking after a missing topic or a dead-letter name created it: %v", after.Names())
	}
}

// join adds a member that reads nothing, and returns once it owns partitions.
func (l *lab) join(t *testing.T, group string, topics ...string) {
	member, err := kgo.NewClient(kgo.SeedBrokers(l.kafka.Plain), kgo.ClientID("client\x1b[2J\n"), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topics...), kgo.DisableAutoCommit())
	must(t, err)
	t.Cleanup(member.Close)
	kafkatest.Eventually(t, func() error {
		if g, err := l.agent.Try(t, "describe_group", args{"group": group}); err != nil || g.State != "Stable" {
			return fmt.Errorf("%w %s", err, g.Text)
		}
		return nil
	})
}

func (l *lab) requestsStayLevel(t *testing.T) {
	count := func(size int) map[string]int {
		name := fmt.Sprint("size-", size, "-")
		l.kafka.CreateTopic(t, name, int32(size))
		var records []*kgo.Record
		for partition := range int32(size) {
			records = append(records, kafkatest.Records(name, partition, 30, 10*time.Minute, 9*time.Minute)...) // a burst, so that both get every round of look-ups
		}
		l.kafka.Produce(t, records)
		l.kafka.Commit(t, name, name, make([]int64, size)...)
		for i := range size {
			l.kafka.Commit(t, fmt.Sprint(name, i), name, 3)
		}
		counts := map[string]int{}
		for tool, args := range map[string]args{"list_groups": {"filter": name}, "partition_lag": {"group": name}, "diagnose_group": {"group": name, "window_seconds": 0}} {
			l.tap.Take()
			l.agent.Call(t, tool, args)
			sent, _ := l.tap.Take()
			for n := range maps.Values(sent) {
				counts[tool] += n
			}
		}
		return counts
	}
	small, large := count(5), count(100)
	const slack = 4 // a longer offsets log takes another fetch, and the library picks its connections by chance
	for tool := range small {
		if large[tool] > small[tool]+slack {
			t.Errorf("%s sent %d requests for 5 groups and partitions, and %d for 100", tool, small[tool], large[tool])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
