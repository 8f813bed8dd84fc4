package kafka

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
)

type topicInfo struct {
	id  [16]byte
	err error
	// leaders has one entry for each partition.
	leaders map[int32]int32
	// degraded has one for each partition that lacks its leader or a replica.
	degraded map[int32]observation.Replication
}

// replication is nil for a partition that is whole.
func (t topicInfo) replication(index int32) *observation.Replication {
	if r, degraded := t.degraded[index]; degraded {
		return &r
	}
	return nil
}

// readTopics refreshes the metadata of the named topics.
func (c *client) readTopics(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil // an empty request means every topic
	}
	req := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	resp, err := c.metadata(ctx, *req)
	if err != nil {
		return err
	}
	for _, t := range resp.Topics {
		info := topicInfo{id: t.TopicID, err: kerr.ErrorForCode(t.ErrorCode), leaders: map[int32]int32{}, degraded: map[int32]observation.Replication{}}
		for _, p := range t.Partitions {
			if info.leaders[p.Partition] = p.Leader; p.Leader < 0 || len(p.ISR) < len(p.Replicas) {
				info.degraded[p.Partition] = observation.Replication{HasLeader: p.Leader >= 0, Replicas: len(p.Replicas), InSync: len(p.ISR)}
			}
		}
		if t.Topic != nil {
			c.topics[*t.Topic] = info
		}
	}
	return nil
}

// partitionsOf lists the partitions of those of the topics that were found.
func (c *client) partitionsOf(topics []string) []partitionID {
	var ids []partitionID
	for _, name := range topics {
		for _, index := range slices.Sorted(maps.Keys(c.topics[name].leaders)) {
			ids = append(ids, partitionID{Topic: name, Index: index})
		}
	}
	return ids
}

// offsetsPartition is where the offsets log holds a group, if that topic can be seen.
func (c *client) offsetsPartition(group string) (partitionID, bool) {
	count := len(c.topics[offsetslog.Topic].leaders)
	if count == 0 {
		return partitionID{}, false
	}
	place := offsetslog.PartitionFor
	if c.redpanda.Load() {
		place = offsetslog.RedpandaPartitionFor
	}
	return partitionID{Topic: offsetslog.Topic, Index: place(group, count)}, true
}

func (c *client) topicNames() map[[16]byte]string {
	names := map[[16]byte]string{}
	for name, info := range c.topics {
		names[info.id] = name
	}
	return names
}
