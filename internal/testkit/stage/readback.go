//go:build kafka

package stage

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/testkit/replay"
)

// readTime is ample for the few megabytes of one log.
const readTime = time.Minute

// ReadBack gives what really happened on each partition, from the records themselves.
func (r *Run) ReadBack() []replay.Partition {
	var partitions []replay.Partition
	for i, topic := range r.Topics {
		zero := r.Zero.Add(topic.Producer.ClockError)
		for index := range int32(topic.Partitions) {
			p := replay.Partition{Topic: r.TopicName(i), Index: index}
			r.read(p.Topic, p.Index, func(record *kgo.Record) { p.Ends.Add(record.Timestamp.Sub(zero), record.Offset+1) })
			partitions = append(partitions, p)
		}
	}
	r.readCommits(partitions)
	return partitions
}

func (r *Run) readCommits(partitions []replay.Partition) {
	topics, err := r.broker.Admin.ListTopicsWithInternal(r.ctx, offsetslog.Topic)
	must(r.t, err)
	r.read(offsetslog.Topic, offsetslog.PartitionFor(r.Kind, len(topics[offsetslog.Topic].Partitions)), func(record *kgo.Record) {
		const lastCommitKeyVersion = 1
		var key kmsg.OffsetCommitKey
		if key.ReadFrom(record.Key) != nil || key.Version > lastCommitKeyVersion || key.Group != r.Kind {
			return
		}
		for i := range partitions {
			var commit kmsg.OffsetCommitValue
			switch p := &partitions[i]; {
			case p.Topic != key.Topic || p.Index != key.Partition:
			case record.Value == nil:
				p.Commits = nil // the topic was deleted
			case r.check(commit.ReadFrom(record.Value)):
				p.Commits.Add(record.Timestamp.Sub(r.Zero), commit.Offset)
			}
		}
	})
}

// read visits a partition's records, markers too, up to its present end.
func (r *Run) read(topic string, partition int32, visit func(*kgo.Record)) {
	ctx, cancel := context.WithTimeout(r.ctx, readTime)
	defer cancel()
	ends, err := r.broker.Admin.ListEndOffsets(ctx, topic)
	must(r.t, errors.Join(err, ends.Error()))
	client, err := kgo.NewClient(kgo.SeedBrokers(r.broker.Plain), kgo.KeepControlRecords(),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {partition: kgo.NewOffset().AtStart()}}))
	must(r.t, err)
	defer client.Close()
	for next := int64(0); next < ends[topic][partition].Offset; {
		fetches := client.PollFetches(ctx)
		must(r.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			visit(record)
			next = record.Offset + 1
		}
	}
}
