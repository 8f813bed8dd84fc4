package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/words"
)

var slowBroker = Rule{
	Code:   "slow-broker",
	Signal: "The partitions that fall behind are all those of one leader, while their owners keep up on the partitions of other brokers.",
	Unlike: "Hot partitions, which get through more than the others; a stuck record; " +
		"a busy member, which reads one broker's answer at a time.",
	Explains: slices.Concat(codes("member-stalled", "partition-stalled"), capacityCodes),
	Cure:     "Mend that broker or the network to it, or move its leaders.",
	Rivals: []Rival{{
		Cause: "Each of these partitions has a record that always fails, and they share a leader by chance.",
		Check: failingOffsetCheck, Codes: codes("partition-stalled", "poison-record"),
		RuledOut: func(g Group) bool { return g.SlowLeader.Moving || len(g.SlowLeader.Behind) > 2 },
	}},
	Check: checkSlowBroker,
}

func checkSlowBroker(g Group) Answer {
	s := g.SlowLeader
	if s == nil {
		return ruledOut
	}
	f := newFinding(StatusError, "Fetches from broker %d are too slow. The group falls behind on %s, which that broker leads, "+
		"and keeps up on the partitions of the other brokers.", s.Broker, Partitions(s.Behind))
	f.note("Input there is %s and %s are committed, %s. Lag there is %s.", words.Rate(s.Demand), words.Rate(s.Committed), g.Lasting(s.For),
		records(measure.Backlog(s.Behind)))
	f.note("They belong to %s, which keep up on %s.", words.Count(s.Owners, "member"), words.Count(len(s.Others), "other partition"))
	f.Numbers["broker_id"] = float64(s.Broker)
	f.advise(fmt.Sprintf("Ask the cluster's operator to check broker %d, and the network from it to the consumers: "+
		"its disk, its link, and the time of its FetchConsumer requests against the other brokers'. "+
		"Leave the consumers as they are.", s.Broker), "")
	f.advise(fmt.Sprintf("If that takes long, have the leaders of these partitions moved from broker %d to other replicas.", s.Broker),
		"More load on the other brokers.")
	f.avoid("Do not add, restart or retune consumers: every one of them would fetch from the same broker.", neverReset)
	return holds(f)
}
