package kafka

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/quote"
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
	resp, err := req.RequestWith(ctx, c.kafka)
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
	return partitionID{Topic: offsetslog.Topic, Index: offsetslog.PartitionFor(group, count)}, true
}

func (c *client) topicNames() map[[16]byte]string {
	names := map[[16]byte]string{}
	for name, info := range c.topics {
		names[info.id] = name
	}
	return names
}

// settings holds the named settings of one resource, or why they could not be read.
type settings struct {
	values map[string]string
	err    error
}

func (c *client) readSettings(ctx context.Context, kind kmsg.ConfigResourceType, names []string, keys ...string) map[string]settings {
	all := map[string]settings{}
	if len(names) == 0 {
		return all
	}
	req := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range names {
		req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kind, ResourceName: name, ConfigNames: keys})
	}
	resp, err := req.RequestWith(ctx, c.kafka)
	if err != nil {
		for _, name := range names {
			all[name] = settings{err: err}
		}
		return all
	}
	for _, resource := range resp.Resources {
		s := settings{values: map[string]string{}, err: kerr.ErrorForCode(resource.ErrorCode)}
		for _, config := range resource.Configs {
			if config.Value != nil {
				s.values[config.Name] = *config.Value
			}
		}
		all[resource.ResourceName] = s
	}
	return all
}

// readTopicSettings adds what the settings of each group's topics say of compaction, retention and replicas.
func (c *client) readTopicSettings(ctx context.Context, observations []*observation.Observation) {
	names := map[string]bool{}
	for _, o := range observations {
		for _, p := range o.Partitions {
			names[p.Topic] = true
		}
		if o.OffsetsPartition != nil {
			names[offsetslog.Topic] = true
		}
	}
	all := c.readSettings(ctx, kmsg.ConfigResourceTypeTopic, slices.Sorted(maps.Keys(names)), "cleanup.policy", "retention.ms", "retention.bytes", minInSync)
	for _, o := range observations {
		for i, p := range o.Partitions {
			if i == 0 || o.Partitions[i-1].Topic != p.Topic {
				all[p.Topic].addTopic(o, p.Topic)
			}
			all[p.Topic].addMinInSync(p.Replication)
		}
		if s := all[offsetslog.Topic]; o.OffsetsPartition != nil && s.err != nil {
			addGap(o, gap(observation.PartTopicSettings, "Whether the group's offsets partition has enough replicas is unknown", s.err, "DescribeConfigs on the topic "+offsetslog.Topic))
		} else {
			s.addMinInSync(o.OffsetsPartition)
		}
	}
}

const minInSync = "min.insync.replicas"

func (s settings) number(key string) int64 {
	n, _ := strconv.ParseInt(s.values[key], 10, 64)
	return n
}

func (s settings) addMinInSync(r *observation.Replication) {
	if r != nil {
		r.MinInSync = int(s.number(minInSync))
	}
}

func (s settings) addTopic(o *observation.Observation, name string) {
	if s.err != nil {
		what := "The retention, cleanup.policy and min.insync.replicas of " + quote.Name(name) + " are unknown, so retention-risk is not checked"
		addGap(o, gap(observation.PartTopicSettings, what, s.err, "DescribeConfigs on the topic"))
		return
	}
	policy := s.values["cleanup.policy"]
	topic := observation.Topic{Name: name, Compacted: strings.Contains(policy, "compact")}
	if strings.Contains(policy, "delete") {
		topic.SizeLimited = s.number("retention.bytes") > 0
		if ms := s.number("retention.ms"); ms > 0 && ms < int64(math.MaxInt64/time.Millisecond) { // "for ever" is often spelled as a huge number
			topic.Retention = time.Duration(ms) * time.Millisecond
		}
	}
	o.Topics = append(o.Topics, topic)
}
