package diagnose

import "kafkalag/internal/words"

var idleMembers = rule{
	code:   "idle-members",
	signal: "Members of a Stable group own no partition.",
	unlike: "Blank assignments in the middle of a rebalance.",
	check:  checkIdleMembers,
}

func checkIdleMembers(f *facts, _ *Needs) *Finding {
	idle := only(f.Group.Members, func(m Member) bool { return m.PartitionCount() == 0 })
	if f.Group.State != Stable || !f.Group.consumes() || !f.Group.showsSubscriptions() || len(idle) == 0 || len(f.unowned()) > 0 {
		return nil
	}
	finding := newFinding(StatusOK, true, "Some members own no partition. They serve as spares, and add no throughput.")
	finding.note("%d of %s are idle; the group reads %s.", len(idle), words.Count(len(f.Group.Members), "member"), words.Count(len(f.read), "partition"))
	finding.number("idle_members", float64(len(idle)))
	return finding
}
