package clients

import (
	"maps"
	"strings"
)

// All is in the order of detection: a framework comes before the library that it wraps.
var All = []*Client{streams, spring, smallrye, micronaut, alpakka, connect, logstash, confluentJS, karafka, kafkaFlow, librdkafka, Share, java, franzGo, sarama, kafkaGo, kafkaJS, aiokafka, kafkaPython}

const (
	javaPackage = "org.apache.kafka.clients.consumer."
	// oneDay is librdkafka's longest poll interval.
	oneDay = 86_400_000

	reviewListeners = "Review any rebalance listeners: they will get only the partitions that move."
	noPollInterval  = "This client has no poll interval. A slow member is evicted only if it holds up a rebalance, so each batch must finish within the rebalance timeout."
)

var eachHandler = re(`\beach(Message|Batch)\b\s*[:(,]`)

var jvm = []string{"java", "kotlin", "scala"}

// like derives a client from another.
func like(base *Client, id string, change func(*Client)) *Client {
	c := *base
	c.ChecksProtocolSince = "" // it has versions of its own
	c.ID, c.Oldest, c.Settings, c.Signs = id, "", maps.Clone(base.Settings), Signs{Languages: base.Signs.Languages, Loops: base.Signs.Loops, BuiltOn: base.ID}
	c.Live.ClientID, c.Live.Assignor = nil, ""
	change(&c)
	return &c
}

// javaNames gives settings that go by their Java keys, with their defaults.
func javaNames(defaults map[string]int) map[string]Setting {
	settings := map[string]Setting{}
	for key, value := range defaults {
		settings[key] = Setting{Name: key, Default: value}
	}
	return settings
}

var java = &Client{
	ID: "java", Live: javaLive,
	Settings: javaNames(map[string]int{
		MaxPollRecords: 500, MaxPollInterval: 300_000, SessionTimeout: 45_000, Heartbeat: 3000, FetchBytes: 50 << 20, PartitionBytes: 1 << 20,
		GroupID: 0, Strategy: 0, GroupProtocol: 0, RemoteAssignor: 0, AutoCommit: 0, OffsetReset: 0, InstanceID: 0,
	}),
	Limits: []string{MaxPollInterval}, Reports: MaxPollInterval, ReportFactor: 1, ShortSessionBefore: "3.0", ChecksHeartbeat: true, Oldest: "0.10.1",
	ChecksProtocolSince: "4.0",
	Assignors: Assignors{
		Path: Rolling, Default: "range", OffersCooperative: true, Since: "3.4.1", Needs: "kafka-clients 3.4.1", Cost: reviewListeners,
		CommitCost: "With the cooperative assignor alone, commitSync throws RebalanceInProgressException during a rebalance: catch it, poll again, then commit.",
		Names: map[string]string{
			"range": javaPackage + "RangeAssignor", "roundrobin": javaPackage + "RoundRobinAssignor",
			"sticky": javaPackage + "StickyAssignor", Cooperative: javaPackage + "CooperativeStickyAssignor",
		},
	},
	Signs: Signs{
		Keys: re(`(^|\.)(key|value)\.deserializer$|sasl\.jaas\.config$`), Imports: re(`org\.apache\.kafka\.clients`),
		Groupless:    re(`\bimport (kafka\.(consumer|javaapi)|org\.apache\.flink)\.`),
		Dependencies: []string{"kafka-clients", "kafka", "kafka_2.13", "kafka_2.12", "kafka_2.11", "kafka_2.10"}, Languages: jvm, Loops: re(`(?i)consumer[\w()]*\s*\.poll\(`),
	},
}

