package clients

import (
	"maps"

	"kafkalag/internal/text/lazy"
)

// A Layout is how a framework arranges its consumers' settings in a file. A key is a stem, which tells one
// consumer from another, followed by a prefix and the setting's name. Patterns match keys in lower case, with dots for underscores.
type Layout struct {
	// Sign matches a key that shows a consumer. Its first group is the stem.
	Sign lazy.Pattern
	// Stems matches those that a consumer can have, and Shared those whose settings reach every consumer.
	Stems, Shared lazy.Pattern
	// Nested matches the stems, in their own case, of further clients that a consumer's keys configure.
	Nested lazy.Pattern
	// Prefixes has the strongest first. New is the one for a key that the file lacks, and Stem is for a file with no consumer yet.
	Prefixes  []string
	New, Stem string
	// Variable goes before New in a container's environment.
	Variable string
	// AnyStem is set where the stem is part of a setting's name. It stands for one that is not known.
	AnyStem string
	// Unbound is true where no framework reads the file, so that the service's own code decides which keys reach the client.
	Unbound bool
	// Replaceable is true where code may configure Kafka Streams in the framework's place.
	Replaceable bool
	// Flat is true where a prefix and a name stay one key, even in YAML.
	Flat bool
	// Own are the framework's own names for some settings. They rank just above the last prefix, and their times take units.
	Own map[string]OwnName
	// Extra names what the framework adds to the client's settings, behind the stem. The first of several wins, and is the one that is added.
	Extra map[string][]string
	// Each matches the keys that name a consumer, where For gives each a layout of its own. The name is the first group that is not blank.
	Each lazy.Pattern
	For  func(name string) *Layout
	// OwnNamesOnly is true where Java's keys mean nothing, and BareThreads where the threads are a number in code that mostly takes text.
	OwnNamesOnly, BareThreads bool
	// ThreadsIfSet is true where older versions ignore the key for threads, so that it is never added.
	ThreadsIfSet bool
	// Unspoken begins the keys as package configfile gives them, and is no part of a name.
	Unspoken string
	// Binding is the name for which the layout was made.
	Binding string
	// Ignored matches the keys that look like settings and that the framework ignores, unless Bound matches them too, folded.
	Ignored, Bound lazy.Pattern
	// Framework is what ignores them.
	Framework string
	// GroupKey is a further name for the group id. Without one, the group is GroupPrefix and the value of a key that GroupFrom matches.
	GroupKey    string
	GroupFrom   lazy.Pattern
	GroupPrefix string
	// StemGroup finds the group in a stem.
	StemGroup lazy.Pattern
	// DefaultGroup is that of a consumer that names none.
	DefaultGroup string
	// Caveat is what a user must know about a change.
	Caveat string
}

// An OwnName with a Since is ignored by earlier versions, so it is never added.
type OwnName struct{ Name, Since string }

var re = lazy.Regexp

// Bare is the layout of settings under their own names, behind any stem that the service chose.
var Bare = &Layout{
	Sign:     re(`^((?:.*\.)?)(?:bootstrap[.-]?servers|brokers)$`),
	Stems:    re(``),
	Prefixes: []string{""},
	GroupKey: "consumer.group",
	Unbound:  true,
}

// SpringBoot is the layout of the consumers that Spring Boot configures for listeners.
var SpringBoot = &Layout{
	Sign:     re(`^()spring\.kafka\.(?:consumer|listener|properties|bootstrap)`),
	Stems:    re(`^$`),
	Prefixes: []string{"spring.kafka.consumer.properties.", "spring.kafka.properties."},
	New:      "spring.kafka.consumer.properties.",
	Own: map[string]OwnName{
		GroupID:         {Name: "spring.kafka.consumer.group-id"},
		MaxPollRecords:  {Name: "spring.kafka.consumer.max-poll-records"},
		MaxPollInterval: {Name: "spring.kafka.consumer.max-poll-interval", Since: "3.5"},
		Heartbeat:       {Name: "spring.kafka.consumer.heartbeat-interval"},
		AutoCommit:      {Name: "spring.kafka.consumer.enable-auto-commit"},
		OffsetReset:     {Name: "spring.kafka.consumer.auto-offset-reset"},
	},
	Extra:     map[string][]string{Threads: {"spring.kafka.listener.concurrency"}, AckMode: {"spring.kafka.listener.ack-mode"}},
	Framework: "Spring Boot",
	Ignored:   re(`^spring\.kafka\.(consumer\.|(listener\.)?` + kafkaKeys + `)`),
	Bound: re(`^springkafkaconsumer(ssl|security|bootstrapservers|clientid$|autocommitinterval$|fetchm(axwait|insize)$|isolationlevel$|(key|value)deserializer$|` +
		`groupid$|maxpollrecords$|heartbeatinterval$|enableautocommit$|autooffsetreset$|properties)`),
}

