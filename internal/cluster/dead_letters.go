package cluster

import (
	"context"
	"regexp"
	"slices"

	"kafkalag/diagnose"
)

// deadLetterSuffixes are those of Spring Kafka, old and new, and the common ones of other frameworks.
var deadLetterSuffixes = []string{".DLT", "-dlt", ".dlt", "-DLT", ".dlq", "-dlq", ".DLQ", "-DLQ"}

// deadLetterStems bounds the topics whose dead-letter names are tried. Listing every topic would cost more on a large cluster.
const deadLetterStems = 25

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

// findDeadLetters tries the usual names after the group's topics and its id. A name that is missing or hidden is no gap: most are.
func (c *client) findDeadLetters(ctx context.Context, o *diagnose.Observation) {
	stems := []string{o.Group.ID}
	for _, p := range o.Partitions {
		if len(stems) < deadLetterStems && !slices.Contains(stems, p.Topic) {
			stems = append(stems, p.Topic)
		}
	}
	var names []string
	for _, stem := range stems {
		for _, suffix := range deadLetterSuffixes {
			if topicName.MatchString(stem + suffix) {
				names = append(names, stem+suffix)
			}
		}
	}
	if c.readTopics(ctx, names) != nil {
		return
	}
	ids := c.partitionsOf(names)
	logs := c.readLogs(ctx, ids)
	for _, id := range ids {
		if reading := logs[id]; reading.err == nil {
			o.DeadLetters = append(o.DeadLetters, diagnose.Partition{PartitionID: id, Log: &reading.log})
		}
	}
}
