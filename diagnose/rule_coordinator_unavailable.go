package diagnose

import "slices"

var coordinatorUnavailable = rule{
	code:     "coordinator-unavailable",
	signal:   "The coordinator cannot be reached, or the group's partition of the offsets log has no leader or too few replicas in sync.",
	unlike:   "A storm that the clients cause.",
	explains: slices.Concat([]string{"no-consumers", "poison-record", "rebalance-storm", "rebalance-blocked", "unowned-partitions"}, symptoms),
	check:    checkCoordinatorUnavailable,
}

func checkCoordinatorUnavailable(f *facts, _ *Needs) *Finding {
	fault := f.OffsetsPartition.fault()
	if fault == "" && f.Group.CoordinatorError == "" {
		return nil
	}
	finding := newFinding(StatusStop, fault != "", "The cluster cannot coordinate this group, so its members can neither commit nor rebalance.")
	if fault != "" {
		finding.note("Its partition of __consumer_offsets %s.", fault)
	}
	if f.Group.CoordinatorError != "" {
		finding.note("Asking its coordinator gave: %s.", f.Group.CoordinatorError)
	}
	if fault == "" {
		finding.Alternative = &Alternative{"The coordinator is only moving, or cannot be reached from this machine.", "Call again in a minute, and see whether the consumers log coordinator errors."}
	}
	finding.Remedies = []Remedy{{Action: "Bring back the brokers that hold that partition.", Command: "kafka-topics.sh " + broker + " --describe --topic __consumer_offsets"}}
	finding.Avoid = []string{"Do not restart or tune the consumers: they are not at fault, and could not rejoin.", neverReset}
	return finding
}
