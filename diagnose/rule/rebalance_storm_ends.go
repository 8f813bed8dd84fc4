package rule

import (
	"fmt"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// lastDeparture is the latest that ended in the storm's commonest way, or the zero one where members only rejoin.
func lastDeparture(s *measure.Storm) measure.Departure {
	if alike := s.Alike(); len(alike) > 0 {
		return alike[len(alike)-1]
	}
	return measure.Departure{}
}

const giveLogs = "Give the consumers' and the coordinator's INFO logs. They show whether it is a poll timeout, a session timeout " +
	"or a restart. Do not rely on CommitFailedException: it blames max.poll.interval.ms whatever removed the member."

// timeoutsAreAssumed reports whether members seem to have died or closed only because they left before the default poll interval.
func timeoutsAreAssumed(s *measure.Storm) bool {
	byDefaults := s.End == measure.SessionTimeout || s.End == measure.Closed && s.Held() >= measure.ShortestTimeout
	return byDefaults && s.Log == nil && lastDeparture(s).Member.RebalanceTimeout == 0
}

// explainEnds completes the message, and gives the remedies for the way in which members leave.
func explainEnds(g Group, f *Finding) {
	s, last := g.Storm, lastDeparture(g.Storm)
	poll, session := last.Member.RebalanceTimeout, last.Member.SessionTimeout
	switch {
	case len(s.Departures) == 0 && s.InHistory && len(g.Members) == 0: // they come and go between two samples
		f.Message += ". The data supplied does not show why."
		f.advise(giveLogs, "")
	case len(s.Departures) == 0:
		f.Message = "The same members keep rebalancing the group."
		f.advise(`Search the consumers' logs for "Request joining group due to". `+
			"Usual causes: a changing subscription, changing topics that match a pattern, or enforceRebalance().", "")
	case s.End == measure.PollTimeout && g.Kind.Live.NoWatchdog:
		f.Message += ", because they are too busy to rejoin within the rebalance timeout."
		noteLasted(f, s, "which is their rebalance timeout", poll)
		f.advise("Take fewer records at a time, so that a batch ends within half the rebalance timeout.", "A redeploy.")
	case s.End == measure.PollTimeout:
		f.Message += ", because a batch takes longer than max.poll.interval.ms."
		noteLasted(f, s, "which is their max.poll.interval.ms", poll)
		adviseSmallerBatches(g, f)
		f.avoid("Do not change session.timeout.ms or the heartbeat: they do not govern the time between polls.")
	case timeoutsAreAssumed(s):
		f.Message += "."
		noteLasted(f, s, "", 0)
		f.note("Their timeouts are hidden. With Kafka's defaults that is %s, and with a short max.poll.interval.ms a slow batch.",
			endNames[s.End])
		f.advise(giveLogs, "")
		f.advise("If they show no poll timeout, find what kills or restarts the processes: a crash, the memory limit or a probe.", "")
	case s.End == measure.SessionTimeout:
		f.Message += ", because their heartbeats stop."
		noteLasted(f, s, "which is their session timeout", session)
		f.advise("Find what kills or freezes the processes: out-of-memory kills, failed liveness probes, long garbage collections, "+
			"or, in KafkaJS and aiokafka, a handler that blocks the heartbeat. "+
			"If the processes kept running, look at the network and the coordinator's broker.", "")
		f.avoid("Do not raise session.timeout.ms for a process that dies: its partitions would only wait longer.")
	case s.End == measure.Closed, s.End == measure.UnknownEnd && !last.Rough && !last.Untimed && last.Silence < poll.Seconds()/2:
		f.Message += ", and no timeout is at fault: they are being closed or restarted."
		noteLasted(f, s, "within their max.poll.interval.ms", poll)
		f.advise("Find what restarts them: a crash loop, a failing liveness probe, an autoscaler that "+
			"flaps, or code that makes a new consumer for each task. Check the service's exit codes and last log lines.", "")
		f.avoid("Do not change timeouts or the batch size: they are not why the members leave.")
	case s.InHistory && !last.Rough && !last.Untimed:
		f.Message += "."
		noteLasted(f, s, "", 0)
		f.note("If that is the service's max.poll.interval.ms, its batches take too long.")
		// Smaller batches do nothing for members that are closed, or that die and wait out their session.
		if !last.Evicted {
			f.advise(giveLogs, "")
		}
		adviseSmallerBatches(g, f)
	default:
		f.Message += ". The data supplied does not show why."
		f.advise(giveLogs, "")
	}
}

// noteLasted compares the members' last batch with a timeout, where the group's history times it.
func noteLasted(f *Finding, s *measure.Storm, relation string, timeout time.Duration) {
	last, compared := lastDeparture(s), ""
	if !s.InHistory || last.Rough {
		return
	}
	if timeout > 0 {
		compared = fmt.Sprintf(", %s of %s", relation, words.Millis(timeout))
	}
	f.note("Of the %d members that left, %d did so after about %s%s.", len(s.Departures), len(s.Alike()), Span(s.Held()), compared)
	if f.number("member_lasted_seconds", s.Held()); last.Member.RebalanceTimeout > 0 {
		f.number("rebalance_timeout_ms", float64(last.Member.RebalanceTimeout.Milliseconds()))
	}
}

func adviseSmallerBatches(g Group, f *Finding) {
	if bound := g.Storm.BatchAtMost(); bound > 0 {
		f.note("They came back %s after starting their last batch, so a batch takes at most that.", Span(bound))
		f.number("batch_at_most_seconds", bound)
	}
	f.Remedies = append(f.Remedies, smallerBatches(g), longerPollInterval)
}

var longerPollInterval = Remedy{
	Action: "Raise the poll interval only if a single record needs it, and give each call to another system a timeout below it.",
	Cost:   "A hung member then blocks each rebalance for that long.",
}

func smallerBatches(g Group) Remedy {
	r := Remedy{Cost: "A redeploy. A service that commits after each poll commits more often."}
	switch {
	case g.Kind.PollsWithinBatch:
		r = Remedy{Action: "Raise max.poll.interval.ms to twice the slowest record or punctuation: " +
			"Kafka Streams polls within a batch, so a smaller one changes nothing.", Cost: longerPollInterval.Cost}
	case g.Kind.Has(clients.MaxPollRecords):
		r.Action = g.Sprintf("Lower %s until a full batch takes at most half the poll interval. %s works it out and gives the diff.",
			g.Kind.Name(clients.MaxPollRecords), ref.TuneConsumer)
	default:
		r.Action = "Take fewer records between two polls, so that they are done within half the poll interval. " +
			"This client has no max.poll.records: the batch is set in the code."
	}
	return r
}
