package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var rebalanceBlocked = Rule{
	Code:     "rebalance-blocked",
	Signal:   "One rebalance stays open among the same members, for several times their longest batch.",
	Unlike:   "Many short rebalances, which can look like one; a rebalance that waits for one long batch.",
	Explains: slices.Concat(codes("unowned-partitions", "idle-members"), Symptoms),
	Rivals: []Rival{{
		Cause: "One batch takes far longer than the earlier ones, and the rebalance ends with it.",
		Check: "Take a thread dump of the member that blocks the rebalance.",
		Codes: codes(Healthy, "too-few-consumers", "slow-processing", "rebalance-storm"),
	}},
	Check: checkRebalanceBlocked,
}

var memberDoesNotRejoin = Rule{
	Code: rebalanceBlocked.Code, Explains: rebalanceBlocked.Explains, Rivals: rebalanceBlocked.Rivals,
	Signal: "Or a client's heartbeats keep hearing of a rebalance, which its polling thread does not join.",
	Check:  checkMemberDoesNotRejoin,
}

const othersOnlyWait = "Do not restart the other members or add any: they are only waiting."

func checkRebalanceBlocked(g Group) Answer {
	if !g.Rebalancing || len(g.Members) == 0 {
		return ruledOut
	}
	lasted := g.InStateFor
	if limit := g.RebalanceLimit(); lasted < limit {
		return undecided("A rebalance waits for each member to finish its batch and poll again. "+
			"Take a thread dump of a member that has stopped committing.", limit-lasted).watching(Longer)
	}
	f := newFinding(StatusError, "A rebalance cannot finish, because a member does not answer: "+
		"it is inside a long batch, hung, or dead with its session still open.")
	if measure.Advance(g.Read, -lasted, 0) == 0 && g.Total.Lag > 0 {
		f.Status = StatusStop
	}
	f.note("The group has been %s for at least %s, with the same %s.", quote.Text(g.State),
		Span(lasted), words.Count(len(g.Members), "member"))
	f.number("open_seconds", lasted)
	if awaited := list.Filter(g.Members, func(m observation.Member) bool { return m.Revoking }); len(awaited) > 0 {
		f.note("It waits for %s to give up partitions.", series(awaited, memberName))
	} else if silent := firstSilent(g); silent != nil {
		f.note("It probably waits for %s, whose commits stopped first.", ownerName(silent.Flow))
	}
	if patience := list.Max(g.Members, 0, func(m observation.Member) float64 { return m.RebalanceTimeout.Seconds() }); patience > 0 {
		f.note("The coordinator waits for a live member for up to %s, the longest rebalance timeout.", Span(patience))
	}
	f.advise("Take a thread dump of the member that blocks the rebalance, then restart that one alone.",
		"Its uncommitted records are processed again.")
	f.advise(g.Sprintf("Keep batches small, and %s no higher than a batch needs. %s sizes both.",
		g.Kind.Name(g.Kind.Limits[0]), ref.TuneConsumer), "")
	f.avoid(othersOnlyWait, neverReset)
	return holds(f)
}

// firstSilent finds the member that stopped committing clearly before all others, or nil.
func firstSilent(g Group) *measure.Assignment {
	const clearly = 2.0 // seconds
	waiting := withLag(g)
	list.SortBy(waiting, func(a *measure.Assignment) float64 { return a.LastMove })
	if len(waiting) == 0 || !g.Known.EachCommit || len(waiting) > 1 && waiting[1].LastMove <= waiting[0].LastMove+clearly {
		return nil
	}
	return waiting[0]
}

func checkMemberDoesNotRejoin(g Group) Answer {
	const usualRebalance = 60.0 // seconds, at most
	r := g.Logged.Repeating(observation.LogRebalancing, observation.LogPolled, observation.LogJoined, observation.LogPollTimeout)
	if r.Lasted < usualRebalance || g.Known.History {
		return ruledOut
	}
	who := "a member"
	if r.Last.Client != "" {
		who = quote.Name(r.Last.Client)
	}
	f := newFinding(StatusError, "A rebalance cannot finish, because %s does not poll: it is inside a long batch, or hung.", who)
	f.note("Its heartbeats were told to rejoin %s in %s, and it has not.", words.Count(r.Count, "time"), Span(r.Lasted))
	f.number("open_seconds", r.Lasted)
	f.advise("Take a thread dump of that member, then restart it alone.", "Its batch in hand is processed again.")
	f.avoid(othersOnlyWait, neverReset)
	return holds(f)
}