// Share is Java's consumer of a share group.
var Share = like(java, "share", func(c *Client) {
	c.Live.Reads, c.Live.Tool = Shared, "kafka-share-groups.sh"
	c.Settings = javaNames(map[string]int{GroupID: 0, MaxPollRecords: 500, MaxPollInterval: 300_000})
	c.CommitsItself, c.Assignors, c.Refuses = true, Assignors{}, map[string]string{}
	for _, key := range []string{OffsetReset, AutoCommit, InstanceID, Strategy, SessionTimeout, Heartbeat, GroupProtocol, RemoteAssignor} {
		c.Refuses[key] = "A share consumer refuses to start with it: the broker and the group's own configs decide that."
	}
	c.Signs.Keys, c.Signs.Imports = re(`(^|\.)share\.(acknowledgement|acquire)\.mode$`), re(`\bKafkaShareConsumer\b`)
	c.Signs.KeepsClientID = true
})

var spring = like(java, "spring", func(c *Client) {
	c.CommitsItself, c.Expands, c.Layouts, c.SharedByThreads = true, true, []*Layout{SpringBoot, cloudStream}, "one listener"
	c.Annotation, c.BuildsFactories, c.Oldest, c.ChecksProtocolSince = springListener, true, "2.0", "4.0"
	c.Signs.Loops = re(`@KafkaListener\b|\bimplements\s+\w*MessageListener\b`)
	c.ShortSessionBefore, c.Assignors.Since = "2.6", "3.1" // the Boot versions that bring kafka-clients 3.0 and 3.4.1
	c.Signs.Keys, c.Signs.Imports = re(`^spring\.`), re(`org\.springframework\.kafka`)
	c.Signs.Dependencies, c.Signs.KeepsClientID = []string{"spring-cloud-starter-stream-kafka", "spring-cloud-stream-binder-kafka", "spring-kafka", "spring-boot-starter-kafka"}, true
	c.Signs.Versions = []string{"spring-boot-starter-parent", "spring-boot-dependencies", "org.springframework.boot", "spring-boot-gradle-plugin", "spring-boot-starter-kafka"}
})

var streams = like(java, "streams", func(c *Client) {
	c.Live = streamsLive
	c.Settings[MaxPollRecords] = Setting{Name: MaxPollRecords, Default: 1000}
	for _, fixed := range []string{Strategy, RemoteAssignor, AutoCommit, OffsetReset} {
		delete(c.Settings, fixed)
	}
	c.CommitsItself, c.Assignors, c.Layouts = true, Assignors{}, []*Layout{springStreams, streamsBinder, quarkusStreams, micronautStreams, streamsConfig}
	c.Settings[Guarantee] = Setting{Name: Guarantee}
	c.PollsWithinBatch, c.SharedByThreads = true, "whatever the topology's functions capture"
	c.SlowWork = "Kafka Streams polls again partway through a batch, so the batch size is not changed. The poll interval must cover the slowest single record or punctuation."
	c.Signs.Loops = re(`\bnew KafkaStreams\(|(?i:builder)\s*\.(<.*>)?stream\b`)
	c.Signs.Keys, c.Signs.Imports = re(`^(kafka\.(streams\.)?)?application\.id$|^spring\.(cloud\.stream\.)?kafka\.streams\.|^(%[^.]+\.)?(quarkus\.)?kafka.streams\.`), re(`org\.apache\.kafka\.streams`)
	c.Signs.Dependencies = []string{"kafka-streams", "quarkus-kafka-streams", "micronaut-kafka-streams", "spring-cloud-stream-binder-kafka-streams"}
	c.Signs.Versions = []string{"kafka-streams"}
})

var connect = like(java, "connect", func(c *Client) {
	c.Live = connectLive
	c.CommitsItself, c.Layouts = true, []*Layout{Connector, connectWorker}
	c.ThreadsAreTotal, c.PollsAhead, c.Signs.Loops = true, true, re(`\bextends SinkTask\b`)
	c.Signs.Keys = re(`(^|\.)(connector\.class$|(key|value)\.converter$|offset\.storage\.(topic|replication\.factor)$|consumer\.override\.)|^spec\.tasksmax$`)
	c.Signs.Imports = re(`kafka\.connect\.sink`)
	c.Signs.Dependencies, c.Oldest = []string{"connect-api", "connect-runtime"}, "2.3"
	c.Signs.Image, c.Signs.FromImage = re(`/cp-(?:kafka|server)-connect(?:-base)?:(\d+)\.(\d+)`), func(major, minor int) (int, int) {
		if major < 6 {
			return max(0, major-3), minor
		} else if major == 6 {
			return 2, 6 + minor
		}
		return major - 4, minor
	}
})

