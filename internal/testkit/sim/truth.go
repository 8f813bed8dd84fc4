package sim

import (
	"math"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

// A load is demand over capacity. Between these two a group is neither clearly well nor clearly not, and is not generated.
const (
	comfortableLoad = 0.85
	clearOverload   = 1.15
)

// A check says whether something is so of a run, at the time of the question.
type check func(*Run) bool

func all(checks ...check) check {
	return func(r *Run) bool {
		return !slices.ContainsFunc(checks, func(holds check) bool { return !holds(r) })
	}
}

// load is the share of its owner's time that a partition's input takes.
func (r *Run) load(p *partition) float64 {
	s := r.Scenario
	perRecord := ownPerRecord(s.Work, r.tally.slots[p.number], s.Age) / float64(time.Second)
	if slow := s.Work.SlowRecords; slow != nil {
		perRecord += slow.Takes.Seconds() / slow.OneIn
	}
	if s.Work.SinkRate > 0 {
		perRecord = max(perRecord, float64(r.members())/s.Work.SinkRate)
	}
	return p.topic.Producer.MeanRateAt(s.Age) * p.fraction * perRecord
}

// memberLoads are in rising order.
func (r *Run) memberLoads() []float64 {
	loads := make([]float64, slices.Max(r.tally.slots)+1)
	for _, p := range r.partitions {
		loads[r.tally.slots[p.number]] += r.load(p)
	}
	slices.Sort(loads)
	return loads
}

func (r *Run) topicLoad(topic int) (total float64) {
	for _, p := range r.partitions {
		if p.topic.Name == r.Scenario.Topics[topic].Name {
			total += r.load(p)
		}
	}
	return total
}

func (r *Run) members() int { return len(r.rosterAt(r.Scenario.Age).seats) }

// readers counts the members that read the first topic, whether or not one is just being replaced.
func (r *Run) readers() int {
	s := r.Scenario
	if readers := s.Topics[0].Readers; readers != nil {
		return len(readers)
	}
	if scales := s.Operators.Scales; len(scales) > 0 {
		return scales[len(scales)-1].Members
	}
	return s.Group.Members
}

func (r *Run) backlog(p *partition) int64 { return p.end(r.Scenario.Age) - r.tally.positions[p.number] }

// longestWait is the age of the oldest record that has not been read.
func (r *Run) longestWait() (wait time.Duration) {
	for _, p := range r.partitions {
		if r.backlog(p) > 0 {
			wait = max(wait, r.Scenario.Age-p.writtenAt(r.tally.positions[p.number], r.Scenario.Age))
		}
	}
	return wait
}

// hasSpareCapacity lets an autoscaled group be short for a while. How long its records wait is checked too.
func hasSpareCapacity(r *Run) bool {
	return slices.Max(r.memberLoads()) <= comfortableLoad || r.Scenario.Operators.Autoscaler != nil
}

// keepsUp holds where no record has waited longer than the scenario accounts for.
func keepsUp(r *Run) bool {
	s := r.Scenario
	accounted := time.Minute + 2*r.tally.longestBatch + s.Work.Delay
	if s.Operators.Autoscaler == nil {
		accounted += s.Topics[0].Producer.Cycle()
	}
	if s.Operators.Cron != nil {
		accounted += s.Operators.Cron.Every
	}
	return hasSpareCapacity(r) && r.longestWait() <= accounted
}

func emptiesBetweenJobs(r *Run) bool {
	every := r.Scenario.Operators.Cron.Every
	return r.rosterAt(r.Scenario.Age.Truncate(every)-time.Second).state == observation.Empty
}

// hasBacklog holds where some member has more to do than chance, a batch or a commit interval accounts for.
func hasBacklog(r *Run) bool {
	const batches, fewestRecords, deviations = 2, 20, 3
	s := r.Scenario
	backlogs, written := map[int]int64{}, map[int]int64{}
	var since time.Duration
	if s.Truth.Onset != nil {
		since = s.Truth.Onset.At
	}
	for _, p := range r.partitions {
		slot := r.tally.slots[p.number]
		backlogs[slot] += r.backlog(p)
		written[slot] += p.end(s.Age) - p.end(since)
	}
	for slot, backlog := range backlogs {
		betweenCommits := float64(s.Client.CommitInterval) / ownPerRecord(s.Work, slot, s.Age)
		if float64(backlog) > max(fewestRecords, batches*float64(s.Client.MaxPollRecords), betweenCommits, deviations*math.Sqrt(float64(written[slot]))) {
			return true
		}
	}
	return false
}

func fallsBehind(r *Run) bool { return slices.Max(r.memberLoads()) >= clearOverload && hasBacklog(r) }

func isTooFew(r *Run) bool {
	return fallsBehind(r) && r.topicLoad(0) >= clearOverload*float64(r.readers()) && r.consumersNeeded(0) <= r.Scenario.Topics[0].Partitions
}

func isSlowEverywhere(r *Run) bool {
	return fallsBehind(r) && r.readers() >= len(r.partitions) && r.load(r.partitions[0]) >= clearOverload
}

func hasOneOverloadedMember(r *Run) bool {
	loads := r.memberLoads()
	return fallsBehind(r) && len(loads) > 1 && loads[len(loads)-2] <= comfortableLoad
}

// couldBeBalanced holds where handing out the busiest partitions first would leave every member comfortable.
func couldBeBalanced(r *Run) bool {
	var loads []float64
	for _, p := range r.partitions {
		loads = append(loads, r.load(p))
	}
	slices.Sort(loads)
	members := make([]float64, r.readers())
	for _, load := range slices.Backward(loads) {
		members[slices.Index(members, slices.Min(members))] += load
	}
	return slices.Max(members) <= comfortableLoad
}

// isStalled holds where records have waited for longer than any commit or batch takes.
func isStalled(r *Run) bool {
	const commits = 3
	return r.longestWait() >= max(90*time.Second, commits*(r.Scenario.Client.CommitInterval+r.tally.longestBatch))
}

func isEmpty(r *Run) bool { return r.members() == 0 && isStalled(r) }

// isStorm holds where one replica has failed twice or more, the group three times, and the last was within a round or so.
func isStorm(r *Run) bool {
	s := r.Scenario
	if s.Operators.PerRequest != nil {
		const fewestGenerations = 6
		return r.rosterAt(s.Age).epoch >= fewestGenerations
	}
	total, goesOn := 0, false
	for _, at := range r.tally.failures {
		total += len(at)
		if n := len(at); n >= 2 {
			goesOn = goesOn || s.Age-at[n-1] <= times(at[n-1]-at[n-2], 1.5)
		}
	}
	return goesOn && total >= 3
}

// diesOften keeps a storm clear of the healthy kind whose members are replaced every twenty minutes or more.
func diesOften(r *Run) bool { return r.Scenario.Operators.Kills.After <= 5*time.Minute }

func hasRiskyBatches(r *Run) bool { return len(r.tally.riskyBatches) >= 3 }

func isStillRewound(r *Run) bool {
	commits := r.playback().commitsAt(r.Scenario.Age + longestWatch)
	behind := 0
	for _, j := range r.tally.jumps {
		if j.at < r.Scenario.Age && commits[j.partition] < j.from {
			behind++
		}
	}
	return 2*behind > len(r.partitions)
}

// skipped holds where a commit made a jump that is many times the work between two commits.
func skipped(r *Run) bool {
	const fewestRecords, commits = 100, 8
	s := r.Scenario
	work := float64(s.Client.CommitInterval)/float64(s.Work.PerRecord) + float64(s.Client.MaxPollRecords)
	committed := r.playback().commitsAt(s.Age)
	return slices.ContainsFunc(r.tally.jumps, func(j jump) bool {
		return !j.first && float64(j.to-j.from) >= max(fewestRecords, commits*work) && committed[j.partition] >= j.to
	})
}

func hasSecondFault(r *Run) bool {
	if r.Scenario.Truth.Second == offsetsSkipped {
		return skipped(r)
	}
	earlier := r.playback().commitsAt(max(r.detailFrom, r.Scenario.Age-2*time.Minute))
	p := r.blockedPartition()
	return earlier[p.number] == p.openTransaction
}

// hasNoOtherFault refuses a run in which noise made a member outlast its poll interval, or a healthy one come close.
func (r *Run) hasNoOtherFault() bool {
	switch s := r.Scenario; s.Truth.Cause {
	case rebalanceStorm, poisonRecord:
		return true
	case scenario.Healthy:
		return !r.nearsPollInterval() && len(r.tally.failures) == 0
	default:
		return r.tally.longestBatch <= s.Group.PollInterval && len(r.tally.failures) == 0
	}
}

// nearsPollInterval allows for an estimate that errs a little on the long side.
func (r *Run) nearsPollInterval() bool {
	return r.tally.longestBatch >= times(r.Scenario.Group.PollInterval, riskyShare*0.9)
}

func (r *Run) consumersNeeded(topic int) int {
	return int(math.Ceil(r.topicLoad(topic) / scenario.TargetLoad))
}

// blockedPartition is the one that an open transaction holds, or nil.
func (r *Run) blockedPartition() *partition {
	if txn := r.Scenario.Topics[0].Producer.Transactions; txn != nil && txn.Hang != nil {
		return r.partitions[txn.Hang.Partition]
	}
	return nil
}

// completeTruth adds what only the run can tell.
func (r *Run) completeTruth() {
	truth := &r.Scenario.Truth
	also := func(code string, holds bool) {
		if holds && truth.Cause != scenario.Healthy && truth.Cause != code && !slices.Contains(truth.Also, code) {
			truth.Also = append(truth.Also, code)
		}
	}
	stormy := truth.Cause == rebalanceStorm || truth.Cause == poisonRecord
	also(pollIntervalRisk, r.nearsPollInterval())
	also("never-committed", stormy && r.tally.uncommitted)
	if p := r.blockedPartition(); p != nil {
		owned := slices.DeleteFunc(slices.Clone(r.tally.slots), func(slot int) bool { return slot != r.tally.slots[p.number] })
		also("member-stalled", len(owned) == 1)
		also("group-stalled", len(r.partitions) == 1)
	}
	if stormy && r.topicLoad(0) > float64(r.readers()) {
		also(tooFewConsumers, r.readers() < len(r.partitions))
		also(slowProcessing, true)
	}
	if truth.Cause == tooFewConsumers {
		truth.ConsumersNeeded = r.consumersNeeded(0)
	}
}
