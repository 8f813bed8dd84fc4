//go:build kafka

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
)

const (
	stormGroup = "storm-0"
	// Each service has a topic of its own, whose partitions get one record at each interval.
	servicePartitions = 3
	inputInterval     = 500 * time.Millisecond
	// stormBacklog on each partition fills every batch.
	stormBacklog = 2000
)

// A service is a kind of group of real Java consumers. App.java explains the settings that begin with "app.".
type service struct {
	name                     string
	groups, members, backlog int
	settings                 []string
}

// services are 20 faulty groups and 20 healthy ones.
var services = []service{
	// A batch of 500 records takes 18 s, so each member is evicted before it can commit, and reads the same batch again.
	{name: "storm", groups: 3, members: 3, backlog: stormBacklog,
		settings: []string{"enable.auto.commit=false", "app.ms.per.record=36", "max.poll.interval.ms=12000"}},
	{name: "too-few", groups: 8, members: 1, settings: []string{"app.ms.per.record=300", "max.poll.records=10"}},
	{name: "hung", groups: 5, members: 1, settings: []string{"app.hang.after.ms=10000"}},
	{name: "stopped", groups: 4},
	{name: "healthy", groups: 20, members: 1},
}

// groupNames are those of the topics too.
func (s service) groupNames() []string {
	var names []string
	for i := range s.groups {
		names = append(names, fmt.Sprint(s.name, "-", i))
	}
	return names
}

// stageServices gives all consumers, beginning with those of stormGroup. Their input goes on until ctx ends.
func (b *bench) stageServices(ctx context.Context, host *kafkatest.Host) (consumers []*kafkatest.Consumer, err error) {
	log.Print("staging the storm and the groups around it")
	var topics []string
	for _, s := range services {
		topics = append(topics, s.groupNames()...)
	}
	if err := b.createTopics(ctx, servicePartitions, topics); err != nil {
		return nil, err
	}
	for _, s := range services {
		if err := b.produce(ctx, s.groupNames(), servicePartitions, s.backlog, stormBacklog*inputInterval, 0); err != nil {
			return nil, err
		}
		for _, group := range s.groupNames() {
			started, err := b.startService(ctx, host, s, group)
			if err != nil {
				return nil, err
			}
			consumers = append(consumers, started...)
		}
	}
	go b.feed(ctx, topics)
	return consumers, nil
}

// startService first commits offset 0, so that a group without members exists too.
func (b *bench) startService(ctx context.Context, host *kafkatest.Host, s service, group string) ([]*kafkatest.Consumer, error) {
	var offsets kadm.Offsets
	for partition := range int32(servicePartitions) {
		offsets.AddOffset(group, partition, 0, -1)
	}
	err := kafkatest.Await(func() error { return b.kafka.Admin.CommitAllOffsets(ctx, group, offsets) })
	var consumers []*kafkatest.Consumer
	for range s.members {
		consumer, failure := host.Launch(slices.Concat([]string{"group.id=" + group, "app.topics=" + group}, s.settings)...)
		consumers, err = append(consumers, consumer), errors.Join(err, failure)
	}
	return consumers, err
}

func (b *bench) feed(ctx context.Context, topics []string) {
	ticks := time.NewTicker(inputInterval)
	defer ticks.Stop()
	for ; ctx.Err() == nil; <-ticks.C {
		var records []*kgo.Record
		for _, topic := range topics {
			for partition := range int32(servicePartitions) {
				records = append(records, kafkatest.Records(topic, partition, 1, 0, 0)...)
			}
		}
		if err := b.kafka.Client.ProduceSync(ctx, records...).FirstErr(); err != nil && ctx.Err() == nil {
			log.Print("the input falls short: ", err)
		}
	}
}
