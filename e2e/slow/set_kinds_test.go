//go:build kafka && slow

package slow

import (
	"slices"
	"time"

	"kafkalag/internal/testkit/replay"
	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/testkit/stage"
)

// The set "kinds" has the groups that a look at the last minute gets wrong, and a few near misses.
func init() { sets["kinds"] = slices.Concat(unstableKinds, healthyKinds, quietKinds, overloadedKinds) }

// soonAfter are the moments for a state that passes.
var soonAfter = []time.Duration{0, 50 * sec, 100 * sec, 200 * sec}

var firstCall = []replay.View{replay.FirstCall}

func recreateAt(age time.Duration) func(*stage.Run) {
	return func(r *stage.Run) { r.At(age, func() { r.RecreateTopic(0) }) }
}

var healthyKinds = []Case{
	// A burst of 1,080 records takes 108 s of the 180.
	{Scenario: scenario.Scenario{
		Kind: "bursts-clear", Seed: 1, Age: usualAge,
		Topics: orders(6, 0, bursts(6, 180*sec, 20*sec)), Group: eager(3), Client: javaAuto(50),
		Work:  scenario.Work{PerRecord: 300 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}},
	// The peak of 12 records/s is above the 8.7 that the group can do, and the mean is not.
	{Scenario: scenario.Scenario{
		Kind: "waves-clear", Seed: 2, Age: usualAge,
		Topics: orders(4, 0, waves(6, 240*sec, 1)), Group: eager(2), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 230 * ms, Noise: 0.5},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}},
	// Each member is busy for half its time, and loses a minute to one record every five.
	{Scenario: scenario.Scenario{
		Kind: "rare-slow-record-java", Seed: 3, Age: usualAge,
		Topics: orders(6, 0, poisson(6)), Group: eager(3), Client: javaManual(100),
		Work:  scenario.Work{PerRecord: 150 * ms, Noise: 0.3, SlowRecords: &scenario.SlowRecords{OneIn: 600, Takes: 60 * sec}},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}},
	// The same with a client that commits on a timer.
	{Scenario: scenario.Scenario{
		Kind: "rare-slow-record-librdkafka", Seed: 4, Age: usualAge,
		Topics: orders(3, 0, poisson(6)), Group: scenario.Defaults(scenario.Cooperative, 3), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 120 * ms, Noise: 0.5, SlowRecords: &scenario.SlowRecords{OneIn: 400, Takes: 45 * sec}},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}},
	// It joins every three minutes, and leaves about half a minute later.
	{Scenario: scenario.Scenario{
		Kind: "scheduled-java", Seed: 5, Age: usualAge,
		Topics: orders(4, 3*time.Minute, poisson(3)), Group: eager(2), Client: javaManual(100),
		Work:      scenario.Work{PerRecord: 60 * ms, Noise: 0.3},
		Operators: scenario.Operators{Cron: &scenario.Cron{Every: 3 * time.Minute, Linger: 10 * sec}},
		Truth:     scenario.Truth{Cause: scenario.Healthy, Info: "scheduled-consumer"},
	}},
	// One consumer, every two minutes.
	{Scenario: scenario.Scenario{
		Kind: "scheduled-librdkafka", Seed: 6, Age: usualAge,
		Topics: orders(3, 2*time.Minute, poisson(2)), Group: eager(1), Client: librdkafkaAuto,
		Work:      scenario.Work{PerRecord: 100 * ms, Noise: 0.5},
		Operators: scenario.Operators{Cron: &scenario.Cron{Every: 2 * time.Minute, Linger: 5 * sec}},
		Truth:     scenario.Truth{Cause: scenario.Healthy, Info: "scheduled-consumer"},
	}},
	// Each record is read four minutes late by design.
	{Scenario: scenario.Scenario{
		Kind: "delayed", Seed: 7, Age: usualAge,
		Topics: orders(4, 0, waves(3, 200*sec, 0.6)), Group: eager(2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 50 * ms, Noise: 0.3, Delay: 4 * time.Minute},
		Truth: scenario.Truth{Cause: scenario.Healthy, Info: "delayed-consumption"},
	}},
	// Each burst is a batch of nearly three minutes.
	{Scenario: scenario.Scenario{
		Kind: "long-batches-clear", Seed: 8, Age: usualAge,
		Topics: orders(4, 0, bursts(2.8, 5*time.Minute, sec)), Group: eager(2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 400 * ms, Noise: 0.05},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}},
	// A backlog drains in batches of 200 s, and a new member has to wait for one to end.
	{Scenario: scenario.Scenario{
		Kind: "long-batches-scaled", Seed: 9, Age: usualAge,
		Topics: orders(6, 50*time.Minute, poisson(2)), Group: eager(2), Client: javaManual(defaultBatch),
		Work:      scenario.Work{PerRecord: 400 * ms, Noise: 0.05},
		Operators: scenario.Operators{Scales: []scenario.Scale{{At: 850 * sec, Members: 3}}},
		Truth:     scenario.Truth{Cause: scenario.Healthy},
	}},
	// The broker is down for three minutes, until just before the first question.
	{Scenario: scenario.Scenario{
		Kind: "broker-was-down", Seed: 10, Age: 13*time.Minute + 10*sec,
		Topics: orders(4, 0, poisson(6)), Group: eager(2), Client: javaAuto(100),
		Work:      scenario.Work{PerRecord: 150 * ms, Noise: 0.3},
		Operators: scenario.Operators{Outage: &scenario.Outage{At: 10 * time.Minute, Length: 3 * time.Minute}},
		Truth:     scenario.Truth{Cause: scenario.Healthy},
	}, Moments: soonAfter},
	// Thousands of commits, so that those of the past are thinned out, and lag only for a moment after each burst.
	{Scenario: scenario.Scenario{
		Kind: "frequent-commits-bursts", Seed: 11, Age: usualAge,
		Topics: orders(3, 0, bursts(8, 47*sec, 6*sec)), Group: eager(1), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 5 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}},
	// The same with a commit for each record.
	{Scenario: scenario.Scenario{
		Kind: "frequent-commits-waves", Seed: 12, Age: usualAge,
		Topics: orders(2, 0, waves(6, 70*sec, 1)), Group: eager(2), Client: librdkafkaManual,
		Work:  scenario.Work{PerRecord: 20 * ms, Noise: 0.5},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}},
	// A rolling deploy is under way at the second question.
	{Scenario: scenario.Scenario{
		Kind: "deploy", Seed: 13, Age: usualAge,
		Topics: orders(6, 0, poisson(6)), Group: scenario.Defaults(scenario.Cooperative, 3), Client: javaAuto(defaultBatch),
		Work:      scenario.Work{PerRecord: 150 * ms, Noise: 0.3},
		Operators: scenario.Operators{Deploy: &scenario.Deploy{At: 14 * time.Minute, Step: 30 * sec, Down: 10 * sec}},
		Truth:     scenario.Truth{Cause: scenario.Healthy},
	}},
	// The new topic is still empty at the first question. Then its producer and the members carry on.
	{Scenario: scenario.Scenario{
		Kind: "recreated", Seed: 14, Age: usualAge,
		Topics: orders(3, 0, scenario.Producer{Rate: 3, Poisson: true, Steps: []scenario.Step{{At: usualAge - 6*sec}, {At: usualAge + 10*sec, Factor: 1}}}), Group: eager(2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 100 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}, Moments: soonAfter, Script: recreateAt(usualAge - 5*sec)},
}

