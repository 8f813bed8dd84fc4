package client

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
)

// A Topic is a topic's metadata, or why it could not be read. It never changes once read.
type Topic struct {
	ID  [16]byte
	Err error
	// Leaders has one entry for each partition.
	Leaders map[int32]int32
	// Degraded has one for each partition that lacks its leader or a replica.
	Degraded map[int32]observation.Replication
}

// Replication is nil for a partition that has a leader and all its replicas in sync.
func (t Topic) Replication(index int32) *observation.Replication {
	if r, degraded := t.Degraded[index]; degraded {
		return &r
	}
	return nil
}

// A topicCache holds the metadata that one call has read. It is safe for concurrent use.
type topicCache struct {
	mu     sync.RWMutex
	byName map[string]Topic
}

func (t *topicCache) get(name string) Topic {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byName[name]
}

func (t *topicCache) all() map[string]Topic {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return maps.Clone(t.byName)
}

func (t *topicCache) put(name string, topic Topic) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byName[name] = topic
}

// Topic gives what ReadTopics last read of a topic, which is zero if it has not been read.
func (c *Client) Topic(name string) Topic { return c.topics.get(name) }

// Leader is the broker that leads a partition, or -1.
func (c *Client) Leader(id PartitionID) int32 {
	if leader, known := c.Topic(id.Topic).Leaders[id.Index]; known {
		return leader
	}
	return -1
}

// ReadTopics refreshes the metadata of the named topics.
func (c *Client) ReadTopics(ctx context.Context, names []string) error {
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
		info := Topic{ID: t.TopicID, Err: kerr.ErrorForCode(t.ErrorCode)}
		info.Leaders, info.Degraded = map[int32]int32{}, map[int32]observation.Replication{}
		for _, p := range t.Partitions {
			if info.Leaders[p.Partition] = p.Leader; p.Leader < 0 || len(p.ISR) < len(p.Replicas) {
				info.Degraded[p.Partition] = observation.Replication{
					HasLeader: p.Leader >= 0, Replicas: len(p.Replicas), InSync: len(p.ISR),
				}
			}
		}
		if t.Topic != nil {
			c.topics.put(*t.Topic, info)
		}
	}
	return nil
}

// ListTopics names every topic that this user may describe.
func (c *Client) ListTopics(ctx context.Context) (names []string, err error) {
	resp, err := c.metadata(ctx, kmsg.NewMetadataRequest())
	if err != nil {
		return nil, err
	}
	for _, t := range resp.Topics {
		names = append(names, observation.ValueOf(t.Topic))
	}
	return names, nil
}

// PartitionsOf lists the partitions of those of the topics that were found.
func (c *Client) PartitionsOf(topics []string) []PartitionID {
	var ids []PartitionID
	for _, name := range topics {
		for _, index := range slices.Sorted(maps.Keys(c.Topic(name).Leaders)) {
			ids = append(ids, PartitionID{Topic: name, Index: index})
		}
	}
	return ids
}

// OffsetsPartition is the partition of __consumer_offsets that holds a group. It fails where that topic cannot be seen.
func (c *Client) OffsetsPartition(group string) (PartitionID, error) {
	topic := c.Topic(offsetslog.Topic)
	if len(topic.Leaders) == 0 {
		return PartitionID{}, cmp.Or[error](topic.Err, kerr.UnknownTopicOrPartition)
	}
	place := offsetslog.PartitionFor
	if strings.HasPrefix(c.ClusterID(), "redpanda.") {
		place = offsetslog.RedpandaPartitionFor
	}
	return PartitionID{Topic: offsetslog.Topic, Index: place(group, len(topic.Leaders))}, nil
}

// SharePartition is the partition of __share_group_state that holds a share group's state on one partition.
func (c *Client) SharePartition(group string, id PartitionID) (PartitionID, error) {
	topic := c.Topic(offsetslog.ShareTopic)
	if len(topic.Leaders) == 0 {
		return PartitionID{}, cmp.Or[error](topic.Err, kerr.UnknownTopicOrPartition)
	}
	index := offsetslog.SharePartitionFor(group, c.Topic(id.Topic).ID, id.Index, len(topic.Leaders))
	return PartitionID{Topic: offsetslog.ShareTopic, Index: index}, nil
}

// TopicNames gives the name of each topic id that has been read.
func (c *Client) TopicNames() map[[16]byte]string {
	names := map[[16]byte]string{}
	for name, info := range c.topics.all() {
		names[info.ID] = name
	}
	return names
}

// MissingCoordinator is an error if a broker may be down with groups that no other has taken over. Where the
// offsets log is hidden, a lost replica of any topic is the only sign.
func (c *Client) MissingCoordinator() error {
	hidden := c.Topic(offsetslog.Topic).Err != nil
	for name, info := range c.topics.all() {
		for _, r := range info.Degraded {
			if hidden || name == offsetslog.Topic && !r.HasLeader {
				return kerr.BrokerNotAvailable
			}
		}
	}
	return nil
}

// metadata asks several brokers at once if the library's own retries fail. The library picks brokers round-robin across all calls, so
// every retry of one call can land on the same failed broker.
func (c *connections) metadata(ctx context.Context, req kmsg.MetadataRequest) (*kmsg.MetadataResponse, error) {
	resp, err := new(req).RequestWith(ctx, c.kafka)
	brokers := c.kafka.DiscoveredBrokers()
	if err == nil || len(brokers) < 2 {
		return resp, err
	}
	brokers = brokers[:min(len(brokers), eagerBrokers)]
	answers := make(chan *kmsg.MetadataResponse, len(brokers))
	for _, broker := range brokers {
		go func() {
			answer, _ := new(req).RequestWith(ctx, broker) // if all fail, the first error stands
			answers <- answer
		}()
	}
	for range brokers {
		if answer := <-answers; answer != nil {
			return answer, nil
		}
	}
	return nil, err
}

// TopicIDs gives the ids of those of the topics that have been read.
func (c *Client) TopicIDs(topics []string) map[string][16]byte {
	ids := map[string][16]byte{}
	for _, name := range topics {
		if info := c.Topic(name); info.Leaders != nil && info.Err == nil {
			ids[name] = info.ID
		}
	}
	return ids
}
