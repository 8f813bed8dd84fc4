// Package scenario describes a consumer group's life as plain data, with the truth about it.
// One description drives both the simulator and real Kafka.
//
// A field named At, From or Until is a time since the scenario began. A zero or nil field means
// that the thing does not happen.
package scenario

import "time"

// A Scenario is one group, its input, and what is done to it.
type Scenario struct {
	// Kind names the family of incidents, for scores.
	Kind string
	// Seed decides all that is random in a run.
	Seed uint64 `json:",omitzero"`
	// Age is when the group is first asked about. Everything carries on after that.
	Age       time.Duration
	Topics    []Topic
	Group     Group
	Client    Client
	Work      Work
	Operators Operators `json:",omitzero"`
	// ObserverPauses hold up the program that samples the group, as a laptop's sleep does.
	ObserverPauses Pauses `json:",omitzero"`
	// Neighbours are other groups on the cluster, each named by its Kind.
	Neighbours []Scenario `json:",omitzero"`
	Truth      Truth
}

// Group is the membership and its timeouts.
type Group struct {
	Protocol Protocol
	// Members start together at time zero. They are numbered from 0, and a replacement keeps the number.
	Members int
	// SessionTimeout and PollInterval are session.timeout.ms and max.poll.interval.ms.
	SessionTimeout, PollInterval time.Duration
	// Heartbeat is heartbeat.interval.ms, which is how soon a member learns of a rebalance.
	Heartbeat time.Duration
}

// A Protocol is how a group rebalances.
type Protocol string

// Eager and Static use the range assignor, and the other two a sticky one.
const (
	Eager       Protocol = "eager"
	Cooperative Protocol = "cooperative"
	Static      Protocol = "static"
	KIP848      Protocol = "kip-848"
)

// Defaults is a group with Kafka's default timeouts.
func Defaults(protocol Protocol, members int) Group {
	return Group{
		Protocol: protocol, Members: members,
		SessionTimeout: 45 * time.Second, PollInterval: 5 * time.Minute, Heartbeat: 3 * time.Second,
	}
}

// A Library is a client's poll loop.
type Library string

// Java polls for a batch and commits only between batches. Librdkafka hands over one record at a time,
// and commits on a timer whatever it has handed over.
const (
	Java       Library = "java"
	Librdkafka Library = "librdkafka"
)

// Client is how each member polls and commits.
type Client struct {
	Library Library
	// AutoCommit is enable.auto.commit. Without it the application commits after a batch.
	AutoCommit bool
	// CommitInterval is auto.commit.interval.ms, or else the least time between the application's commits.
	CommitInterval time.Duration `json:",omitzero"`
	// MaxPollRecords is max.poll.records. For librdkafka it is how many the application takes at once, usually 1.
	MaxPollRecords int
	// FetchRecords is how many records fit in max.partition.fetch.bytes. They are all read before the next partition's.
	FetchRecords int
}

// Partitions counts the partitions of all topics.
func (s Scenario) Partitions() int {
	count := 0
	for _, t := range s.Topics {
		count += t.Partitions
	}
	return count
}

// A Record is the first one written to a partition of the first topic at or after a time.
type Record struct {
	Partition int
	At        time.Duration
}
