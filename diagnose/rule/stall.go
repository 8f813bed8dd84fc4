package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
)

// threadDump is the check that tells why a live consumer makes no progress.
var threadDump = Remedy{
	Action: "Before restarting the consumer, take a thread dump and read its log. " +
		"Look for a blocked sink call, a lock, a retried record or a pause().",
}

// A stallScope is how much of the group a stall takes in.
type stallScope int

const (
	uncommitted stallScope = iota
	onePartition
	oneMember
	wholeGroup
)

func scopeOf(g Group, s measure.Stall) stallScope {
	// A member with several partitions is at fault itself only if several wait, and one with a single partition unless a record explains it.
	ofMember := s.AllAssigned && (len(s.Frozen) > 1 || len(s.Partitions) == 1 && !hasOddRecord(g, s.Frozen))
	switch {
	case !list.Any(s.Frozen, func(p *measure.Partition) bool { return p.Committed != nil }):
		return uncommitted
	case ofMember && g.AllSamples().Total.LastMove <= -min(s.NoAdvanceFor/2, s.Limit):
		return wholeGroup
	case ofMember && s.Owner != nil:
		return oneMember
	}
	return onePartition
}

func (r stallScope) stalls(g Group) (all, proven []measure.Stall) {
	all = list.Filter(g.Stalls, func(s measure.Stall) bool { return scopeOf(g, s) == r })
	return all, list.Filter(all, measure.Stall.Proven)
}

func frozenIn(stalls []measure.Stall) (frozen []*measure.Partition) {
	for _, s := range stalls {
		frozen = append(frozen, s.Frozen...)
	}
	return frozen
}

// checkStalls answers for the stalls of one scope. It is open, with the check that settles it, until one has passed its limit.
func (r stallScope) checkStalls(g Group, check string, describe func(proven []measure.Stall) *Finding) Answer {
	// A wait of longer than longestWait is not worth naming.
	const longestWait = 600.0
	all, proven := r.stalls(g)
	if len(all) == 0 || g.Rebalancing {
		return ruledOut
	}
	if len(proven) == 0 || r == wholeGroup && len(proven) < len(all) {
		rest := list.Max(all, 0, func(s measure.Stall) float64 { return min(s.Limit, longestWait) - s.NoAdvanceFor })
		return undecided(check, rest).watching(rest + 1)
	}
	f, s, frozen := describe(proven), proven[0], frozenIn(proven)
	f.note("No committed offset has advanced on %s %s. Lag there is %s.", Partitions(frozen),
		g.Lasting(s.NoAdvanceFor), records(measure.Backlog(frozen)))
	if f.number("frozen_seconds", g.Figure(s.NoAdvanceFor)); s.LongestBatch > 0 {
		f.note("Before that, no record waited more than %s for the next commit.", Span(s.LongestBatch))
	}
	noteOddRecords(g, f, frozen)
	blameDeploy(g, f)
	if r != uncommitted {
		f.avoid("Do not add consumers or partitions: nothing is short of capacity.", neverReset)
	}
	a := holds(f).needing(shapesOf(frozen))
	if left := sessionLeft(s); left > 0 {
		return a.watching(left + measure.ShortPause/2)
	}
	return a
}

// isSilent reports whether the owner has stopped committing altogether, repeats of an offset included.
func isSilent(s measure.Stall) bool {
	return s.Owner != nil && s.AllAssigned && s.NoCommitFor >= s.NoAdvanceFor/2
}

// sessionLeft is how long the group would still keep a silent owner whose process had died.
func sessionLeft(s measure.Stall) float64 {
	if !isSilent(s) {
		return 0
	}
	return s.Owner.SessionTimeout.Seconds() - s.NoCommitFor
}

// rivals are what else keeps an owner from committing, after a rule's own.
func (r stallScope) withCommonRivals(own ...Rival) []Rival {
	// A member that reads its partitions in turns comes back to one within batchesInTurn, and leaves no more than mostInTurn meanwhile.
	const batchesInTurn, mostInTurn = 9, 3
	unless := func(fits func(measure.Stall) bool) func(Group) bool {
		return func(g Group) bool {
			_, proven := r.stalls(g)
			return !g.Known.EachCommit || len(proven) == 0 || !fits(proven[0])
		}
	}
	commitsShow := func(g Group) bool { return g.Known.EachCommit }
	return append(own, []Rival{mayBeRestoring, {
		Cause: "It commits rarely, is inside one very long batch, or waits behind a producer's open transaction.",
		Check: "Look again in five minutes. If the committed offset has advanced, it is not a stall.", RuledOut: commitsShow,
		Codes: slices.Concat(codes(Healthy, "open-transaction", "rebalance-storm", "poll-interval-risk"), capacityCodes),
	}, {
		Cause: "One record fails every time.", Check: failingOffsetCheck, RuledOut: commitsShow,
		Codes: codes("poison-record", "partition-stalled", "member-stalled", "group-stalled"),
	}, {
		Cause: "The owner itself is held up, and too few records have come to its other partitions to show it.",
		Check: "Take a thread dump to see whether it is blocked.", Codes: codes(Healthy, "member-stalled"),
		RuledOut: unless(func(s measure.Stall) bool { return s.AllAssigned && len(s.Partitions) > len(s.Frozen) }),
	}, {
		Cause: "The owner is busy with its other partitions, and reads them in long turns.",
		Check: "Check again after a few more of its batches.", Codes: slices.Concat(codes(Healthy), capacityCodes),
		RuledOut: unless(func(s measure.Stall) bool {
			return !s.AllAssigned && (s.LongestBatch == 0 || s.NoAdvanceFor < batchesInTurn*s.LongestBatch || len(s.Frozen) > mostInTurn)
		}),
	}, {
		Cause: "The process is gone, and its session has not run out yet.", Check: "See whether it runs.",
		Codes:    codes("no-consumers", "rebalance-storm"),
		RuledOut: unless(func(s measure.Stall) bool { return sessionLeft(s) > 0 }),
	}, {
		Cause: "One very long batch is still being processed.", Check: "Take a thread dump, or check again after max.poll.interval.ms.",
		Codes: codes(Healthy, "rebalance-storm"),
		RuledOut: unless(func(s measure.Stall) bool {
			return isSilent(s) && (s.Owner.RebalanceTimeout == 0 || s.PollInterval() > s.NoCommitFor)
		}),
	}}...)
}

const failingOffsetCheck = "Search the owner's log for an offset that fails again and again."

// blameDeploy says so where the lag began when all members were replaced.
func blameDeploy(g Group, f *Finding) {
	if o := g.Onset; o != nil && o.Change == measure.MembersChanged && o.Before <= o.After {
		f.advise("Roll that deploy back: the group kept up before it.", "")
	}
}
