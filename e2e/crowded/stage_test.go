//go:build kafka

package crowded

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	_ "kafkalag/internal/render/terminal" // these two, so that a change to the binary's code voids a cached pass
	_ "kafkalag/tools"

	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

type args = mcptest.Args

const (
	abandoned, offsetsPartitions = 2500, 10
	// The topic "busy" has 100 records of three days ago, and then one for each second of the last 20 minutes.
	daysAgo, quarterHourAgo, tenMinutesAgo = 50, 400, 700
)

// A crowd is one broker, and so one host and one leader for all its groups.
type crowd struct {
	kafka  *kafkatest.Cluster
	binary mcptest.Binary
	agent  *mcptest.Agent
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCrowd(t *testing.T) *crowd {
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	k := kafkatest.Start(t, 1, fmt.Sprint("offsets.topic.num.partitions=", offsetsPartitions), "group.initial.rebalance.delay.ms=0")
	for _, topic := range []string{"quiet", "busy", "orders", "ledger"} {
		k.CreateTopic(t, topic, 1)
	}
	const old = 72 * time.Hour
	k.Produce(t, slices.Concat(kafkatest.Records("quiet", 0, 100_000, old, old), kafkatest.Records("busy", 0, 100, old, old), kafkatest.Records("busy", 0, 1200, 20*time.Minute, 0)))
	k.Feed(t, "busy", 0, 10)
	return &crowd{k, binary, binary.Serve(t, "--bootstrap-server", k.Plain)}
}

// abandon leaves groups with far more lag than any live one has: on a dead topic, on a busy one, and from the console a few minutes ago.
func (c *crowd) abandon(t *testing.T) {
	c.commitAll(t, abandoned, func(i int) (group, topic string, offsets []int64) {
		if i < 100 {
			return fmt.Sprint("console-consumer-", i), "busy", []int64{tenMinutesAgo}
		}
		return fmt.Sprint("a-old-", i), []string{"quiet", "busy"}[i%2], []int64{daysAgo}
	})
}

// commitAll makes many commits, over several connections since a broker serves each one request at a time.
func (c *crowd) commitAll(t *testing.T, count int, nth func(int) (group, topic string, offsets []int64)) {
	const connections = 8
	var commits errgroup.Group
	for first := range connections {
		admin, err := kadm.NewOptClient(kgo.SeedBrokers(c.kafka.Plain))
		must(t, err)
		defer admin.Close()
		commits.Go(func() (err error) {
			for i := first; i < count && err == nil; i += connections {
				group, topic, offsets := nth(i)
				var all kadm.Offsets
				for partition, offset := range offsets {
					all.AddOffset(topic, int32(partition), offset, -1)
				}
				err = kafkatest.Await(func() error { return admin.CommitAllOffsets(t.Context(), group, all) })
			}
			return err
		})
	}
	must(t, commits.Wait())
}

// bury fills a group's partition of the offsets log with 6 MB of the commits of another, which is then deleted.
func (c *crowd) bury(t *testing.T, group string) {
	const partitions, rounds = 200, 500
	noisy := "noise"
	for offsetslog.PartitionFor(noisy, offsetsPartitions) != offsetslog.PartitionFor(group, offsetsPartitions) {
		noisy += "e"
	}
	c.kafka.CreateTopic(t, "wide", partitions)
	c.commitAll(t, rounds, func(int) (string, string, []int64) { return noisy, "wide", make([]int64, partitions) })
	deleted, err := c.kafka.Admin.DeleteGroup(t.Context(), noisy)
	must(t, err)
	must(t, deleted.Err)
}

// join adds a member that reads nothing by itself, and returns once it owns the topic.
func (c *crowd) join(t *testing.T, group, topic string) *kgo.Client {
	assigned := make(chan struct{})
	once := sync.OnceFunc(func() { close(assigned) })
	member, err := kgo.NewClient(kgo.SeedBrokers(c.kafka.Plain), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { once() }))
	must(t, err)
	t.Cleanup(member.Close)
	<-assigned
	return member
}

// work has members read and commit each until its hang is called, and returns once all have shown their pace.
func work(t *testing.T, members ...*kgo.Client) (hang []func()) {
	const pace = 10
	commits := make(chan struct{})
	for _, member := range members {
		ctx, cancel := context.WithCancel(t.Context())
		hang = append(hang, cancel)
		go func() {
			for made := 0; ctx.Err() == nil; {
				if member.PollFetches(ctx).NumRecords() > 0 && member.CommitUncommittedOffsets(ctx) == nil {
					if made++; made == pace {
						commits <- struct{}{}
					}
				}
			}
		}()
	}
	for range members {
		<-commits
	}
	return hang
}

func (c *crowd) describer(t *testing.T) *mcptest.Agent {
	config := filepath.Join(t.TempDir(), "client.properties")
	properties := "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=" + kafkatest.Describer + "\nsasl.password=" + kafkatest.Password
	must(t, os.WriteFile(config, []byte(properties), 0o600))
	return c.binary.Serve(t, "--bootstrap-server", c.kafka.SASL, "--command-config", config)
}

// A listing spells out the public fields again, so that renaming one fails here.
type listing struct {
	mcptest.Answer
	GroupCount     int `json:"group_count"`
	AbandonedCount int `json:"abandoned_count"`
	Groups         []row
	SharedCauses   []struct {
		Groups      []string
		BeganAt     string `json:"began_at"`
		Topic, Host string
		Broker      *int
	} `json:"shared_causes"`
}

type row struct {
	Group, Status, Finding, Attention string
	Abandoned                         bool
	Topics                            []string
	TopicLag                          *int64 `json:"topic_lag"`
}

func call(t *testing.T, agent *mcptest.Agent, tool string, arguments args) (l listing) {
	t.Helper()
	l.Answer = agent.Call(t, tool, arguments)
	must(t, json.Unmarshal([]byte(l.Text), &l))
	return l
}

// live names the rows before the first abandoned one.
func (l listing) live() (names []string) {
	for _, r := range l.Groups {
		if r.Abandoned {
			break
		}
		names = append(names, r.Group)
	}
	return names
}

func (l listing) row(group string) row {
	if i := slices.IndexFunc(l.Groups, func(r row) bool { return r.Group == group }); i >= 0 {
		return l.Groups[i]
	}
	return row{}
}
