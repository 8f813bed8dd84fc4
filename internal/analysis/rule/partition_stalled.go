package rule

import (
	"kafkalag/internal/analysis/model"
)

var partitionStalled = Rule{
	Code:     "partition-stalled",
	Signal:   "One commit is frozen with records waiting, while its owner has no backlog on its other partitions. Or SmallRye logs a record that is not acknowledged.",
	Unlike:   "A hot partition, whose commit moves; a busy member, which reads its partitions in long turns.",
	Measures: []Measure{batchTime, lagFloor},
	Cure:     "Find what holds that partition.",
	check:    checkPartitionStalled,
}

func checkPartitionStalled(q *inquiry) answer {
	if f := q.loggedUnacknowledged(); f != nil {
		return holds(f)
	}
	return q.judgeStalls(onePartition, "Search the owner's log for an offset that fails again and again.", func(_ []model.Stall, frozen []*model.Partition) *Finding {
		f := newFinding(StatusError, "The commit on %s is frozen while the rest keeps up: a record that fails every time, a pause that was never lifted, or a bug in the client.", nameAll(frozen))
		f.note("The commit on %s stands at %d.", nameOf(frozen[0]), frozen[0].Position())
		f.Remedies = []Remedy{{Action: "Search the owner's log for that offset. With no error there, look for a pause() that has no resume(), or restart the owner."}, deadLetter}
		return f
	})
}
