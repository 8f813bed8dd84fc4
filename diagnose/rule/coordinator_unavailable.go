package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var coordinatorUnavailable = Rule{
	Code:   "coordinator-unavailable",
	Signal: "The coordinator cannot be reached, or the group's partition of the offsets log has no leader or too few replicas in sync.",
	Unlike: "A storm that the clients cause.",
	Explains: slices.Concat(
		codes("scheduled-consumer", "poison-record", "rebalance-storm", "no-consumers", "rebalance-blocked", "unowned-partitions"), Symptoms),
	Cure: "Restore the brokers first.",
	Rivals: []Rival{{
		Cause: "The coordinator is only moving, or cannot be reached from this machine.",
		Check: "Check again in a minute, and see whether the consumers log coordinator errors.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return replicaFault(g.OffsetsPartition) != "" },
	}},
	Check: checkCoordinatorUnavailable,
}

var coordinatorRefuses = Rule{
	Code: coordinatorUnavailable.Code, Explains: coordinatorUnavailable.Explains,
	Signal: "Or a log shows refusal after refusal.",
	Rivals: []Rival{{
		Cause:    "The brokers are up, and a proxy spreads the consumers' connections over them.",
		Check:    "See whether the consumers reach each broker at its advertised address.",
		RuledOut: func(g Group) bool { _, found := unstoredAssignments(g); return found },
	}, {
		Cause: "The brokers are up, and the assignment is over max.message.bytes of __consumer_offsets.", Check: "Read the error in that line.",
		RuledOut: func(g Group) bool { _, found := unstoredAssignments(g); return !found },
	}},
	Check: checkCoordinatorRefuses,
}

const describeOffsetsLog = "kafka-topics.sh " + broker + " --describe --topic __consumer_offsets"

func checkCoordinatorUnavailable(g Group) Answer {
	fault := replicaFault(g.OffsetsPartition)
	if fault == "" && g.CoordinatorError == "" {
		return ruledOut
	}
	f := newFinding(StatusStop, "The cluster cannot coordinate this group, so its members can neither commit nor rebalance.")
	if fault != "" {
		f.note("Its partition of __consumer_offsets %s.", fault)
	}
	if g.CoordinatorError != "" {
		f.note("A request for the group returned: %s.", g.CoordinatorError)
	}
	f.Remedies = []Remedy{{Action: "Bring back the brokers that hold that partition.", Command: describeOffsetsLog, ReadOnly: true}}
	f.avoid("Do not restart or tune the consumers: they are not at fault, and could not rejoin.", neverReset)
	return holds(f)
}

func unstoredAssignments(g Group) (measure.Repetition, bool) {
	r := g.Logged.Repeating(observation.LogUnstored)
	return r, r.Count >= repeatedFailures && r.Lasted >= measure.ShortPause
}

func checkCoordinatorRefuses(g Group) Answer {
	const coordinatorMoves = 60.0 // seconds, at most
	r, unstored := unstoredAssignments(g)
	what := "the coordinator could not store the assignment, and began another rebalance"
	remedy := "Restore the replicas of __consumer_offsets, or raise its max.message.bytes if the assignment is too large."
	if !unstored {
		r = g.Logged.Repeating(observation.LogNoCoordinator, observation.LogJoined)
		what = "a broker answered that it is not the group's coordinator, or not ready"
		remedy = "Bring back the brokers that hold the group's partition of __consumer_offsets."
	}
	if !unstored && r.Lasted < coordinatorMoves || g.Known.History && measure.Advance(g.Read, -r.Lasted, 0) > 0 {
		return ruledOut
	}
	f := newFinding(StatusStop, "The cluster does not coordinate this group, so its members can neither commit nor rebalance.")
	f.note("The log shows %s in %s that %s.", words.Count(r.Count, "time"), Span(r.Lasted), what)
	f.Remedies = []Remedy{{Action: remedy, Command: describeOffsetsLog, ReadOnly: true}}
	f.avoid("Do not tune the consumers: no timeout or batch size cures this.", neverReset)
	return holds(f)
}
