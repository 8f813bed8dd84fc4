package rule

import (
	"kafkalag/diagnose/model"
)

var neverCommitted = Rule{
	Code:     "never-committed",
	Signal:   "Assigned partitions take records and have no commit, long after their owner got them.",
	Unlike:   "An empty or idle topic; a member that has just started, or is still busy with its other partitions.",
	Measures: []Measure{batchTime},
	Cure:     "The code must commit.",
	check:    checkNeverCommitted,
}

func checkNeverCommitted(q *inquiry) answer {
	const check = "See whether the service is processing records, and whether it commits after the next record."
	// A consumer that began at the end has nothing to commit until a record comes.
	bare := model.Filter(model.PartitionsIn(q.Working()), func(p *model.Partition) bool {
		return p.Committed == nil && q.InputRate([]*model.Partition{p}, -q.Stable(), 0).Value > 0
	})
	// A paste does not show where a log starts, so there such partitions have no backlog to stall on.
	if q.Snapshots && q.Timed && len(bare) > 0 && q.Stable() >= model.LongestCommitInterval && len(q.Behind()) == 0 {
		f := noCommit(bare)
		f.note("The partitions received records and kept their owners %s.", q.lasting(q.Stable()))
		f.rival("It commits very rarely, or is inside its first batch.", check, healthy, "rebalance-storm", "group-stalled")
		return holds(f)
	}
	a := q.judgeStalls(uncommitted, check, func(_ []model.Stall, frozen []*model.Partition) *Finding { return noCommit(frozen) })
	if a.finding != nil && len(bare) == 0 {
		return open(check, 0)
	}
	return a
}

func noCommit(parts []*model.Partition) *Finding {
	f := newFinding(StatusWarn, "The group has no commit on %s, so its lag there is unknown, and a restart would skip or replay the data.", nameAll(parts))
	f.number("partitions", float64(len(parts)))
	f.advise("If auto commit is off, make the code commit after each batch is processed. If the service keeps its offsets elsewhere, nothing is wrong, but Kafka cannot show its lag.", "")
	f.avoid("Do not restart the consumers before you have checked auto.offset.reset.")
	return f
}