var overloadedKinds = []Case{
	// Each burst leaves 150 records more than the last.
	{Scenario: scenario.Scenario{
		Kind: "bursts-rising", Seed: 15, Age: usualAge,
		Topics: orders(6, 0, bursts(6, 150*sec, 15*sec)), Group: eager(2), Client: javaManual(20),
		Work:  scenario.Work{PerRecord: 400 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 3},
	}},
	// The backlog falls in each trough, and by less than it rose.
	{Scenario: scenario.Scenario{
		Kind: "waves-rising", Seed: 16, Age: usualAge,
		Topics: orders(6, 0, waves(8, 200*sec, 0.9)), Group: eager(2), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 300 * ms, Noise: 0.5},
		Truth: scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 3},
	}},
	// Each rebalance comes before a member has got through the fetch of its first partition.
	{Scenario: scenario.Scenario{
		Kind: "overloaded-replaced", Seed: 17, Age: usualAge,
		Topics: orders(12, 10*time.Minute, poisson(12)), Group: eager(3), Client: javaManual(20),
		Work:      scenario.Work{PerRecord: 500 * ms, Noise: 0.3},
		Operators: scenario.Operators{Replace: &scenario.Replace{Every: 200 * sec, Down: 5 * sec}},
		Truth:     scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 8, Also: []string{"never-committed"}},
	}},
	// Batches take three minutes.
	{Scenario: scenario.Scenario{
		Kind: "long-batches-overloaded", Seed: 18, Age: usualAge,
		Topics: orders(6, 3*time.Minute, poisson(8)), Group: eager(2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 360 * ms, Noise: 0.05},
		Truth: scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 4},
	}},
	// Time per record triples, in a sink that would take any number of consumers.
	{Scenario: scenario.Scenario{
		Kind: "latency-rose", Seed: 19, Age: usualAge,
		Topics: orders(8, 2*time.Minute, poisson(8)), Group: eager(2), Client: javaAuto(50),
		Work:  scenario.Work{PerRecord: 150 * ms, Noise: 0.3, Latency: &scenario.Latency{At: 7 * time.Minute, Member: scenario.Everyone, Factor: 3}},
		Truth: scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 5, Onset: &scenario.Onset{At: 7 * time.Minute, Change: scenario.ProcessingChanged}},
	}},
	// The near miss: twice the members get no more out of the sink.
	{Scenario: scenario.Scenario{
		Kind: "sink-saturated", Seed: 20, Age: usualAge,
		Topics: orders(8, 0, poisson(8)), Group: eager(2), Client: javaManual(20),
		Work:      scenario.Work{PerRecord: 200 * ms, Noise: 0.3, SinkRate: 6},
		Operators: scenario.Operators{Scales: []scenario.Scale{{At: 7 * time.Minute, Members: 4}}},
		Truth:     scenario.Truth{Cause: "sink-saturated"},
	}, Blind: firstCall},
	// Each member has a topic to itself, and each topic needs three.
	{Scenario: scenario.Scenario{
		Kind: "different-topics", Seed: 21, Age: usualAge,
		Topics: []scenario.Topic{
			{Name: "orders", Partitions: 6, Readers: []int{0}, Producer: poisson(7.5)},
			{Name: "payments", Partitions: 6, Readers: []int{1}, Producer: poisson(7.5)},
		}, Group: eager(2), Client: javaAuto(50),
		Work:  scenario.Work{PerRecord: 300 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 6},
	}},
	// At the first question most partitions have had one commit, or none.
	{Scenario: scenario.Scenario{
		Kind: "young", Seed: 22, Age: time.Minute,
		Topics: orders(12, 20*sec, poisson(11)), Group: eager(1), Client: javaManual(50),
		Work:  scenario.Work{PerRecord: 200 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 3, Also: []string{"never-committed"}},
	}, Moments: soonAfter},
}

