package programs

import (
	"time"

	"kafkalag/diagnose/rule"
)

// A Case is one group of a real program. Whatever its deployment does not name is at the program's default.
type Case struct {
	// Group is also the name of its topic.
	Group, Program string
	Input          Input
	// Start is how it runs at first, Fault from FaultAt on, and Cure once it has been diagnosed. Nil changes nothing.
	Start       State
	Fault, Cure *State
	FaultAt     time.Duration
	// Scales takes the place of a Cure. It names what is set to the number that each answer advises: instances, or one of the Args.
	Scales string
	Truth  Truth
}

// Input is what producers write.
type Input struct {
	Partitions, PerSecond int
	// Bytes is the size of a value, where that matters. Singly gives each record a batch of its own.
	Bytes                            int
	Singly, Compacted, Transactional bool
	// Missing leaves the topic to the event createTopic.
	Missing bool
	// State is how many records the changelog of a Streams store holds.
	State int
	// Topics makes so many more, which the group reads by a pattern. The group's own topic is then a quiet one.
	Topics int
}

// A State is a deployment and the world around it. Other Args replace every instance, and another count adds some.
type State struct {
	Instances int
	// Args are KEY=VALUE. "ms" is the time that a record takes, and a key with a dot is one of Kafka's settings.
	Args string
	// Down takes away the folder that stands for what the program depends on. BadRecord writes one record that is not JSON.
	Down, BadRecord bool
	// RoundTrip is that to every broker. SlowBroker leaves the link to broker 2 so many bytes a second.
	RoundTrip  time.Duration
	SlowBroker int64
	Event      Event
}

// A faulty group is asked about at askAt. A healthy one is earlier, to share out the load, and has by then been stable for a poll interval.
const askAt, askHealthyAt = 8*time.Minute + 30*time.Second, 6*time.Minute + 45*time.Second

func (c Case) healthy() bool { return c.Truth.Codes == nil }

var (
	falling = []rule.Status{rule.StatusError}
	stopped = []rule.Status{rule.StatusStop}
	// atFault is for a group whose commits do not say how much it has processed, or that recovers by itself.
	atFault = []rule.Status{rule.StatusWarn, rule.StatusError, rule.StatusStop}
)

const (
	instances       = "instances"
	streamsProtocol = "group.protocol=streams "
	skipBadRecords  = "deserialization.exception.handler=org.apache.kafka.streams.errors.LogAndContinueExceptionHandler"

	addsConsumers = `(?i)\b(scale|add|run)\b[^.]*\b(service|consumers?|instances?|members?|replicas)\b`
	restarts      = `(?i)(^|[.:,] |then |and )(restart|roll)\b`
	fewCommits    = "one watch sees too few commits to give a rate"
	unreadRecord  = "the record cannot be read"
)

var (
	restoring = Truth{
		Status: atFault, Codes: []string{"state-restoring"}, Says: `(?i)wait|let it`, Never: restarts,
	}
	tooFew = Truth{Status: falling, Codes: []string{"too-few-consumers"}, Says: addsConsumers, Unseen: fewCommits}
)

