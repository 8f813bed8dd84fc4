package rule

import (
	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
)

var pollIntervalExceeded = Rule{
	Code:     "poll-interval-exceeded",
	Signal:   "One member was removed for polling late within the last hour, by the group's history or by a log.",
	Unlike:   "Round after round of them, which is a storm; a member that never came back, which is stalled.",
	Measures: []Measure{memberLifetime},
	check:    checkPollIntervalExceeded,
}

func checkPollIntervalExceeded(q *inquiry) answer {
	rounds := model.Filter(q.PollTimeouts(), func(e observation.LogEvent) bool { return q.SinceLogged(e) <= observation.LogLookBack.Seconds() })
	f := newFinding(StatusWarn, "A batch took longer than max.poll.interval.ms, so its member left the group. What it had not committed is processed again.")
	_, stormed := q.Churn()
	if l, evicted := q.LastEviction(); evicted && !stormed {
		f.note("Member %s was removed %s, %s after its last commit, and has rejoined.", memberName(l.Member), q.when(l.Left), span(l.Held))
		f.rival("It hung, and was restarted or deployed anew.", pollLogCheck, healthy, "rebalance-storm")
	} else if len(rounds) == 1 && !q.Outdated(rounds[0]) {
		f.note("The logs show that once, which is no storm.")
	} else {
		return ruledOut
	}
	f.advise(q.smallerBatches(), "A redeploy, and more commits.")
	f.advise("Raise the poll interval only if a single record needs it, and give each call to another system a timeout below it.", "A hung member then blocks each rebalance for that long.")
	f.avoid("Do not change session.timeout.ms or the heartbeat: they do not govern the time between polls.")
	return holds(f)
}