var smallrye = like(java, "smallrye", func(c *Client) {
	c.Live = polling(`^kafka-consumer-`, JavaDump)
	c.Settings[RecordAge] = Setting{Name: RecordAge, Default: 60_000}
	c.CommitsItself, c.Layouts, c.Limits = true, []*Layout{channels}, []string{MaxPollInterval, RecordAge}
	c.SlowWork = "SmallRye keeps polling while it is paused, so slow work shows as a stuck committed offset and a failed health check once a record is older than " + RecordAge + "."
	c.ShortSessionBefore, c.Assignors.Since = "", "3.5" // the Quarkus version that brings kafka-clients 3.5
	c.Signs.Versions, c.Signs.Loops = []string{"quarkus-bom", "io.quarkus"}, re(`@Incoming\b|@Channel\([^)]*\)\s*(\w+\s+)?(Multi|Publisher)\b`)
	c.Expands, c.PollsAhead, c.Signs.Imports = true, true, re(`microprofile\.reactive\.messaging`)
	c.Signs.NeverCommits = re(`@Acknowledgment\(\s*(value\s*=\s*)?([\w.]+\.)?NONE\b`)
	c.Signs.NeverCommitsWhy = "turns acknowledgment off, and the framework commits only what is acknowledged"
	c.Signs.Keys = re(`^(%[^.]+\.)?(mp\.messaging|quarkus)\.`)
	c.Signs.Dependencies = []string{"smallrye-reactive-messaging-kafka", "quarkus-messaging-kafka", "quarkus-smallrye-reactive-messaging-kafka"}
})

var micronaut = like(java, "micronaut", func(c *Client) {
	c.Layouts, c.Expands = []*Layout{micronautKafka}, true
	c.Annotation, c.SharedByThreads = micronautListener, "the beans that the listener uses"
	c.ShortSessionBefore, c.Assignors.Since = "3.5", "4.0" // the Micronaut versions that bring kafka-clients 3.1 and 3.5
	c.CommitsItself = true                                 // a listener's offsetStrategy decides, whatever the file says
	c.Signs.Keys, c.Signs.Imports, c.Signs.Loops = re(`^micronaut\.|^kafka\.consumers\.default\.`), re(`io\.micronaut\.configuration\.kafka`), re(`@KafkaListener\b`)
	c.Signs.Dependencies, c.Signs.Versions, c.Signs.KeepsClientID = []string{"micronaut-kafka"}, []string{"micronaut-parent", "micronaut-platform", "micronaut-bom"}, true
})

var alpakka = like(java, "alpakka", func(c *Client) {
	c.Layouts, c.CommitsItself, c.PollsAhead, c.ShortSessionBefore = []*Layout{kafkaClients}, true, true, ""
	c.SlowWork = "Alpakka and Pekko Connectors keep polling while the stream is back-pressured, so a smaller batch shortens the wait for a commit more than it prevents evictions."
	c.Assignors.Since, c.Assignors.Check = "", "the connector's version supports the cooperative protocol"
	c.Signs.Keys, c.Signs.Imports = re(`^(akka|pekko)\.kafka\.|(^|\.)kafka-clients\.`), re(`(akka|pekko)\.kafka`)
	c.Signs.Dependencies, c.Signs.Versions, c.Signs.KeepsClientID = []string{"akka-stream-kafka", "pekko-connectors-kafka"}, []string{"kafka-clients"}, true
	c.Signs.Commits = re(`\b(Committer|Transactional)\s*\.\s*(sink|flow|batchFlow)|\b(committableSink|atMostOnceSource|commit(Scala|Java)dsl)\b`)
	c.Signs.NeverCommits, c.Signs.NeverCommitsWhy = re(`\bplain\w*Source\b`), "reads from a plain source, which cannot commit"
	c.Signs.Override, c.Signs.Loops = "withPropert", re(`\b(Consumer|Transactional)\s*\.\w*[sS]ource\w*\b`)
})

