package rule

import (
	"kafkalag/diagnose/model"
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
		f := newFinding(StatusError, "The committed offset on %s is stuck while the other partitions keep up. Possible causes: a record that always fails, pause() without resume(), or a client bug.", nameAll(frozen))
		f.note("The committed offset on %s is %d.", nameOf(frozen[0]), frozen[0].Position())
		f.Remedies = []Remedy{{Action: "Search the owner's log for that offset. With no error there, look for a pause() that has no resume(), or restart the owner."}, deadLetter}
		return f
	})
}