var cases = []Case{
	{Group: "flink-healthy", Program: "flink", Input: Input{Partitions: 4, PerSecond: 20}, Start: State{Instances: 1, Args: "parallelism=2"}},
	{
		Group: "flink-failing-checkpoints", Program: "flink", Input: Input{Partitions: 4, PerSecond: 20},
		Start:   State{Instances: 1, Args: "tolerated=1000"},
		FaultAt: 4 * time.Minute, Fault: &State{Instances: 1, Args: "tolerated=1000", Down: true},
		Cure:  &State{Instances: 1, Args: "tolerated=1000"},
		Truth: Truth{Status: atFault, Codes: []string{"commits-stopped"}, Says: `(?i)checkpoint`, Never: `^Start the service`},
	},
	{
		Group: "flink-back-pressure", Program: "flink", Input: Input{Partitions: 4, PerSecond: 20, Bytes: 400},
		Start: State{Instances: 1, Args: "ms=80"}, Scales: "parallelism",
		Truth: Truth{
			Status: falling, Codes: []string{"too-few-consumers"}, Says: `(?i)parallelism`, Never: `max\.poll|assignor|^Start the service`,
			Unseen: "a checkpoint takes longer than one watch",
		},
	},

	{
		Group: "streams-healthy", Program: "streams", Input: Input{Partitions: 4, PerSecond: 12, State: 20_000},
		Start: State{Instances: 1, Args: "store=latest num.stream.threads=2"},
	},
	{
		Group: "streams-1071-healthy", Program: "streams", Input: Input{Partitions: 4, PerSecond: 12, State: 20_000},
		Start: State{Instances: 1, Args: streamsProtocol + "store=latest num.stream.threads=2"},
	},
	{
		Group: "streams-restoring", Program: "streams", Input: Input{Partitions: 2, PerSecond: 12, State: 150_000},
		Start:   State{Instances: 1, Args: "store=latest"},
		FaultAt: askAt - 3*time.Minute, Fault: &State{Instances: 1, Args: "store=latest restore-per-second=500"},
		Truth: restoring,
	},
	{
		Group: "streams-1071-restoring", Program: "streams", Input: Input{Partitions: 2, PerSecond: 12, State: 150_000},
		Start:   State{Instances: 1, Args: streamsProtocol + "store=latest"},
		FaultAt: askAt - 3*time.Minute, Fault: &State{Instances: 1, Args: streamsProtocol + "store=latest restore-per-second=500"},
		Truth: restoring,
	},
	{
		Group: "streams-1071-too-few-threads", Program: "streams", Input: Input{Partitions: 6, PerSecond: 18},
		Start: State{Instances: 1, Args: streamsProtocol + "ms=100"}, Scales: "num.stream.threads",
		Truth: Truth{Status: falling, Codes: []string{"too-few-consumers"}, Says: `num\.stream\.threads`, Unseen: fewCommits},
	},
	{
		Group: "streams-1071-bad-record", Program: "streams", Input: Input{Partitions: 3, PerSecond: 9},
		Start:   State{Instances: 1, Args: streamsProtocol},
		FaultAt: 4 * time.Minute, Fault: &State{Instances: 1, Args: streamsProtocol, BadRecord: true},
		Cure: &State{Instances: 1, Args: streamsProtocol + skipBadRecords},
		Truth: Truth{
			Status: []rule.Status{rule.StatusError, rule.StatusStop}, Codes: []string{"poison-record"},
			Also: []string{"rebalance-storm", "partition-stalled", "group-stalled"},
			Says: `(?i)record`, Never: `kafka-consumer-groups`, Unseen: unreadRecord,
		},
	},
	{
		Group: "streams-1071-missing-topic", Program: "streams", Input: Input{Partitions: 3, PerSecond: 9, Missing: true},
		Start: State{Instances: 1, Args: streamsProtocol}, Cure: &State{Instances: 1, Args: streamsProtocol, Event: createTopic},
		Truth: Truth{Status: stopped, Codes: []string{"topology-not-ready"}, Says: `(?i)create`, Never: addsConsumers + "|" + restarts},
	},

	{Group: "share-healthy", Program: "share", Input: Input{Partitions: 3, PerSecond: 20}, Start: State{Instances: 2, Args: "ms=20"}},
	{
		Group: "share-too-few-members", Program: "share", Input: Input{Partitions: 1, PerSecond: 40},
		Start: State{Instances: 1, Args: "ms=40"}, Scales: instances,
		Truth: Truth{
			Status: falling, Codes: []string{"too-few-consumers"}, Says: addsConsumers, Never: `(?i)(add|more) partitions`, Unseen: fewCommits,
		},
	},

	{Group: "connect-healthy", Program: "connect", Input: Input{Partitions: 4, PerSecond: 12}, Start: State{Instances: 2}},
	{Group: "connect-quiet-topic", Program: "connect", Input: Input{Partitions: 3, PerSecond: 15, Topics: 29}, Start: State{Instances: 2}},
	{
		Group: "connect-dead-tasks", Program: "connect", Input: Input{Partitions: 4, PerSecond: 12},
		Start: State{Instances: 2}, FaultAt: askAt - 7*time.Minute - 20*time.Second, Fault: &State{Instances: 2, Down: true}, Cure: &State{Instances: 2},
		Truth: Truth{Status: stopped, Codes: []string{"task-failed", "no-consumers"}, Says: `(?i)\btasks?\b`, Never: `assignor`},
	},

	{Group: "java-healthy", Program: "java", Input: Input{Partitions: 9, PerSecond: 27}, Start: State{Instances: 3, Args: "ms=10"}},
	{
		Group: "java-slow-broker", Program: "java", Input: Input{Partitions: 9, PerSecond: 45, Bytes: 1000},
		Start:   State{Instances: 3, Args: "ms=10"},
		FaultAt: 3 * time.Minute, Fault: &State{Instances: 3, Args: "ms=10", SlowBroker: 6000}, Cure: &State{Instances: 3, Args: "ms=10"},
		Truth: Truth{Status: falling, Codes: []string{"slow-broker"}, Says: `(?i)broker 2\b`, Never: addsConsumers + "|" + restarts},
	},
	{
		Group: "java-tiny-fetch", Program: "java", Input: Input{Partitions: 3, PerSecond: 15, Bytes: 1000, Singly: true},
		Start: State{Instances: 1, Args: "max.partition.fetch.bytes=1024", RoundTrip: 300 * time.Millisecond},
		Cure:  &State{Instances: 1, RoundTrip: 300 * time.Millisecond},
		// The broker does not show a client's fetch size, so the answer can only offer it.
		Truth: Truth{Status: falling, Codes: []string{"too-few-consumers", "slow-processing"}, Offers: `(?i)fetch`},
	},

	{Group: "parallel-healthy", Program: "parallel", Input: Input{Partitions: 3, PerSecond: 15}, Start: State{Instances: 1, Args: "ms=200"}},
	{
		Group: "parallel-stuck-record", Program: "parallel", Input: Input{Partitions: 3, PerSecond: 15},
		Start:   State{Instances: 1, Args: "ms=200"},
		FaultAt: 4 * time.Minute, Fault: &State{Instances: 1, Args: "ms=200", BadRecord: true},
		Cure:  &State{Instances: 1, Args: "ms=200 skip=true"},
		Truth: Truth{Status: atFault, Codes: []string{"poison-record", "partition-stalled"}, Says: `(?i)record|offset`, Never: addsConsumers},
	},

	{Group: "sarama-healthy", Program: "sarama", Input: Input{Partitions: 6, PerSecond: 24}, Start: State{Instances: 1, Args: "ms=100"}},
	{
		Group: "sarama-all-slow", Program: "sarama", Input: Input{Partitions: 6, PerSecond: 24},
		Start: State{Instances: 1, Args: "ms=400"}, Scales: "ms",
		Truth: Truth{Status: falling, Codes: []string{"slow-processing"}, Never: addsConsumers},
	},

	{Group: "kafka-go-healthy", Program: "kafka-go", Input: Input{Partitions: 3, PerSecond: 3}, Start: State{Instances: 1, Args: "ms=5"}},
	{
		Group: "kafka-go-commits-each-record", Program: "kafka-go", Input: Input{Partitions: 3, PerSecond: 18},
		Start: State{Instances: 1, RoundTrip: 100 * time.Millisecond},
		Cure:  &State{Instances: 1, Args: "commit-ms=1000", RoundTrip: 100 * time.Millisecond},
		Truth: Truth{
			Status: falling, Codes: []string{"commit-per-record"}, Also: []string{"too-few-consumers"},
			Says: `(?i)commit`, Never: `(?i)(add|more) partitions`, Unseen: "samples a second apart do not show single commits",
		},
	},

	{Group: "franz-go-fast", Program: "franz-go", Input: Input{Partitions: 6, PerSecond: 3000}, Start: State{Instances: 2}},
	{
		Group: "franz-go-too-few", Program: "franz-go", Input: Input{Partitions: 6, PerSecond: 24},
		Start: State{Instances: 1, Args: "ms=50"}, Scales: instances, Truth: tooFew,
	},

	{
		Group: "kafkajs-transactional", Program: "kafkajs", Input: Input{Partitions: 3, PerSecond: 6, Transactional: true},
		Start: State{Instances: 1, Args: "ms=10"},
	},
	{
		Group: "kafkajs-too-few", Program: "kafkajs", Input: Input{Partitions: 6, PerSecond: 24},
		Start: State{Instances: 1, Args: "ms=50"}, Scales: instances, Truth: tooFew,
	},

	{Group: "aiokafka-healthy", Program: "aiokafka", Input: Input{Partitions: 3, PerSecond: 9}, Start: State{Instances: 1, Args: "ms=10"}},
	{
		Group: "aiokafka-too-few", Program: "aiokafka", Input: Input{Partitions: 6, PerSecond: 18},
		Start: State{Instances: 1, Args: "ms=100"}, Scales: instances, Truth: tooFew,
	},

	{
		Group: "kafka-python-compacted", Program: "kafka-python", Input: Input{Partitions: 3, PerSecond: 9, Compacted: true},
		Start: State{Instances: 1, Args: "ms=10"},
	},
	{
		Group: "kafka-python-hung", Program: "kafka-python", Input: Input{Partitions: 3, PerSecond: 9},
		Start:   State{Instances: 1, Args: "ms=10"},
		FaultAt: askAt - 3*time.Minute, Fault: &State{Instances: 1, Args: "ms=10", Down: true},
		Cure: &State{Instances: 1, Args: "ms=10 restarted=true"},
		Truth: Truth{
			Status: stopped, Codes: []string{"group-stalled", "member-stalled"}, Says: `(?i)dump|restart`, Never: addsConsumers,
			Unseen: "one watch cannot tell a hang from a long batch",
		},
	},
}