// The attributes of a @KafkaListener, which override the config files.
var (
	springListener = &Layout{
		Sign: re(`^()topics$`), Stems: re(`^$`), Prefixes: []string{"properties."}, New: "properties.", Unspoken: "properties.",
		Extra: map[string][]string{GroupID: {"groupId", "id"}, Threads: {"concurrency"}, Topics: {"topics"}},
	}
	micronautListener = &Layout{
		Sign: springListener.Sign, Stems: re(`^$`), Prefixes: []string{"properties."}, New: "properties.", Unspoken: "properties.", BareThreads: true,
		Extra: map[string][]string{GroupID: {"groupId", "value"}, Threads: {"threads"}},
	}
)

// ContainerFactory is the layout of the setters of Spring's listener containers.
var ContainerFactory = &Layout{
	Sign: re(`^()setconcurrency$`), Stems: re(`^$`), Extra: map[string][]string{Threads: {"setConcurrency"}, AckMode: {"setAckMode"}},
}

// kafkaKeys matches those of Kafka's own keys that people put where no framework reads them.
const kafkaKeys = `(max.?poll.?(records|interval)|session.?timeout|heartbeat.?interval|partition.?assignment|enable.?auto.?commit)`

var cloudStream = &Layout{
	Each: re(`(?i)^(?:spring\.cloud\.stream\.(?:kafka\.)?bindings\.(?:([^.]+-in-\d+|input)\.|([^.]+)\.(?:group$|consumer\.)))`),
	For:  binding,
}

// binding lays out one of Spring Cloud Stream's, which takes Spring Boot's keys last.
func binding(name string) *Layout {
	const stream, binder = "spring.cloud.stream.", "spring.cloud.stream.kafka.binder."
	core, kafka := stream+"bindings."+name+".", stream+"kafka.bindings."+name+".consumer."
	own := maps.Clone(SpringBoot.Own)
	delete(own, GroupID) // a binding with no group is anonymous
	return &Layout{
		Binding: name, Sign: re(`^()spring\.cloud\.stream\.`), Stems: SpringBoot.Stems, New: kafka + "configuration.", Own: own,
		Prefixes: append([]string{kafka + "configuration.", stream + "kafka.default.consumer.configuration.", binder + "consumer-properties.", binder + "configuration."}, SpringBoot.Prefixes...),
		Extra: map[string][]string{
			GroupID: {core + "group", stream + "default.group"}, Topics: {core + "destination"}, AckMode: {kafka + "ack-mode"},
			Threads: {core + "consumer.concurrency", stream + "default.consumer.concurrency"},
		},
		Framework: "Spring Cloud Stream",
		Ignored:   re(`^spring\.cloud\.stream\.(kafka\.binder|(kafka\.)?bindings\.[^.]+\.consumer|bindings\.[^.]+\.consumer\.configuration)\.` + kafkaKeys),
	}
}

var streamsBinder = &Layout{
	Sign:     re(`^(spring\.cloud\.stream\.kafka\.streams\.)`),
	Stems:    re(`^spring\.cloud\.stream\.kafka\.streams\.$`),
	Prefixes: []string{"binder.configuration.main.consumer.", "binder.configuration.consumer.", "binder.consumer-properties.", "binder.configuration."},
	New:      "binder.configuration.",
	AnyStem:  "spring.cloud.stream.kafka.streams.",
	Extra:    map[string][]string{GroupID: {"binder.application-id", "binder.configuration.application.id"}, Threads: {"binder.configuration." + StreamThreads}},
}

var quarkusStreams = &Layout{
	Replaceable: true,
	Sign:        re(`^((?:%[^.]+\.)?)(?:quarkus\.)?kafka-streams\.`),
	Stems:       re(`^$`),
	Prefixes:    []string{"kafka-streams.main.consumer.", "kafka-streams.consumer.", "kafka-streams."},
	New:         "kafka-streams.",
	Extra:       map[string][]string{GroupID: {"quarkus.kafka-streams.application-id"}, Threads: {"kafka-streams." + StreamThreads}},
	GroupFrom:   re(`^quarkus\.application\.name$`),
}

var micronautStreams = &Layout{
	Sign:     re(`^(kafka\.streams\.default\.)`),
	Stems:    re(`^kafka\.streams\.default\.$`),
	Prefixes: streamsConfig.Prefixes,
	AnyStem:  "kafka.streams.default.",
	GroupKey: "application.id",
	Extra:    streamsConfig.Extra,
}

// StreamThreads is Kafka Streams' name for Threads.
const StreamThreads = "num.stream.threads"

var springStreams = &Layout{
	Replaceable: true,
	Sign:        re(`^(spring\.kafka\.streams\.)`),
	Stems:       re(`^spring\.kafka\.streams\.$`),
	Prefixes:    []string{"properties.main.consumer.", "properties.consumer.", "properties."},
	New:         "properties.",
	AnyStem:     "spring.kafka.streams.",
	Own:         map[string]OwnName{GroupID: {Name: "application-id"}},
	Extra:       map[string][]string{Threads: {"properties." + StreamThreads}},
}

