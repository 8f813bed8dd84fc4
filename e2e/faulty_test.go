//go:build kafka

package e2e

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

const (
	inThePast     = "it happened before the watch"
	neverEvicted  = "max.poll.interval.ms=900000"
	needsSettings = "it takes the topic's settings"
)

func says(cause string, phrases ...string) truth { return truth{Cause: cause, Says: phrases} }

// silent is a fault that a first call with Describe alone must not name from 40 s without a commit.
func silent(cause string, phrases ...string) truth {
	return truth{Cause: cause, Says: phrases, Silent: true}
}

var unstableGroups = []incident{
	{name: "gone-at-lag-zero", age: 65, truth: silent("no-consumers", "is WARN"), stage: func(s *scene) {
		s.backlog(0, 100, 100)
		consumers := s.run(java, 2)
		s.awaitCommits(200)
		stop(consumers...)
	}},
	{name: "gone-with-input", age: 20, truth: silent("no-consumers", "is STOP"), stage: func(s *scene) {
		s.topic(20, 20)
		consumers := s.run(librdkafka, 2)
		s.awaitCommits(500)
		stop(consumers...)
	}},
	{name: "storm-that-never-committed", age: 50, truth: says("rebalance-storm", "is STOP", "max.poll.interval.ms"), stage: func(s *scene) {
		s.backlog(1, 4000, 4000, 4000)
		s.run(java, 3, "app.ms.per.record=18", "max.poll.interval.ms=6000")
	}},
	{name: "storm-of-librdkafka", age: 60, truth: says("rebalance-storm", "no max.poll.records"), stage: func(s *scene) {
		s.backlog(1, 4000, 4000)
		s.commit(0, 0)
		s.run(librdkafka, 2, "app.ms.per.record=110", "max.poll.interval.ms=8000", "session.timeout.ms=6000", "heartbeat.interval.ms=1000")
	}},
	{name: "storm-under-kip848", age: 60, since4: true, truth: says("rebalance-storm", "max.poll.interval.ms"), stage: func(s *scene) {
		s.backlog(1, 4000, 4000, 4000, 4000)
		s.commit(0, 0, 0, 0)
		s.run(java, 2, "group.protocol=consumer", "app.ms.per.record=36", "max.poll.interval.ms=12000")
	}},
	{name: "storm-after-a-deploy", age: 50, truth: says("rebalance-storm", "max.poll.interval.ms", "Roll back"), stage: func(s *scene) {
		s.topic(20, 20)
		old := s.run(java, 2, "max.poll.interval.ms=6000")
		s.awaitCommits(1600)
		stop(old...)
		s.run(java, 2, "app.ms.per.record=200", "max.poll.records=40", "max.poll.interval.ms=6000")
	}},
	{name: "storm-on-one-partition", age: 70, truth: says("rebalance-storm", "max.poll.interval.ms"), stage: func(s *scene) {
		s.backlog(1, 8000, 0, 0, 0)
		s.commit(0, 0, 0, 0)
		s.run(java, 3, "app.ms.per.record=22", "max.poll.interval.ms=7000", "heartbeat.interval.ms=1000")
	}},
	{name: "storm-that-keeps-up", age: 10, truth: says("rebalance-storm", "is WARN", "restarted"), stage: func(s *scene) {
		s.topic(5, 5, 5, 5)
		s.run(java, 2)
		s.settle(2, 4)
		s.run(java, 1, "app.lifetime.ms=8000")[0].Await(s, "restarted", 5)
	}},
	{name: "storm-of-quick-restarts", age: 10, truth: says("rebalance-storm", "restarted"), stage: func(s *scene) {
		s.topic(5, 5, 5, 5)
		s.run(java, 2)
		s.settle(2, 4)
		s.run(java, 2, "app.lifetime.ms=2000")[0].Await(s, "restarted", 10)
	}},
	{name: "storm-of-killed-processes", age: 60, truth: says("rebalance-storm", "session timeout"), stage: func(s *scene) {
		s.topic(5, 5)
		s.keep(func(int) {
			dialer, cut := untilCut()
			_, end := s.franz(0, dialer, kgo.SessionTimeout(6*time.Second), kgo.HeartbeatInterval(time.Second), kgo.RequestRetries(0))
			s.wait(7 * time.Second)
			cut()
			end()
			s.wait(7 * time.Second)
		})
	}},
	{name: "storm-of-rejoins", age: 50, truth: says("rebalance-storm", "same members"), stage: func(s *scene) {
		s.topic(5, 5)
		s.run(java, 1, "heartbeat.interval.ms=2000")
		s.run(java, 1, "app.rejoin.every.ms=3500") // out of step with the heartbeat, so that a watch sees most
	}},
	{name: "storm-across-services", age: 10, truth: truth{Cause: "rebalance-storm", Also: []string{"shared-group-id"}, Says: []string{"also rebalances"}}, stage: func(s *scene) {
		s.topic(5, 5)
		s.run(java, 2)
		s.settle(2, 2)
		s.run(java, 1, "app.topics="+s.otherTopic("-reports", 1), "app.lifetime.ms=9000")[0].Await(s, "restarted", 5)
	}},
	{name: "static-id-on-two-hosts", age: 40, truth: says("duplicate-instance-id", "taken over"), stage: func(s *scene) {
		s.topic(5, 5)
		for host := 2; host <= 3; host++ {
			s.keep(func(int) {
				fenced, _ := s.franz(0, kgo.InstanceID("pod-0"), fromHost(host), kgo.HeartbeatInterval(time.Second))
				<-fenced
				s.wait(3 * time.Second)
			})
		}
	}},
	{name: "static-id-twice-on-one-host", age: 40, truth: says("duplicate-instance-id", "likely", "crash loop"), stage: func(s *scene) {
		s.topic(5, 5)
		s.run(java, 2, "group.instance.id=pod-0")
	}},
	{name: "static-pod-in-a-crash-loop", age: 55, truth: says("rebalance-storm", "restarted"), stage: func(s *scene) {
		s.topic(5, 5)
		s.keep(func(round int) {
			_, end := s.franz(0, kgo.InstanceID("pod-0"), fromHost(10+round))
			s.wait(5 * time.Second)
			end()
			s.wait(6 * time.Second)
		})
	}},
	{name: "poison-that-crashes", age: 45, truth: truth{Cause: "poison-record", Also: []string{"rebalance-storm"}, Says: []string{"text that is not JSON"}, Hidden: "a watch misses the assignments of members that die at once"}, stage: func(s *scene) {
		s.topic(5, 5, 5, 5, 5, 5)
		s.run(java, 3, "app.on.poison=crash", "heartbeat.interval.ms=1000")
		s.awaitCommits(600)
		s.poison(4)
	}},
	{name: "poison-with-one-consumer", age: 45, truth: truth{Cause: "poison-record", Also: []string{"rebalance-storm"}, Hidden: "only the record itself tells"}, stage: func(s *scene) {
		s.topic(5, 5)
		s.run(java, 1, "app.on.poison=crash")
		s.awaitCommits(100)
		s.poison(1)
	}},
	{name: "gone-with-a-day-of-retention", age: 20, truth: silent("no-consumers"), stage: func(s *scene) {
		s.kafka.CreateTopic(s, s.name, 1, "retention.ms=86400000")
		s.kafka.Feed(s, s.name, 0, 10)
		consumers := s.run(java, 1)
		s.awaitCommits(50)
		stop(consumers...)
	}},
	{name: "blocked-classic", age: 10, truth: silent("rebalance-blocked", `waits for "hung"`), stage: func(s *scene) { s.block() }},
	{name: "blocked-kip848", age: 40, since4: true, truth: silent("rebalance-blocked", `waits for "hung"`), stage: func(s *scene) { s.block("group.protocol=consumer") }},
}

