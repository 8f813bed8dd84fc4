package rule

import "kafkalag/diagnose/measure"

const slowerThanPeers growthCause = "slow-member"

var slowMember = Rule{
	Code:   string(slowerThanPeers),
	Signal: "One member falls behind on an input that its peers get through.",
	Unlike: "A hot partition; a stalled member, whose commits do not move at all; a rare slow record, whose backlog clears.",
	Cure:   "Find what slows that member or its host.",
	Rivals: slowerThanPeers.withCommonRivals(Rival{
		Cause: "Its partitions' records cost more to process.", Codes: codes("slow-processing"),
		Check: "Restart it: if the slowness follows the partitions to their next owner, it is the records.",
	}),
	Check: checkSlowMember,
}

func checkSlowMember(g Group) Answer {
	return slowerThanPeers.checkGrowingLag(g, func(all []measure.Shortfall) *Finding {
		s, peer := all[0], all[0].FasterPeer
		f := newFinding(StatusError, "Member %s is slower than its peers.", ownersOf(all))
		f.note("It commits %s. Member %s has reached %s.", g.Rate(s.Capacity.Value),
			ownerName(peer.Flow), g.Rate(max(peer.Sustained, peer.Fastest)))
		f.advise("Compare that instance with its peers: CPU throttling, garbage collection, its host, its zone, its version. "+
			"Then move or restart it alone.", "A rebalance.")
		f.avoid("Do not tune or scale the whole group for one instance.")
		return f
	})
}
