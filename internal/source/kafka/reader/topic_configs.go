package reader

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

func (r *Reader) readTopicConfigs(ctx context.Context, topics []string) map[string]client.Configs {
	if len(r.client.Topic(offsetslog.Topic).Degraded) > 0 && !slices.Contains(topics, offsetslog.Topic) {
		topics = append(slices.Clone(topics), offsetslog.Topic)
	}
	return r.client.ReadConfigs(ctx, kmsg.ConfigResourceTypeTopic, topics, "cleanup.policy", "retention.ms", "retention.bytes", minInSync,
		remoteStorage)
}

// addTopicConfigs adds what the settings of each group's topics say of compaction, retention and replicas.
func (r *Reader) addTopicConfigs(observations []*observation.Observation) {
	all := r.configs
	for _, o := range observations {
		for i, p := range o.Partitions {
			if i == 0 || o.Partitions[i-1].Topic != p.Topic {
				r.addTopic(o, p.Topic)
			}
			addMinInSync(p.Replication, all[p.Topic])
		}
		if s := all[offsetslog.Topic]; o.OffsetsPartition != nil && s.Err != nil {
			gap.Add(o, gap.Of(observation.PartTopicSettings, "Whether the group's offsets partition has enough replicas is unknown", s.Err,
				"DescribeConfigs on the topic "+offsetslog.Topic))
		} else {
			addMinInSync(o.OffsetsPartition, s)
		}
	}
}

const minInSync, remoteStorage = "min.insync.replicas", "remote.storage.enable"

func addMinInSync(replicas *observation.Replication, s client.Configs) {
	if replicas != nil {
		replicas.MinInSync = int(s.Number(minInSync))
	}
}

func (r *Reader) addTopic(o *observation.Observation, name string) {
	s := r.configs[name]
	if s.Err != nil {
		what := "The retention, cleanup.policy and min.insync.replicas of " + quote.Name(name) +
			" are unknown, so retention-risk is not checked"
		gap.Add(o, gap.Of(observation.PartTopicSettings, what, s.Err, "DescribeConfigs on the topic"))
		return
	}
	policy := s.Values["cleanup.policy"]
	topic := observation.Topic{Name: name, Compacted: strings.Contains(policy, "compact"), Tiered: r.tiered(name)}
	if strings.Contains(policy, "delete") {
		topic.SizeLimited = s.Number("retention.bytes") > 0
		// "for ever" is often spelled as a huge number
		if ms := s.Number("retention.ms"); ms > 0 && ms < int64(math.MaxInt64/time.Millisecond) {
			topic.Retention = time.Duration(ms) * time.Millisecond
		}
	}
	o.Topics = append(o.Topics, topic)
}

// On a tiered topic, a look-up by time reads a segment and its indexes from remote storage wherever an uploaded one covers that time.
const (
	// tieredDated is how many of a group's partitions there have their age looked up.
	tieredDated = 3
	// tieredLookups for each partition are enough for the first round of a diagnosis.
	tieredLookups = 10
)

// partTiered is what was left out to avoid reads of remote storage.
const partTiered observation.Part = "tiered-storage"

func tieredGap(topic, consequence string) observation.Gap {
	return observation.Gap{
		Part: partTiered,
		Reason: "Topic " + quote.Name(topic) +
			" uses tiered storage, where a look-up by time can read remote segments, so " + consequence + ".",
	}
}

// limitTiered leaves out all but the first few partitions of tiered topics.
func (r *Reader) limitTiered(o *observation.Observation, parts []*observation.Partition) []*observation.Partition {
	tiered := 0
	return slices.DeleteFunc(parts, func(p *observation.Partition) bool {
		if !r.tiered(p.Topic) {
			return false
		}
		if tiered++; tiered > tieredDated {
			gap.Add(o, tieredGap(p.Topic, "the age of the lag is looked up for only "+words.Count(tieredDated, "partition")))
		}
		return tiered > tieredDated
	})
}

// limitTiered keeps evenly spaced times of a round, as many as the partition has left of its tieredLookups.
func (s *EndSearch) limitTiered(p *inputPartition) {
	if !p.tiered {
		return
	}
	slices.SortFunc(p.times, time.Time.Compare)
	wanted := slices.CompactFunc(p.times, time.Time.Equal)
	count := min(len(wanted), max(0, tieredLookups-len(p.DatedEnds)))
	if p.times = nil; count < len(wanted) {
		gap.Add(s.Observation, tieredGap(p.Topic, "its past input is known at only "+words.Count(tieredLookups, "time")))
	}
	for i := range count {
		p.times = append(p.times, wanted[(i+1)*len(wanted)/count-1])
	}
}

func (r *Reader) tiered(topic string) bool { return r.configs[topic].Values[remoteStorage] == "true" }