var streamsConfig = &Layout{
	Sign:     re(`^((?:.*\.)?)application\.id$`),
	Stems:    re(``),
	Prefixes: []string{"main.consumer.", "consumer.", ""},
	GroupKey: "application.id",
	Unbound:  true,
	Flat:     true,
	Extra:    map[string][]string{Threads: {StreamThreads}},
}

// Connector is the layout of one sink connector.
var Connector = &Layout{
	Sign:        re(`^((?:.*\.)?)(?:consumer\.override\.|topics(?:\.regex)?$)`),
	Stems:       re(``),
	Prefixes:    []string{"consumer.override."},
	New:         "consumer.override.",
	GroupFrom:   re(`^(config\.|metadata\.)?name$`),
	GroupPrefix: "connect-",
	Flat:        true,
	Extra: map[string][]string{
		Threads: {"tasks.max"}, Topics: {"topics"}, TopicsRegex: {TopicsRegex}, Tolerance: {Tolerance},
		DeadLetterTopic: {DeadLetterTopic}, DeadLetterReplicas: {DeadLetterReplicas}, DeadLetterHeaders: {DeadLetterHeaders},
	},
	Caveat: "The workers' connector.client.config.override.policy must allow consumer.override keys. Its default does from Kafka 3.0; before that, set it to All first.",
}

// connectWorker leaves the unprefixed timeouts alone: they are those of the workers' own group.
var connectWorker = &Layout{
	Sign:     re(`^((?:spec\.config\.)?)(?:connect\.)?(?:offset\.storage\.|key\.converter$|consumer\.)`),
	Stems:    re(`^(spec\.config\.)?$`),
	Prefixes: []string{"connect.consumer.", "consumer."},
	New:      "consumer.",
	Variable: "connect.",
	Flat:     true,
	Caveat:   "This is a worker's file, so the change reaches every sink connector. To change only one, pass that connector's config instead.",
}

// OlderConcurrency starts as many of SmallRye's consumers, whose records are still processed one at a time.
const OlderConcurrency = "partitions"

var channels = &Layout{
	Sign:         re(`^(.*mp\.messaging\.incoming\..+?\.)(?:connector|topics?|(?:key|value)\.deserializer)$`),
	Stems:        re(`^mp\.messaging\.incoming\.`),
	Shared:       re(`^(kafka|mp\.messaging\.connector\.smallrye.kafka)\.$`),
	Prefixes:     []string{""},
	Stem:         "mp.messaging.connector.smallrye-kafka.",
	AnyStem:      "mp.messaging.incoming.<channel>.",
	GroupFrom:    re(`^quarkus\.application\.name$`),
	Extra:        map[string][]string{Topics: {"topic"}, CommitStrategy: {CommitStrategy}, Threads: {"concurrency", OlderConcurrency}},
	ThreadsIfSet: true,
	Nested: re(`incoming\..+\.(dead-letter-queue|delayed-retry-topic|(apicurio|schema)\.registry)\.|` +
		`INCOMING_.+_(DEAD_LETTER_QUEUE|DELAYED_RETRY_TOPIC|(APICURIO|SCHEMA)_REGISTRY)_`),
}

var micronautKafka = &Layout{
	Sign:      re(`^(kafka\.consumers\.[^.]+\.|kafka\.)(?:bootstrap\.servers|(?:key|value)\.deserializer)`),
	Stems:     re(`^kafka\.consumers\.[^.]+\.$`),
	Shared:    re(`^kafka\.$`),
	Prefixes:  []string{""},
	Stem:      "kafka.",
	AnyStem:   "kafka.",
	StemGroup: re(`^kafka\.consumers\.([^.]+)\.$`),
}

// kafkaClients is the block of Kafka's own keys in Alpakka Kafka and Pekko Connectors.
var kafkaClients = &Layout{
	Sign:     re(`^(.*?)kafka-clients\.|^((?:akka|pekko)\.kafka\.consumer\.)`),
	Stems:    re(``),
	Shared:   re(`^(akka|pekko)\.kafka\.consumer\.$`),
	Prefixes: []string{"kafka-clients."},
	New:      "kafka-clients.",
	AnyStem:  "akka.kafka.consumer.",
}

var logstashInput = &Layout{
	Sign:         re(`^(input\.kafka\.)`),
	Stems:        re(`^input\.kafka\.$`),
	Prefixes:     []string{""},
	Extra:        map[string][]string{Threads: {"consumer_threads"}},
	DefaultGroup: "logstash",
	OwnNamesOnly: true,
}

var saramaConfig = &Layout{
	Sign:     re(`^(.+\.)consumer\.(?:group|offsets|fetch|return)\.`),
	Stems:    re(``),
	Prefixes: []string{""},
}
