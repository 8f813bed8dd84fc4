package rule

import (
	"kafkalag/diagnose/model"
	"kafkalag/internal/text/words"
)

var pollIntervalRisk = Rule{
	Code:     "poll-interval-risk",
	Signal:   "Batches from a backlog take 80% of the poll interval or more.",
	Unlike:   "Rare commits on a timer, or that clear the lag, which are no batches.",
	Measures: []Measure{batchTime},
	check:    checkPollIntervalRisk,
}

// riskyShare of the poll interval leaves less room than the time of a batch commonly varies by.
const riskyShare = 0.8

func checkPollIntervalRisk(q *inquiry) answer {
	var worst *model.Assignment
	var batch float64
	var mayBeTimer bool
	for _, a := range q.Working() {
		// A member that stays in the group through a longer gap polls in between.
		long, timer := a.BatchesOver(riskyShare * a.PollInterval())
		if took := model.Median(long); a.Owner != nil && a.Trend != model.Delayed && took <= a.PollInterval()+q.History.Resolution.Seconds() && took > batch {
			worst, batch, mayBeTimer = a, took, timer
		}
	}
	if !hasPollWatchdog(q.LikelyClient()) {
		return ruledOut
	}
	if worst == nil {
		for _, a := range q.Working() {
			if took := a.LatestBacklogWait(); a.Owner != nil && a.Trend != model.Delayed && took >= riskyShare*a.PollInterval() && took <= a.PollInterval() {
				return open("One commit came after "+span(took)+", which is near max.poll.interval.ms. See whether the next full batch takes as long.", a.PollInterval())
			}
		}
		return ruledOut
	}
	if mayBeTimer {
		return open("Commits are "+span(batch)+" apart, which is near max.poll.interval.ms. See whether that is one batch or the commit interval.", 0)
	}
	if worst.Owner.RebalanceTimeout == 0 && len(q.allShortfalls()) > 0 {
		return ruledOut // a guess at the poll interval must not cloud a fault that is shown
	}
	f := newFinding(StatusWarn, "A batch takes %s, which is %.0f%% of max.poll.interval.ms. If a batch exceeds it, the member is removed from the group.", span(batch), 100*batch/worst.PollInterval())
	f.note("That is the time between two commits of member %s while it has a backlog. Its max.poll.interval.ms is %s.", ownerName(worst), words.Millis(model.Duration(worst.PollInterval())))
	f.number("batch_seconds", batch)
	f.number("rebalance_timeout_ms", 1000*worst.PollInterval())
	if worst.Owner.RebalanceTimeout == 0 {
		f.rival("Its poll interval is longer than Kafka's default, which was assumed.", "See what max.poll.interval.ms is in the service's config.", healthy)
	} else {
		f.rival("It polls more often than it commits.", "See whether the code commits after each poll.", healthy)
	}
	f.advise(q.smallerBatches(), "A redeploy. A service that commits after each poll commits more often.")
	return holds(f)
}