// block lets one member hang, and then another join.
func (s *scene) block(settings ...string) {
	s.topic(5, 5, 5, 5, 5, 5)
	s.run(java, 1, settings...)
	hung := s.run(java, 1, append(settings, "client.id=hung", "app.hang.after.ms=30000", neverEvicted)...)
	hung[0].Await(s, "hung", 1)
	s.pass(8)
	s.run(java, 1, settings...)
}

var stuckGroups = []incident{
	{name: "partition-nobody-owns", age: 20, truth: says("unowned-partitions", "partition-nobody-owns-2"), stage: func(s *scene) {
		s.topic(5, 5)
		s.run(java, 2, "metadata.max.age.ms=3600000")
		s.awaitCommits(200)
		added, err := s.kafka.Admin.CreatePartitions(s.Context(), 1, s.name)
		must(s.T, errors.Join(err, added.Error()))
		s.kafka.Client.ForceMetadataRefresh()
		s.pass(6)
		s.kafka.Feed(s, s.name, 2, 5)
	}},
	{name: "never-commits", age: 165, truth: silent("never-committed"), stage: func(s *scene) {
		s.topic(5, 5)
		s.run(java, 2, "app.commit=never", "max.poll.interval.ms=60000")
	}},
	{name: "offsets-held-by-a-transaction", age: 45, truth: says("pending-offset-commit", `transactional id "offset-holder"`), stage: func(s *scene) {
		s.topic(5, 5)
		before := s.run(java, 1)
		s.awaitCommits(100)
		stop(before...)
		s.kafka.CommitInTransaction(s, "offset-holder", s.name, s.name, 60, 60)
		s.run(java, 1)
	}},
	{name: "transaction-left-open", age: 95, truth: says("open-transaction", `transactional id "stuck-producer"`), stage: func(s *scene) {
		s.topic(5, 5)
		s.run(librdkafka, 1)
		s.awaitCommits(200)
		s.kafka.Transact(s, "stuck-producer", kafkatest.Records(s.name, 1, 3, 0, 0))
	}},
	{name: "transaction-open-after-a-lull", age: 95, truth: says("open-transaction"), stage: func(s *scene) {
		s.backlog(0, 100)
		s.run(librdkafka, 1, "enable.auto.commit=true")
		s.pass(50)
		s.kafka.Produce(s, kafkatest.Records(s.name, 0, 100, 0, 0))
		s.awaitCommits(200)
		s.kafka.Transact(s, s.name, kafkatest.Records(s.name, 0, 300, 0, 0))
	}},
	{name: "poison-among-drained-partitions", age: 160, truth: silent("partition-stalled"), stage: func(s *scene) {
		s.backlog(0, 500, 500, 500)
		s.poison(1)
		s.kafka.Produce(s, kafkatest.Records(s.name, 1, 3000, 0, 0))
		s.run(java, 1, "app.on.poison=pause", "app.ms.per.record=2", "max.poll.records=50")
	}},
	{name: "all-members-hung", age: 120, truth: silent("group-stalled", "is STOP"), stage: func(s *scene) {
		s.topic(5, 5, 5, 5)
		s.run(java, 2, "app.hang.after.ms=25000", neverEvicted)[1].Await(s, "hung", 1)
	}},
	{name: "one-member-hung", age: 40, truth: silent("member-stalled", `"hung"`), stage: func(s *scene) {
		s.topic(5, 5, 5, 5, 5, 5)
		s.run(java, 2)
		s.run(java, 1, "client.id=hung", "app.hang.after.ms=25000", neverEvicted)[0].Await(s, "hung", 1)
	}},
	{name: "poison-that-pauses", age: 40, truth: silent("partition-stalled", "poison-that-pauses-1 ", "text that is not JSON"), stage: func(s *scene) {
		s.topic(5, 5, 5, 5)
		s.run(java, 2, "app.on.poison=pause")
		s.awaitCommits(400)
		s.poison(1)
	}},
}

