package clients

import "kafkalag/internal/text/lazy"

// A Layout is how a framework arranges its consumers' settings in a file. A key is a stem, which tells one
// consumer from another, followed by a prefix and the setting's name. Patterns match keys in lower case, with dots for underscores.
type Layout struct {
	// Sign matches a key that shows a consumer. Its first group is the stem.
	Sign lazy.Pattern
	// Stems matches those that a consumer can have, and Shared those whose settings reach every consumer.
	Stems, Shared lazy.Pattern
	// Prefixes has the strongest first. New is the one for a key that the file lacks, and Stem is for a file with no consumer yet.
	Prefixes  []string
	New, Stem string
	// AnyStem is set where the stem is part of a setting's name. It stands for one that is not known.
	AnyStem string
	// Flat is true where a prefix and a name stay one key, even in YAML.
	Flat bool
	// Own are the framework's own names for some settings. They rank just below the first prefix, and their times take units.
	Own map[string]OwnName
	// Ignored matches the keys that look like settings and that the framework ignores, unless Bound matches them too, folded.
	Ignored, Bound lazy.Pattern
	// GroupKey is a further name for the group id. Without one, the group is GroupPrefix and the value of a key that GroupFrom matches.
	GroupKey    string
	GroupFrom   lazy.Pattern
	GroupPrefix string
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
}

var springBoot = &Layout{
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
	Ignored: re(`^spring\.kafka\.consumer\.`),
	Bound: re(`^springkafkaconsumer(ssl|security|bootstrapservers|clientid$|autocommitinterval$|fetchm(axwait|insize)$|isolationlevel$|(key|value)deserializer$|` +
		`properties)`),
	Caveat: "A ConsumerFactory that the code builds itself, or properties on a @KafkaListener, would bypass these keys.",
}

var springStreams = &Layout{
	Sign:     re(`^(spring\.kafka\.streams\.)`),
	Stems:    re(`^spring\.kafka\.streams\.$`),
	Prefixes: []string{"properties.main.consumer.", "properties.consumer.", "properties."},
	New:      "properties.",
	AnyStem:  "spring.kafka.streams.",
	Own:      map[string]OwnName{GroupID: {Name: "application-id"}},
}

var streamsConfig = &Layout{
	Sign:     re(`^((?:.*\.)?)application\.id$`),
	Stems:    re(``),
	Prefixes: []string{"main.consumer.", "consumer.", ""},
	GroupKey: "application.id",
	Flat:     true,
}

var connector = &Layout{
	Sign:        re(`^((?:.*\.)?)(?:connector\.class$|consumer\.override\.|topics(?:\.regex)?$)`),
	Stems:       re(``),
	Prefixes:    []string{"consumer.override."},
	New:         "consumer.override.",
	GroupFrom:   re(`^(config\.|metadata\.)?name$`),
	GroupPrefix: "connect-",
	Flat:        true,
	Caveat:      "The workers' connector.client.config.override.policy must allow these keys; the default, All, does.",
}

// connectWorker leaves the unprefixed timeouts alone: they are those of the workers' own group.
var connectWorker = &Layout{
	Sign:     re(`^((?:connect\.)?)(?:offset\.storage\.|key\.converter$|consumer\.)`),
	Stems:    re(`^(connect\.)?$`),
	Prefixes: []string{"consumer."},
	New:      "consumer.",
	Flat:     true,
	Caveat:   "This is a worker's file, so the change reaches every sink connector. To change only one, pass that connector's config instead.",
}

var channels = &Layout{
	Sign:      re(`^(.*mp\.messaging\.incoming\..+?\.)(?:connector|topics?|(?:key|value)\.deserializer)$`),
	Stems:     re(`^mp\.messaging\.incoming\.`),
	Shared:    re(`^(kafka|mp\.messaging\.connector\.smallrye.kafka)\.$`),
	Prefixes:  []string{""},
	Stem:      "mp.messaging.connector.smallrye-kafka.",
	AnyStem:   "mp.messaging.incoming.<channel>.",
	GroupFrom: re(`^quarkus\.application\.name$`),
}

var saramaConfig = &Layout{
	Sign:     re(`^(.+\.)consumer\.(?:group|offsets|fetch|return)\.`),
	Stems:    re(``),
	Prefixes: []string{""},
}