var logstash = like(java, "logstash", func(c *Client) {
	for _, key := range []string{GroupProtocol, RemoteAssignor, InstanceID, AutoCommit} {
		delete(c.Settings, key)
	}
	for key, s := range c.Settings {
		c.Settings[key] = Setting{Name: strings.ReplaceAll(key, ".", "_"), Default: s.Default}
	}
	c.Settings[SessionTimeout] = Setting{Name: "session_timeout_ms", Default: 10_000}
	c.Layouts, c.ShortSessionBefore, c.Snippet = []*Layout{logstashInput}, "", `%s => "%s"`
	c.Assignors = Assignors{Single: true, Names: map[string]string{"range": "range", "roundrobin": "round_robin", "sticky": "sticky", Cooperative: "cooperative_sticky"}}
	c.Signs = Signs{Keys: re(`^input\.kafka\.(bootstrap\.servers|topics|topics\.pattern|group\.id|consumer\.threads)$`), BuiltOn: java.ID, KeepsClientID: true}
	c.Signs.Image, c.Oldest = re(`\blogstash(?:-oss)?:(\d+)\.(\d+)`), "6.0"
})

var librdkafka = &Client{
	ID: "librdkafka", Live: polling(`^rdkafka`, ""),
	Settings: func() map[string]Setting {
		settings := javaNames(map[string]int{
			SessionTimeout: 45_000, Heartbeat: 3000, FetchBytes: 50 << 20, PartitionBytes: 1 << 20,
			GroupID: 0, Strategy: 0, GroupProtocol: 0, ProtocolType: 0, AutoCommit: 0, OffsetReset: 0, InstanceID: 0, AutoStore: 0,
		})
		settings[MaxPollInterval] = Setting{Name: MaxPollInterval, Default: 300_000, Most: oneDay}
		return settings
	}(),
	Refuses: map[string]string{MaxPollRecords: "Up to 2.14 librdkafka refuses to start with it, and later versions apply it to share consumers only."},
	Limits:  []string{MaxPollInterval}, Reports: MaxPollInterval, ReportFactor: 1, PollCoversSession: true, ShortSessionBefore: "1.7", StoresEarly: true, IgnoresSince: "2.15", Oldest: "1.0",
	SlowWork: "librdkafka has no max.poll.records: your code decides how many records it processes between two polls. Keep that within half the poll interval, preferably by taking fewer records.",
	Assignors: Assignors{
		Path: Restart, Default: "range", Since: "1.6", Needs: "librdkafka 1.6",
		Names: map[string]string{"range": "range", "roundrobin": "roundrobin", Cooperative: Cooperative},
		Cost:  "Rebalance callbacks must assign and unassign incrementally. With librdkafka 2.12 and Kafka 4, group.protocol=consumer has the same benefit and allows a rolling deploy.",
	},
	Signs: Signs{
		Keys:         re(`rdkafka|(^|\.)(metadata\.broker\.list|queued\.m|enable\.auto\.offset\.store|enable\.partition\.eof|fetch\.wait\.max\.ms|sasl\.mechanisms|ssl\.ca\.location)|^sasl\.username`),
		Options:      re(`\bConsumerConfig\s*(\([^;{]*\)|[^;{]*\bnew\s*\(\))?\s*$`),
		Loops:        re(`(?i)(consumer\w*|\bc)\.(poll|consume|ReadMessage|recv|stream|each)\b`),
		OwnKeys:      re(`(^|\.|__)(BootstrapServers|MaxPollIntervalMs|SessionTimeoutMs|AutoOffsetReset)$`),
		Assignors:    re(`^((range|roundrobin|cooperative-sticky),? ?)+$`),
		Imports:      re(`confluent_kafka|confluent-kafka-go|Confluent\.Kafka|rdkafka`),
		Dependencies: []string{"confluent-kafka", "github.com/confluentinc/confluent-kafka-go", "Confluent.Kafka", "node-rdkafka", "rdkafka"},
		Versions:     []string{"confluent-kafka", "github.com/confluentinc/confluent-kafka-go", "Confluent.Kafka"}, // these follow librdkafka's
		Languages:    []string{"python", "go", "c#", "rust", "javascript", "typescript", "ruby"},
	},
}