var overloadedGroups = []incident{
	{name: "hot-key", age: 70, truth: says("hot-partition", "has 75%"), stage: func(s *scene) {
		s.topic(0, 4, 4, 4)
		s.kafka.Feed(s, s.name, 0, 80, mcptest.Canary+"big", mcptest.Canary+"big", mcptest.Canary+"big", mcptest.Canary+"small")
		s.run(java, 4, "app.ms.per.record=20", "max.poll.records=50")
	}},
	{name: "one-member-has-every-topic", age: 70, truth: says("uneven-assignment", "range assignor"), stage: func(s *scene) {
		s.topic(30)
		s.run(java, 3, "app.topics="+s.name+","+s.otherTopic("-b", 30)+","+s.otherTopic("-c", 30), "app.ms.per.record=20", "max.poll.records=50")
	}},
	{name: "one-member-has-the-busy-partitions", age: 70, truth: says("uneven-assignment"), stage: func(s *scene) {
		s.topic(36, 36, 1, 1, 1, 1)
		s.run(java, 3, "app.ms.per.record=20", "max.poll.records=50")
	}},
	{name: "slow-member", age: 70, truth: says("slow-member", `"slow"`), stage: func(s *scene) {
		s.topic(20, 20, 20)
		s.run(librdkafka, 2, "app.ms.per.record=2")
		s.run(librdkafka, 1, "client.id=slow", "app.ms.per.record=100", "app.batch=10")
	}},
	{name: "slow-member-in-turns", age: 80, truth: truth{Cause: "slow-member", Says: []string{`"slow"`}, Hidden: "its peer drained before the watch"}, stage: func(s *scene) {
		s.backlog(5, 3000, 3000, 3000, 3000, 3000, 3000, 3000, 3000)
		s.commit(0, 0, 0, 0, 0, 0, 0, 0)
		s.run(java, 1, "app.ms.per.record=1")
		s.run(java, 1, "client.id=slow", "app.ms.per.record=100", "max.poll.records=20")
	}},
	{
		name: "slow-member-with-long-batches", age: 135,
		truth: truth{Cause: "slow-member", Says: []string{`"slow"`}, Hidden: "it commits once in 50 s"},
		stage: func(s *scene) {
			s.topic(30, 30, 30)
			s.run(java, 2)
			s.run(java, 1, "client.id=slow", "app.ms.per.record=100")
		},
	},
	{name: "too-few-consumers", age: 70, truth: says("too-few-consumers", "Scale the service to"), stage: func(s *scene) {
		s.topic(30, 30, 30, 30, 30, 30)
		s.franz(20 * time.Millisecond)
		s.franz(20 * time.Millisecond)
	}},
	{name: "too-few-with-growing-batches", age: 120, truth: truth{Cause: "too-few-consumers", Hidden: "a batch outlasts the watch"}, stage: func(s *scene) {
		s.topic(1, 1, 1, 1)
		s.commit(0, 0, 0, 0)
		s.run(java, 1, "enable.auto.commit=true", "app.ms.per.record=500")
	}},
	// The consumer reads 7,200 records an hour.
	{name: "behind-hourly-bursts", age: 70, truth: says("slow-processing"), stage: func(s *scene) {
		s.hourlyBursts(12_000)
		s.run(java, 1, "app.ms.per.record=500", "max.poll.records=4")
	}},
	{name: "slow-on-backdated-records", age: 60, truth: says("slow-processing"), stage: func(s *scene) {
		s.mirror(100)
		s.run(java, 1, "app.ms.per.record=25", "max.poll.records=50")
	}},
	{name: "too-few-with-auto-commit", age: 80, since4: true, truth: says("too-few-consumers"), stage: func(s *scene) {
		s.topic(220, 220, 220)
		s.run(java, 1, "group.protocol=consumer", "enable.auto.commit=true", "app.ms.per.record=3")
	}},
	{
		name: "shared-sink-saturated", age: 70,
		truth: truth{Cause: "sink-saturated", Says: []string{"Batch the writes"}, Hidden: "the faster rate came before the watch"},
		stage: func(s *scene) {
			s.topic(15, 15, 15, 15, 15, 15)
			sink := []string{"app.sink=" + s.name, "app.ms.per.record=20", "max.poll.records=25"}
			s.run(java, 1, sink...)
			s.pass(50)
			s.run(java, 2, sink...)
		},
	},
	{
		name: "slow-after-a-deploy", age: 60,
		truth: truth{Cause: "deploy-regression", Also: []string{"slow-processing"}, Says: []string{"Roll back"}, Hidden: "the deploy came before the watch"},
		stage: func(s *scene) {
			s.topic(20, 20)
			old := s.run(java, 2)
			s.awaitCommits(1200)
			stop(old...)
			s.run(java, 2, "app.ms.per.record=100", "max.poll.records=20")
		},
	},
	{name: "fetch-quota", age: 80, truth: truth{Cause: "quota-throttled", Says: []string{"consumer_byte_rate"}, Hidden: "it takes the right to describe quotas"}, stage: func(s *scene) {
		altered, err := s.kafka.Admin.AlterClientQuotas(s.Context(), []kadm.AlterClientQuotaEntry{{
			Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &s.name}}, Ops: []kadm.AlterClientQuotaOp{{Key: "consumer_byte_rate", Value: 2000}},
		}})
		must(s.T, err)
		must(s.T, altered[0].Err)
		s.topic(600)
		s.run(java, 1, "client.id="+s.name, "max.partition.fetch.bytes=2000")
	}},
	{name: "dead-letters-growing", age: 65, truth: says("dlq-growing"), stage: func(s *scene) {
		s.topic(20, 20)
		s.otherTopic("-dlt", 2)
		s.run(java, 1)
	}},
}

