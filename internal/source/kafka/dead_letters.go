package kafka

import (
	"context"
	"slices"
	"strings"

	"kafkalag/internal/observation"
)

// deadLetterSuffixes are those of Spring Kafka, old and new, and the common ones of other frameworks.
var deadLetterSuffixes = []string{".DLT", "-dlt", ".dlt", "-DLT", ".dlq", "-dlq", ".DLQ", "-DLQ"}

// deadLetterStems bounds the topics whose dead-letter names are tried. Listing every topic would cost more on a large cluster.
const deadLetterStems = 25

// findDeadLetters tries the usual names after each group's topics and its id. A name that is missing or hidden is no gap: most are.
func (c *client) findDeadLetters(ctx context.Context, observations []*observation.Observation) {
	var names []string
	for _, o := range observations {
		names = append(names, deadLetterNames(o)...)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if c.readTopics(ctx, names) != nil {
		return
	}
	logs := c.readLogs(ctx, c.partitionsOf(names))
	for _, o := range observations {
		for _, id := range c.partitionsOf(deadLetterNames(o)) {
			if reading := logs[id]; reading.err == nil {
				o.DeadLetters = append(o.DeadLetters, observation.Partition{PartitionID: id, Log: &reading.log})
			}
		}
	}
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
