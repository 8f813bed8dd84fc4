//go:build kafka && slow

package slow

import (
	"slices"
	"time"

	"kafkalag/internal/testkit/replay"
	"kafkalag/internal/testkit/scenario"
)

// The set "blind" was written without sight of the analysis, and its truths are model-labelled. It takes under 20 minutes.
// A load is the share of its time that a member would have to work to keep up.
func init() { sets["blind"] = slices.Concat(blindHealthy, blindStuck, blindMoved, blindOverloaded) }

// A case is asked about from one of two ages, and last at 15m20s. Its truth holds for two minutes more, to cover a watch.
const blindEarly, blindLate = 655 * sec, 745 * sec

func blindCase(s scenario.Scenario) Case {
	c := Case{Scenario: s}
	for _, age := range []time.Duration{blindEarly, blindLate, 830 * sec, 920 * sec} {
		if age >= s.Age {
			c.Moments = append(c.Moments, age-s.Age)
		}
	}
	return c
}

// blindPast is for what only history can show: a moved commit, a storm between two rounds, or a scale-up that gained nothing.
func blindPast(s scenario.Scenario) Case {
	c := blindCase(s)
	c.Blind = []replay.View{replay.FirstCall}
	return c
}

var blindHealthy = []Case{
	// Traffic triples, to a load of 0.45. A commit a minute makes a sawtooth of up to 1,800 records.
	blindCase(scenario.Scenario{
		Kind: "clickstream", Seed: 101, Age: blindEarly,
		Topics: orders(12, 0, scenario.Producer{Rate: 10, Poisson: true, Steps: []scenario.Step{{At: 9 * time.Minute, Factor: 3}}}),
		Group:  scenario.Defaults(scenario.KIP848, 4),
		Client: scenario.Client{Library: scenario.Java, AutoCommit: true, CommitInterval: time.Minute, MaxPollRecords: defaultBatch, FetchRecords: defaultFetch},
		Work:   scenario.Work{PerRecord: 60 * ms, Noise: 0.3},
		Truth:  scenario.Truth{Cause: scenario.Healthy},
	}),
	// It commits only when it has closed a file, every 150 s. The load is 0.2.
	blindCase(scenario.Scenario{
		Kind: "lake-writer", Seed: 102, Age: blindEarly,
		Topics: orders(6, 0, waves(10, 7*time.Minute, 0.5)), Group: scenario.Defaults(scenario.Cooperative, 2),
		Client: scenario.Client{Library: scenario.Librdkafka, CommitInterval: 150 * sec, MaxPollRecords: 100, FetchRecords: defaultFetch},
		Work:   scenario.Work{PerRecord: 40 * ms, Noise: 0.4},
		Truth:  scenario.Truth{Cause: scenario.Healthy},
	}),
	// A job clears 500 records in half a minute, and the group is empty for the rest of each 170 s.
	blindCase(scenario.Scenario{
		Kind: "invoice-job", Seed: 103, Age: blindEarly,
		Topics: orders(4, 2*time.Minute, poisson(3)), Group: eager(1), Client: javaManual(100),
		Work:      scenario.Work{PerRecord: 50 * ms, Noise: 0.3},
		Operators: scenario.Operators{Cron: &scenario.Cron{Every: 170 * sec, Linger: 5 * sec}},
		Truth:     scenario.Truth{Cause: scenario.Healthy, Info: "scheduled-consumer"},
	}),
	// Each record waits until it is three minutes old, so the lag follows the wave. The load is 0.15.
	blindCase(scenario.Scenario{
		Kind: "webhook-retries", Seed: 104, Age: blindEarly,
		Topics: orders(4, 0, waves(2, 8*time.Minute, 0.4)), Group: scenario.Defaults(scenario.Cooperative, 2),
		Client: scenario.Client{Library: scenario.Java, MaxPollRecords: 50, FetchRecords: 50},
		Work:   scenario.Work{PerRecord: 150 * ms, Noise: 0.6, Delay: 3 * time.Minute},
		Truth:  scenario.Truth{Cause: scenario.Healthy, Info: "delayed-consumption"},
	}),
	// A new group gains 10 records/s on a backlog of 15,000. A partition stands still while a fetch of its sibling is read.
	blindCase(scenario.Scenario{
		Kind: "search-backfill", Seed: 105, Age: blindEarly,
		Topics: orders(6, 50*time.Minute, poisson(5)), Group: eager(3), Client: javaAuto(200),
		Work:  scenario.Work{PerRecord: 200 * ms, Noise: 0.2},
		Truth: scenario.Truth{Cause: scenario.Healthy, Info: "catching-up"},
	}),
	// One rolling deploy makes ten rebalances, the last 25 s before the first question. The load is 0.4.
	blindCase(scenario.Scenario{
		Kind: "checkout-deploy", Seed: 106, Age: blindLate,
		Topics: []scenario.Topic{{Name: "carts", Partitions: 10, Producer: poisson(8)}, {Name: "prices", Partitions: 5, Producer: poisson(2)}},
		Group:  eager(5), Client: javaAuto(100),
		Work:      scenario.Work{PerRecord: 200 * ms, Noise: 0.4},
		Operators: scenario.Operators{Deploy: &scenario.Deploy{At: 540 * sec, Step: 40 * sec, Down: 20 * sec}},
		Truth:     scenario.Truth{Cause: scenario.Healthy},
	}),
	// An autoscaler follows a wave that keeps between 0.6 and 2.6 members busy.
	blindCase(scenario.Scenario{
		Kind: "thumbnails-autoscaled", Seed: 107, Age: blindEarly,
		Topics: orders(12, 0, waves(8, 9*time.Minute, 0.6)), Group: scenario.Defaults(scenario.Cooperative, 4), Client: librdkafkaAuto,
		Work:      scenario.Work{PerRecord: 200 * ms, Noise: 0.7},
		Operators: scenario.Operators{Autoscaler: &scenario.Autoscaler{Every: 90 * sec, Min: 2, Max: 6, Load: 0.5}},
		Truth:     scenario.Truth{Cause: scenario.Healthy},
	}),
	// One tenant has 60% of each burst, and its member needs 58 s of the 100 for that.
	blindCase(scenario.Scenario{
		Kind: "big-tenant", Seed: 108, Age: blindEarly,
		Topics: orders(5, 0, scenario.Producer{
			Rate: 8, Poisson: true, Bursts: &scenario.Bursts{Period: 100 * sec, Length: 15 * sec}, Shares: []float64{3, 2, 12, 2, 1},
		}),
		Group: scenario.Defaults(scenario.KIP848, 5), Client: javaManual(50),
		Work:  scenario.Work{PerRecord: 120 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// Upstream commits a transaction at each checkpoint, 50 s apart. Markers leave a lag on partitions that are nearly idle.
	blindCase(scenario.Scenario{
		Kind: "ledger-checkpoints", Seed: 109, Age: blindEarly,
		Topics: orders(6, 0, scenario.Producer{
			Rate: 5, Poisson: true, Shares: []float64{100, 1, 120, 80, 1, 100}, Transactions: &scenario.Transactions{Every: 50 * sec},
		}),
		Group: scenario.Defaults(scenario.Static, 2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 80 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// An export dumps 1,680 records every four minutes, which a shared database takes 140 s to accept. Between dumps nothing arrives.
	blindCase(scenario.Scenario{
		Kind: "catalog-import", Seed: 110, Age: blindLate,
		Topics: orders(8, 0, bursts(7, 4*time.Minute, 10*sec)), Group: scenario.Defaults(scenario.Static, 4), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 100 * ms, Noise: 0.3, SinkRate: 12},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// It was off for six minutes of maintenance, and gains 3 records/s on the 2,160 that it missed.
	blindCase(scenario.Scenario{
		Kind: "mailer-after-maintenance", Seed: 111, Age: blindLate,
		Topics: orders(6, 0, poisson(6)), Group: eager(3), Client: librdkafkaAuto,
		Work:      scenario.Work{PerRecord: 330 * ms, Noise: 0.5},
		Operators: scenario.Operators{Scales: []scenario.Scale{{At: 3 * time.Minute}, {At: 9 * time.Minute, Members: 3}}},
		Truth:     scenario.Truth{Cause: scenario.Healthy, Info: "catching-up"},
	}),
	// Two members stand by, and a call times out now and then. The load is 0.35.
	blindCase(scenario.Scenario{
		Kind: "telemetry-standbys", Seed: 112, Age: blindEarly,
		Topics: orders(3, 0, poisson(9)), Group: eager(5), Client: javaAuto(defaultBatch),
		Work:  scenario.Work{PerRecord: 80 * ms, Noise: 0.5, SlowRecords: &scenario.SlowRecords{OneIn: 400, Takes: 15 * sec}},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// A record is a job of 20 s, and a partition gets one a minute.
	blindCase(scenario.Scenario{
		Kind: "video-jobs", Seed: 113, Age: blindEarly,
		Topics: orders(6, 0, poisson(0.1)), Group: eager(6), Client: librdkafkaManual,
		Work:  scenario.Work{PerRecord: 20 * sec, Noise: 0.5},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
}

var blindStuck = []Case{
	// It is scaled down in two steps, and forgotten.
	blindCase(scenario.Scenario{
		Kind: "audit-scaled-away", Seed: 201, Age: blindEarly,
		Topics: orders(6, 0, waves(5, 5*time.Minute, 0.6)), Group: scenario.Defaults(scenario.KIP848, 3), Client: javaAuto(defaultBatch),
		Work:      scenario.Work{PerRecord: 60 * ms, Noise: 0.3},
		Operators: scenario.Operators{Scales: []scenario.Scale{{At: 3 * time.Minute, Members: 1}, {At: 5 * time.Minute}}},
		Truth:     scenario.Truth{Cause: "no-consumers", Onset: &scenario.Onset{At: 5 * time.Minute, Change: scenario.MembersChanged}},
	}),
	// A batch goes from 20 s to 340 s, so each member times out, has its commit refused, and reads the same batch again.
	blindCase(scenario.Scenario{
		Kind: "enricher-times-out", Seed: 202, Age: blindLate,
		Topics: orders(6, 90*time.Minute, poisson(2)), Group: eager(3), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 40 * ms, Noise: 0.02, Latency: &scenario.Latency{At: 30 * sec, Member: scenario.Everyone, Factor: 17}},
		Truth: scenario.Truth{Cause: "rebalance-storm", Also: []string{"poll-interval-risk", "group-stalled"}},
	}),
	// One member runs out of memory again and again, and each time the whole group waits for its session to expire. The load is 0.3.
	blindPast(scenario.Scenario{
		Kind: "scorer-out-of-memory", Seed: 203, Age: blindEarly,
		Topics: orders(8, 0, poisson(8)), Group: eager(4), Client: librdkafkaAuto,
		Work: scenario.Work{PerRecord: 150 * ms, Noise: 0.5},
		Operators: scenario.Operators{
			Kills: &scenario.Kills{From: 2 * time.Minute, After: 75 * sec, Member: 1}, Restart: scenario.Restart{Delay: 10 * sec},
		},
		Truth: scenario.Truth{Cause: "rebalance-storm"},
	}),
	// An uncaught exception takes down each member in turn, so the group is often empty and the other partitions starve too.
	blindCase(scenario.Scenario{
		Kind: "payments-bad-json", Seed: 204, Age: blindEarly,
		Topics: orders(6, 0, poisson(6)), Group: eager(3), Client: javaManual(20),
		Work: scenario.Work{
			PerRecord: 100 * ms, Noise: 0.3,
			Poison: &scenario.Poison{Record: scenario.Record{Partition: 4, At: 330 * sec}, Crashes: true, Leaves: true},
		},
		Operators: scenario.Operators{Restart: scenario.Restart{Delay: 10 * sec, MaxDelay: 40 * sec}},
		Truth:     scenario.Truth{Cause: "poison-record", Also: []string{"rebalance-storm", "partition-stalled", "member-stalled", "group-stalled", "no-consumers"}},
	}),
	// A static member crashes with no LeaveGroup, and is back within its session to crash on the same record. The others never notice.
	blindCase(scenario.Scenario{
		Kind: "decoder-segfault", Seed: 205, Age: blindEarly,
		Topics: orders(4, 0, waves(4, 3*time.Minute, 0.4)), Group: scenario.Defaults(scenario.Static, 4), Client: librdkafkaManual,
		Work: scenario.Work{
			PerRecord: 250 * ms, Noise: 0.4,
			Poison: &scenario.Poison{Record: scenario.Record{Partition: 1, At: 5 * time.Minute}, Crashes: true},
		},
		Operators: scenario.Operators{Restart: scenario.Restart{Delay: 10 * sec, MaxDelay: 25 * sec}},
		Truth:     scenario.Truth{Cause: "poison-record", Also: []string{"rebalance-storm", "partition-stalled", "member-stalled"}},
	}),
	// A circuit breaker opens in every member and never closes. Auto commit keeps repeating the same offsets.
	blindCase(scenario.Scenario{
		Kind: "crm-breaker-open", Seed: 206, Age: blindEarly,
		Topics: orders(9, 0, bursts(5, 45*sec, 15*sec)), Group: scenario.Defaults(scenario.Cooperative, 3), Client: javaAuto(100),
		Work:  scenario.Work{PerRecord: 150 * ms, Noise: 0.3, Hang: &scenario.Hang{At: 280 * sec, Member: scenario.Everyone, Polls: true}},
		Truth: scenario.Truth{Cause: "group-stalled", Also: []string{"member-stalled", "partition-stalled"}},
	}),
	// One member's workers deadlock, and it keeps polling with its partitions of both topics paused.
	blindCase(scenario.Scenario{
		Kind: "shipping-deadlock", Seed: 207, Age: blindEarly,
		Topics: []scenario.Topic{
			{Name: "parcels", Partitions: 8, Producer: waves(8, 4*time.Minute, 0.5)}, {Name: "returns", Partitions: 4, Producer: poisson(1)},
		},
		Group: eager(4), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 150 * ms, Noise: 0.5, Hang: &scenario.Hang{At: 270 * sec, Member: 2, Polls: true}},
		Truth: scenario.Truth{Cause: "member-stalled", Also: []string{"partition-stalled"}},
	}),
	// One record is retried for ever while its member serves three other partitions. A rolling restart does not help.
	blindCase(scenario.Scenario{
		Kind: "inventory-retries-for-ever", Seed: 208, Age: blindEarly,
		Topics: orders(12, 0, poisson(9)), Group: scenario.Defaults(scenario.KIP848, 3), Client: javaManual(100),
		Work:      scenario.Work{PerRecord: 120 * ms, Noise: 0.4, Poison: &scenario.Poison{Record: scenario.Record{Partition: 7, At: 200 * sec}}},
		Operators: scenario.Operators{Deploy: &scenario.Deploy{At: 7 * time.Minute, Step: 30 * sec, Down: 10 * sec}},
		Truth:     scenario.Truth{Cause: "partition-stalled"},
	}),
	// An upstream instance dies inside a transaction, which would time out only after the run.
	blindCase(scenario.Scenario{
		Kind: "settlement-zombie-producer", Seed: 209, Age: blindEarly,
		Topics: orders(6, 0, scenario.Producer{
			Rate: 6, Poisson: true, Wave: &scenario.Wave{Period: 5 * time.Minute, Depth: 0.4},
			Transactions: &scenario.Transactions{Every: 3 * sec, Hang: &scenario.Record{Partition: 3, At: 290 * sec}},
		}),
		Group: scenario.Defaults(scenario.Cooperative, 2), Client: javaAuto(defaultBatch),
		Work:  scenario.Work{PerRecord: 90 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "open-transaction", Also: []string{"partition-stalled"}},
	}),
	// A feed that never paused falls silent for good, and the lag is zero.
	blindCase(scenario.Scenario{
		Kind: "cdc-connector-down", Seed: 210, Age: blindLate,
		Topics: orders(6, 30*time.Minute, scenario.Producer{
			Rate: 6, Poisson: true, Wave: &scenario.Wave{Period: 4 * time.Minute, Depth: 0.3}, Steps: []scenario.Step{{At: 5 * time.Minute}},
		}),
		Group: eager(3), Client: javaAuto(defaultBatch),
		Work:  scenario.Work{PerRecord: 10 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "input-stopped", Onset: &scenario.Onset{At: 5 * time.Minute, Change: scenario.InputChanged}},
	}),
}

var blindMoved = []Case{
	// A reset goes back 4,500 records, which take seven minutes to read again. The load is 0.7.
	blindPast(scenario.Scenario{
		Kind: "billing-replayed", Seed: 301, Age: blindLate,
		Topics: orders(4, 0, poisson(7.5)), Group: eager(4), Client: javaManual(40),
		Work:      scenario.Work{PerRecord: 370 * ms, Noise: 0.2},
		Operators: scenario.Operators{Reset: &scenario.Reset{At: 640 * sec, Down: 30 * sec, Back: 10 * time.Minute}},
		Truth:     scenario.Truth{Cause: "offsets-rewound"},
	}),
	// Someone tires of a catch-up, and resets to the latest offsets past 9,000 unread records.
	blindPast(scenario.Scenario{
		Kind: "alerts-reset-to-latest", Seed: 302, Age: blindLate,
		Topics: orders(3, 50*time.Minute, poisson(4)), Group: scenario.Defaults(scenario.Cooperative, 3), Client: librdkafkaAuto,
		Work:      scenario.Work{PerRecord: 350 * ms, Noise: 0.4},
		Operators: scenario.Operators{Reset: &scenario.Reset{At: 650 * sec, Down: 25 * sec}},
		Truth:     scenario.Truth{Cause: "offsets-skipped"},
	}),
}

var blindOverloaded = []Case{
	// One partition alone is a load of 1.6, and the mean over the members is 0.5.
	blindCase(scenario.Scenario{
		Kind: "sessions-one-key", Seed: 401, Age: blindEarly,
		Topics: orders(6, 0, scenario.Producer{
			Rate: 10, Poisson: true, Wave: &scenario.Wave{Period: 150 * sec, Depth: 0.3}, Shares: []float64{9, 11, 8, 10, 54, 8},
		}),
		Group: scenario.Defaults(scenario.Cooperative, 6), Client: javaAuto(60),
		Work:  scenario.Work{PerRecord: 300 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "hot-partition"},
	}),
	// The range assignor gives all four topics to two members, at a load of 1.5, and nothing to the other three.
	blindCase(scenario.Scenario{
		Kind: "regions-range-assignor", Seed: 402, Age: blindEarly,
		Topics: []scenario.Topic{
			{Name: "east", Partitions: 2, Producer: poisson(3)}, {Name: "west", Partitions: 2, Producer: poisson(2.5)},
			{Name: "north", Partitions: 2, Producer: poisson(2.5)}, {Name: "south", Partitions: 2, Producer: poisson(2)},
		},
		Group: eager(5), Client: javaManual(30),
		Work:  scenario.Work{PerRecord: 300 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "uneven-assignment"},
	}),
	// One member's host is throttled, which takes its load from 0.33 to 2.
	blindCase(scenario.Scenario{
		Kind: "geocoder-throttled-host", Seed: 403, Age: blindEarly,
		Topics: orders(12, 0, waves(12, 200*sec, 0.3)), Group: scenario.Defaults(scenario.Cooperative, 4), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 110 * ms, Noise: 0.6, Latency: &scenario.Latency{At: 5 * time.Minute, Member: 1, Factor: 6}},
		Truth: scenario.Truth{Cause: "slow-member", Onset: &scenario.Onset{At: 5 * time.Minute, Change: scenario.ProcessingChanged}},
	}),
	// A campaign triples the input, which is then work for 4.5 members.
	blindCase(scenario.Scenario{
		Kind: "push-campaign", Seed: 404, Age: blindEarly,
		Topics: orders(12, 0, scenario.Producer{Rate: 5, Poisson: true, Steps: []scenario.Step{{At: 270 * sec, Factor: 3}}}),
		Group:  scenario.Defaults(scenario.KIP848, 3), Client: javaAuto(50),
		Work: scenario.Work{PerRecord: 300 * ms, Noise: 0.3},
		Truth: scenario.Truth{
			Cause: "too-few-consumers", ConsumersNeeded: 6, Onset: &scenario.Onset{At: 270 * sec, Change: scenario.InputChanged},
		},
	}),
	// It is cut from six members to two, with work for three. The lag falls between bursts, and ends each cycle higher.
	blindCase(scenario.Scenario{
		Kind: "ocr-cost-cut", Seed: 405, Age: blindEarly,
		Topics: orders(12, 0, bursts(8, 80*sec, 20*sec)), Group: eager(6), Client: librdkafkaAuto,
		Work:      scenario.Work{PerRecord: 380 * ms, Noise: 0.6},
		Operators: scenario.Operators{Scales: []scenario.Scale{{At: 230 * sec, Members: 2}}},
		Truth: scenario.Truth{
			Cause: "too-few-consumers", ConsumersNeeded: 4, Onset: &scenario.Onset{At: 230 * sec, Change: scenario.MembersChanged},
		},
	}),
	// A query loses its index, and the load goes from 0.45 to 1.8. Each partition already has a member of its own.
	blindCase(scenario.Scenario{
		Kind: "profiles-lost-index", Seed: 406, Age: blindEarly,
		Topics: orders(4, 0, waves(9, 3*time.Minute, 0.25)), Group: scenario.Defaults(scenario.Static, 4), Client: javaManual(50),
		Work:  scenario.Work{PerRecord: 200 * ms, Noise: 0.3, Latency: &scenario.Latency{At: 5 * time.Minute, Member: scenario.Everyone, Factor: 4}},
		Truth: scenario.Truth{Cause: "slow-processing", Onset: &scenario.Onset{At: 5 * time.Minute, Change: scenario.ProcessingChanged}},
	}),
	// A partner accepts 6 of the 10 records/s. Doubling the members has changed nothing.
	blindPast(scenario.Scenario{
		Kind: "partner-rate-limit", Seed: 407, Age: blindLate,
		Topics: orders(12, 0, poisson(10)), Group: scenario.Defaults(scenario.Cooperative, 3), Client: librdkafkaAuto,
		Work:      scenario.Work{PerRecord: 100 * ms, Noise: 0.3, SinkRate: 6},
		Operators: scenario.Operators{Scales: []scenario.Scale{{At: 6 * time.Minute, Members: 6}}},
		Truth:     scenario.Truth{Cause: "sink-saturated"},
	}),
	// It gains on its backlog, but each batch takes 260 s of the 300. A fetch holds the whole backlog, so that every batch is full.
	blindCase(scenario.Scenario{
		Kind: "reports-long-batches", Seed: 408, Age: blindLate,
		Topics: orders(2, 50*time.Minute, poisson(1.5)), Group: eager(2),
		Client: scenario.Client{Library: scenario.Java, MaxPollRecords: 400, FetchRecords: 4000},
		Work:   scenario.Work{PerRecord: 650 * ms, Noise: 0.02},
		Truth:  scenario.Truth{Cause: "poll-interval-risk"},
	}),
}
