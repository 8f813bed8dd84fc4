//go:build kafka && slow

package slow

import (
	"time"

	"kafkalag/internal/testkit/scenario"
)

// The parts from which sets are written.

const (
	ms  = time.Millisecond
	sec = time.Second
	// The defaults of auto.commit.interval.ms and max.poll.records, and the records in a default fetch of 1 MiB.
	autoCommitInterval, defaultBatch, defaultFetch = 5 * sec, 500, 1000
)

// javaAuto is the Java client as it comes, but for max.poll.records.
func javaAuto(batch int) scenario.Client {
	return scenario.Client{Library: scenario.Java, AutoCommit: true, CommitInterval: autoCommitInterval, MaxPollRecords: batch, FetchRecords: defaultFetch}
}

// javaManual commits after each batch, as Spring does.
func javaManual(batch int) scenario.Client {
	return scenario.Client{Library: scenario.Java, MaxPollRecords: batch, FetchRecords: defaultFetch}
}

var (
	librdkafkaAuto   = scenario.Client{Library: scenario.Librdkafka, AutoCommit: true, CommitInterval: autoCommitInterval, MaxPollRecords: 1, FetchRecords: defaultFetch}
	librdkafkaManual = scenario.Client{Library: scenario.Librdkafka, MaxPollRecords: 1, FetchRecords: defaultFetch}
)

// orders is the only topic of a scenario.
func orders(partitions int, backlog time.Duration, producer scenario.Producer) []scenario.Topic {
	return []scenario.Topic{{Name: "orders", Partitions: partitions, Backlog: backlog, Producer: producer}}
}

func poisson(rate float64) scenario.Producer { return scenario.Producer{Rate: rate, Poisson: true} }

func bursts(rate float64, period, length time.Duration) scenario.Producer {
	return scenario.Producer{Rate: rate, Poisson: true, Bursts: &scenario.Bursts{Period: period, Length: length}}
}

func waves(rate float64, period time.Duration, depth float64) scenario.Producer {
	return scenario.Producer{Rate: rate, Poisson: true, Wave: &scenario.Wave{Period: period, Depth: depth}}
}

func pollingWithin(interval time.Duration, g scenario.Group) scenario.Group {
	g.PollInterval, g.SessionTimeout = interval, min(g.SessionTimeout, interval)
	return g
}

func eager(members int) scenario.Group { return scenario.Defaults(scenario.Eager, members) }
