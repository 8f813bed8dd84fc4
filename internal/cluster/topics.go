package cluster

import (
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/diagnose"
	"kafkalag/internal/quote"
)

type topicInfo struct {
	id  [16]byte
	err error
	// leaders has one entry for each partition.
	leaders map[int32]int32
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
		info := topicInfo{id: t.TopicID, err: kerr.ErrorForCode(t.ErrorCode), leaders: map[int32]int32{}}
		for _, p := range t.Partitions {
			info.leaders[p.Partition] = p.Leader
		}
		if t.Topic != nil {
			c.topics[*t.Topic] = info
		}
	}
	return nil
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

func (c *client) readTopicSettings(ctx context.Context, o *diagnose.Observation) {
	var names []string
	for _, p := range o.Partitions {
		if p.Log != nil {
			names = append(names, p.Topic)
		}
	}
	names = slices.Compact(names)
	all := c.readSettings(ctx, kmsg.ConfigResourceTypeTopic, names, "cleanup.policy")
	for _, name := range names {
		s := all[name]
		if s.err != nil {
			addGap(o, gap(diagnose.PartTopicSettings, "Whether "+quote.Name(name)+" is compacted is unknown", s.err, "DescribeConfigs on the topic"))
			continue
		}
		o.Topics = append(o.Topics, diagnose.Topic{Name: name, Compacted: strings.Contains(s.values["cleanup.policy"], "compact")})
	}
}