var karafka = like(librdkafka, "karafka", func(c *Client) {
	c.Settings[MaxPollRecords] = Setting{Name: "config.max_messages", Default: 100}
	c.Refuses, c.SlowWork, c.CommitsItself, c.StoresEarly, c.ShortSessionBefore, c.Assignors.Since = nil, "", true, false, "", ""
	delete(c.Settings, AutoCommit) // Karafka stores each offset after processing, and needs auto commit to write it
	c.Signs.Imports, c.Signs.Loops = re(`Karafka::App|< (ApplicationConsumer|Karafka::BaseConsumer)`), re(`\bdef consume\b`)
	c.Signs.Dependencies, c.Signs.Languages, c.Signs.KeepsClientID = []string{"karafka"}, []string{"ruby"}, true
})

var kafkaFlow = like(librdkafka, "kafkaflow", func(c *Client) {
	c.Settings = map[string]Setting{GroupID: {Name: "WithGroupId"}, MaxPollInterval: {Name: "WithMaxPollIntervalMs", Default: 300_000, Most: oneDay}}
	c.Refuses, c.CommitsItself, c.StoresEarly, c.Assignors, c.Snippet, c.ShortSessionBefore = nil, true, false, Assignors{}, ".%s(%s)", ""
	c.SlowWork = "KafkaFlow stops polling only while a worker's buffer is full. Its workers are threads behind one consumer, and add no members to the group."
	c.Signs.Imports, c.Signs.Loops = re(`\bKafkaFlow\b|\.WithGroupId\(`), re(`:\s*IMessageHandler<`)
	c.Signs.Dependencies, c.Signs.Languages, c.Signs.KeepsClientID = []string{"KafkaFlow"}, []string{"c#"}, true
})

var confluentJS = like(librdkafka, "confluent-js", func(c *Client) {
	c.Settings = map[string]Setting{
		GroupID:         {Name: "kafkaJS.groupId"},
		MaxPollRecords:  {Name: "js.consumer.max.batch.size", Default: 32, Since: "1.7"},
		MaxPollInterval: {Name: "kafkaJS.rebalanceTimeout", Default: 300_000, Most: oneDay / 2},
		SessionTimeout:  {Name: "kafkaJS.sessionTimeout", Default: 30_000},
		Heartbeat:       {Name: "kafkaJS.heartbeatInterval", Default: 3000},
		FetchBytes:      {Name: "kafkaJS.maxBytes", Default: 10 << 20},
		PartitionBytes:  {Name: "kafkaJS.maxBytesPerPartition", Default: 1 << 20},
		Strategy:        {Name: "kafkaJS.partitionAssigners"},
		AutoCommit:      {Name: "kafkaJS.autoCommit"},
		OffsetReset:     {Name: "kafkaJS.fromBeginning", Words: map[string]string{"earliest": "true", "latest": "false"}},
		GroupProtocol:   {Name: GroupProtocol},
	}
	c.SlowWork, c.ReportFactor, c.ShortSessionBefore, c.Snippet, c.StoresEarly, c.Signs.Loops = "", 2, "", "%s: %s,", false, eachHandler
	c.IgnoresSince = ""
	c.Refuses = map[string]string{AutoStore: "This client stores offsets itself, and refuses to start with it."}
	c.OlderThan, c.Older = "1.7", func(c *Client) {
		c.FixedBatch = c.Settings[MaxPollRecords].Default
		c.SlowWork = "Before 1.7.0 this client's batch size is fixed, so the timeout is sized for a full batch. Upgrade to set js.consumer.max.batch.size instead."
		delete(c.Settings, MaxPollRecords)
	}
	c.Assignors.Default, c.Assignors.Since, c.Assignors.List = "roundrobin", "", "[%s]"
	c.Assignors.Names = map[string]string{
		"range": "PartitionAssigners.range", "roundrobin": "PartitionAssigners.roundRobin", Cooperative: "PartitionAssigners.cooperativeSticky",
	}
	c.Signs.Keys, c.Signs.Languages, c.Signs.KeepsClientID = re(`^kafkajs\.groupid$`), []string{"javascript", "typescript"}, true
	c.Signs.Imports, c.Signs.Dependencies = re(`KafkaJS.*@confluentinc/kafka-javascript|@confluentinc/kafka-javascript.*KafkaJS`), []string{"@confluentinc/kafka-javascript"}
})