var endangeredData = []incident{
	{name: "deleted-unread", age: 20, truth: truth{Cause: "data-expired", Also: []string{"no-consumers"}, Says: []string{"2,900 records"}}, stage: func(s *scene) {
		s.backlog(0, 5000)
		s.commit(100)
		s.deleteBefore(s.name, 3000)
	}},
	{name: "retention-about-to-bite", age: 45, truth: truth{Cause: "retention-risk", Also: []string{"slow-processing"}, Hidden: needsSettings}, stage: func(s *scene) {
		s.kafka.CreateTopic(s, s.name, 1, "retention.ms=3600000")
		s.kafka.Produce(s, kafkatest.Records(s.name, 0, 30_000, 50*time.Minute, 0))
		s.kafka.Feed(s, s.name, 0, 10)
		s.run(java, 1, "app.ms.per.record=250", "max.poll.records=8")
	}},
	{name: "commit-from-another-cluster", age: 20, truth: truth{Cause: "commit-past-end", Also: []string{"no-consumers"}}, stage: func(s *scene) {
		s.backlog(1, 100, 100)
		s.commit(100, 900_000)
	}},
	{name: "reset-to-the-start", age: 30, truth: truth{Cause: "offsets-rewound", Says: []string{"to 0"}, Hidden: inThePast}, stage: func(s *scene) {
		s.backlog(2, 20_000)
		before := s.run(java, 1)
		s.awaitCommits(20_000)
		stop(before...)
		s.commit(0)
		s.run(java, 1, "app.ms.per.record=10", "max.poll.records=100")
	}},
	{name: "reset-to-the-end", age: 30, truth: truth{Cause: "offsets-skipped", Says: []string{"no members then"}, Hidden: inThePast}, stage: func(s *scene) {
		s.backlog(2, 20_000)
		before := s.run(java, 1, "app.ms.per.record=10", "max.poll.records=100")
		s.awaitCommits(1000)
		stop(before...)
		s.commit(20_000)
		s.run(java, 1, "app.ms.per.record=10", "max.poll.records=100")
	}},
	{name: "expired-then-went-to-the-end", age: 45, truth: truth{Cause: "offsets-skipped", Says: []string{"before the start of the log"}, Hidden: inThePast}, stage: func(s *scene) {
		s.backlog(2, 20_000)
		before := s.run(java, 1, "app.ms.per.record=10", "max.poll.records=100")
		s.awaitCommits(1000)
		stop(before...)
		s.deleteBefore(s.name, 10_000)
		s.run(java, 1, "auto.offset.reset=latest")
	}},
	{name: "deleted-then-went-to-the-end", age: 30, truth: truth{Cause: "offsets-skipped", Says: []string{"were deleted"}, Hidden: inThePast}, stage: func(s *scene) {
		s.deleteWithBacklog()
		s.run(java, 1, "auto.offset.reset=latest")
	}},
	{name: "code-seeks-to-the-end", age: 30, truth: truth{Cause: "offsets-skipped", Hidden: inThePast}, stage: func(s *scene) {
		s.backlog(2, 40_000)
		s.run(java, 1, "app.ms.per.record=20", "max.poll.records=100", "app.skip.after.ms=45000")[0].Await(s, "skipped", 1)
	}},
}

// deleteWithBacklog deletes the group at a lag of 50,000.
func (s *scene) deleteWithBacklog(meanwhile ...func()) {
	s.backlog(2, 51_000)
	before := s.run(java, 1, "app.ms.per.record=10", "max.poll.records=100")
	s.awaitCommits(500)
	for _, do := range meanwhile {
		do()
	}
	stop(before...)
	kafkatest.Eventually(s, func() error {
		deleted, err := s.kafka.Admin.DeleteGroup(s.Context(), s.name)
		return errors.Join(err, deleted.Err)
	})
}

// slowIncidents take too long for every run, so they are staged only to be recorded.
var slowIncidents = []incident{
	{
		name: "storm-at-default-timeouts", age: 650,
		truth: truth{Cause: "rebalance-storm", Says: []string{"300000 ms"}, Hidden: "it turns once in five minutes"},
		stage: func(s *scene) {
			s.backlog(1, 9000, 9000, 9000)
			s.commit(0, 0, 0)
			s.run(java, 3, "app.ms.per.record=620")
		},
	},
}
