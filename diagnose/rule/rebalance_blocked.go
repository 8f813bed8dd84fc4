package rule

import (
	"cmp"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var rebalanceBlocked = Rule{
	Code:     "rebalance-blocked",
	Signal:   "One rebalance stays open among the same members, for several times their longest batch.",
	Unlike:   "Many short rebalances, which can look like one; a rebalance that waits for one long batch.",
	Measures: []Measure{batchTime},
	Explains: slices.Concat([]string{"unowned-partitions", "idle-members"}, symptoms),
	check:    checkRebalanceBlocked,
}

func checkRebalanceBlocked(q *inquiry) answer {
	if !q.Rebalancing() || len(q.Group.Members) == 0 {
		return q.loggedBlock()
	}
	lasted, limit := q.SameMembersFor(), q.RebalanceLimit()
	if lasted < limit || !q.Timed {
		q.watchLonger()
		return open("A rebalance waits for each member to finish its batch and poll again. Take a thread dump of a member that has stopped committing.", limit-lasted).or(q.loggedBlock().finding)
	}
	f := newFinding(StatusError, "A rebalance cannot finish, because a member does not answer: it is inside a long batch, hung, or dead with its session still open.")
	if model.Advance(q.Read, -lasted, 0) == 0 && q.Total().Lag > 0 {
		f.status = StatusStop
	}
	f.note("The group has been %s for at least %s, with the same %s.", quote.Text(q.Group.State), span(lasted), words.Count(len(q.Group.Members), "member"))
	f.number("open_seconds", lasted)
	if awaited := model.Filter(q.Group.Members, func(m observation.Member) bool { return m.Revoking }); len(awaited) > 0 {
		f.note("It waits for %s to give up partitions.", series(awaited, memberName))
	} else if silent := q.firstSilent(); silent != nil {
		f.note("It probably waits for %s, whose commits stopped first.", ownerName(silent))
	}
	if patience := model.Most(q.Group.Members, 0, func(m observation.Member) float64 { return m.RebalanceTimeout.Seconds() }); patience > 0 {
		f.note("The coordinator waits for a live member for up to %s, the longest rebalance timeout.", span(patience))
	}
	f.rival("One batch takes far longer than the earlier ones, and the rebalance ends with it.", "Take a thread dump of the member that blocks the rebalance.", healthy, "too-few-consumers", "slow-processing", "rebalance-storm")
	f.advise("Take a thread dump of the member that blocks the rebalance, then restart that one alone.", "Its uncommitted records are processed again.")
	f.advise(q.Sprintf("Keep max.poll.records low, and max.poll.interval.ms no higher than a batch needs. %s sizes both.", ref.TuneConsumer), "")
	f.avoid("Do not restart the other members or add any: they are only waiting.", neverReset)
	return holds(f)
}

// firstSilent finds the member that stopped committing clearly before all others, or nil.
func (q *inquiry) firstSilent() *model.Assignment {
	waiting := model.Filter(q.Working(), func(a *model.Assignment) bool { return a.Lag > 0 })
	slices.SortFunc(waiting, func(a, b *model.Assignment) int { return cmp.Compare(a.LastMove(), b.LastMove()) })
	if len(waiting) == 0 || q.Snapshots || len(waiting) > 1 && waiting[1].LastMove() <= waiting[0].LastMove()+model.ClockSlack {
		return nil
	}
	return waiting[0]
}
