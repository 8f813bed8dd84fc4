package rule

import "kafkalag/diagnose/measure"

var groupStalled = Rule{
	Code: "group-stalled",
	Signal: "Members are present and records wait, yet no commit has moved for several times the longest batch, " +
		"or past the poll interval where none was measured.",
	Unlike:   "Long batches; a sink that commits rarely; a broker that was down until a moment ago.",
	Explains: codes("member-stalled", "partition-stalled"),
	Cure:     "Find what the members wait for.",
	Rivals: wholeGroup.withCommonRivals(Rival{
		// Members need a few seconds to find a broker that has come back.
		Cause: "A broker was down until a moment ago, and the members have not reconnected yet.",
		Check: "See whether the brokers have just restarted, or check again in a minute.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return g.shortLook() <= 0 || !g.Known.EachCommit },
	}, Rival{
		Cause: "They do process records, and only the commit is missing or failing.", Check: outputCheck, Codes: codes("never-committed"),
	}),
	Check: checkGroupStalled,
}

const outputCheck = "See whether the service's output shows recent records."

func checkGroupStalled(g Group) Answer {
	a := wholeGroup.checkStalls(g, "Take a thread dump. "+outputCheck, func([]measure.Stall) *Finding {
		f := newFinding(StatusStop, "The members have partitions assigned, but no committed offset is advancing.")
		f.Remedies = []Remedy{threadDump, {Action: "Check what all members depend on: the sink, a lock, a schema registry, expired credentials."}}
		return f
	})
	if a.Finding != nil {
		return a.watching(g.shortLook()) // after a broker's outage, any history shows a stall until the first commit
	}
	return a
}
