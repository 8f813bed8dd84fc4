package rule

import (
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

// runbook gives the steps for a record that is shown to be at fault: save it, cure it in the framework's way, and only then skip it.
// The checks are in the program that kafka-lag record-tool prints, since they must hold when a person runs it.
func runbook(g Group, record observation.LogEvent, cure []Remedy) []Remedy {
	topic := quote.Shell(record.Topic)
	recordTool := func(step string) string {
		return fmt.Sprintf("kafka-run-class.sh RecordTool.java %s %s --topic %s --partition %d --offset %d",
			step, broker, topic, record.Index, record.Offset)
	}
	save := Remedy{
		Action: "First save that record, with its key and headers, to a new file in the current folder. Do not print or commit it: " +
			"it may hold personal data. This needs a JDK. For TLS or SASL, add --command-config FILE to each command that names BROKER.",
		Command: "kafka-lag record-tool > RecordTool.java && " + recordTool("save"),
	}
	// From an earlier commit, the move would drop the good records between.
	if p := g.Partition(record.PartitionID); p == nil || p.Committed == nil || *p.Committed != record.Offset || g.ID == "" {
		return slices.Concat([]Remedy{save}, cure)
	}
	tool, topicFlag := groupTool(g)
	group := " --group " + quote.Shell(g.ID)
	return slices.Concat([]Remedy{save}, cure, []Remedy{{
		Action: "As a last resort, stop every consumer of the group, and move that partition past that one record. " +
			fmt.Sprintf("The command acts only if the saved copy equals the record, and the commit is still %d.", record.Offset),
		Command: recordTool("skip") + group,
		Cost:    "That record is not processed, and the next one like it stops the partition again.",
	}, {
		Action: "To undo that move, stop the group again and run this.",
		Command: fmt.Sprintf("%s %s%s --reset-offsets %s %s:%d --to-offset %d --execute",
			tool, broker, group, topicFlag, topic, record.Index, record.Offset),
		Cost: "The records after it are processed again.",
	}, {
		Action:  "Or, once the service can handle that record, write the copy back to the end of its partition.",
		Command: recordTool("replay"),
		Cost:    "Every group that reads the topic gets it again, after any newer record with its key.",
	}})
}

// springDeadLetter has a producer of its own: Spring Boot's takes only strings, and other serializers would change what the service sends.
var springDeadLetter = Remedy{
	Action: "Make the listener handle that record, or replace the error handler with one that gives up after 3 s and publishes it. " +
		"Create the topic TOPIC-dlt (TOPIC.DLT before Spring Kafka 3.3) first. " +
		"It publishes the deserialized key and value, so add a matching serializer for each other type, or the partition stays blocked. " +
		"A failure to deserialize also takes an ErrorHandlingDeserializer.",
	Snippet: `@Bean
DefaultErrorHandler errorHandler(ProducerFactory<?, ?> producers) {
    Supplier<Serializer<Object>> byType = () -> new DelegatingByTypeSerializer(Map.of(
        // OTHER_TYPE.class, new ITS_SERIALIZER(),
        byte[].class, new ByteArraySerializer(), String.class, new StringSerializer()), true);
    var template = new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(producers.getConfigurationProperties(), byType, byType));
    return new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template), new FixedBackOff(1000, 3));
}
`,
	Cost: deadLetter.Cost + " If a sink or a schema registry is down, every record goes there, so alert on that topic.",
}

var nameRecordInBatch = Remedy{
	Action: "If the listener takes a batch, make it throw BatchListenerFailedException with the record that fails. " +
		"DefaultErrorHandler then retries and gives up that record alone, and not the whole batch.",
}

// streamsDeadLetter leaves the processing handler alone: a sink frees the source's bytes, so a later failure has none to publish.
var streamsDeadLetter = Remedy{
	Action: "Make the topology handle that record. " +
		"If it fails to deserialize, from Kafka Streams 4.2, create a dead-letter topic and set these. " +
		"Earlier versions ignore the topic and would discard the record: there, write a handler that publishes it. " +
		"Do not make processing.exception.handler continue: once a branch has written to a topic, " +
		"the dead letter has a null key and value, and only its __streams.errors.offset header leads to the record.",
	Snippet: "errors.dead.letter.queue.topic.name=DEAD_LETTER_TOPIC\n" +
		"deserialization.exception.handler=org.apache.kafka.streams.errors.LogAndContinueExceptionHandler\n",
	Cost: deadLetter.Cost + " If a schema registry is down, every record goes there, so alert on that topic.",
}

// frameworkCure sends a record that fails to a dead-letter topic.
func frameworkCure(g Group, framework string) []Remedy {
	switch {
	case framework == observation.Spring:
		return []Remedy{springDeadLetter}
	case framework == observation.KafkaStreams || g.Kind.ID == observation.KafkaStreams:
		return []Remedy{streamsDeadLetter}
	}
	return []Remedy{{Action: "Read the exception in the log, and make the service handle that record. In Spring, " +
		"a failure to deserialize takes an ErrorHandlingDeserializer."}, deadLetter}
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
		Action: "Before the next step, see that the worker can write to " + topic + ": " +
			"Connect only logs a failed write, and drops the record. " +
			"It needs the worker's producer.* credentials, a Write ACL, and room for the record and a stack trace " +
			"in producer.max.request.size and the topic's max.message.bytes. Alert on the task's metric deadletterqueue-produce-failures.",
	}, {
		Action: "If only a few records are at fault, send them to a dead-letter topic. " +
			"Never set errors.tolerance=all without one: that discards them. " +
			"Connect refuses a name that the connector's topics or topics.regex matches: choose another then. " +
			"Before Kafka 3.8, or under an operator, add these settings to the connector's config.",
		Command: connectCommand("-o /dev/null -X PATCH -H 'Content-Type: application/json' -d '"+settings+"' ", connector, "config"),
		Cost:    "If the converter is the wrong one, or a schema registry is down, every record goes there. Mend that instead.",
	}, restartTasks(connector)}
}

// longestTopicPrefix leaves room for a suffix within Kafka's 249 characters.
const longestTopicPrefix = 240
