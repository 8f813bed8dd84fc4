package rule

var slowMember = Rule{
	Code:     "slow-member",
	Signal:   "One member falls behind on an input that its peers get through.",
	Unlike:   "A hot partition; a stalled member, whose commits do not move at all; a rare slow record, whose backlog clears.",
	Measures: []Measure{lagFloor, demand, capacity},
	Cure:     "Find what slows that member or its host.",
	check:    checkSlowMember,
}

func checkSlowMember(q *inquiry) answer {
	return q.judgeShortfalls("slow-member", func(all []shortfall) *Finding {
		s := all[0]
		f := newFinding(StatusError, "Member %s is slower than its peers.", series(s.short, ownerName))
		peer := s.fasterPeer(s.short[0])
		f.note("It commits %s. Member %s has reached %s.", q.rate(s.short[0].Capacity.Value), ownerName(peer), q.rate(max(peer.Sustained(), peer.Fastest())))
		f.rival("Its partitions' records cost more to process.", "Restart it: if the slowness follows the partitions to their next owner, it is the records.", "slow-processing")
		f.advise("Compare that instance with its peers: CPU throttling, garbage collection, its host, its zone, its version. Then move or restart it alone.", "A rebalance.")
		f.avoid("Do not tune or scale the whole group for one instance.")
		return f
	})
}