var franzGo = &Client{
	ID: "franz-go", Live: polling(`^kgo$`, goDump, withoutWatchdog),
	Settings: map[string]Setting{
		GroupID:          {Name: "kgo.ConsumerGroup"},
		RebalanceTimeout: {Name: "kgo.RebalanceTimeout", Default: 60_000},
		SessionTimeout:   {Name: "kgo.SessionTimeout", Default: 45_000},
		Heartbeat:        {Name: "kgo.HeartbeatInterval", Default: 3000},
		FetchBytes:       {Name: "kgo.FetchMaxBytes", Default: 50 << 20},
		PartitionBytes:   {Name: "kgo.FetchMaxPartitionBytes", Default: 1 << 20},
		Strategy:         {Name: "kgo.Balancers"},
		AutoCommit:       {Name: "kgo.DisableAutoCommit", Words: map[string]string{"false": ""}},
	},
	Limits: []string{RebalanceTimeout}, Reports: RebalanceTimeout, ReportFactor: 1, SlowWork: noPollInterval, Snippet: "%s(%s),", GoDurations: true,
	Assignors: Assignors{
		Path: Rolling, Default: Cooperative, List: "%s", Cost: reviewListeners,
		Names: map[string]string{
			"range": "kgo.RangeBalancer()", "roundrobin": "kgo.RoundRobinBalancer()", "sticky": "kgo.StickyBalancer()", Cooperative: "kgo.CooperativeStickyBalancer()",
		},
	},
	Signs: Signs{
		Imports: re(`twmb/franz-go`), Loops: re(`\.Poll(Fetches|Records)\(`), Blocks: re(`\bBlockRebalanceOnPoll\(`),
		Dependencies: []string{"github.com/twmb/franz-go"}, Languages: []string{"go"},
	},
}

