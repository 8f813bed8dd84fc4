package reader

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/text/quote"
)

// deadLetterSuffixes are those of Spring Kafka, old and new, and the common ones of other frameworks.
var deadLetterSuffixes = []string{".DLT", "-dlt", ".dlt", "-DLT", ".dlq", "-dlq", ".DLQ", "-DLQ"}

// deadLetterStems bounds the topics whose dead-letter names are tried. Listing every topic would cost more on a large cluster.
const deadLetterStems = 25

// FindDeadLetters tries the usual names after each group's topics and its id.
// It runs beside steps that add gaps, so it leaves its own to the function that it returns.
func (r *Reader) FindDeadLetters(ctx context.Context, observations []*observation.Observation) (addGaps func()) {
	var names []string
	for _, o := range observations {
		names = append(names, deadLetterNames(o)...)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	failure := r.client.ReadTopics(ctx, names)
	var logs map[partitionID]client.LogOffsets
	if failure == nil {
		logs = r.client.ReadLogOffsets(ctx, r.client.PartitionsOf(names))
	}
	gaps := make([][]observation.Gap, len(observations))
	for i, o := range observations {
		if failure != nil {
			const what = "Dead-letter topics could not be looked for, so dlq-growing is not checked"
			gaps[i] = append(gaps[i], gap.Of(observation.PartDeadLetters, what, failure, "Describe on those topics"))
			continue
		}
		for _, name := range deadLetterNames(o) {
			if err := r.addDeadLetters(o, name, logs); err != nil {
				gaps[i] = append(gaps[i], unreadDeadLetters(name, err))
			}
		}
	}
	return func() {
		for i, o := range observations {
			for _, g := range gaps[i] {
				gap.Add(o, g)
			}
		}
	}
}

// addDeadLetters adds the partitions of one topic that could be read. A name that is missing or hidden is no error: most are.
func (r *Reader) addDeadLetters(o *observation.Observation, name string, logs map[partitionID]client.LogOffsets) error {
	err := r.client.Topic(name).Err
	if errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.InvalidTopicException) || client.Denied(err) {
		return nil
	}
	for _, id := range r.client.PartitionsOf([]string{name}) {
		reading := logs[id]
		if err = cmp.Or(err, reading.Err); reading.Err == nil {
			o.DeadLetters = append(o.DeadLetters, observation.Partition{PartitionID: id, Log: &reading.Log})
		}
	}
	return err
}

func unreadDeadLetters(topic string, err error) observation.Gap {
	return gap.Of(observation.PartDeadLetters, "Whether dead letters arrive in "+quote.Name(topic)+" is unknown", err,
		"Describe on the topic")
}

func deadLetterNames(o *observation.Observation) []string {
	stems := []string{o.Group.ID}
	for i := range o.Partitions {
		if topic := o.Partitions[i].Topic; len(stems) < deadLetterStems && !slices.Contains(stems, topic) {
			stems = append(stems, topic)
		}
	}
	var names []string
	for _, stem := range stems {
		for _, suffix := range deadLetterSuffixes {
			names = append(names, stem+suffix)
		}
	}
	for _, topic := range stems[1:] {
		names = append(names, "error."+topic+"."+o.Group.ID) // Spring Cloud Stream's
	}
	if configured := observation.ValueOf(o.Group.Share).DeadLetterTopic; configured != "" && !slices.Contains(names, configured) {
		names = append(names, configured)
	}
	return list.Filter(names, isTopicName)
}

func isTopicName(name string) bool {
	const longest, legal = 249, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return len(name) <= longest && strings.Trim(name, legal) == ""
}
