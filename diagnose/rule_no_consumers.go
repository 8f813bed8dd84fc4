package diagnose

import (
	"slices"
	"time"

	"kafkalag/internal/words"
)

var noConsumers = rule{
	code: "no-consumers",
	signal: "No members and no recent commits, throughout the watch or for over two cycles of an earlier storm. " +
		"At lag 0 it is a warning: the service may be scaled to zero.",
	unlike:   "The empty half of a storm; consumers that assign partitions themselves, which a blank protocol type never rules out.",
	explains: slices.Concat([]string{"eager-rebalancing"}, symptoms),
	check:    checkNoConsumers,
}

// longerThanARestart is how long a group must have been empty for that to be more than a deploy in progress.
const longerThanARestart = time.Minute

func checkNoConsumers(f *facts, needs *Needs) *Finding {
	if f.Group.State != Empty || !f.Group.ReadsTopics() || f.Lacks(PartMembers) || f.ragingStorm() != nil || f.manual || f.stormWithoutHistory() != nil {
		return nil
	}
	if f.pasted() {
		return f.pastedWithoutMembers()
	}
	fromLog := f.History.Source == FromOffsetsLog
	idle := min(f.quiet, f.At.Sub(lastCommit(f.read)))
	evicted := f.lastMembersTimedOut()
	// A storm looks long over from a clock that runs fast, unless other records show that it does not.
	clockInDoubt := f.storm != nil && f.At.Sub(f.History.LastRecord) > longerThanARestart
	settled := fromLog && idle >= longerThanARestart
	if !settled || clockInDoubt {
		needs.watch(f, ShortWatch)
	}
	byHand := f.Group.Type == Classic && f.Group.ProtocolType == ""
	if !settled && len(f.lagging()) > 0 && (!fromLog || evicted) {
		needs.watchLonger(f) // the empty half of a storm, or the time between two commits, may outlast a short watch
	}
	if byHand && f.betweenCheckpoints() {
		needs.watchLonger(f)
		return nil
	}
	if !settled && idle < ShortWatch && (f.Watched == 0 || idle < f.Watched) {
		return nil
	}

	finding := f.noConsumersFinding(settled && !byHand && !evicted)
	finding.note("No member and no commit for at least %s.", words.Duration(idle))
	finding.number("idle_seconds", idle.Seconds())
	switch {
	case byHand:
		finding.Alternative = &Alternative{
			"No member has ever joined: a job that assigns partitions itself, as Flink and Spark do, may be running and commit rarely.",
			"See whether that job runs and completes its checkpoints.",
		}
	case evicted || !fromLog:
		finding.Alternative = &Alternative{"The consumers were evicted, and are still working through an overlong batch.", pollLogCheck + " Or call again in five minutes."}
	}
	return finding
}

// pastedWithoutMembers is nil where an earlier paste shows members so lately that they may be on their way back.
func (f *facts) pastedWithoutMembers() *Finding {
	m, empty := f.movement(), f.unchanged()
	if m.total(f.read).out > 0 || len(empty) < len(f.Pastes) && (len(empty) == 1 || m.timed() && m.span < ShortWatch) {
		return nil
	}
	finding := f.noConsumersFinding(false)
	if len(m.steps) > 0 {
		finding.note("No member and no commit in %s. %s", words.Count(len(empty), "paste"), m.describe(f.read))
	} else {
		finding.note("The paste shows no member.")
	}
	finding.Alternative = &Alternative{
		"The paste fell into a rebalance or the empty half of a storm, or a job assigns partitions itself, as Flink and Spark do.",
		"Paste again in five minutes: a member will show, or the commits will have moved.",
	}
	return finding
}

func (f *facts) noConsumersFinding(isSure bool) *Finding {
	finding := newFinding(StatusStop, isSure, "The group has no members, so nothing is being consumed.")
	if !f.recordsWait() {
		finding.status = StatusWarn
		finding.Message = "The group has no members. No backlog is seen yet, but new records will not be consumed."
	}
	finding.Remedies = []Remedy{{
		Action: "Start the service, or find why it exits or cannot reach the cluster. If it is scaled to zero on purpose, nothing is wrong.",
		Cost:   "By default Kafka deletes the offsets of a group that stays empty for seven days.",
	}}
	f.noteRefusals(finding)
	finding.Avoid = []string{neverReset}
	return finding
}

// betweenCheckpoints reports whether somebody committed, within the last minute or so, up to the
// end of logs that are being written steadily. That is a job at work rather than an operator.
func (f *facts) betweenCheckpoints() bool {
	return f.recordsWait() && !slices.ContainsFunc(f.read, func(p *Partition) bool {
		waited, dated := f.waitedAtMost(p)
		arrived := valueOf(inputRate([]*Partition{p}, f.At.Add(-minOverdue), f.At, nil)) * (waited + time.Second).Seconds()
		cleared := p.Log != nil && dated && waited <= rareCommit && p.Position() > p.Log.Start && float64(p.Unread()) <= freshCycles*arrived
		return p.Unread() > lagThatNeverClears && !cleared
	})
}

// lastMembersTimedOut reports whether the group emptied by the poll interval so lately that its members may yet return.
func (f *facts) lastMembersTimedOut() bool {
	return slices.ContainsFunc(f.History.Stays, func(s Stay) bool {
		recent := !s.Left.IsZero() && f.At.Sub(s.Left) < calmCycles*max(longerThanARestart, s.Member.RebalanceTimeout)
		return recent && f.storm == nil && f.exitOf(s).cause >= eitherTimeout
	})
}
