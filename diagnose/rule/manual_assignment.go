package rule

import (
	"kafkalag/diagnose/model"
)

var manualAssignment = Rule{
	Code:     "manual-assignment",
	Signal:   "The group has no members and yet commits: its consumers assign partitions themselves, as Flink and Spark do.",
	Unlike:   "A group with no consumers; an operator's reset, which is a single commit.",
	Measures: []Measure{memberLifetime},
	Explains: []string{"eager-rebalancing"},
	check:    checkManualAssignment,
}

func checkManualAssignment(q *inquiry) answer {
	if !q.Manual {
		return ruledOut
	}
	f := newFinding(StatusOK, "The consumers assign partitions themselves and use the group only for offsets, so Empty is its normal state.")
	f.note("It has no members, and last committed %s.", q.when(model.Most(q.Read, q.From, (*model.Partition).LastCommit)))
	if q.CommitInterval() == 0 {
		f.rival("Members came and went unseen, or an operator moved the offsets.", "See whether a job that assigns partitions itself uses this group id.", "rebalance-storm", "poison-record", "offsets-skipped")
	}
	f.avoid("Do not delete the group or reset its offsets. It is in use, but Kafka will not stop you while it is Empty.")
	return holds(f)
}
