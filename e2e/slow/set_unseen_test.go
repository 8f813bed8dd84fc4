//go:build kafka && slow

package slow

import (
	"slices"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// The set "unseen" was written without sight of the analysis, and its truths are model-labelled. It has the timing of the set "blind".
// A load is the share of its time that a member would have to work to keep up.
func init() {
	sets["unseen"] = slices.Concat(unseenHealthy, unseenStuck, unseenMoved, unseenOverloaded)
}

var unseenHealthy = []Case{
	// Each crest is a load of 1.3, and the trough after it clears the lag. The mean load is 0.69.
	blindCase(scenario.Scenario{
		Kind: "ride-locations", Seed: 1101, Age: blindEarly,
		Topics: orders(6, 0, waves(9, 200*sec, 0.9)), Group: scenario.Defaults(scenario.Cooperative, 3), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 230 * ms, Noise: 0.5},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// Meters report 1,200 records every five minutes, which take half of that time to store.
	blindCase(scenario.Scenario{
		Kind: "meter-readings", Seed: 1102, Age: blindEarly,
		Topics: orders(4, 0, bursts(4, 5*time.Minute, 35*sec)), Group: scenario.Defaults(scenario.KIP848, 2), Client: javaAuto(100),
		Work:  scenario.Work{PerRecord: 250 * ms, Noise: 0.25},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// Two workers start every 215 s, clear about 750 records in under a minute, and leave.
	blindCase(scenario.Scenario{
		Kind: "warehouse-export", Seed: 1103, Age: blindLate,
		Topics: orders(6, 3*time.Minute, waves(4, 11*time.Minute, 0.3)), Group: scenario.Defaults(scenario.Cooperative, 2), Client: javaAuto(200),
		Work:      scenario.Work{PerRecord: 70 * ms, Noise: 0.3},
		Operators: scenario.Operators{Cron: &scenario.Cron{Every: 215 * sec, Linger: 10 * sec}},
		Truth:     scenario.Truth{Cause: scenario.Healthy, Info: "scheduled-consumer"},
	}),
	// A retry tier holds each record for two minutes, which is a steady lag of 360. The load is 0.27.
	blindCase(scenario.Scenario{
		Kind: "card-retry-tier", Seed: 1104, Age: blindEarly,
		Topics: orders(3, 0, poisson(3)), Group: eager(1), Client: librdkafkaManual,
		Work:  scenario.Work{PerRecord: 90 * ms, Noise: 0.5, Delay: 2 * time.Minute},
		Truth: scenario.Truth{Cause: scenario.Healthy, Info: "delayed-consumption"},
	}),
	// One member was too few. Four gain 4 records/s on a backlog of 8,000.
	blindCase(scenario.Scenario{
		Kind: "translations-scaled-out", Seed: 1105, Age: blindEarly,
		Topics: orders(8, 20*time.Minute, poisson(6)), Group: scenario.Defaults(scenario.Cooperative, 1),
		Client:    scenario.Client{Library: scenario.Librdkafka, AutoCommit: true, CommitInterval: autoCommitInterval, MaxPollRecords: 1, FetchRecords: 80},
		Work:      scenario.Work{PerRecord: 400 * ms, Noise: 0.5},
		Operators: scenario.Operators{Scales: []scenario.Scale{{At: 250 * sec, Members: 4}}},
		Truth:     scenario.Truth{Cause: scenario.Healthy, Info: "catching-up"},
	}),
	// A spot node is reclaimed every 290 s, and the other members carry its partitions meanwhile. The load is 0.3.
	blindCase(scenario.Scenario{
		Kind: "recommender-on-spot-nodes", Seed: 1106, Age: blindEarly,
		Topics: orders(12, 0, waves(8, 6*time.Minute, 0.4)), Group: scenario.Defaults(scenario.KIP848, 4), Client: javaManual(100),
		Work:      scenario.Work{PerRecord: 150 * ms, Noise: 0.4},
		Operators: scenario.Operators{Replace: &scenario.Replace{Every: 290 * sec, Down: 35 * sec}},
		Truth:     scenario.Truth{Cause: scenario.Healthy},
	}),
	// A rolling restart is under way at the first two questions. Each member is back within its session, and the load is 0.3.
	blindCase(scenario.Scenario{
		Kind: "balances-rolling-restart", Seed: 1107, Age: blindEarly,
		Topics: orders(9, 0, scenario.Producer{Rate: 7, Poisson: true, Transactions: &scenario.Transactions{Every: 2 * sec}}),
		Group:  scenario.Defaults(scenario.Static, 3), Client: javaAuto(defaultBatch),
		Work:      scenario.Work{PerRecord: 130 * ms, Noise: 0.3},
		Operators: scenario.Operators{Deploy: &scenario.Deploy{At: 600 * sec, Step: 70 * sec, Down: 22 * sec}},
		Truth:     scenario.Truth{Cause: scenario.Healthy},
	}),
	// The gateway's clock is seven minutes slow, so records look old when they arrive. The load is 0.35.
	blindCase(scenario.Scenario{
		Kind: "sensors-slow-clock", Seed: 1108, Age: blindEarly,
		Topics: orders(4, 0, scenario.Producer{Rate: 7, Poisson: true, ClockError: -7 * time.Minute}),
		Group:  scenario.Defaults(scenario.Static, 2),
		Client: scenario.Client{Library: scenario.Librdkafka, AutoCommit: true, CommitInterval: 30 * sec, MaxPollRecords: 1, FetchRecords: defaultFetch},
		Work:   scenario.Work{PerRecord: 100 * ms, Noise: 0.6},
		Truth:  scenario.Truth{Cause: scenario.Healthy},
	}),
	// A request comes about every 80 s and is served at once. Minutes of silence are usual.
	blindCase(scenario.Scenario{
		Kind: "account-erasures", Seed: 1109, Age: blindEarly,
		Topics: orders(8, time.Hour, poisson(0.0125)), Group: eager(2), Client: javaAuto(defaultBatch),
		Work:  scenario.Work{PerRecord: 1500 * ms, Noise: 0.4},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// One member becomes three times as slow, at a load of 0.48, and still keeps up. A rare call takes 20 s.
	blindCase(scenario.Scenario{
		Kind: "tax-quotes-noisy-neighbour", Seed: 1110, Age: blindEarly,
		Topics: orders(6, 0, poisson(6)), Group: eager(3), Client: librdkafkaAuto,
		Work: scenario.Work{
			PerRecord: 80 * ms, Noise: 0.6, SlowRecords: &scenario.SlowRecords{OneIn: 700, Takes: 20 * sec},
			Latency: &scenario.Latency{At: 400 * sec, Member: 2, Factor: 3},
		},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// A sale of two minutes leaves 1,200 records, which are cleared by 8 minutes. The load is 0.4 again.
	blindCase(scenario.Scenario{
		Kind: "tickets-after-the-sale", Seed: 1111, Age: blindEarly,
		Topics: orders(6, 0, scenario.Producer{Rate: 4, Poisson: true, Steps: []scenario.Step{{At: 150 * sec, Factor: 5}, {At: 270 * sec, Factor: 1}}}),
		Group:  scenario.Defaults(scenario.Cooperative, 2), Client: javaManual(50),
		Work:  scenario.Work{PerRecord: 200 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// Members read different topics, at loads of 0.5 at most. At the close the quotes fall to a fifth, and go on.
	blindCase(scenario.Scenario{
		Kind: "market-close", Seed: 1112, Age: blindEarly,
		Topics: []scenario.Topic{
			{Name: "quotes", Partitions: 8, Readers: []int{0, 1}, Producer: scenario.Producer{
				Rate: 10, Poisson: true, Steps: []scenario.Step{{At: 560 * sec, Factor: 0.2}},
			}},
			{Name: "news", Partitions: 1, Readers: []int{2}, Producer: bursts(1, 70*sec, 10*sec)},
		},
		Group: eager(3), Client: javaAuto(defaultBatch),
		Work:  scenario.Work{PerRecord: 100 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: scenario.Healthy},
	}),
	// It gains 5 records/s on a backlog of 9,600, and commits only after each batch of 110 s, well within the poll interval.
	blindCase(scenario.Scenario{
		Kind: "embeddings-rebuild", Seed: 1113, Age: blindEarly,
		Topics: orders(2, 40*time.Minute, poisson(4)), Group: scenario.Defaults(scenario.Static, 2), Client: javaManual(defaultBatch),
		Work:  scenario.Work{PerRecord: 220 * ms, Noise: 0.1},
		Truth: scenario.Truth{Cause: scenario.Healthy, Info: "catching-up"},
	}),
}

var unseenStuck = []Case{
	// Every member blocks on a call with no timeout, leaves five minutes later, and is never restarted.
	blindCase(scenario.Scenario{
		Kind: "loyalty-blocked-for-good", Seed: 1201, Age: blindLate,
		Topics: orders(6, 0, poisson(5)), Group: eager(2), Client: javaAuto(100),
		Work:  scenario.Work{PerRecord: 90 * ms, Noise: 0.3, Hang: &scenario.Hang{At: 110 * sec, Member: scenario.Everyone}},
		Truth: scenario.Truth{Cause: "no-consumers"},
	}),
	// A handler makes a new consumer for each ten records, so the group rebalances every few seconds. The work alone is a load of 0.08.
	blindCase(scenario.Scenario{
		Kind: "inbox-consumer-per-call", Seed: 1202, Age: blindEarly,
		Topics: orders(6, 0, poisson(4)), Group: eager(3), Client: javaManual(10),
		Work:      scenario.Work{PerRecord: 60 * ms, Noise: 0.3},
		Operators: scenario.Operators{PerRequest: &scenario.PerRequest{Pause: 8 * sec}},
		Truth:     scenario.Truth{Cause: "rebalance-storm"},
	}),
	// A bad liveness probe restarts each member after about 50 s, whatever record it is at. The load is 0.55.
	blindCase(scenario.Scenario{
		Kind: "pricing-liveness-probe", Seed: 1203, Age: blindEarly,
		Topics: orders(9, 0, waves(7, 5*time.Minute, 0.3)), Group: scenario.Defaults(scenario.Cooperative, 3), Client: javaAuto(50),
		Work: scenario.Work{PerRecord: 235 * ms, Noise: 0.3},
		Operators: scenario.Operators{
			Kills: &scenario.Kills{From: 210 * sec, After: 50 * sec, Member: scenario.Everyone, Leaves: true}, Restart: scenario.Restart{Delay: 15 * sec},
		},
		Truth: scenario.Truth{Cause: "rebalance-storm"},
	}),
	// One record crashes whoever reads it. Restarts back off to 160 s, so the group is nearly always empty.
	blindCase(scenario.Scenario{
		Kind: "claims-crash-loop", Seed: 1204, Age: blindEarly,
		Topics: orders(4, 0, waves(4, 4*time.Minute, 0.4)), Group: scenario.Defaults(scenario.KIP848, 2), Client: javaManual(25),
		Work: scenario.Work{
			PerRecord: 140 * ms, Noise: 0.4,
			Poison: &scenario.Poison{Record: scenario.Record{Partition: 2, At: 240 * sec}, Crashes: true, Leaves: true},
		},
		Operators: scenario.Operators{Restart: scenario.Restart{Delay: 10 * sec, MaxDelay: 160 * sec}},
		Truth:     scenario.Truth{Cause: "poison-record", Also: []string{"rebalance-storm", "partition-stalled", "member-stalled", "group-stalled", "no-consumers"}},
	}),
	// The database's password expires. Every member pauses both topics, keeps polling, and commits nothing more.
	blindCase(scenario.Scenario{
		Kind: "bookings-expired-password", Seed: 1205, Age: blindEarly,
		Topics: []scenario.Topic{
			{Name: "bookings", Partitions: 6, Producer: poisson(4)}, {Name: "refunds", Partitions: 3, Producer: waves(1, 3*time.Minute, 0.5)},
		},
		Group: scenario.Defaults(scenario.Static, 3), Client: librdkafkaManual,
		Work:  scenario.Work{PerRecord: 170 * ms, Noise: 0.5, Hang: &scenario.Hang{At: 255 * sec, Member: scenario.Everyone, Polls: true}},
		Truth: scenario.Truth{Cause: "group-stalled", Also: []string{"member-stalled", "partition-stalled"}},
	}),
	// One member's connection pool runs dry, and it keeps polling with its three partitions paused. The others clear each burst.
	blindCase(scenario.Scenario{
		Kind: "receipts-leaked-pool", Seed: 1206, Age: blindEarly,
		Topics: orders(9, 0, bursts(6, time.Minute, 20*sec)), Group: scenario.Defaults(scenario.KIP848, 3), Client: javaAuto(80),
		Work:  scenario.Work{PerRecord: 200 * ms, Noise: 0.3, Hang: &scenario.Hang{At: 245 * sec, Member: 1, Polls: true}},
		Truth: scenario.Truth{Cause: "member-stalled", Also: []string{"partition-stalled"}},
	}),
	// A record on a quiet partition is retried for ever, and 0.4 records/s queue behind it. Its member serves three others.
	blindCase(scenario.Scenario{
		Kind: "customs-quiet-partition", Seed: 1207, Age: blindEarly,
		Topics: orders(8, 0, scenario.Producer{Rate: 8, Poisson: true, Shares: []float64{16, 12, 15, 13, 14, 5, 11, 14}}),
		Group:  scenario.Defaults(scenario.Cooperative, 2), Client: librdkafkaManual,
		Work:  scenario.Work{PerRecord: 100 * ms, Noise: 0.5, Poison: &scenario.Poison{Record: scenario.Record{Partition: 5, At: 230 * sec}}},
		Truth: scenario.Truth{Cause: "partition-stalled"},
	}),
	// An outbox relay leaves a transaction open, which would time out only after the run. The other partitions move every 15 s.
	blindCase(scenario.Scenario{
		Kind: "outbox-left-open", Seed: 1208, Age: blindEarly,
		Topics: orders(9, 0, scenario.Producer{
			Rate: 7, Poisson: true, Transactions: &scenario.Transactions{Every: 15 * sec, Hang: &scenario.Record{Partition: 6, At: 260 * sec}},
		}),
		Group: scenario.Defaults(scenario.KIP848, 3), Client: javaManual(200),
		Work:  scenario.Work{PerRecord: 120 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "open-transaction", Also: []string{"partition-stalled"}},
	}),
	// The producer's certificate expires after 20 minutes of steady input, and the lag is zero.
	blindCase(scenario.Scenario{
		Kind: "tills-expired-certificate", Seed: 1209, Age: blindLate,
		Topics: orders(4, 14*time.Minute, scenario.Producer{Rate: 8, Poisson: true, Steps: []scenario.Step{{At: 6 * time.Minute}}}),
		Group:  scenario.Defaults(scenario.Cooperative, 2), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 20 * ms, Noise: 0.5},
		Truth: scenario.Truth{Cause: "input-stopped", Onset: &scenario.Onset{At: 6 * time.Minute, Change: scenario.InputChanged}},
	}),
}

var unseenMoved = []Case{
	// A live member seeks past 900 of the 2,000 records that wait for it, which would have been six minutes of work.
	blindPast(scenario.Scenario{
		Kind: "scans-seek-ahead", Seed: 1301, Age: blindLate,
		Topics: orders(3, 30*time.Minute, poisson(4.5)), Group: eager(3), Client: javaManual(15),
		Work:  scenario.Work{PerRecord: 400 * ms, Noise: 0.25, Seek: &scenario.Seek{At: 685 * sec, Partition: 1, Records: 900}},
		Truth: scenario.Truth{Cause: "offsets-skipped"},
	}),
	// A reset goes back 3,400 records, which are read again at 8 a second until after the last question. The load is 0.75.
	blindPast(scenario.Scenario{
		Kind: "statements-sent-twice", Seed: 1302, Age: blindLate,
		Topics: orders(6, 0, waves(6, 190*sec, 0.3)), Group: scenario.Defaults(scenario.Cooperative, 3), Client: librdkafkaAuto,
		Work:      scenario.Work{PerRecord: 375 * ms, Noise: 0.4},
		Operators: scenario.Operators{Reset: &scenario.Reset{At: 665 * sec, Down: 20 * sec, Back: 570 * sec}},
		Truth:     scenario.Truth{Cause: "offsets-rewound"},
	}),
}

var unseenOverloaded = []Case{
	// Input grows, and takes one partition alone from a load of 0.6 to 1.6. The mean over the members is then 0.6.
	blindCase(scenario.Scenario{
		Kind: "chat-big-room", Seed: 1401, Age: blindEarly,
		Topics: orders(8, 0, scenario.Producer{
			Rate: 3, Poisson: true, Steps: []scenario.Step{{At: 220 * sec, Factor: 2.7}}, Shares: []float64{5, 4, 66, 5, 6, 4, 5, 5},
		}),
		Group: eager(4), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 300 * ms, Noise: 0.5},
		Truth: scenario.Truth{Cause: "hot-partition", Onset: &scenario.Onset{At: 220 * sec, Change: scenario.InputChanged}},
	}),
	// The range assignor gives every one-partition topic to the first member. Its load is 1.6, and that of the others 0.3.
	blindCase(scenario.Scenario{
		Kind: "tables-on-first-member", Seed: 1402, Age: blindEarly,
		Topics: []scenario.Topic{
			{Name: "lines", Partitions: 4, Producer: poisson(4)}, {Name: "users", Partitions: 1, Producer: poisson(1.2)},
			{Name: "stock", Partitions: 1, Producer: waves(1.1, 2*time.Minute, 0.4)}, {Name: "shops", Partitions: 1, Producer: poisson(0.9)},
			{Name: "rates", Partitions: 1, Producer: poisson(1.1)},
		},
		Group: scenario.Defaults(scenario.Static, 4), Client: librdkafkaAuto,
		Work:  scenario.Work{PerRecord: 300 * ms, Noise: 0.5},
		Truth: scenario.Truth{Cause: "uneven-assignment"},
	}),
	// One member runs far from its database from the start. Its load is 1.7, and that of the others 0.28 on the same input.
	blindCase(scenario.Scenario{
		Kind: "wallets-wrong-region", Seed: 1403, Age: blindEarly,
		Topics: orders(8, 0, bursts(8, 40*sec, 15*sec)), Group: scenario.Defaults(scenario.Static, 4), Client: javaManual(40),
		Work:  scenario.Work{PerRecord: 140 * ms, Noise: 0.3, Latency: &scenario.Latency{At: sec, Member: 3, Factor: 6}},
		Truth: scenario.Truth{Cause: "slow-member"},
	}),
	// Two members have work for 2.9. The lag falls in each trough, and ends each wave 740 records higher.
	blindCase(scenario.Scenario{
		Kind: "moderation-outgrown", Seed: 1404, Age: blindEarly,
		Topics: orders(12, 0, waves(10, 4*time.Minute, 0.75)), Group: scenario.Defaults(scenario.Cooperative, 2), Client: javaAuto(50),
		Work:  scenario.Work{PerRecord: 290 * ms, Noise: 0.3},
		Truth: scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 4},
	}),
	// Two members have work for 3.6. One is replaced every 280 s, before all partitions have had their turn.
	blindCase(scenario.Scenario{
		Kind: "transcripts-never-reached", Seed: 1405, Age: blindEarly,
		Topics: orders(10, 10*time.Minute, poisson(6)), Group: eager(2), Client: javaManual(20),
		Work:      scenario.Work{PerRecord: 600 * ms, Noise: 0.3},
		Operators: scenario.Operators{Replace: &scenario.Replace{Every: 280 * sec, Down: 10 * sec}},
		Truth:     scenario.Truth{Cause: "too-few-consumers", ConsumersNeeded: 5},
	}),
	// A lookup slows down, and the load goes from 0.4 to 1.7. The service is not saturated, so more members would cure it too.
	blindCase(scenario.Scenario{
		Kind: "addresses-cold-cache", Seed: 1406, Age: blindEarly,
		Topics: orders(14, 0, poisson(8)), Group: scenario.Defaults(scenario.KIP848, 3), Client: javaAuto(30),
		Work: scenario.Work{PerRecord: 150 * ms, Noise: 0.3, Latency: &scenario.Latency{At: 320 * sec, Member: scenario.Everyone, Factor: 4.3}},
		Truth: scenario.Truth{
			Cause: "slow-processing", Also: []string{"too-few-consumers"}, ConsumersNeeded: 7,
			Onset: &scenario.Onset{At: 320 * sec, Change: scenario.ProcessingChanged},
		},
	}),
	// A search cluster takes 5.5 of the 9 records/s. Going from two members to one for each partition has changed nothing.
	blindCase(scenario.Scenario{
		Kind: "indexer-saturated-cluster", Seed: 1407, Age: blindEarly,
		Topics: orders(4, 0, waves(9, 140*sec, 0.25)), Group: eager(2), Client: javaManual(25),
		Work:      scenario.Work{PerRecord: 70 * ms, Noise: 0.3, SinkRate: 5.5},
		Operators: scenario.Operators{Scales: []scenario.Scale{{At: 310 * sec, Members: 4}}},
		Truth:     scenario.Truth{Cause: "sink-saturated", Also: []string{"slow-processing"}},
	}),
	// A lone member gains on its backlog at a load of 0.5, but each batch takes 264 s of the 300. A fetch holds the whole backlog.
	blindCase(scenario.Scenario{
		Kind: "contracts-near-the-limit", Seed: 1408, Age: blindLate,
		Topics: orders(1, time.Hour, poisson(0.6)), Group: scenario.Defaults(scenario.Cooperative, 1),
		Client: scenario.Client{Library: scenario.Java, AutoCommit: true, CommitInterval: autoCommitInterval, MaxPollRecords: 300, FetchRecords: 3000},
		Work:   scenario.Work{PerRecord: 880 * ms, Noise: 0.02},
		Truth:  scenario.Truth{Cause: "poll-interval-risk"},
	}),
}
