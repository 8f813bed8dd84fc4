package sim

import (
	"math"
	"time"

	"kafkalag/internal/testkit/scenario"
)

const (
	tooFewConsumers = "too-few-consumers"
	slowProcessing  = "slow-processing"
	// longestOverload is how long ago a lasting fault began, at most.
	longestOverload = 3 * time.Hour
)

var capacityKinds = []kind{
	{"too-few", 5, func(d *draft) { overload(d, tooFew(d), anyChange(d)) }, isTooFew},
	{"too-few-latency", 2, func(d *draft) { overload(d, tooFew(d), scenario.ProcessingChanged) }, isTooFew},
	{"too-few-young", 2, tooFewYoung, isTooFew},
	{"too-few-replaced", 2, tooFewReplaced, isTooFew},
	{"too-few-one-topic", 1, func(d *draft) { overload(d, tooFew(d), scenario.InputChanged); secondSubscription(d) }, isTooFew},
	{"too-few-long-batches", 2, tooFewLongBatches, isTooFew},
	{"rising-troughs", 4, func(d *draft) { d.cycle(d.chance(0.6)); risingTroughs(d) }, isTooFew},
	{"rising-troughs-slowly", 1, func(d *draft) { d.slowCycle(); risingTroughs(d) }, isTooFew},
	{"slow-processing", 3, slowOnEveryPartition, isSlowEverywhere},
	{"saturated-sink", 2, saturatedSink, fallsBehind},
	{"hot-partition", 3, hotPartition, hasOneOverloadedMember},
	{"uneven-assignment", 2, unevenAssignment, all(fallsBehind, couldBeBalanced)},
	{"slow-member", 3, slowMember, hasOneOverloadedMember},
	{"two-faults", 2, twoFaults, all(isTooFew, hasSecondFault)},
}

func anyChange(d *draft) scenario.Change {
	return pick(d, scenario.InputChanged, scenario.InputChanged, scenario.MembersChanged, scenario.NothingChanged)
}

// tooFew draws a group that more members would cure, and gives its load.
func tooFew(d *draft) float64 {
	d.Truth.Cause = tooFewConsumers
	d.size(2, mostPartitions)
	load := d.factor(1.2, 4)
	d.Group.Members = max(1, min(d.Group.Members, int(float64(d.topic().Partitions)*scenario.TargetLoad/load)))
	d.load(load, 1/float64(d.Group.Members))
	return load
}

// overload gives a group, which has its present load, a past in which it kept up.
func overload(d *draft, load float64, change scenario.Change) {
	ago := d.showsIn()
	if change == scenario.NothingChanged {
		d.Age = d.span(ago, oldest)
		d.onset(0, change)
		return
	}
	at, factor := d.since(ago, longestOverload), load*d.busiestShare()*float64(d.Group.Members)/d.between(0.4, 0.8)
	switch d.onset(at, change); change {
	case scenario.InputChanged:
		d.producer().Rate /= factor
		d.producer().Steps = []scenario.Step{{At: at, Factor: factor}}
	case scenario.ProcessingChanged:
		d.Work.PerRecord = times(d.Work.PerRecord, 1/factor)
		d.Work.Latency = &scenario.Latency{At: at, Member: scenario.Everyone, Factor: factor}
	default:
		d.Operators.Scales = []scenario.Scale{{At: at, Members: d.Group.Members}}
		d.Group.Members = min(d.topic().Partitions, int(math.Ceil(float64(d.Group.Members)*factor)))
	}
}

func tooFewYoung(d *draft) {
	tooFew(d)
	d.Age = d.span(max(youngest, 5*d.commitGap(), 10*d.recordGap()), 5*time.Minute)
	if d.onset(0, scenario.NothingChanged); d.chance(0.5) {
		d.topic().Backlog = d.span(time.Minute, time.Hour)
	}
}

func tooFewReplaced(d *draft) {
	load := tooFew(d)
	d.replaceNowAndThen()
	overload(d, load, pick(d, scenario.InputChanged, scenario.NothingChanged))
	d.Age += 2 * d.Operators.Replace.Every
}

func tooFewLongBatches(d *draft) {
	d.setPollInterval(pick(d, 5*time.Minute, d.span(5*time.Minute, longestPoll)))
	load := tooFew(d)
	d.Work.Noise = 0.02
	d.setBatch(d.span(time.Minute, times(min(d.Group.PollInterval, 5*time.Minute), 0.88)))
	overload(d, load, anyChange(d))
}

func risingTroughs(d *draft) {
	overload(d, tooFew(d), pick(d, scenario.InputChanged, scenario.ProcessingChanged, scenario.NothingChanged))
}

