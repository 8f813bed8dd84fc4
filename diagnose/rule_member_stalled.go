package diagnose

import "slices"

var memberStalled = rule{
	code:   "member-stalled",
	signal: "No commit of one member moves while old data waits for it, and the other members move.",
	unlike: "A slow member, whose commits move on one partition at a time.",
	check:  checkMemberStalled,
}

func checkMemberStalled(f *facts, needs *Needs) *Finding {
	g := f.gauge()
	stalls := only(g.stalls(needs), func(s stall) bool { return s.owner != nil && g.whole(s) })
	if len(stalls) == 0 {
		return nil
	}
	finding := g.stallFinding(StatusError, stalls, needs, "Member %s holds its partitions and commits no progress, while the others do.",
		series(stalls, func(s stall) string { return s.owner.name() }))
	if slices.ContainsFunc(stalls, func(s stall) bool { return len(s.frozen) == 1 }) {
		finding.Confidence = likely
		finding.Alternative = &Alternative{"One record that fails every time, since it has only one partition.", "See whether its log names the same offset again and again."}
	}
	finding.Remedies = append(finding.Remedies, threadDump,
		Remedy{Action: "Then restart that member alone. If the partitions' next owner stalls too, a record is at fault.", Cost: "A rebalance, and its batch in hand is processed again."})
	return finding
}
