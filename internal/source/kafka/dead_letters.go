package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

// deadLetterSuffixes are those of Spring Kafka, old and new, and the common ones of other frameworks.
var deadLetterSuffixes = []string{".DLT", "-dlt", ".dlt", "-DLT", ".dlq", "-dlq", ".DLQ", "-DLQ"}

// deadLetterStems bounds the topics whose dead-letter names are tried. Listing every topic would cost more on a large cluster.
const deadLetterStems = 25

// findDeadLetters tries the usual names after each group's topics and its id.
// It runs beside steps that add gaps, so it leaves its own to the function that it returns.
func (c *client) findDeadLetters(ctx context.Context, observations []*observation.Observation) (addGaps func()) {
	var names []string
	for _, o := range observations {
		names = append(names, deadLetterNames(o)...)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	failure := c.readTopics(ctx, names)
	var logs map[partitionID]logReading
	if failure == nil {
		logs = c.readLogs(ctx, c.partitionsOf(names))
	}
	gaps := make([][]observation.Gap, len(observations))
	for i, o := range observations {
		if failure != nil {
			const what = "Dead-letter topics could not be looked for, so dlq-growing is not checked"
			gaps[i] = append(gaps[i], gap(observation.PartDeadLetters, what, failure, "Describe on those topics"))
			continue
		}
		for _, name := range deadLetterNames(o) {
			if err := c.addDeadLetters(o, name, logs); err != nil {
				gaps[i] = append(gaps[i], unreadDeadLetters(name, err))
			}
		}
	}
	return func() {
		for i, o := range observations {
			for _, g := range gaps[i] {
				addGap(o, g)
			}
		}
	}
}

// addDeadLetters adds the partitions of one topic that could be read. A name that is missing or hidden is no error: most are.
func (c *client) addDeadLetters(o *observation.Observation, name string, logs map[partitionID]logReading) error {
	err := c.topics[name].err
	if errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.InvalidTopicException) || denied(err) {
		return nil
	}
	for _, id := range c.partitionsOf([]string{name}) {
		reading := logs[id]
		if err = cmp.Or(err, reading.err); reading.err == nil {
			o.DeadLetters = append(o.DeadLetters, observation.Partition{PartitionID: id, Log: &reading.log})
		}
	}
	return err
}

func unreadDeadLetters(topic string, err error) observation.Gap {
	return gap(observation.PartDeadLetters, "Whether dead letters arrive in "+quote.Name(topic)+" is unknown", err, "Describe on the topic")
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
			if isTopicName(stem + suffix) {
				names = append(names, stem+suffix)
			}
		}
	}
	return names
}

func isTopicName(name string) bool {
	const longest, legal = 249, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return len(name) <= longest && strings.Trim(name, legal) == ""
}
