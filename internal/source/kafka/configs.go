package kafka

import (
	"cmp"
	"context"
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
	for _, name := range names {
		all[name] = settings{err: cmp.Or(err, errNoAnswer)}
	}
	if err != nil {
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

func (c *client) readTopicConfigs(ctx context.Context, topics []string) map[string]settings {
	if len(c.topics[offsetslog.Topic].degraded) > 0 && !slices.Contains(topics, offsetslog.Topic) {
		topics = append(slices.Clone(topics), offsetslog.Topic)
	}
	return c.readSettings(ctx, kmsg.ConfigResourceTypeTopic, topics, "cleanup.policy", "retention.ms", "retention.bytes", minInSync, remoteStorage)
}

// addTopicSettings adds what the settings of each group's topics say of compaction, retention and replicas.
func (c *client) addTopicSettings(observations []*observation.Observation) {
	all := c.configs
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

const minInSync, remoteStorage = "min.insync.replicas", "remote.storage.enable"

func (s settings) tiered() bool { return s.values[remoteStorage] == "true" }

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
	topic := observation.Topic{Name: name, Compacted: strings.Contains(policy, "compact"), Tiered: s.tiered()}
	if strings.Contains(policy, "delete") {
		topic.SizeLimited = s.number("retention.bytes") > 0
		if ms := s.number("retention.ms"); ms > 0 && ms < int64(math.MaxInt64/time.Millisecond) { // "for ever" is often spelled as a huge number
			topic.Retention = time.Duration(ms) * time.Millisecond
		}
	}
	o.Topics = append(o.Topics, topic)
}
