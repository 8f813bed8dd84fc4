package rule

import (
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

// runbook gives the steps for a record that is shown to be at fault: save it, cure it in the framework's way, and only then skip it.
func (q *inquiry) runbook(record observation.LogEvent, cure []Remedy) []Remedy {
	topic := quote.Shell(record.Topic)
	save := Remedy{
		Action: "First save that record's value to a file. Do not print it: it may hold personal data.",
		Command: fmt.Sprintf("(umask 077; kafka-console-consumer.sh %s --topic %s --partition %d --offset %d --max-messages 1 --timeout-ms 60000 > %s)",
			broker, topic, record.Index, record.Offset, quote.Shell(fmt.Sprintf("%s-%d-%d.record", record.Topic, record.Index, record.Offset))),
	}
	// From an earlier commit, the move would drop the good records between.
	if p := q.Partition(record.PartitionID); p == nil || p.Committed == nil || *p.Committed != record.Offset || q.Group.ID == "" {
		return slices.Concat([]Remedy{save}, cure)
	}
	tool := fmt.Sprintf("kafka-consumer-groups.sh %s --group %s", broker, quote.Shell(q.Group.ID))
	moveTo := func(offset int64) string {
		return fmt.Sprintf("%s --reset-offsets --topic %s:%d --to-offset %d --execute", tool, topic, record.Index, offset)
	}
	row := quote.Shell(fmt.Sprintf(" %s +%d +%d ", strings.ReplaceAll(record.Topic, ".", "[.]"), record.Index, record.Offset))
	return slices.Concat([]Remedy{save}, cure, []Remedy{{
		Action:  fmt.Sprintf("As a last resort, stop every consumer of the group, and move that partition past that one record. The command reads the commit again, and acts only if it is still %d.", record.Offset),
		Command: fmt.Sprintf("%s --describe | grep -E %s && %s", tool, row, moveTo(record.Offset+1)),
		Cost:    "That record is never processed, and the next one like it stops the partition again.",
	}, {
		Action: "To undo that move, stop the group again and run this.", Command: moveTo(record.Offset), Cost: "The records after it are processed again.",
	}})
}

// frameworkCure sends a record that fails to a dead-letter topic.
func (q *inquiry) frameworkCure(framework string) []Remedy {
	switch {
	case framework == observation.Spring:
		return []Remedy{{
			Action: "Make the listener handle that record, or replace the error handler with one that gives up and publishes it. Create the topic TOPIC-dlt (TOPIC.DLT before Spring Kafka 3.3) first. " +
				"A failure to deserialize also takes an ErrorHandlingDeserializer, and a template that can send bytes.",
			Snippet: "@Bean\nDefaultErrorHandler errorHandler(KafkaTemplate<?, ?> template) {\n" +
				"    return new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template), new FixedBackOff(1000, 3));\n}\n",
			Cost: deadLetter.Cost,
		}}
	case framework == observation.KafkaStreams || q.LikelyClient() == observation.KafkaStreams:
		return []Remedy{{
			Action: "Make the topology handle that record. Or, from Kafka Streams 4.2, create a dead-letter topic and set these. Earlier versions ignore the topic and would discard the record: there, write a handler that publishes it.",
			Snippet: "errors.dead.letter.queue.topic.name=DEAD_LETTER_TOPIC\n" +
				"deserialization.exception.handler=org.apache.kafka.streams.errors.LogAndContinueExceptionHandler\n" +
				"processing.exception.handler=org.apache.kafka.streams.errors.LogAndContinueProcessingExceptionHandler\n",
			Cost: deadLetter.Cost,
		}}
	}
	return []Remedy{{Action: "Read the exception in the log, and make the service handle that record. In Spring, a failure to deserialize takes an ErrorHandlingDeserializer."}, deadLetter}
}

// connectCommand calls an endpoint of one connector. CONNECT_URL stands for the user's own address and credentials.
func connectCommand(flags, connector, endpoint string) string {
	var path strings.Builder
	for _, b := range []byte(connector) {
		if strings.IndexByte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.", b) >= 0 {
			path.WriteByte(b)
		} else {
			fmt.Fprintf(&path, "%%%02X", b)
		}
	}
	return "curl -fsS " + flags + quote.Shell("CONNECT_URL/connectors/"+path.String()+"/"+endpoint)
}

func restartTasks(connector string) Remedy {
	return Remedy{
		Action:  "Then restart what has failed. Before Kafka 3.0, POST to /tasks/N/restart for each task.",
		Command: connectCommand("-o /dev/null -X POST ", connector, "restart?includeTasks=true&onlyFailed=true"),
	}
}

// connectDeadLetter discards Connect's answer, which is the whole config with its secrets.
func connectDeadLetter(connector string) []Remedy {
	topic := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, connector[:min(len(connector), longestTopicPrefix)]) + "-dlq"
	settings := `{"errors.tolerance":"all","errors.deadletterqueue.topic.name":"` + topic + `",` +
		`"errors.deadletterqueue.topic.replication.factor":"-1","errors.deadletterqueue.context.headers.enable":"true"}`
	return []Remedy{{
		Action: "If only a few records are at fault, send them to a dead-letter topic. Never set errors.tolerance=all without one: that discards them. " +
			"Before Kafka 3.8, or under an operator, add these settings to the connector's config.",
		Command: connectCommand("-o /dev/null -X PATCH -H 'Content-Type: application/json' -d '"+settings+"' ", connector, "config"),
		Cost:    "If the converter is the wrong one, or a schema registry is down, every record goes there. Mend that instead.",
	}, restartTasks(connector)}
}

// longestTopicPrefix leaves room for a suffix within Kafka's 249 characters.
const longestTopicPrefix = 240
