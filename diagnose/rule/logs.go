package rule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// troubles are the kinds worth telling even where they make no finding.
var troubles = []struct {
	kind observation.LogKind
	text string
}{
	{observation.LogPollTimeout, "a member that left because a batch outlasted max.poll.interval.ms"},
	{observation.LogSessionTimeout, "a session that ran out for want of heartbeats"},
	{observation.LogNoAnswer, "a coordinator that did not answer heartbeats, which points to its broker or the network"},
	{observation.LogMissedRebalance, "a member that was too busy to rejoin within the rebalance timeout"},
	{observation.LogEvicted, "a member that was refused, as it was no longer in the group"},
	{observation.LogFenced, "a member that was fenced by another with its group.instance.id"},
	{observation.LogOtherProtocol, "a consumer that could not join, having no assignor in common with the members"},
	{observation.LogBadTimeout, "a consumer that could not join, its session.timeout.ms being outside the broker's range"},
	{observation.LogBadRecord, "a record that could not be read or handled"},
	{observation.LogRetried, "a record that was retried"},
	{observation.LogBatchRetried, "a batch that was retried"},
	{observation.LogSkipped, "a record that failed and was skipped"},
	{observation.LogUnconverted, "a record that Connect could not convert or transform"},
	{observation.LogUnacknowledged, "a record that was not acknowledged in time"},
	{observation.LogTaskKilled, "a Connect task that was killed"},
	{observation.LogNoCoordinator, "a broker that refused to coordinate the group"},
	{observation.LogUnstored, "an assignment that the coordinator could not store"},
	{observation.LogOutOfRange, "a position that was out of range"},
}

// logDigest is a sentence on the trouble that the logs show, with a space before it.
func (q *inquiry) logDigest() string {
	if q.Logs == nil {
		return ""
	}
	var told, quoted []string
	for _, trouble := range troubles {
		events := q.Logged(trouble.kind)
		if len(events) == 0 {
			if slices.Contains(q.Logs.Quoted, trouble.kind) {
				quoted = append(quoted, trouble.text)
			}
			continue
		}
		last, when := events[len(events)-1], ""
		if since, exact := q.PastedAfter(last.At); since >= time.Minute {
			if when = fmt.Sprintf(" (last %s before the latest paste)", words.Duration(since)); !exact {
				when = fmt.Sprintf(" (last %s before the latest paste, if both are in one time zone)", words.Duration(since))
			}
		} else if since := q.LogEnd(last.ByBroker).Sub(last.At); !last.At.IsZero() && since >= time.Minute {
			when = fmt.Sprintf(" (last %s before their end)", words.Duration(since))
		}
		told = append(told, trouble.text+when)
	}
	var digest string
	if len(told) > 0 {
		digest = " The logs show " + words.Series(told, fewNames) + "."
	}
	if len(quoted) > 0 {
		digest += " A message that is quoted tells of " + words.Series(quoted, fewNames) + "; only whole log lines show when and how often."
	}
	digest = cmp.Or(digest, " The log lines that were recognised show no timeout, eviction or bad record.")
	if count := q.Logs.Unrecognised; count > 0 {
		digest += fmt.Sprintf(" Read the warnings and errors that were not recognised: %s.", words.Count(count, "line"))
	}
	return digest
}

// noteLogged says how often a log shows something.
func noteLogged(f *Finding, c model.Churn, what string) {
	whose := "consumers'"
	if c.Log.ByBroker {
		whose = "coordinator's"
	}
	if c.Log.Timed {
		f.note("The %s log shows %s in %s, each with %s.", whose, words.Count(c.Rounds, "round"), span(c.Last-c.Start), what)
	} else {
		f.note("The %s log shows %s, each with %s. It has no times.", whose, words.Count(c.Rounds, "round"), what)
	}
	f.number("logged_rounds", float64(c.Rounds))
}
