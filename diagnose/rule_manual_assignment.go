package diagnose

import "kafkalag/internal/words"

var manualAssignment = rule{
	code:     "manual-assignment",
	signal:   "The group has no members and yet commits: its consumers assign partitions themselves, as Flink and Spark do.",
	unlike:   "A group with no consumers.",
	explains: []string{"eager-rebalancing"},
	check:    checkManualAssignment,
}

func checkManualAssignment(f *facts, _ *Needs) *Finding {
	if !f.manual {
		return nil
	}
	finding := newFinding(StatusOK, cadenceOf(f.History, f.read) > 0, "The consumers assign partitions themselves and use the group only for offsets, so Empty is its normal state.")
	finding.note("It has no members, and last committed %s ago.", words.Duration(f.At.Sub(lastCommit(f.read))))
	finding.Avoid = []string{"Do not delete the group or reset its offsets: Kafka allows both while it is Empty."}
	return finding
}
