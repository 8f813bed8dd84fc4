package rule

import (
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var idleMembers = Rule{
	Code:   "idle-members",
	Signal: "Members of a Stable group own no partition.",
	Unlike: "Blank assignments in the middle of a rebalance.",
	Check:  checkIdleMembers,
}

func checkIdleMembers(g Group) Answer {
	idle := g.IdleMembers
	if g.State != observation.Stable || !g.Consumes() || idle == 0 || len(g.Unowned()) > 0 {
		return ruledOut
	}
	f := newFinding(StatusOK, "Some members own no partition. They serve as spares, and add no throughput.")
	reads := ""
	if len(g.Read) > 0 {
		reads = "; the group reads " + words.Count(len(g.Read), "partition")
	}
	f.note("Idle members: %d of %d%s.", idle, len(g.Members), reads)
	f.number("idle_members", float64(idle))
	return holds(f)
}
