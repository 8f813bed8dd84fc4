package rule

import (
	"kafkalag/diagnose/measure"
)

var manualAssignment = Rule{
	Code:   "manual-assignment",
	Signal: "The group has no members and yet commits: its consumers assign partitions themselves, as Flink and Spark do.",
	Unlike: "A group with no consumers; an operator's reset, which is a single commit.",
	Rivals: []Rival{{
		Cause:    "Members came and went unseen, or an operator moved the offsets.",
		Check:    "See whether a job that assigns partitions itself uses this group id.",
		Codes:    codes("rebalance-storm", "poison-record", "offsets-skipped"),
		RuledOut: func(g Group) bool { return g.Commits.Interval > 0 },
	}},
	Check: checkManualAssignment,
}

func checkManualAssignment(g Group) Answer {
	if !g.Manual {
		return ruledOut
	}
	f := newFinding(StatusOK, "The consumers assign partitions themselves and use the group only for offsets, so Empty is its normal state.")
	f.note("It has no members, and last committed %s.", g.When(max(g.Known.From, measure.LastCommit(g.Read))))
	f.avoid("Do not delete the group or reset its offsets. It is in use, but Kafka will not stop you while it is Empty.")
	return holds(f)
}
