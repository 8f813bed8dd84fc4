package clients

import (
	"time"

	"kafkalag/internal/text/lazy"
)

// Live is how a client shows on the broker, what its commits mean, and what gives it more capacity.
type Live struct {
	// ClientID matches the id that it gives itself, and Assignor is one that no other client has.
	ClientID lazy.Pattern
	Assignor string

	Reads Reading
	// Checkpoints is true where a commit records a checkpoint, so that the work may go on without any.
	Checkpoints bool
	// CommitInterval is the default time between commits, where that is longer than the consumer's own five seconds.
	CommitInterval time.Duration
	// NoWatchdog is true where a member never leaves the group for polling late.
	NoWatchdog bool
	// StaysDown is true where nothing restarts a member that has failed, so that an empty group is no job and no crash loop.
	StaysDown bool
	// CommitLess says how to stop a commit for each record. CommitsEach is true where it waits for one by default.
	CommitLess  string
	CommitsEach bool

	// Member is its own word for a member of the group, and Scale the format of the advice to run so many.
	Member, Scale string
	// Tool is Kafka's for its groups, and Dump the command that prints its threads.
	Tool, Dump string
}

// A Reading is how the partitions are shared out, which decides what adds capacity.
type Reading int

// The ways of reading.
const (
	// InTurn members work on one record at a time. More of them help, up to the number of partitions.
	InTurn Reading = iota
	// SideBySide members work on all their partitions at once, so more of them add only processors.
	SideBySide
	// Shared members all read every partition, so their number has no such limit.
	Shared
	// Assigned consumers join no group, and the broker does not see how many there are.
	Assigned
)

// No dump command sends a signal: SIGQUIT, which makes Java print its threads, kills Go and Python.
const (
	JavaDump   = "jcmd PID Thread.print -l > dump.txt"
	pythonDump = "py-spy dump --pid PID > dump.txt"
	goDump     = "curl -fsS 'http://PPROF_ADDRESS/debug/pprof/goroutine?debug=2' > dump.txt"
)

// polling describes a plain poll loop whose default client id matches a pattern, and then makes the changes.
func polling(clientID, dump string, changes ...func(*Live)) Live {
	l := Live{
		Member: "consumer", Scale: "Scale the service to %d consumers", Tool: "kafka-consumer-groups.sh", Dump: dump,
		CommitLess: "Commit once for each poll, after its records are processed. In Spring that is ack mode BATCH.",
	}
	if clientID != "" {
		l.ClientID = re(clientID)
	}
	for _, change := range changes {
		change(&l)
	}
	return l
}

func withoutWatchdog(l *Live) { l.NoWatchdog = true }

var (
	javaLive    = polling(`^consumer-`, JavaDump)
	streamsLive = polling(`-StreamThread-\d+-consumer$`, JavaDump, func(l *Live) {
		l.Assignor, l.Member, l.CommitInterval = "stream", "stream thread", 30*time.Second
		l.Scale = "Raise num.stream.threads, or add instances, to %d stream threads in all"
		l.CommitLess = "Raise commit.interval.ms, and do not call context.commit() for each record."
	})
	connectLive = polling(`^connector-consumer-`, JavaDump, func(l *Live) {
		l.StaysDown, l.Member, l.Scale = true, "task", "Raise the connector's tasks.max to %d"
		l.CommitInterval = time.Minute
	})
	saramaLive  = polling(`^sarama$`, goDump, withoutWatchdog, func(l *Live) { l.Reads = SideBySide })
	kafkaGoLive = polling(`segmentio/kafka-go\)$`, goDump, withoutWatchdog, func(l *Live) {
		l.CommitsEach, l.CommitLess = true, "Set the Reader's CommitInterval to a second, so that it does not wait for each commit."
	})
	kafkaJSLive = polling(`^kafkajs$`, "", withoutWatchdog, func(l *Live) { l.Assignor = "RoundRobinAssigner" })
)

// These are known by their group, and not by a library in the service's files.
var (
	// Unnamed is a poll loop of any library.
	Unnamed = like(java, "", func(c *Client) { c.Live = polling("", "") })
	// Job assigns partitions itself, as Flink, Spark and MirrorMaker do.
	Job = like(java, "job", func(c *Client) {
		c.Live.Reads, c.Live.Checkpoints, c.Live.NoWatchdog = Assigned, true, true
		c.Settings, c.Assignors = map[string]Setting{}, Assignors{}
	})
)

// StreamsTool is for a Streams application under its own protocol, which kafka-consumer-groups refuses.
const StreamsTool = "kafka-streams-groups.sh"

// Recognise is nil where neither the group's assignor nor a member's client id is a client's own. It is a hint, since ids can be set.
func Recognise(assignor, clientID string) *Client {
	for _, c := range All {
		if c.Live.Assignor != "" && c.Live.Assignor == assignor {
			return c
		}
	}
	for _, c := range All {
		if c.Live.ClientID != nil && c.Live.ClientID().MatchString(clientID) {
			return c
		}
	}
	return nil
}
