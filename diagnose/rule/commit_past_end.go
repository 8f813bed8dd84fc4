package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
)

var commitPastEnd = Rule{
	Code:   "commit-past-end",
	Signal: "A commit is beyond the end of its log, also on a second read.",
	Unlike: "A race between reading the commit and reading the end.",
	Cure:   "Find what wrote that commit, or truncated the log.",
	Rivals: []Rival{{
		Cause:    "A leader had just changed, and gave an end that was out of date.",
		Check:    "Look again. If the lag is no longer negative, it was that.",
		Codes:    codes(Healthy),
		RuledOut: func(g Group) bool { return g.Known.EachCommit },
	}},
	Check: checkCommitPastEnd,
}

func checkCommitPastEnd(g Group) Answer {
	past := list.Filter(g.Read, func(p *measure.Partition) bool { return p.PastEnd })
	if len(past) == 0 {
		return ruledOut
	}
	f := newFinding(StatusError, "The committed offset on %s is past the log end offset. Its lag is not valid, "+
		"and the group may skip records or has done so.", Partitions(past))
	for _, p := range firstFew(past) {
		f.note("On %s the committed offset is %d and the log end offset is %d.", nameOf(p), *p.Committed, p.Log.End)
	}
	f.number("partitions", float64(len(past)))
	f.advise("Find how it came about: the topic was recreated or lost its tail, "+
		"offsets were copied from another cluster, or the code commits "+
		"wrong ones. Then, with the consumers stopped, move those offsets back to the first record that was not processed.",
		"Records after that point are processed again.")
	f.avoid("Do not reset to latest, or restart a consumer that has auto.offset.reset=latest. Both skip the records in the log.")
	return holds(f)
}
