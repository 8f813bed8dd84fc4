package diagnose

import "kafkalag/internal/words"

var idleMembers = rule{
	code:   "idle-members",
	signal: "Members of a Stable group own no partition.",
	unlike: "Blank assignments in the middle of a rebalance.",
	check:  checkIdleMembers,
}

func checkIdleMembers(f *facts, _ *Needs) *Finding {
	idle, shown := len(only(f.Group.Members, func(m Member) bool { return m.PartitionCount() == 0 })), f.Group.showsSubscriptions()
	if f.pasted() {
		idle, shown = f.lastPaste().Idle, true
	}
	if f.Group.State != Stable || !f.Group.consumes() || !shown || idle == 0 || len(f.unowned()) > 0 {
		return nil
	}
	finding := newFinding(StatusOK, true, "Some members own no partition. They serve as spares, and add no throughput.")
	reads := ""
	if len(f.read) > 0 {
		reads = "; the group reads " + words.Count(len(f.read), "partition")
	}
	finding.note("%d of %s are idle%s.", idle, words.Count(len(f.Group.Members), "member"), reads)
	finding.number("idle_members", float64(idle))
	return finding
}
