package rule

import (
	"slices"

	"kafkalag/diagnose/model"
)

var memberStalled = Rule{
	Code:     "member-stalled",
	Signal:   "No commit of one member has moved for several times its longest batch while records wait for it, and the other members move. Or it never came back from a poll timeout, or dumps show it blocked for a minute.",
	Unlike:   "A slow member, whose commits move on one partition at a time; a rare slow record.",
	Measures: []Measure{batchTime},
	Explains: []string{"poll-interval-exceeded"},
	Cure:     "Find what that member waits for.",
	check:    checkMemberStalled,
}

func checkMemberStalled(q *inquiry) answer {
	return q.judgeStalls(oneMember, "Take a thread dump of the member that has stopped committing.", func(stalls []model.Stall, _ []*model.Partition) *Finding {
		f := newFinding(StatusError, "The committed offsets of %s are not advancing. Those of the other members are.", series(stalls, func(s model.Stall) string { return ownerName(s.Assignment) }))
		if slices.ContainsFunc(stalls, func(s model.Stall) bool { return len(s.Frozen) == 1 }) {
			f.rival("The member has only one partition, so one record that always fails would look the same.", "See whether its log names the same offset again and again.", "partition-stalled", "poison-record")
		}
		f.Remedies = []Remedy{threadDump}
		f.advise("Then restart that member alone. If the partitions' next owner stalls too, a record is at fault.", "A rebalance, and its uncommitted records are processed again.")
		return f
	}).or(q.stalledInService())
}
