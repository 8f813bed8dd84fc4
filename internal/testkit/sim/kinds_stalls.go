package sim

import (
	"time"

	"kafkalag/internal/testkit/scenario"
)

const (
	openTransaction  = "open-transaction"
	partitionStalled = "partition-stalled"
	offsetsSkipped   = "offsets-skipped"
	pollIntervalRisk = "poll-interval-risk"
	// latestOneOff keeps a reset or a seek within the look-back.
	latestOneOff = 45 * time.Minute
)

var stallKinds = []kind{
	{"group-stalled", 2, func(d *draft) { stall(d, true) }, isStalled},
	{"member-stalled", 2, func(d *draft) { stall(d, false) }, isStalled},
	{"partition-stalled", 2, pausedPartition, isStalled},
	{"open-transaction", 2, transactionLeftOpen, isStalled},
	{"no-consumers", 2, noConsumers, isEmpty},
	{"offsets-rewound", 2, rewound, all(hasSpareCapacity, isStillRewound)},
	{"offsets-reset-forward", 1, resetForward, all(hasSpareCapacity, skipped)},
	{"seek-forward", 2, seekForward, all(hasSpareCapacity, skipped)},
	{"input-stopped", 2, inputStopped, keepsUp},
	{"poll-interval-risk", 2, nearPollInterval, all(keepsUp, hasRiskyBatches)},
}

func stall(d *draft, everyone bool) {
	hang := &scenario.Hang{Member: scenario.Everyone, Polls: true}
	if d.Truth.Cause = "group-stalled"; !everyone {
		d.size(2, mostPartitions)
		d.Group.Members = max(2, d.Group.Members)
		d.Truth.Cause, hang.Member = "member-stalled", d.IntN(d.Group.Members)
	}
	d.keepUp()
	longest := longestOverload
	// A hung handler stays in the group only until its poll interval has passed.
	if stays := d.Group.PollInterval - longestWatch; stays > d.showsIn() && d.chance(0.6) {
		hang.Polls, longest = false, stays
	}
	hang.At = d.since(d.showsIn(), longest)
	d.Work.Hang = hang
	d.onset(hang.At, scenario.ProcessingChanged)
}

// pausedPartition retries a poison record for ever, which the broker shows as a stalled partition.
func pausedPartition(d *draft) {
	d.Truth.Cause, d.Truth.Also = partitionStalled, []string{poisonRecord}
	d.size(2, mostPartitions)
	d.Group.Members = min(d.Group.Members, d.topic().Partitions/2)
	d.keepUp()
	d.Work.Poison = &scenario.Poison{Record: scenario.Record{Partition: d.IntN(d.topic().Partitions), At: d.since(d.showsIn(), longestOverload)}}
	d.onset(d.Work.Poison.At, scenario.ProcessingChanged)
}

func transactionLeftOpen(d *draft) {
	d.Truth.Cause, d.Truth.Also = openTransaction, []string{partitionStalled}
	d.keepUp()
	txn := &scenario.Transactions{Every: d.span(500*time.Millisecond, 30*time.Second)}
	d.producer().Transactions = txn
	txn.Hang = &scenario.Record{Partition: d.IntN(d.topic().Partitions), At: d.since(max(d.showsIn(), 10*txn.Every), longestOverload)}
}

func noConsumers(d *draft) {
	d.Truth.Cause = "no-consumers"
	d.keepUp()
	at := d.since(d.showsIn()+d.Group.SessionTimeout, longestOverload)
	d.Operators.Scales = []scenario.Scale{{At: at}}
	d.onset(at, scenario.MembersChanged)
}

func rewound(d *draft) {
	d.Truth.Cause = "offsets-rewound"
	load := d.between(0.2, 0.7)
	d.load(load, d.busiestShare())
	down := d.span(10*time.Second, 2*time.Minute)
	at := d.since(down+d.Group.SessionTimeout+d.commitGap(), latestOneOff)
	back := min(oldest, times(d.Age-at+longestWatch, d.factor(1.5, 10)/load))
	d.Age, at = d.Age+max(0, back-at), max(at, back)
	d.Operators.Reset = &scenario.Reset{At: at, Down: down, Back: back}
}

// drainUntil gives the group a backlog that lasts well past a time.
func (d *draft) drainUntil(at time.Duration) {
	load := d.between(0.2, 0.7)
	d.load(load, d.busiestShare())
	d.topic().Backlog = min(oldest, times(at+20*d.commitGap(), d.factor(2, 10)/load))
}

func resetForward(d *draft) {
	d.Truth.Cause = offsetsSkipped
	d.keepUp()
	at, down := d.span(d.showsIn(), time.Hour), d.span(10*time.Second, 2*time.Minute)
	d.drainUntil(at)
	d.Operators.Reset = &scenario.Reset{At: at, Down: down}
	d.Age = at + d.span(down+d.Group.SessionTimeout+2*d.commitGap(), latestOneOff)
}

// seekLength is far more than a member does between two commits.
func (d *draft) seekLength() int64 {
	return int64(max(200, 10*float64(d.commitGap())/float64(d.Work.PerRecord)) * d.factor(1, 5))
}

func seekForward(d *draft) {
	d.Truth.Cause = offsetsSkipped
	d.size(1, 12)
	d.keepUp()
	at := d.span(d.showsIn(), time.Hour)
	d.drainUntil(at)
	d.Work.Seek = &scenario.Seek{At: at, Partition: d.IntN(d.topic().Partitions), Records: d.seekLength()}
	d.Age = at + d.span(max(30*time.Second, 3*d.commitGap()), latestOneOff)
}

func inputStopped(d *draft) {
	d.Truth.Cause = "input-stopped"
	d.keepUp()
	const missedRecords, steadyFor = 50, 4
	gap := d.recordGap() / time.Duration(d.topic().Partitions)
	silence := d.span(max(3*time.Minute, 3*d.commitGap(), missedRecords*gap), 30*time.Minute)
	at := d.span(steadyFor*silence, oldest-silence)
	d.Age, d.producer().Steps = at+silence, []scenario.Step{{At: at}}
	d.producer().ClockError = 0 // a clock that is behind looks just the same
	d.onset(at, scenario.InputChanged)
}

func nearPollInterval(d *draft) {
	d.Truth.Cause = pollIntervalRisk
	d.setPollInterval(min(d.Group.PollInterval, 5*time.Minute))
	batchesInBursts(d, times(d.Group.PollInterval, d.between(0.84, 0.92)), max(2, int(time.Minute/d.Group.PollInterval)))
}
