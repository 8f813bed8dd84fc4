package diagnose

var slowMember = rule{
	code:   "slow-member",
	signal: "One member falls behind on an input that its peers get through.",
	unlike: "A hot partition; a stalled member, whose commits do not move at all.",
	check:  checkSlowMember,
}

func checkSlowMember(f *facts, needs *Needs) *Finding {
	g := f.gauge()
	all := g.shortfalls(slowOwner, needs)
	if len(all) == 0 {
		return nil
	}
	s := all[0]
	name := func(l load) string {
		if l.owner == nil {
			return "the reader of " + l.parts[0].name()
		}
		return l.owner.name()
	}
	finding := g.shortfallFinding(s.short, false, "Member %s is slower than its peers.", series(s.short, name))
	peer := g.flows().slowerThanPeer(s.short[0], s.crew)
	finding.note("It commits %s, where %s commits %s.", g.rate(*s.short[0].flow.out), name(*peer), g.rate(*peer.flow.out))
	finding.Alternative = &Alternative{"Its partitions' records cost more to process.", "Restart it: if the slowness follows the partitions to their next owner, it is the records."}
	finding.Remedies = append(finding.Remedies, Remedy{
		Action: "Compare that instance with its peers: CPU throttling, garbage collection, its host, its zone, its version. Then move or restart it alone.", Cost: "A rebalance.",
	})
	finding.Avoid = append(finding.Avoid, "Do not tune or scale the whole group for one instance.")
	return finding
}