var unstableKinds = []Case{
	// Every batch takes 350 s, so nothing is ever committed.
	{Scenario: scenario.Scenario{
		Kind: "storm", Seed: 23, Age: usualAge,
		Topics: orders(4, 10*time.Minute, poisson(4)), Group: eager(2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 700 * ms, Noise: 0.03},
		Truth: scenario.Truth{Cause: "rebalance-storm", Also: []string{"never-committed", "rebalance-blocked"}},
	}},
	// The same under the new protocol.
	{Scenario: scenario.Scenario{
		Kind: "storm-kip-848", Seed: 24, Age: usualAge,
		Topics: orders(4, 10*time.Minute, poisson(4)), Group: scenario.Defaults(scenario.KIP848, 2), Client: javaAuto(defaultBatch),
		Work:  scenario.Work{PerRecord: 680 * ms, Noise: 0.03},
		Truth: scenario.Truth{Cause: "rebalance-storm", Also: []string{"never-committed", "rebalance-blocked"}},
	}},
	// The poll interval was lowered to 30 s, and a batch takes five times that. The group is empty most of the time.
	{Scenario: scenario.Scenario{
		Kind: "storm-mostly-empty", Seed: 36, Age: usualAge,
		Topics: orders(2, 10*time.Minute, poisson(4)), Group: pollingWithin(30*sec, eager(1)), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 300 * ms, Noise: 0.03},
		Truth: scenario.Truth{Cause: "rebalance-storm", Also: []string{"never-committed"}},
	}},
	// One member's batches take 330 s, and the others' 75 s.
	{Scenario: scenario.Scenario{
		Kind: "one-member-evicted", Seed: 25, Age: usualAge,
		Topics: orders(6, 4*time.Minute, poisson(12)), Group: eager(3), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 150 * ms, Noise: 0.03, Latency: &scenario.Latency{Member: 1, Factor: 4.4}},
		Truth: scenario.Truth{Cause: "rebalance-storm", Also: []string{"slow-member", "never-committed", "rebalance-blocked"}},
	}},
	// One record in 300 takes longer than the poll interval.
	{Scenario: scenario.Scenario{
		Kind: "handler-outlasts", Seed: 26, Age: usualAge,
		Topics: orders(4, 5*time.Minute, poisson(4)), Group: eager(2), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 100 * ms, Noise: 0.5, SlowRecords: &scenario.SlowRecords{OneIn: 300, Takes: 320 * sec}},
		Truth: scenario.Truth{Cause: "rebalance-storm", Also: []string{"never-committed", "rebalance-blocked"}},
	}},
	// Each member is killed after about 100 s, and its session has to expire.
	{Scenario: scenario.Scenario{
		Kind: "killed-java", Seed: 27, Age: usualAge,
		Topics: orders(6, 5*time.Minute, poisson(6)), Group: eager(2), Client: javaManual(20),
		Work:      scenario.Work{PerRecord: 250 * ms, Noise: 0.3},
		Operators: scenario.Operators{Kills: &scenario.Kills{After: 100 * sec, Member: scenario.Everyone}, Restart: scenario.Restart{Delay: 10 * sec}},
		Truth:     scenario.Truth{Cause: "rebalance-storm", Also: []string{"never-committed", "rebalance-blocked"}},
	}},
	// One member of three is killed again and again. Between two kills the group is well.
	{Scenario: scenario.Scenario{
		Kind: "killed-librdkafka", Seed: 28, Age: usualAge,
		Topics: orders(6, 0, waves(6, 170*sec, 0.5)), Group: eager(3), Client: librdkafkaAuto,
		Work:      scenario.Work{PerRecord: 250 * ms, Noise: 0.5},
		Operators: scenario.Operators{Kills: &scenario.Kills{From: 2 * time.Minute, After: 80 * sec, Member: 1}, Restart: scenario.Restart{Delay: 20 * sec}},
		Truth:     scenario.Truth{Cause: "rebalance-storm", Also: []string{"rebalance-blocked"}},
	}, Blind: firstCall},
	// A consumer reads ten records and closes.
	{Scenario: scenario.Scenario{
		Kind: "consumer-per-request", Seed: 29, Age: usualAge,
		Topics: orders(4, 0, poisson(4)), Group: eager(2), Client: javaManual(10),
		Work:      scenario.Work{PerRecord: 100 * ms, Noise: 0.3},
		Operators: scenario.Operators{PerRequest: &scenario.PerRequest{Pause: 2 * sec}},
		Truth:     scenario.Truth{Cause: "rebalance-storm", Also: []string{"never-committed"}},
	}},
	// The only member leaves at each crash, and by the first question stays down for five minutes.
	{Scenario: scenario.Scenario{
		Kind: "poison-backoff-java", Seed: 30, Age: usualAge,
		Topics: orders(3, 0, poisson(3)), Group: eager(1), Client: javaManual(defaultBatch),
		Work:      scenario.Work{PerRecord: 50 * ms, Noise: 0.3, Poison: &scenario.Poison{Record: scenario.Record{Partition: 1, At: 3 * time.Minute}, Crashes: true, Leaves: true}},
		Operators: scenario.Operators{Restart: scenario.Restart{Delay: 10 * sec, MaxDelay: 5 * time.Minute}},
		Truth:     scenario.Truth{Cause: "poison-record", Also: []string{"rebalance-storm"}},
	}},
	// The record kills each member in turn, with no LeaveGroup.
	{Scenario: scenario.Scenario{
		Kind: "poison-backoff-librdkafka", Seed: 31, Age: usualAge,
		Topics: orders(4, 0, poisson(3)), Group: eager(2), Client: librdkafkaManual,
		Work:      scenario.Work{PerRecord: 50 * ms, Noise: 0.5, Poison: &scenario.Poison{Record: scenario.Record{Partition: 2, At: 2 * time.Minute}, Crashes: true}},
		Operators: scenario.Operators{Restart: scenario.Restart{Delay: 10 * sec, MaxDelay: 5 * time.Minute}},
		Truth:     scenario.Truth{Cause: "poison-record", Also: []string{"rebalance-storm", "rebalance-blocked"}},
	}},
}

