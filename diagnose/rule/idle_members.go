package rule

import (
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var idleMembers = Rule{
	Code:     "idle-members",
	Signal:   "Members of a Stable group own no partition.",
	Unlike:   "Blank assignments in the middle of a rebalance.",
	Measures: []Measure{metadata},
	check:    checkIdleMembers,
}

func checkIdleMembers(q *inquiry) answer {
	idle, _ := q.IdleMembers()
	if q.Group.State != observation.Stable || !q.Consumes() || idle == 0 || len(q.Unowned()) > 0 {
		return ruledOut
	}
	f := newFinding(StatusOK, "Some members own no partition. They serve as spares, and add no throughput.")
	reads := ""
	if len(q.Read) > 0 {
		reads = "; the group reads " + words.Count(len(q.Read), "partition")
	}
	f.note("Idle members: %d of %d%s.", idle, len(q.Group.Members), reads)
	f.number("idle_members", float64(idle))
	return holds(f)
}
