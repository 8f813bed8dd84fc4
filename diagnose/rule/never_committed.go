package rule

import "kafkalag/diagnose/measure"

var neverCommitted = Rule{
	Code:   "never-committed",
	Signal: "Assigned partitions take records and have no commit, long after their owner got them.",
	Unlike: "An empty or idle topic; a member that has just started, or is still busy with its other partitions.",
	Cure:   "The code must commit.",
	Rivals: uncommitted.withCommonRivals(),
	Check:  checkNeverCommitted,
}

func checkNeverCommitted(g Group) Answer {
	const check = "See whether the service is processing records, and whether it commits after the next record."
	// A consumer that began at the end has nothing to commit until a record comes.
	bare := g.Input.Uncommitted
	// Where the start of a log is not known, such partitions have no backlog to stall on.
	if !g.Known.EachCommit && len(bare) > 0 && g.AtLeast(g.StableFor) >= measure.LongestCommitInterval && len(g.Behind) == 0 {
		f := noCommit(bare)
		f.note("The partitions received records and kept their owners %s.", g.Lasting(g.StableFor))
		return holds(f)
	}
	a := uncommitted.checkStalls(g, check, func(stalls []measure.Stall) *Finding { return noCommit(frozenIn(stalls)) })
	if a.Finding != nil && len(bare) == 0 {
		return undecided(check, 0)
	}
	return a
}

func noCommit(parts []*measure.Partition) *Finding {
	f := newFinding(StatusWarn, "The group has no commit on %s, so its lag there is unknown, and a restart would skip or replay the data.",
		Partitions(parts))
	f.number("partitions", float64(len(parts)))
	f.advise("If auto commit is off, make the code commit after each batch is processed. "+
		"If the service keeps its offsets elsewhere, nothing is wrong, but Kafka cannot show its lag.", "")
	f.avoid("Do not restart the consumers before you have checked auto.offset.reset.")
	return f
}
