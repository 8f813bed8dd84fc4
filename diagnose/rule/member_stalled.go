package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var memberStalled = Rule{
	Code:     "member-stalled",
	Signal:   "No commit of one member has moved for several times its longest batch while records wait for it, and the other members move.",
	Unlike:   "A slow member, whose commits move on one partition at a time; a rare slow record.",
	Explains: codes("poll-interval-exceeded"),
	Cure:     "Find what that member waits for.",
	Rivals: oneMember.withCommonRivals(Rival{
		Cause: "The member has only one partition, so one record that always fails would look the same.",
		Check: failingOffsetCheck, Codes: codes("partition-stalled", "poison-record"),
		RuledOut: func(g Group) bool {
			_, proven := oneMember.stalls(g)
			return !list.Any(proven, func(s measure.Stall) bool { return len(s.Frozen) == 1 })
		},
	}),
	Check: checkMemberStalled,
}

var memberHangs = Rule{
	Code: memberStalled.Code, Explains: memberStalled.Explains,
	Signal: "Or it never came back from a poll timeout, or dumps show it blocked for a minute.",
	Rivals: []Rival{{
		Cause: "It is inside one very long batch or one slow call, and will return.", Check: "Compare two thread dumps, a few minutes apart.",
		Codes: codes(Healthy, "slow-processing", "poll-interval-exceeded"),
	}},
	Check: checkMemberHangs,
}

func checkMemberStalled(g Group) Answer {
	return oneMember.checkStalls(g, "Take a thread dump of the member that has stopped committing.", func(stalls []measure.Stall) *Finding {
		owners := series(stalls, func(s measure.Stall) string { return ownerName(s.Flow) })
		f := newFinding(StatusError, "The committed offsets of %s are not advancing. Those of the other members are.", owners)
		f.Remedies = []Remedy{threadDump}
		f.advise("Then restart that member alone. If the partitions' next owner stalls too, a record is at fault.",
			"A rebalance, and its uncommitted records are processed again.")
		return f
	})
}

func checkMemberHangs(g Group) Answer {
	const blockedFor = 60.0 // seconds
	var f *Finding
	blocked := list.Filter(g.Threads, func(t observation.Thread) bool {
		return !t.Polling && !t.Doubtful && len(t.Code) > 0 && t.Still.Seconds() >= blockedFor
	})
	switch e, neverRejoined := g.Logged.NeverRejoined(); {
	case neverRejoined:
		f = newFinding(StatusError, "Member %s left the group on a poll timeout and has not come back, although its process runs: "+
			"its handler hangs, or its thread has died.", quote.Name(e.Client))
		f.note("Its log goes on for %s after the timeout, with no attempt to rejoin.", Span(e.BeforeEnd))
		f.Remedies = []Remedy{threadDump}
	case len(blocked) > 0 && (!g.Known.History || len(g.Stalls) > 0 || g.HaltedFor > 0):
		f = newFinding(StatusError, "A consumer has been blocked in one call for %s, and does not poll.", words.Duration(blocked[0].Still))
	default:
		return ruledOut
	}
	f.advise("Then restart that member alone.", "A rebalance, and its batch in hand is processed again.")
	f.avoid("Do not add consumers or raise the poll interval: a hung member would only hold its partitions for longer.", neverReset)
	return holds(f)
}
