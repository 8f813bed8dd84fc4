package diagnose

var partitionStalled = rule{
	code:   "partition-stalled",
	signal: "One commit is frozen with old data waiting, while its owner keeps up on its other partitions.",
	unlike: "A hot partition, whose commit moves; a busy member, which reads its partitions in long turns.",
	check:  checkPartitionStalled,
}

func checkPartitionStalled(f *facts, needs *Needs) *Finding {
	g := f.gauge()
	stalls := only(g.stalls(needs), func(s stall) bool { return s.owner == nil || !g.whole(s) })
	var frozen []*Partition
	for _, s := range stalls {
		frozen = append(frozen, s.frozen...)
	}
	if len(frozen) == 0 {
		return nil
	}
	finding := g.stallFinding(StatusError, stalls, needs,
		"The commit on %s is frozen while the rest keeps up: a record that fails every time, a pause that was never lifted, or a bug in the client.", nameAll(frozen))
	finding.note("The commit on %s stands at %d.", frozen[0].name(), frozen[0].Position())
	finding.Remedies = append(finding.Remedies,
		Remedy{Action: "Search the owner's log for that offset. With no error there, look for a pause() that has no resume(), or restart the owner."}, deadLetter)
	return finding
}
