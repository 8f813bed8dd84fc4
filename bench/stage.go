//go:build kafka

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/testkit/kafkatest"
)

const (
	// Each partition's backlog is so many batches of so many records, each record with a timestamp of its own within backlogAge.
	backlogBatches, batchRecords = 10, 20
	backlogAge                   = time.Hour
	// beat is the clients' default commit interval. In each, a partition gets two records and its commit moves by one.
	beat = 5 * time.Second
	// settlingBeats give the rules a full minute of steady rates.
	settlingBeats = 14
	// offsetsPartitions is the default of offsets.topic.num.partitions.
	offsetsPartitions = 50
)

// A shape is the size of a live group.
type shape struct {
	name                       string
	topics, partitions, owners int
	// logBytes is how far its commits fill its partition of the offsets log at first. The beats before the timing make that 10 and 100 MB.
	logBytes int64
}

var (
	smallGroup  = shape{name: "small", topics: 1, partitions: 12, owners: 3}
	mediumGroup = shape{name: "medium", topics: 1, partitions: 1000, owners: 5, logBytes: 9.2e6}
	largeGroup  = shape{name: "large", topics: 10, partitions: 1000, owners: 20, logBytes: 92e6}
)

func (s shape) topicNames() []string {
	var names []string
	for i := range s.topics {
		names = append(names, fmt.Sprint(s.name, "-orders-", i))
	}
	return names
}

// A liveGroup has real members, which commit at half the rate of their input. They fetch nothing, to spare the machine.
type liveGroup struct {
	shape
	kafka   *kafkatest.Cluster
	members []*member
	// offset is where every partition is committed.
	offset int64
}

type member struct {
	*kgo.Client
	owned atomic.Pointer[map[string][]int32]
}

// stageGroup returns once the group has been falling behind for a minute. It goes on until stop is called.
func (b *bench) stageGroup(ctx context.Context, s shape) (stop func(), err error) {
	log.Printf("staging the %s group", s.name)
	g := &liveGroup{shape: s, kafka: b.kafka}
	if err := b.createTopics(ctx, s.partitions, s.topicNames()); err != nil {
		return nil, err
	}
	const step = backlogAge / backlogBatches
	for age := backlogAge; age > 0; age -= step {
		if err := b.produce(ctx, s.topicNames(), s.partitions, batchRecords, age, age-step); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(g.join(ctx), g.fillLog(ctx)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	settled, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ticks := time.NewTicker(beat)
		defer ticks.Stop()
		for count := 1; ; count++ {
			g.offset++
			if err := errors.Join(g.commit(ctx), b.produce(ctx, s.topicNames(), s.partitions, 2, 0, 0), ctx.Err()); err != nil {
				ended <- err
				return
			}
			if count == settlingBeats {
				close(settled)
			}
			<-ticks.C
		}
	}()
	stop = func() {
		cancel()
		for _, member := range g.members {
			member.Close()
		}
	}
	select {
	case <-settled:
		return stop, nil
	case err := <-ended:
		stop()
		return nil, err
	}
}

func (b *bench) createTopics(ctx context.Context, partitions int, names []string) error {
	for _, name := range names {
		if _, err := b.kafka.Admin.CreateTopic(ctx, int32(partitions), 1, nil, name); err != nil {
			return err
		}
	}
	return kafkatest.Await(func() error {
		ends, err := b.kafka.Admin.ListEndOffsets(ctx, names...)
		return errors.Join(err, ends.Error())
	})
}

func (b *bench) produce(ctx context.Context, topics []string, partitions, each int, oldest, newest time.Duration) error {
	for _, topic := range topics {
		var records []*kgo.Record
		for partition := range int32(partitions) {
			records = append(records, kafkatest.Records(topic, partition, each, oldest, newest)...)
		}
		if err := b.kafka.Client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return err
		}
	}
	return nil
}

func (g *liveGroup) join(ctx context.Context) error {
	for i := range g.owners {
		m, err := new(member), error(nil)
		m.owned.Store(new(map[string][]int32))
		m.Client, err = kgo.NewClient(kgo.SeedBrokers(g.kafka.Plain), kgo.ClientID(fmt.Sprint(g.name, "-", i)), kgo.ConsumerGroup(g.name),
			kgo.ConsumeTopics(g.topicNames()...), kgo.Balancers(kgo.RangeBalancer()), kgo.DisableAutoCommit(), kgo.SessionTimeout(5*time.Minute),
			kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, owned map[string][]int32) { m.owned.Store(&owned) }))
		if err != nil {
			return err
		}
		m.PauseFetchTopics(g.topicNames()...)
		g.members = append(g.members, m)
	}
	return kafkatest.Await(func() error {
		described, err := g.kafka.Admin.DescribeGroups(ctx, g.name)
		if group := described[g.name]; err == nil && (group.State != "Stable" || len(group.Members) != g.owners) {
			err = fmt.Errorf("group %s is %s with %d members", g.name, group.State, len(group.Members))
		}
		return err
	})
}

// fillLog repeats the first commit, as a consumer with auto commit does while it is busy.
func (g *liveGroup) fillLog(ctx context.Context) error {
	var partition kadm.TopicsSet
	partition.Add(offsetslog.Topic, offsetslog.PartitionFor(g.name, offsetsPartitions))
	for {
		dirs, err := g.kafka.Admin.DescribeBrokerLogDirs(ctx, 0, partition)
		if err != nil || dirs.Size() >= g.logBytes {
			return err
		}
		if err := g.commit(ctx); err != nil {
			return err
		}
	}
}

// commit lets each member commit all that it owns.
func (g *liveGroup) commit(ctx context.Context) error {
	var commits errgroup.Group
	for _, member := range g.members {
		commits.Go(func() (err error) {
			offsets := map[string]map[int32]kgo.EpochOffset{}
			for topic, partitions := range *member.owned.Load() {
				offsets[topic] = map[int32]kgo.EpochOffset{}
				for _, partition := range partitions {
					offsets[topic][partition] = kgo.EpochOffset{Epoch: -1, Offset: g.offset}
				}
			}
			member.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse, failure error) {
				if err = failure; err == nil && len(resp.Topics) > 0 {
					err = kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
				}
			})
			return err
		})
	}
	return commits.Wait()
}

// The idle groups are spread over so many topics of so many partitions.
const idleTopics, idlePartitions = 50, 12

// stageIdleGroups adds groups until there are total. They have no members, and each stands at its own place in a backlog.
func (b *bench) stageIdleGroups(ctx context.Context, existing, total int) error {
	log.Printf("staging %d groups", total)
	topics := shape{name: "shared", topics: idleTopics}.topicNames()
	const records = backlogBatches * batchRecords
	if existing == 0 {
		if err := errors.Join(b.createTopics(ctx, idlePartitions, topics), b.produce(ctx, topics, idlePartitions, records, backlogAge, 0)); err != nil {
			return err
		}
	}
	var commits errgroup.Group
	commits.SetLimit(idleTopics)
	for i := existing; i < total; i++ {
		var offsets kadm.Offsets
		for partition := range idlePartitions {
			offsets.AddOffset(topics[i%idleTopics], int32(partition), int64((i*7+partition)%(records+1)), -1)
		}
		commits.Go(func() error { return b.kafka.Admin.CommitAllOffsets(ctx, fmt.Sprint("service-", i), offsets) })
	}
	return commits.Wait()
}