var quietKinds = []Case{
	// A member that does 2 records/s seeks past 400, while a backlog drains.
	{Scenario: scenario.Scenario{
		Kind: "seek", Seed: 32, Age: usualAge,
		Topics: orders(2, 10*time.Minute, poisson(3)), Group: eager(2), Client: javaManual(10),
		Work:  scenario.Work{PerRecord: 500 * ms, Noise: 0.3, Seek: &scenario.Seek{At: 6 * time.Minute, Records: 400}},
		Truth: scenario.Truth{Cause: "offsets-skipped"},
	}, Blind: firstCall},
	// Steady input ceases after eight minutes.
	{Scenario: scenario.Scenario{
		Kind: "input-stopped", Seed: 33, Age: usualAge,
		Topics: orders(4, 0, scenario.Producer{Rate: 5, Poisson: true, Steps: []scenario.Step{{At: 8 * time.Minute}}}), Group: eager(2), Client: javaAuto(defaultBatch),
		Work:  scenario.Work{PerRecord: 100 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "input-stopped"},
	}},
	// A backlog drains in batches of 260 s. Describe alone does not show the poll interval.
	{Scenario: scenario.Scenario{
		Kind: "poll-interval-risk", Seed: 34, Age: usualAge,
		Topics: orders(2, 45*time.Minute, poisson(2)), Group: eager(2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 520 * ms, Noise: 0.03},
		Truth: scenario.Truth{Cause: "poll-interval-risk"},
	}, Blind: []replay.View{replay.Sampled}},
	// The members stay in the group and never read the new topic, so it has no commit.
	{Scenario: scenario.Scenario{
		Kind: "recreated-unread", Seed: 35, Age: usualAge,
		Topics: orders(3, 0, poisson(3)), Group: eager(2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 100 * ms, Noise: 0.3, Hang: &scenario.Hang{At: 10 * time.Minute, Member: scenario.Everyone, Polls: true}},
		Truth: scenario.Truth{Cause: "never-committed", Second: "group-stalled"},
	}, Script: recreateAt(10*time.Minute + 5*sec)},
}
