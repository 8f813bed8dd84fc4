package sim

import (
	"time"

	"kafkalag/internal/testkit/scenario"
)

const (
	rebalanceStorm       = "rebalance-storm"
	pollIntervalExceeded = "poll-interval-exceeded"
	poisonRecord         = "poison-record"
	// mostRounds bounds the cost of a run.
	mostRounds = 60
)

var stormKinds = []kind{
	{"storm-poll-interval", 4, stormOfLongBatches, isStorm},
	{"storm-one-member", 2, stormOfOneMember, isStorm},
	{"storm-slow-handler", 2, stormOfSlowRecords, isStorm},
	{"storm-kills", 2, func(d *draft) { stormOfDeaths(d, false) }, all(isStorm, diesOften)},
	{"storm-restarts", 2, func(d *draft) { stormOfDeaths(d, true) }, all(isStorm, diesOften)},
	{"consumer-per-request", 1, consumerPerRequest, isStorm},
	{"poison-crash", 2, func(d *draft) { poisonCrash(d, false) }, all(isStorm, isStalled)},
	{"poison-backoff", 2, func(d *draft) { poisonCrash(d, true) }, all(isStorm, isStalled)},
}

// storm starts from a group that could keep up.
func storm(d *draft, cause string) {
	d.Truth.Cause = cause
	d.size(1, 128)
	d.Group.Members = min(d.Group.Members, 12)
	d.keepUp()
}

// rounds sets the Age some rounds into a storm, and gives its start.
func (d *draft) rounds(round time.Duration) time.Duration {
	return d.since(max(times(round, 2.5), 2*time.Minute), min(mostRounds*round, longestOverload))
}

// longestRound lets the hour that a diagnosis looks back hold two rounds of a storm.
const longestRound = 30 * time.Minute

// overrun draws the time of a batch that outlasts the poll interval, by a little or many times over.
func (d *draft) overrun(longest time.Duration) time.Duration {
	return d.span(times(d.Group.PollInterval, 1.15), min(10*d.Group.PollInterval, longest))
}

// stormOfLongBatches is the textbook one. A backlog fills the batches, or records have become slower.
func stormOfLongBatches(d *draft) {
	storm(d, rebalanceStorm)
	batch := d.overrun(longestRound)
	d.Work.Noise, d.Truth.Also = 0.02, []string{pollIntervalExceeded, pollIntervalRisk}
	d.setBatch(batch)
	if d.chance(0.5) {
		d.topic().Backlog = times(batch, d.factor(15, 100))
		d.Age = d.span(max(times(batch, 2.5), youngest), min(mostRounds*batch, longestOverload))
		return
	}
	factor := d.factor(3, 10)
	d.producer().Rate *= factor
	d.Work.PerRecord = times(d.Work.PerRecord, 1/factor)
	d.Work.Latency = &scenario.Latency{At: d.rounds(2 * batch), Member: scenario.Everyone, Factor: factor}
	d.onset(d.Work.Latency.At, scenario.ProcessingChanged)
}

func stormOfOneMember(d *draft) {
	storm(d, rebalanceStorm)
	d.topic().Partitions, d.Group.Members = max(2, d.topic().Partitions), max(2, d.Group.Members)
	load := d.between(0.2, 0.45)
	d.load(load, d.busiestShare())
	batch, factor := d.overrun(longestRound), d.factor(3, 10)/load
	d.Work.Noise, d.Truth.Also = 0.02, []string{pollIntervalExceeded, pollIntervalRisk, "slow-member"}
	d.setBatch(times(batch, 1/factor))
	d.Work.Latency = &scenario.Latency{At: d.rounds(2 * batch), Member: d.IntN(d.Group.Members), Factor: factor}
	d.onset(d.Work.Latency.At, scenario.ProcessingChanged)
}

func stormOfSlowRecords(d *draft) {
	d.Client.Library, d.Client.MaxPollRecords = scenario.Librdkafka, 1
	d.setPollInterval(min(d.Group.PollInterval, 5*time.Minute))
	storm(d, rebalanceStorm)
	d.load(d.between(0.1, 0.3), d.busiestShare())
	takes := d.overrun(longestRound / 4)
	apart := times(takes, d.factor(1, 3))
	d.Work.SlowRecords = &scenario.SlowRecords{Takes: takes, OneIn: max(5, apart.Seconds()*d.producer().Rate*d.busiestShare())}
	d.Age, d.Truth.Also = d.span(4*(takes+apart), min(mostRounds*apart, longestOverload)), []string{pollIntervalExceeded, pollIntervalRisk}
}

// stormOfDeaths lets each member commit before it dies, so that the offsets at which they die differ.
func stormOfDeaths(d *draft, leaves bool) {
	d.Client.CommitInterval = min(d.Client.CommitInterval, 15*time.Second)
	storm(d, rebalanceStorm)
	d.restart(!leaves && d.chance(0.4)) // to leave cleanly and return minutes later is what a scheduled job does
	shortest := max(15*time.Second, 3*d.commitGap(), 3*d.recordGap())
	if !leaves {
		shortest += 2 * d.Group.SessionTimeout
	}
	kills := &scenario.Kills{After: d.span(shortest, 4*time.Minute), Member: pick(d, scenario.Everyone, scenario.Everyone, 0), Leaves: leaves}
	kills.From = d.rounds(times(kills.After, 1.5))
	d.Operators.Kills = kills
	d.onset(kills.From, scenario.MembersChanged)
}

func consumerPerRequest(d *draft) {
	d.dynamic()
	storm(d, rebalanceStorm)
	d.Group.Members = min(d.Group.Members, 4)
	d.Operators.PerRequest = &scenario.PerRequest{Pause: d.span(200*time.Millisecond, 20*time.Second)}
	d.Age = d.span(d.showsIn(), 90*time.Minute)
}

func poisonCrash(d *draft, backsOff bool) {
	storm(d, poisonRecord)
	d.Truth.Also = []string{rebalanceStorm, partitionStalled}
	d.restart(backsOff)
	poison := &scenario.Poison{Crashes: true, Leaves: d.chance(0.5)}
	least := max(d.showsIn(), 3*(d.Group.SessionTimeout+d.Operators.Restart.Delay))
	if backsOff {
		least = max(least, 10*time.Minute)
	}
	poison.Record = scenario.Record{Partition: d.IntN(d.topic().Partitions), At: d.since(least, 90*time.Minute)}
	d.Work.Poison = poison
}
