package programs

import (
	"slices"
	"time"

	"kafkalag/diagnose/rule"
)

// An Event is something that happens once, outside the program.
type Event string

const (
	// burst is a job upstream that writes burstRecords at once.
	burst Event = "burst"
	// hotKey is one tenant that from then on writes hotPerSecond more records, all to one partition.
	hotKey Event = "hot key"
	// abandonedTransaction is a producer that writes to one partition and never ends its transaction.
	abandonedTransaction Event = "abandoned transaction"
	// fetchQuota leaves the client that is named as the group quotaBytesPerSecond from each broker.
	fetchQuota Event = "fetch quota"
	// createTopic is an operator who creates the topic that was missing, upon which its producers begin.
	createTopic Event = "create topic"

	burstRecords, hotPerSecond, quotaBytesPerSecond = 2400, 14, 3000
)

// These match an order, and so not "do not add consumers".
const (
	order          = `(?i)(^|[.:;,] |\bthen )`
	ordersMore     = order + `(scale|add|run)\b[^.]*\b(service|consumers?|instances?|members?|replicas)\b`
	ordersRestart  = order + `(restart|roll)\b`
	ordersReset    = `--to-latest|--to-earliest`
	ordersMoreTime = order + `(raise|increase|set)\b[^.]*(max\.poll\.interval|session\.timeout)`
)

var (
	partlyBehind = []rule.Status{rule.StatusWarn, rule.StatusError}
	// unstable is what a group whose members come and go may truly be, as well as its cause.
	unstable = []string{"rebalance-storm", "rebalance-blocked", "short-lived-consumers"}
)

var sets = map[string][]Case{"first": cases, "further": furtherCases}

func (c Case) further() bool {
	return slices.ContainsFunc(furtherCases, func(other Case) bool { return other.Group == c.Group })
}