var sarama = &Client{
	ID: "sarama", Live: saramaLive,
	Settings: map[string]Setting{
		RebalanceTimeout: {Name: "Consumer.Group.Rebalance.Timeout", Default: 60_000},
		SessionTimeout:   {Name: "Consumer.Group.Session.Timeout", Default: 10_000},
		Heartbeat:        {Name: "Consumer.Group.Heartbeat.Interval", Default: 3000},
		RequestTimeout:   {Name: "Net.ReadTimeout", Default: 30_000},
		PartitionBytes:   {Name: "Consumer.Fetch.Default", Default: 1 << 20},
		Strategy:         {Name: "Consumer.Group.Rebalance.GroupStrategies"},
		AutoCommit:       {Name: "Consumer.Offsets.AutoCommit.Enable"},
		OffsetReset:      {Name: "Consumer.Offsets.Initial", Words: map[string]string{"earliest": "sarama.OffsetOldest", "latest": "sarama.OffsetNewest"}},
	},
	Limits: []string{RebalanceTimeout}, Reports: RebalanceTimeout, ReportFactor: 1, SlowWork: noPollInterval,
	Layouts: []*Layout{saramaConfig}, Snippet: "config.%s = %s", GoDurations: true, Outlast: []string{RequestTimeout}, ChecksHeartbeat: true,
	OlderThan: "1.32", Older: func(c *Client) {
		c.Limits = []string{RebalanceTimeout, SessionTimeout}
		c.SlowWork = "Before 1.32 sarama stops its heartbeats when a rebalance begins, so each batch must finish within both the session timeout and the rebalance timeout."
	},
	Assignors: Assignors{
		Path: Rolling, Default: "range", List: "[]sarama.BalanceStrategy{%s}", Since: "1.61.1", Needs: "sarama 1.61.1", Cost: reviewListeners,
		Check: "config.Version is at least 2.4 and the deprecated Consumer.Group.Rebalance.Strategy is not set",
		Names: map[string]string{
			"range": "sarama.NewBalanceStrategyRange()", "roundrobin": "sarama.NewBalanceStrategyRoundRobin()",
			"sticky": "sarama.NewBalanceStrategySticky()", Cooperative: "sarama.NewBalanceStrategyCooperativeSticky()",
		},
	},
	Signs: Signs{
		Groupless: re(`\bsarama\.NewConsumer\(`),
		Imports:   re(`(IBM|Shopify)/sarama`), Loops: re(`\) ConsumeClaim\(`), Dependencies: []string{"github.com/IBM/sarama", "github.com/Shopify/sarama"}, Languages: []string{"go"},
	},
}

var kafkaGo = &Client{
	ID: "kafka-go", Live: kafkaGoLive,
	Settings: map[string]Setting{
		GroupID:          {Name: "GroupID"},
		RebalanceTimeout: {Name: "RebalanceTimeout", Default: 30_000},
		SessionTimeout:   {Name: "SessionTimeout", Default: 30_000},
		Heartbeat:        {Name: "HeartbeatInterval", Default: 3000},
		FetchBytes:       {Name: "MaxBytes", Default: 1_000_000},
	},
	Limits: []string{RebalanceTimeout}, Reports: RebalanceTimeout, ReportFactor: 1, Snippet: "%s: %s,", GoDurations: true, PollsAside: true,
	SlowWork: "kafka-go's Reader heartbeats and rejoins in goroutines of its own, so slow work evicts no member and no timeout is raised. A record in hand at a rebalance may be handled twice. " +
		"With the lower-level ConsumerGroup, heartbeats stop at a rebalance, so the work must end within SessionTimeout.",
	Signs: Signs{Options: re(`\b(Reader|ConsumerGroup)Config$`), Loops: re(`\.(Fetch|Read)Message\(`), Imports: re(`segmentio/kafka-go`), Dependencies: []string{"github.com/segmentio/kafka-go"}, Languages: []string{"go"}},
}

var kafkaJS = &Client{
	ID: "kafkajs", Live: kafkaJSLive,
	Settings: map[string]Setting{
		GroupID:          {Name: "groupId"},
		RebalanceTimeout: {Name: "rebalanceTimeout", Default: 60_000},
		SessionTimeout:   {Name: "sessionTimeout", Default: 30_000},
		Heartbeat:        {Name: "heartbeatInterval", Default: 3000},
		FetchBytes:       {Name: "maxBytes", Default: 10 << 20},
		PartitionBytes:   {Name: "maxBytesPerPartition", Default: 1 << 20},
	},
	Limits: []string{SessionTimeout, RebalanceTimeout}, Reports: RebalanceTimeout, ReportFactor: 1, Snippet: "%s: %s,", ChecksHeartbeat: true,
	SlowWork: "KafkaJS sends heartbeats only between messages. An eachBatch handler, or any slow one, must call heartbeat() as it works. That is better than a longer session timeout, which delays failover.",
	Signs: Signs{
		Imports: re(`["']kafkajs["']`), Loops: eachHandler, Dependencies: []string{"kafkajs"}, Languages: []string{"javascript", "typescript"},
		Options: re(`(?s)(\.consumer\(|:\s*ConsumerConfig\s*=|\b(Transport|KafkaOptions|ClientKafka)\b.*\bconsumer\s*:)\s*(\{\s*\.\.\.)?$`), // the last is NestJS's
	},
}

