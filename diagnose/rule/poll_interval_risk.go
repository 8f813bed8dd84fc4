package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/words"
)

var pollIntervalRisk = Rule{
	Code:   "poll-interval-risk",
	Signal: "Batches from a backlog take 80% of the poll interval or more, since the last deploy.",
	Unlike: "Rare commits on a timer, or that clear the lag, which are no batches.",
	Rivals: []Rival{{
		Cause: "Its poll interval is longer than Kafka's default, which was assumed.",
		Check: "See what max.poll.interval.ms is in the service's config.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return riskiest(g).Owner.RebalanceTimeout > 0 },
	}, {
		Cause: "It polls more often than it commits.", Check: "See whether the code commits after each poll.", Codes: codes(Healthy),
	}},
	Check: checkPollIntervalRisk,
}

// riskiest is the member with the longest of such batches, or nil. One that stays in the group through a longer gap polls in between.
func riskiest(g Group) (worst *measure.Assignment) {
	for _, a := range g.Working {
		if took := a.RiskyBatches.Seconds; took > 0 && took <= a.PollInterval()+g.Known.Resolution &&
			(worst == nil || took > worst.RiskyBatches.Seconds) {
			worst = a
		}
	}
	return worst
}

func checkPollIntervalRisk(g Group) Answer {
	worst := riskiest(g)
	switch {
	case g.Kind.Live.NoWatchdog:
		return ruledOut
	case worst == nil:
		return oneLongWait(g)
	case worst.RiskyBatches.MayBeTimer:
		return undecided("Commits are "+Span(worst.RiskyBatches.Seconds)+" apart, which is near max.poll.interval.ms. "+
			"See whether that is one batch or the commit interval.", 0)
	case worst.Owner.RebalanceTimeout == 0 && len(g.Shortfalls) > 0:
		return ruledOut // a guess at the poll interval must not cloud a fault that is shown
	}
	batch, poll := worst.RiskyBatches.Seconds, worst.PollInterval()
	f := newFinding(StatusWarn, "A batch takes %s, which is %.0f%% of max.poll.interval.ms. "+
		"If a batch exceeds it, the member is removed from the group.", Span(batch), 100*batch/poll)
	f.note("That is the time between two commits of member %s while it has a backlog. Its max.poll.interval.ms is %s.",
		ownerName(worst.Flow), words.Millis(measure.Duration(poll)))
	f.number("batch_seconds", batch)
	f.number("rebalance_timeout_ms", 1000*poll)
	f.Remedies = []Remedy{smallerBatches(g)}
	return holds(f)
}

func oneLongWait(g Group) Answer {
	for _, a := range g.Working {
		if poll := a.PollInterval(); a.BacklogWait >= measure.RiskyShare*poll && a.BacklogWait <= poll {
			return undecided("One commit came after "+Span(a.BacklogWait)+", which is near max.poll.interval.ms. "+
				"See whether the next full batch takes as long.", poll)
		}
	}
	return ruledOut
}
