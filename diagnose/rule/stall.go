package rule

import (
	"slices"

	"kafkalag/diagnose/model"
)

// threadDump is the check that tells why a live consumer makes no progress.
var threadDump = Remedy{Action: "Before restarting the consumer, take a thread dump and read its log. Look for a blocked sink call, a lock, a retried record or a pause()."}

// A reach is how much of the group a stall takes in.
type reach int

const (
	uncommitted reach = iota
	onePartition
	oneMember
	wholeGroup
)

func (q *inquiry) reachOf(s model.Stall) reach {
	// A member with several partitions is at fault itself only if several wait, and one with a single partition unless a record explains it.
	ofMember := func(s model.Stall) bool {
		return s.Whole && (len(s.Frozen) > 1 || len(s.Partitions) == 1 && !q.hasOddRecord(s.Frozen))
	}
	switch {
	case !slices.ContainsFunc(s.Frozen, func(p *model.Partition) bool { return p.Committed != nil }):
		return uncommitted
	case ofMember(s) && q.Total().LastMove() <= -min(s.Still/2, s.Limit):
		return wholeGroup
	case ofMember(s) && s.Owner != nil:
		return oneMember
	}
	return onePartition
}

// judgeStalls answers for the stalls of one reach. It is open, with the check that settles it, until one has passed its limit.
func (q *inquiry) judgeStalls(r reach, check string, describe func([]model.Stall, []*model.Partition) *Finding) answer {
	stalls := model.Filter(q.Stalls(), func(s model.Stall) bool { return q.reachOf(s) == r })
	proven := model.Filter(stalls, model.Stall.Proven)
	if len(stalls) == 0 || q.Rebalancing() {
		return ruledOut
	}
	if len(proven) == 0 || r == wholeGroup && len(proven) < len(stalls) {
		rest := model.Most(stalls, 0, func(s model.Stall) float64 { return min(s.Limit, model.Deploy) - s.Still })
		q.watch(q.Watched.Seconds() + rest + 1)
		return open(check, rest)
	}
	var frozen []*model.Partition
	for _, s := range proven {
		frozen = append(frozen, s.Frozen...)
	}
	f, s := describe(proven, frozen), proven[0]
	f.note("No committed offset has advanced on %s %s. Lag there is %s.", nameAll(frozen), q.lasting(s.Still), records(model.Backlog(frozen)))
	if q.timed(f, "frozen_seconds", s.Still); s.LongestBatch > 0 {
		f.note("Before that, no record waited more than %s for the next commit.", span(s.LongestBatch))
	}
	notes, _ := q.oddRecords(frozen)
	f.Evidence = append(f.Evidence, notes...)
	q.doubtSilence(f, s)
	q.blameDeploy(f)
	if r != uncommitted {
		f.avoid("Do not add consumers or partitions: nothing is short of capacity.", neverReset)
	}
	return holds(f)
}

// doubtSilence names what else keeps an owner from committing.
func (q *inquiry) doubtSilence(f *Finding, s model.Stall) {
	if q.Snapshots {
		f.rival("It commits rarely, is inside one very long batch, or waits behind a producer's open transaction, which a paste does not show.",
			"Paste again in five minutes. If the committed offset has advanced, it is not a stall.", slices.Concat([]string{healthy, "open-transaction", "rebalance-storm", "poll-interval-risk"}, shortages)...)
		f.rival("One record fails every time.", "", "poison-record", "partition-stalled", "member-stalled", "group-stalled")
		return
	}
	if s.Whole && len(s.Partitions) > len(s.Frozen) {
		f.rival("The owner itself is held up, and too few records have come to its other partitions to show it.", "Take a thread dump to see whether it is blocked.", healthy, "member-stalled")
	}
	if !s.Whole && (s.LongestBatch == 0 || s.Still < model.Several*model.Several*s.LongestBatch || len(s.Frozen) > model.Several) {
		f.rival("The owner is busy with its other partitions, and reads them in long turns.", "Check again after a few more of its batches.", slices.Concat([]string{healthy}, shortages)...)
	}
	if s.Owner == nil || !s.Whole || s.Silent() < s.Still/2 {
		return
	}
	if session := s.Owner.SessionTimeout.Seconds(); session > s.Silent() {
		q.watch(q.Watched.Seconds() + session - s.Silent() + model.Hiccup/2)
		f.rival("The process is gone, and its session has not run out yet.", "See whether it runs.", "no-consumers", "rebalance-storm")
	}
	if s.Owner.RebalanceTimeout == 0 || s.PollInterval() > s.Silent() {
		f.rival("One very long batch is still being processed.", "Take a thread dump, or check again after max.poll.interval.ms.", healthy, "rebalance-storm")
	}
}

// blameDeploy says so where the lag began when all members were replaced.
func (q *inquiry) blameDeploy(f *Finding) {
	if o, found := q.Onset(); found && o.Change == model.MembersChanged && o.Before <= o.After {
		f.advise("Roll that deploy back: the group kept up before it.", "")
	}
}

func (q *inquiry) hasOddRecord(parts []*model.Partition) bool {
	_, odd := q.oddRecords(parts)
	return odd
}
