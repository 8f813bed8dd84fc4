//go:build kafka

package e2e

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
)

const cooperativeJava = "partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor"

// healthyGroups all look bad to some monitor, or like one of the findings.
var healthyGroups = []incident{
	{name: "drained-and-idle", age: 60, stage: func(s *scene) {
		s.idleTopic(300, 300)
		s.run(librdkafka, 2)
	}},
	{name: "empty-topic", age: 160, stage: func(s *scene) {
		s.topic(0, 0)
		s.run(librdkafka, 1)
	}},
	{name: "a-record-every-few-minutes", age: 160, stage: func(s *scene) {
		s.backlog(1.0/150, 5)
		s.run(librdkafka, 1, "enable.auto.commit=true")
	}},
	{name: "marker-at-the-end", age: 60, stage: func(s *scene) {
		s.topic(0)
		s.kafka.Transact(s, s.name, kafkatest.Records(s.name, 0, 40, time.Hour, time.Hour))(kgo.TryCommit)
		s.run(java, 1, "isolation.level=read_committed")
	}},
	{name: "commits-the-last-offset", age: 60, truth: truth{Says: []string{"a lag of one"}}, stage: func(s *scene) {
		s.idleTopic(100, 100)
		s.run(java, 1, "app.commit=processed")
		s.awaitCommits(198)
		s.deleteBefore(s.name, 100) // the commit is now one below the start of the log
	}},
	{name: "commits-once-a-minute", age: 165, truth: truth{Says: []string{"batched-commits"}}, stage: func(s *scene) {
		s.topic(40, 40)
		s.run(java, 1, "app.commit.every.ms=60000")
	}},
	{name: "flink-style", age: 70, truth: truth{Says: []string{"manual-assignment"}}, stage: func(s *scene) {
		s.topic(30, 30, 30)
		s.run(java, 1, "app.assign=true", "app.commit.every.ms=20000")
	}},
	{name: "draining-in-turns", age: 70, truth: truth{Says: []string{"catching-up"}}, stage: func(s *scene) {
		s.backlog(2, 20_000, 20_000, 20_000, 20_000)
		s.commit(0, 0, 0, 0)
		s.run(java, 1, "app.ms.per.record=10", "max.poll.records=200")
	}},
	{name: "draining-franz-go", age: 40, truth: truth{Says: []string{"catching-up"}}, stage: func(s *scene) {
		s.backlog(5, 30_000, 30_000)
		s.franz(20 * time.Millisecond)
		s.franz(20 * time.Millisecond)
	}},
	{name: "replay-near-retention", age: 40, truth: truth{Says: []string{"catching-up"}}, stage: func(s *scene) {
		s.kafka.CreateTopic(s, s.name, 1, "retention.ms=3600000")
		s.kafka.Produce(s, kafkatest.Records(s.name, 0, 36_000, 59*time.Minute, 0))
		s.kafka.Feed(s, s.name, 0, 10)
		s.run(librdkafka, 1, "app.ms.per.record=10")
	}},
	{name: "spike-being-absorbed", age: 25, truth: truth{Says: []string{"catching-up"}}, stage: func(s *scene) {
		s.topic(10)
		s.run(java, 1, "app.ms.per.record=10", "max.poll.records=100")
		s.pass(50)
		s.kafka.Produce(s, kafkatest.Records(s.name, 0, 30_000, 0, 0))
	}},
	{name: "between-hourly-bursts", age: 30, stage: func(s *scene) {
		s.hourlyBursts(300)
		s.run(java, 1)
	}},
	{name: "fast-drain-after-downtime", age: 20, stage: func(s *scene) {
		s.topic(5)
		before := s.run(java, 1, "enable.auto.commit=true")
		s.awaitCommits(100)
		stop(before...)
		s.kafka.Produce(s, kafkatest.Records(s.name, 0, 50_000, 0, 0))
		s.run(java, 1, "enable.auto.commit=true")
		s.awaitCommits(50_000)
	}},
	{name: "burst-read-at-once", age: 15, stage: func(s *scene) {
		s.topic(5)
		s.run(java, 1, "enable.auto.commit=true")
		s.awaitCommits(200)
		s.kafka.Produce(s, kafkatest.Records(s.name, 0, 50_000, 0, 0))
	}},
	{name: "rolling-deploy-and-rollback", age: 5, stage: func(s *scene) {
		s.topic(5, 5, 5, 5, 5, 5)
		pods := s.run(java, 3, cooperativeJava)
		s.settle(3, 6)
		for turn := range 2 * len(pods) {
			s.pass(6)
			stop(pods[turn%3])
			pods[turn%3] = s.run(java, 1, cooperativeJava)[0]
			s.settle(3, 6)
		}
	}},
	{name: "scaled-up-step-by-step", age: 5, since4: true, stage: func(s *scene) {
		s.topic(5, 5, 5, 5, 5, 5)
		for members := 1; members <= 6; members++ {
			s.run(java, 1, "group.protocol=consumer")
			s.settle(members, 6)
		}
	}},
	{name: "one-static-restart", age: 10, stage: func(s *scene) {
		s.topic(5, 5)
		s.run(java, 1, "group.instance.id=pod-0")
		pod := s.run(java, 1, "group.instance.id=pod-1")
		s.awaitCommits(200)
		stop(pod...)
		s.run(java, 1, "group.instance.id=pod-1")
	}},
	{name: "storm-cured", age: 60, truth: truth{Says: []string{"storm ended"}}, stage: func(s *scene) {
		s.backlog(1, 9000, 9000)
		broken := s.run(java, 2, "app.ms.per.record=20", "max.poll.interval.ms=6000")
		broken[0].Await(s, "CommitFailedException", 3)
		stop(broken...)
		s.run(java, 2, "app.ms.per.record=20", "max.poll.interval.ms=6000", "max.poll.records=50")
	}},
	{name: "more-members-than-partitions", age: 30, truth: truth{Says: []string{"idle-members"}}, stage: func(s *scene) {
		s.topic(5, 5)
		s.run(librdkafka, 4)
	}},
	{name: "old-commits-on-another-topic", age: 30, truth: truth{Says: []string{"stale-offsets"}}, stage: func(s *scene) {
		s.topic(5)
		old := s.otherTopic("-old", 20)
		s.kafka.Produce(s, kafkatest.Records(old, 0, 5000, time.Hour, time.Hour))
		s.kafka.Commit(s, s.name, old, 10)
		s.deleteBefore(old, 1000)
		s.run(java, 1)
	}},
	{name: "listeners-of-one-service", age: 40, truth: truth{Says: []string{"shared-group-id"}}, stage: func(s *scene) {
		s.topic(30, 30)
		s.run(java, 2)
		s.run(java, 1, "app.topics="+s.otherTopic("-refunds", 1, 1, 1))
	}},
	{name: "commits-each-record", age: 30, since4: true, stage: func(s *scene) {
		s.topic(6, 6)
		s.run(librdkafka, 2, "group.protocol=consumer", "app.batch=1")
	}},
	{name: "transactions-as-long-as-a-checkpoint", age: 130, stage: func(s *scene) {
		s.topic(0)
		s.run(java, 1, "isolation.level=read_committed", "enable.auto.commit=true")
		s.keep(func(round int) {
			end := s.kafka.Transact(s, fmt.Sprint(s.name, round), kafkatest.Records(s.name, 0, 2000, 0, 0))
			if s.wait(45 * time.Second); s.Context().Err() == nil {
				end(kgo.TryCommit)
			}
		})
	}},
	{name: "keeps-up-with-backdated-records", age: 40, stage: func(s *scene) {
		s.mirror(20)
		s.run(java, 1, "enable.auto.commit=true")
	}},
	{name: "reset-that-was-undone", age: 30, stage: func(s *scene) {
		s.backlog(2, 20_000)
		before := s.run(java, 1, "app.ms.per.record=10", "max.poll.records=100")
		s.awaitCommits(1000)
		stop(before...)
		s.commit(20_000)
		s.pass(5)
		s.commit(1000)
		s.run(java, 1)
	}},
	{name: "old-dead-letters", age: 30, stage: func(s *scene) {
		s.topic(10)
		s.kafka.Produce(s, kafkatest.Records(s.otherTopic(".DLT", 0), 0, 4000, 3*time.Hour, time.Hour))
		s.run(java, 1)
	}},
	{name: "streams-classic", age: 45, stage: func(s *scene) { s.streams("classic") }},
	{name: "streams-protocol", age: 45, since4: true, stage: func(s *scene) { s.streams("streams") }},
	{name: "share-group", age: 40, since4: true, stage: func(s *scene) {
		s.topic(10, 10)
		client, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Plain), kgo.ShareGroup(s.name), kgo.ConsumeTopics(s.name), kgo.FetchMaxWait(500*time.Millisecond))
		must(s.T, err)
		s.Cleanup(client.Close)
		s.keep(func(int) { client.PollFetches(s.Context()) })
	}},
	{name: "connect-workers", age: 20, truth: truth{Says: []string{"reads no topics"}}, stage: func(s *scene) {
		s.topic(0)
		s.franz(0, kgo.GroupProtocol("connect"))
	}},
}

func (s *scene) streams(protocol string) {
	s.topic(10, 10)
	settings := []string{"application.id=" + s.name, "app.topics=" + s.name, "commit.interval.ms=2000", "state.dir=" + s.TempDir(),
		"default.key.serde=org.apache.kafka.common.serialization.Serdes$ByteArraySerde", "default.value.serde=org.apache.kafka.common.serialization.Serdes$ByteArraySerde"}
	java.Run(s, append(settings, "group.protocol="+protocol)...)
	s.settle(1, 2)
}
