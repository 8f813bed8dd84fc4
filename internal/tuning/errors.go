package tuning

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

// deadLetterName is a connector's name that makes a topic's, within Kafka's 249 characters.
var deadLetterName = lazy.Regexp(`^[\w.-]{1,240}$`)

// fitErrors has a sink connector set aside the single records on which a converter or a transform fails.
func (t *tuner) fitErrors() {
	fault := t.found(taskFailed, poisonRecord)
	if fault == nil || !t.client.ThreadsAreTotal || t.Config == nil || !t.failsToConvert() || t.Config[clients.Tolerance] == "all" {
		return
	}
	if !t.failsOnSingleRecords() {
		t.warn("No dead-letter topic is proposed: nothing shows that the converter reads this topic's other records, and a wrong one would send them all there. Check the converter first.")
		return
	}
	topic := cmp.Or(t.Config[clients.DeadLetterTopic], t.deadLetterTopic())
	if t.Config[clients.DeadLetterTopic] == "" && t.mayRead(topic) {
		t.warn("No dead-letter topic is proposed: the connector's topics or topics.regex may match %s, and Connect refuses that. "+
			"Set %s to a name that it does not read, and tune again.", topic, clients.DeadLetterTopic)
		return
	}
	t.cure(fault.Code, clients.Tolerance, "all",
		"The task then passes over a record that a converter or a transform fails on. The sink never gets that record.")
	if t.Config[clients.DeadLetterTopic] == "" {
		t.cure(fault.Code, clients.DeadLetterTopic, topic,
			"Without it such a record would be lost. The worker creates the topic, if it may.")
		if t.Config[clients.DeadLetterReplicas] == "" {
			t.cure(fault.Code, clients.DeadLetterReplicas, "-1",
				"This takes the brokers' default. Connect's own, 3, fails the task on a smaller cluster.")
		}
		if t.Config[clients.DeadLetterHeaders] == "" {
			t.cure(fault.Code, clients.DeadLetterHeaders, true, "Each record there then names its offset and its error.")
		}
	}
	// One sentence each, since a long answer keeps only the first of a warning.
	t.warn("Connect drops a record that it cannot write to the dead-letter topic, so before the deploy check " +
		"the worker's producer.* credentials, its Write ACL, " +
		"and that producer.max.request.size and the topic's max.message.bytes hold a record and a stack trace.")
	t.warn("Alert on the dead-letter topic and on the task's metric deadletterqueue-produce-failures, and replay what reaches the topic: " +
		"the task no longer fails, even if a schema registry is down and every record goes there.")
}

func (t *tuner) deadLetterTopic() string {
	if name := strings.TrimPrefix(t.Live.Group.ID, observation.ConnectGroupPrefix); deadLetterName().MatchString(name) {
		return name + "-dlq"
	}
	return "connector-dlq"
}

// mayRead reports whether the connector subscribes to a topic.
// A pattern that is set elsewhere, or that only Java reads, may match anything.
func (t *tuner) mayRead(topic string) bool {
	if pattern := t.Config[clients.TopicsRegex]; pattern != "" {
		whole, err := regexp.Compile("^(?:" + pattern + ")$")
		return pattern == clients.Unknown || err != nil || whole.MatchString(topic)
	}
	topics := strings.Split(t.Config[clients.Topics], ",")
	return slices.ContainsFunc(topics, func(name string) bool { return strings.TrimSpace(name) == topic })
}

func (t *tuner) failsToConvert() bool {
	return t.Live.Group.Connector != nil && slices.ContainsFunc(t.Live.Group.Connector.Tasks, func(task observation.Task) bool { return task.Failure.Converting }) ||
		len(t.Live.Group.Logged.Of(observation.LogUnconverted)) > 0
}

// failsOnSingleRecords needs the connector to have got past some records. Where their framing is known, later ones must have it too.
func (t *tuner) failsOnSingleRecords() bool {
	for _, sample := range t.Live.Group.Details.Records {
		p := t.Live.Group.Partition(sample.PartitionID)
		if p == nil {
			continue
		}
		before := list.Filter(sample.Shapes, func(s observation.Shape) bool { return s.Offset < p.Position })
		after := sample.Shapes[len(before):]
		if len(before) > 0 && len(after) > 1 && after[len(after)-1].Framing != before[len(before)-1].Framing && after[len(after)-2].Framing != before[len(before)-1].Framing {
			return false // the producers have changed their format
		}
	}
	return slices.ContainsFunc(t.Live.Group.Read, func(p *measure.Partition) bool {
		return p.Committed != nil && p.Log != nil && *p.Committed > p.Log.Start
	})
}
