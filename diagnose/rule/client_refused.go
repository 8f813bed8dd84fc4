package rule

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var clientRefused = Rule{
	Code: "client-refused",
	Signal: "A log shows that a consumer fails authentication or TLS, lacks an ACL, may not join, " +
		"or cannot take a codec or a record's size, and shows no recovery.",
	Unlike:   "A refusal that a join has followed; the errors of a producer, a broker or a command-line tool.",
	Explains: slices.Concat(codes("broker-unreachable", "scheduled-consumer", "poison-record", "consumer-died"), ofBrokenConsumer),
	Cure:     "Mend the setting or the ACL for which it is refused.",
	Rivals:   []Rival{mended(refusalsOf)},
	Check:    checkClientRefused,
}

// A refusal's action has a place for the setting, which each client spells in its own way. The blank client is Java.
type refusal struct {
	kind            observation.LogKind
	message, action string
	settings        map[string]string
}

var refusals = []refusal{
	{observation.LogBadTLS, "A consumer's TLS handshake with the brokers fails.",
		"See that the listener speaks TLS, and that %s has the CA of a broker certificate that is valid for the name that is dialled. " +
			"If the listener asks for a client certificate, check that too.",
		map[string]string{"": "ssl.truststore.location", "librdkafka": "ssl.ca.location", "kafka-python": "ssl_cafile", "aiokafka": "ssl_context",
			"kafkajs": "ssl.ca", "franz-go": "kgo.DialTLSConfig", "sarama": "Net.TLS.Config", "kafka-go": "Dialer.TLS"}},
	{observation.LogBadCredentials, "The brokers refuse a consumer's authentication.",
		"Check the user, the secret and the mechanism in %s against the listener's. See whether the secret was rotated or has expired.",
		map[string]string{"": "sasl.jaas.config and sasl.mechanism", "librdkafka": "sasl.username, sasl.password and sasl.mechanism",
			"kafka-python": "the sasl_ arguments", "aiokafka": "the sasl_ arguments", "kafkajs": "sasl", "franz-go": "kgo.SASL",
			"sarama": "Net.SASL", "kafka-go": "Dialer.SASLMechanism"}},
	{observation.LogGroupDenied, "A consumer is not authorized to join the group: its user lacks the Read ACL on it.", "", nil},
	{observation.LogTopicDenied, "A consumer is not authorized to read %s: its user lacks the Read ACL on it.", "", nil},
	{observation.LogOtherProtocol, "A consumer cannot join, since it has no assignor in common with the group's members.",
		"Add the members' assignor to its %s. To change assignors, first deploy a list of both. " +
			"If the members are another application, give this one a group id of its own.",
		map[string]string{"": "partition.assignment.strategy", "kafka-python": "partition_assignment_strategy",
			"aiokafka": "partition_assignment_strategy", "kafkajs": "partitionAssigners", "franz-go": "kgo.Balancers",
			"sarama": "Consumer.Group.Rebalance.GroupStrategies", "kafka-go": "GroupBalancers"}},
	{observation.LogBadTimeout, "A consumer cannot join, since its session timeout is outside the brokers' range.",
		"Set %s between the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms: by default, 6 s and 30 min.",
		map[string]string{"": "session.timeout.ms", "kafka-python": "session_timeout_ms", "aiokafka": "session_timeout_ms",
			"kafkajs": "sessionTimeout", "franz-go": "kgo.SessionTimeout", "sarama": "Consumer.Group.Session.Timeout",
			"kafka-go": "SessionTimeout"}},
	{observation.LogGroupFull, "A consumer cannot join, since the group has as many members as the brokers allow.",
		"Run fewer consumers, and close each that is no longer used. If all are needed, raise the brokers' %s.",
		map[string]string{"": "group.max.size (KIP-848: group.consumer.max.size)"}},
	{observation.LogNoCodec, "A consumer cannot read the topic's batches, since it lacks their compression codec. The records are sound.",
		"%s. Changing the producers' codec would not help with the batches that are written already.",
		map[string]string{"": "Upgrade the client, and see that the codec's native library loads: " +
			"it needs glibc, and a java.io.tmpdir that allows exec",
			"librdkafka": "Use a librdkafka that was built with that codec", "sarama": "Set Version to 2.1.0 or later",
			"kafkajs":      "Install a package for that codec, and register it in CompressionCodecs",
			"kafka-python": "Install the codec's package: python-snappy, lz4 or zstandard", "aiokafka": "Install cramjam",
			"franz-go": "Upgrade the client", "kafka-go": "Upgrade the client"}},
	{observation.LogTooLarge, "A consumer cannot fetch a record, since it is over the client's limit. The record is sound.",
		"Raise %s above the topic's max.message.bytes.",
		map[string]string{"": "max.partition.fetch.bytes", "kafka-python": "max_partition_fetch_bytes", "aiokafka": "max_partition_fetch_bytes",
			"sarama": "Consumer.Fetch.Max"}},
}

var refusalKinds = list.Map(refusals, func(r refusal) observation.LogKind { return r.kind })

// refusalsOf leaves out one that a log has long outlived, unless the consumer is known to have stopped.
func refusalsOf(g Group) []measure.Trouble {
	return list.Filter(g.Troubles(measure.LongestBackOff, refusalKinds...), func(t measure.Trouble) bool {
		return t.Last().BeforeEnd <= stillFailing || t.Stopped || g.State == observation.Empty || g.HaltedFor > 0
	})
}

func checkClientRefused(g Group) Answer {
	all := refusalsOf(g)
	if len(all) == 0 {
		return ruledOut
	}
	t := slices.MaxFunc(all, func(a, b measure.Trouble) int { return len(a.Events) - len(b.Events) })
	r := refusals[slices.Index(refusalKinds, t.Last().Kind)]
	f := newFinding(brokenStatus(g), "%s", r.message)
	switch f.noteTrouble(t); r.kind {
	case observation.LogGroupDenied:
		f.Remedies = []Remedy{grantRead("--group " + quote.Shell(cmp.Or(g.ID, "GROUP")))}
	case observation.LogTopicDenied:
		topic, name := deniedTopic(g, t), "a topic"
		if topic != "" {
			name = "topic " + quote.Name(topic)
		}
		f.Message, f.Remedies = fmt.Sprintf(r.message, name), []Remedy{grantRead("--topic " + quote.Shell(cmp.Or(topic, "TOPIC")))}
	default:
		f.advise(fmt.Sprintf(r.action, cmp.Or(r.settings[g.Logged.Client], r.settings[""])), "")
	}
	if r.kind == observation.LogOtherProtocol && g.Assignor != "" {
		f.note("The group's assignor is %s.", quote.Name(g.Assignor))
	}
	if t.Stopped {
		f.advise("Then restart the service: its consumer has stopped, and may not try again.", "")
	}
	f.avoid("Do not add consumers or tune the batch: each is refused in the same way.", neverReset)
	return holds(f)
}

// deniedTopic is the one that the log names, or else the group's only one.
func deniedTopic(g Group, t measure.Trouble) (topic string) {
	if topics := list.Distinct(list.Map(g.Read, func(p *measure.Partition) string { return p.Topic })); len(topics) == 1 {
		topic = topics[0]
	}
	for _, e := range t.Events {
		topic = cmp.Or(e.Topic, topic)
	}
	return topic
}

func grantRead(resource string) Remedy {
	return Remedy{
		Action:  "Check that the service signs in as the user that is meant. Then have the cluster's owner grant that user Read.",
		Command: "kafka-acls.sh " + broker + " --add --allow-principal User:PRINCIPAL --operation Read " + resource,
	}
}