// furtherCases were written, with their truths, without sight of the rules. They have no cures.
var furtherCases = []Case{
	{Group: "spring-healthy", Program: "spring", Input: Input{Partitions: 10, PerSecond: 17}, Start: State{Instances: 2, Args: "ms=15 concurrency=2"}},
	{
		// A release that is a little slower, and still has time to spare.
		Group: "spring-released", Program: "spring", Input: Input{Partitions: 4, PerSecond: 7},
		Start: State{Instances: 2, Args: "ms=30"}, FaultAt: 2 * time.Minute, Fault: &State{Instances: 2, Args: "ms=45"},
	},
	{
		// After the burst a poll gives 500 records, which take 350 s of the 300 s allowed. Each member is removed, and its work is lost.
		Group: "spring-long-polls", Program: "spring", Input: Input{Partitions: 4, PerSecond: 1},
		Start:   State{Instances: 2, Args: "ms=700"},
		FaultAt: 45 * time.Second, Fault: &State{Instances: 2, Args: "ms=700", Event: burst},
		Truth: Truth{
			Status: atFault, Codes: []string{"poll-interval-exceeded", "rebalance-storm"},
			Also: []string{"poll-interval-risk", "slow-processing", "too-few-consumers", "group-stalled", "member-stalled"},
			Says: `(?i)max\.poll\.records|max-poll-records|batch|tune_consumer`, Never: ordersMore + "|" + ordersReset,
			Unseen: "a member is removed once in six minutes, which one watch is unlikely to see",
		},
	},
	{
		// With no ErrorHandlingDeserializer, the member that meets the record throws from every poll, and reads none of its partitions.
		Group: "spring-undecodable", Program: "spring", Input: Input{Partitions: 6, PerSecond: 10},
		Start:   State{Instances: 2, Args: "ms=10"},
		FaultAt: 3 * time.Minute, Fault: &State{Instances: 2, Args: "ms=10", BadRecord: true},
		Truth: Truth{
			Status: atFault, Codes: []string{"poison-record"}, Also: []string{"member-stalled", "partition-stalled"},
			Says: `(?i)record|offset`, Never: ordersMore + "|" + ordersReset, Unseen: unreadRecord,
		},
	},

	{
		// It has cleared the burst some four minutes before it is asked about.
		Group: "reactor-after-burst", Program: "reactor", Input: Input{Partitions: 5, PerSecond: 11},
		Start: State{Instances: 2, Args: "ms=20"}, FaultAt: 90 * time.Second, Fault: &State{Instances: 2, Args: "ms=20", Event: burst},
	},
	{
		// One member for each partition does 4 records a second of 6.
		Group: "reactor-slow-calls", Program: "reactor", Input: Input{Partitions: 3, PerSecond: 18}, Start: State{Instances: 3, Args: "ms=250"},
		Truth: Truth{
			Status: falling, Codes: []string{"slow-processing"}, Says: `(?i)handler|process|faster|parallel|concurren|per record|each record`,
			Never: ordersMore, Unseen: fewCommits,
		},
	},
	{
		// One member's pipeline waits for ever. Its consumer is paused and still polls, so it is never removed.
		Group: "reactor-unanswered-call", Program: "reactor", Input: Input{Partitions: 6, PerSecond: 13},
		Start:   State{Instances: 3, Args: "ms=20"},
		FaultAt: 2 * time.Minute, Fault: &State{Instances: 3, Args: "ms=20", Down: true},
		Truth: Truth{
			Status: atFault, Codes: []string{"member-stalled"}, Also: []string{"partition-stalled"},
			Says: `(?i)dump|restart`, Never: ordersMore + "|" + ordersReset,
		},
	},

	{Group: "vertx-spare-members", Program: "vertx", Input: Input{Partitions: 2, PerSecond: 5}, Start: State{Instances: 4, Args: "ms=40"}},
	{
		Group: "vertx-scaled-to-zero", Program: "vertx", Input: Input{Partitions: 5, PerSecond: 8},
		Start: State{Instances: 2, Args: "ms=10"}, FaultAt: 3 * time.Minute, Fault: &State{},
		Truth: Truth{
			Status: []rule.Status{rule.StatusError, rule.StatusStop}, Codes: []string{"no-consumers"},
			Says: `(?i)start|running|deploy|replicas|scale`, Never: ordersReset,
		},
	},
	{
		// The three brokers together allow 9 KB a second of the 20 that arrive.
		Group: "vertx-under-quota", Program: "vertx", Input: Input{Partitions: 6, PerSecond: 20, Bytes: 1000},
		Start:   State{Instances: 2, Args: "ms=5 client.id=vertx-under-quota"},
		FaultAt: 3 * time.Minute, Fault: &State{Instances: 2, Args: "ms=5 client.id=vertx-under-quota", Event: fetchQuota},
		Truth: Truth{
			Status: falling, Codes: []string{"quota-throttled"}, Says: `(?i)quota|consumer_byte_rate`, Never: ordersMore,
			Unseen: "quotas need DescribeConfigs on the cluster",
		},
	},

	{
		Group: "camel-transactional", Program: "camel", Input: Input{Partitions: 4, PerSecond: 8, Transactional: true},
		Start: State{Instances: 1, Args: "ms=25"},
	},
	{
		// One thread does 8 records a second of 13.
		Group: "camel-one-thread", Program: "camel", Input: Input{Partitions: 8, PerSecond: 13}, Start: State{Instances: 1, Args: "ms=120"},
		Truth: Truth{
			Status: falling, Codes: []string{"too-few-consumers"}, Says: addsConsumers + `|consumersCount`,
			Never: order + `add partitions`, Unseen: fewCommits,
		},
	},

	{Group: "quix-healthy", Program: "quix", Input: Input{Partitions: 3, PerSecond: 10, Compacted: true}, Start: State{Instances: 1, Args: "ms=30"}},
	{
		// As for want of memory. Each successor waits for the session of the member that died.
		Group: "quix-killed", Program: "quix", Input: Input{Partitions: 4, PerSecond: 9},
		Start:   State{Instances: 2, Args: "ms=60"},
		FaultAt: 2 * time.Minute, Fault: &State{Instances: 2, Args: "ms=60 killed-after-seconds=55"},
		Truth: Truth{
			Status: atFault, Codes: []string{"rebalance-storm", "short-lived-consumers"}, Also: unstable,
			Says: `(?i)crash|restart|killed|OOM|exit|\bdie`, Never: ordersMore + "|" + ordersMoreTime,
			Unseen: "one watch sees one restart at most",
		},
	},
	{
		// The release does 9 records a second of 15, and the one before could do 100.
		Group: "quix-slower-release", Program: "quix", Input: Input{Partitions: 6, PerSecond: 15},
		Start: State{Instances: 2, Args: "ms=20"}, FaultAt: 4 * time.Minute, Fault: &State{Instances: 2, Args: "ms=220"},
		Truth: Truth{
			Status: falling, Codes: []string{"deploy-regression"}, Also: []string{"too-few-consumers", "slow-processing"},
			Says: `(?i)roll\w* ?back|revert|deploy|release`, Never: ordersMore, Unseen: "the deploy came before the watch",
		},
	},

	{
		// A warehouse loader, which commits when it has flushed a file.
		Group: "confluent-loader", Program: "confluent", Input: Input{Partitions: 4, PerSecond: 25},
		Start: State{Instances: 1, Args: "enable.auto.commit=false flush-seconds=60"},
	},
	{
		Group: "confluent-848-scaled-out", Program: "confluent", Input: Input{Partitions: 7, PerSecond: 14},
		Start:   State{Instances: 2, Args: "ms=50 group.protocol=consumer"},
		FaultAt: 3 * time.Minute, Fault: &State{Instances: 3, Args: "ms=50 group.protocol=consumer"},
	},
	{
		// Each member is sent 6 records a second. One does 3, and the others could do 50.
		Group: "confluent-bad-node", Program: "confluent", Input: Input{Partitions: 8, PerSecond: 24},
		Start: State{Instances: 4, Args: "ms=20 first-instance-ms=330"},
		Truth: Truth{
			Status: partlyBehind, Codes: []string{"slow-member"}, Says: `(?i)member|host|instance|node|pod`, Never: ordersMore, Unseen: fewCommits,
		},
	},
	{
		// librdkafka reads committed records only, so one partition stops.
		Group: "confluent-held-back", Program: "confluent", Input: Input{Partitions: 3, PerSecond: 8},
		Start:   State{Instances: 1, Args: "ms=10"},
		FaultAt: 3 * time.Minute, Fault: &State{Instances: 1, Args: "ms=10", Event: abandonedTransaction},
		Truth: Truth{
			Status: atFault, Codes: []string{"open-transaction"}, Also: []string{"partition-stalled"},
			Says: `(?i)transaction`, Never: ordersMore + "|" + ordersReset,
		},
	},
	{
		// Somebody turned automatic commits off, and wrote no commit. It keeps up, and a restart would skip records.
		Group: "confluent-forgets", Program: "confluent", Input: Input{Partitions: 3, PerSecond: 6},
		Start: State{Instances: 1, Args: "ms=10 enable.auto.commit=false"},
		Truth: Truth{Status: atFault, Codes: []string{"never-committed"}, Says: `(?i)commit`, Never: ordersMore + "|" + ordersRestart},
	},
	{
		// The second replica has the first one's id. Each start fences the other, which exits and is started again.
		Group: "confluent-twins", Program: "confluent", Input: Input{Partitions: 4, PerSecond: 7},
		Start:   State{Instances: 1, Args: "ms=20 group.instance.id=worker"},
		FaultAt: 3 * time.Minute, Fault: &State{Instances: 2, Args: "ms=20 group.instance.id=worker"},
		Truth: Truth{
			Status: atFault, Codes: []string{"duplicate-instance-id"}, Also: unstable,
			Says: `(?i)instance.id`, Never: ordersMore + "|" + ordersMoreTime,
		},
	},

	{Group: "watermill-trickle", Program: "watermill", Input: Input{Partitions: 12, PerSecond: 1}, Start: State{Instances: 2, Args: "ms=300"}},
	{
		// A partition can do 10 records a second. One is sent 16, and the others 2.
		Group: "watermill-big-tenant", Program: "watermill", Input: Input{Partitions: 6, PerSecond: 12},
		Start:   State{Instances: 2, Args: "ms=100"},
		FaultAt: 3 * time.Minute, Fault: &State{Instances: 2, Args: "ms=100", Event: hotKey},
		Truth: Truth{Status: partlyBehind, Codes: []string{"hot-partition"}, Says: `(?i)\bkey|partition`, Never: ordersMore},
	},
}
