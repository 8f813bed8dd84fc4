package rule

import (
	"slices"
)

var coordinatorUnavailable = Rule{
	Code:     "coordinator-unavailable",
	Signal:   "The coordinator cannot be reached, or the group's partition of the offsets log has no leader or too few replicas in sync. Or a log shows refusal after refusal.",
	Unlike:   "A storm that the clients cause.",
	Measures: []Measure{metadata},
	Explains: slices.Concat([]string{"scheduled-consumer", "poison-record", "rebalance-storm", "no-consumers", "rebalance-blocked", "unowned-partitions"}, symptoms),
	Cure:     "Restore the brokers first.",
	check:    checkCoordinatorUnavailable,
}

func checkCoordinatorUnavailable(q *inquiry) answer {
	fault := replicaFault(q.OffsetsPartition)
	if fault == "" && q.Group.CoordinatorError == "" {
		return q.loggedRefusals()
	}
	f := newFinding(StatusStop, "The cluster cannot coordinate this group, so its members can neither commit nor rebalance.")
	if fault != "" {
		f.note("Its partition of __consumer_offsets %s.", fault)
	} else {
		f.rival("The coordinator is only moving, or cannot be reached from this machine.", "Check again in a minute, and see whether the consumers log coordinator errors.", healthy)
	}
	if q.Group.CoordinatorError != "" {
		f.note("A request for the group returned: %s.", q.Group.CoordinatorError)
	}
	f.Remedies = []Remedy{{Action: "Bring back the brokers that hold that partition.", Command: "kafka-topics.sh " + broker + " --describe --topic __consumer_offsets"}}
	f.avoid("Do not restart or tune the consumers: they are not at fault, and could not rejoin.", neverReset)
	return holds(f)
}