func slowOnEveryPartition(d *draft) {
	d.Truth.Cause = slowProcessing
	d.size(1, 48)
	d.Group.Members = d.topic().Partitions
	load := d.factor(1.2, 4)
	if d.load(load, d.busiestShare()); d.chance(0.2) {
		d.cycle(d.chance(0.5))
	}
	overload(d, load, pick(d, scenario.InputChanged, scenario.ProcessingChanged, scenario.NothingChanged))
	d.Group.Members += pick(d, 0, 0, 0, 1, 2)
}

// saturatedSink was scaled up when it fell behind, to no effect. Until then nothing tells it from too few consumers.
func saturatedSink(d *draft) {
	d.Truth.Cause = sinkSaturated
	d.size(6, 128)
	before := d.count(1, min(8, d.topic().Partitions/4))
	after := min(before*d.count(2, 4), d.topic().Partitions)
	load := d.factor(1.25, 2.5)
	d.Group.Members = before
	d.load(load, 1/float64(before))
	d.limitBatch(float64(after) / float64(before))
	d.Work.SinkRate = float64(before) / d.Work.PerRecord.Seconds()
	shows := d.showsIn() * time.Duration(after/before)
	scaledFor := d.span(shows, 30*time.Minute)
	overload(d, load, scenario.InputChanged)
	d.Operators.Scales = []scenario.Scale{{At: d.Age, Members: after}}
	d.Age += scaledFor
}

func hotPartition(d *draft) {
	d.Truth.Cause = "hot-partition"
	d.size(3, 256)
	d.Group.Members = max(2, d.Group.Members)
	partitions, load := d.topic().Partitions, d.factor(1.2, 4)
	// Every other partition has a share of 1, and a member's lot of them keeps it partly busy.
	hot := max(4, load/d.between(0.1, 0.6)*d.busiestShare()*float64(partitions))
	shares := make([]float64, partitions)
	for i := range shares {
		shares[i] = 1
	}
	shares[d.IntN(partitions)] = hot
	d.producer().Shares = shares
	d.load(load, hot/(hot+float64(partitions-1)))
	overload(d, load*1.3/(d.busiestShare()*float64(d.Group.Members)), pick(d, scenario.InputChanged, scenario.NothingChanged))
}

// unevenAssignment is the range assignor's doing: the first member gets a partition of every small topic, or all the busy ones.
func unevenAssignment(d *draft) {
	d.Truth.Cause = "uneven-assignment"
	d.Group = scenario.Defaults(pick(d, scenario.Eager, scenario.Static), d.count(3, 8))
	each, load := d.count(3, 8), d.between(1.2, 1.8)
	if d.chance(0.5) {
		d.topic().Partitions = each * d.Group.Members
		d.producer().Shares = make([]float64, d.topic().Partitions)
		const quiet = 0.05
		for i := range d.producer().Shares {
			if d.producer().Shares[i] = quiet; i < each {
				d.producer().Shares[i] = 1
			}
		}
		d.load(load, 1/(1+quiet*float64(d.Group.Members-1)))
		overload(d, load, pick(d, scenario.InputChanged, scenario.NothingChanged))
		return
	}
	d.topic().Partitions = 1
	d.load(load/float64(each), 1)
	overload(d, load/float64(d.Group.Members), pick(d, scenario.InputChanged, scenario.NothingChanged))
	for i := 1; i < each; i++ {
		another := *d.topic()
		another.Name += "-" + string(rune('a'+i))
		d.Topics = append(d.Topics, another)
	}
}

func slowMember(d *draft) {
	d.Truth.Cause = "slow-member"
	d.size(3, 256)
	d.Group.Members = max(d.Group.Members, pick(d, 2, 3, 3))
	load := d.between(0.25, 0.7)
	d.load(load, d.busiestShare())
	factor := d.factor(1.4, 4) / load
	d.limitBatch(factor)
	d.Work.Latency = &scenario.Latency{Member: d.IntN(d.Group.Members), Factor: factor}
	d.Work.Latency.At = d.since(d.showsIn(), longestOverload)
	d.onset(d.Work.Latency.At, scenario.ProcessingChanged)
}

// twoFaults adds an open transaction or a seek to an overload.
func twoFaults(d *draft) {
	overload(d, tooFew(d), pick(d, scenario.InputChanged, scenario.NothingChanged))
	at, partition := d.Age, d.IntN(d.topic().Partitions)
	d.Age += d.span(d.showsIn(), 30*time.Minute)
	if d.chance(0.5) {
		d.Truth.Second = offsetsSkipped
		d.Work.Seek = &scenario.Seek{At: at, Partition: partition, Records: d.seekLength()}
		return
	}
	// The transaction must be old enough for the reader to have come up against it.
	d.Truth.Second, d.Truth.Also = openTransaction, []string{partitionStalled}
	d.producer().Transactions = &scenario.Transactions{Every: time.Second, Hang: &scenario.Record{Partition: partition, At: d.Truth.Onset.At + time.Minute}}
}
