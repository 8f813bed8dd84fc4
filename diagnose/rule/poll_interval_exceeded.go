package rule

import "kafkalag/internal/observation"

var pollIntervalExceeded = Rule{
	Code:   "poll-interval-exceeded",
	Signal: "One member was removed for polling late within the last hour, by the group's history or by a log.",
	Unlike: "Round after round of them, which is a storm; a member that never came back, which is stalled.",
	Rivals: []Rival{{
		Cause: "It hung, and was restarted or deployed anew.", Check: pollLogCheck, Codes: codes(Healthy, "rebalance-storm"),
		RuledOut: func(g Group) bool { return g.Logged.PollTimeouts() > 0 },
	}},
	Check: checkPollIntervalExceeded,
}

func checkPollIntervalExceeded(g Group) Answer {
	f := newFinding(StatusWarn, "A batch took longer than max.poll.interval.ms, so its member left the group. "+
		"What it had not committed is processed again.")
	switch d := g.LastEviction; {
	case g.State == observation.Empty && g.HaltedFor > 0: // it has not come back, so a smaller batch is no cure
		return ruledOut
	case d != nil && g.LastStorm == nil:
		f.note("Member %s was removed %s, %s after its last commit, and has rejoined.", memberName(d.Member), g.When(d.Left), Span(d.Held))
	case g.Logged.PollTimeouts() == 1 && !g.Logged.Outdated:
		f.note("The logs show that once, which is no storm.")
	default:
		return ruledOut
	}
	f.Remedies = []Remedy{smallerBatches(g), longerPollInterval}
	f.avoid("Do not change session.timeout.ms or the heartbeat: they do not govern the time between polls.")
	return holds(f)
}