var kafkaPython = &Client{
	ID: "kafka-python", Live: polling(`^kafka-python-`, pythonDump),
	Settings: map[string]Setting{
		GroupID:         {Name: "group_id"},
		MaxPollRecords:  {Name: "max_poll_records", Default: 500},
		MaxPollInterval: {Name: "max_poll_interval_ms", Default: 300_000},
		SessionTimeout:  {Name: "session_timeout_ms", Default: 45_000},
		Heartbeat:       {Name: "heartbeat_interval_ms", Default: 3000},
		FetchBytes:      {Name: "fetch_max_bytes", Default: 50 << 20},
		PartitionBytes:  {Name: "max_partition_fetch_bytes", Default: 1 << 20},
		Strategy:        {Name: "partition_assignment_strategy"},
		AutoCommit:      {Name: "enable_auto_commit"},
		InstanceID:      {Name: "group_instance_id"},
		OffsetReset:     {Name: "auto_offset_reset"},
	},
	Limits: []string{MaxPollInterval}, Reports: MaxPollInterval, ReportFactor: 1, ShortSessionBefore: "3.0", Snippet: "%s=%s,", Oldest: "1.4",
	OlderThan: "3.0", Older: func(c *Client) {
		c.Settings[RequestTimeout], c.Settings[MaxIdle] = Setting{Name: "request_timeout_ms", Default: 305_000}, Setting{Name: "connections_max_idle_ms", Default: 540_000}
		c.Outlast = []string{RequestTimeout, MaxIdle}
	},
	Assignors: Assignors{
		Path: Restart, Default: "range", List: "[%s]", Since: "3.0", Needs: "kafka-python 3.0", Cost: reviewListeners,
		Names: map[string]string{
			"range": "RangePartitionAssignor", "roundrobin": "RoundRobinPartitionAssignor", "sticky": "StickyPartitionAssignor", Cooperative: "CooperativeStickyAssignor",
		},
	},
	Signs: Signs{
		Groupless: re(`\b(SimpleConsumer|auto_commit_enable)\b`), // the consumers before 1.0
		Options:   re(`(?s)\b(from|import) (aio)?kafka\b.*\b(AIO)?KafkaConsumer(\([^()]*\*\*)?$`),
		Loops:     re(`(?i)\bfor \w+ in [\w.]*consumer\w*\s*:|consumer\w*\.(poll|getmany|getone)\(`), Imports: re(`(?m)^\s*(from|import) kafka\b`), Dependencies: []string{"kafka-python", "kafka-python-ng"}, Languages: []string{"python"},
	},
}

var aiokafka = like(kafkaPython, "aiokafka", func(c *Client) {
	c.Live = polling(`^aiokafka-`, pythonDump)
	c.Settings[MaxPollRecords] = Setting{Name: "max_poll_records", Default: Unlimited}
	c.Settings[SessionTimeout] = Setting{Name: "session_timeout_ms", Default: 10_000}
	delete(c.Settings, Strategy)
	c.Assignors, c.Reports, c.ShortSessionBefore, c.OlderThan = Assignors{}, "", "", ""
	c.SlowWork = "aiokafka's heartbeats share the event loop: work that blocks it for longer than session_timeout_ms evicts the member, whatever the poll interval. Await such work in an executor."
	c.Signs.Imports, c.Signs.Dependencies, c.Signs.BuiltOn = re(`(?m)^\s*(from|import) aiokafka\b`), []string{"aiokafka"}, ""
	c.Signs.Options = kafkaPython.Signs.Options
})
