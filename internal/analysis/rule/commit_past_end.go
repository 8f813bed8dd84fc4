package rule

import (
	"kafkalag/internal/analysis/model"
)

var commitPastEnd = Rule{
	Code:     "commit-past-end",
	Signal:   "A commit is beyond the end of its log, also on a second read.",
	Unlike:   "A race between reading the commit and reading the end.",
	Measures: []Measure{offsets},
	Cure:     "Find what wrote that commit, or truncated the log.",
	check:    checkCommitPastEnd,
}

func checkCommitPastEnd(q *inquiry) answer {
	past := model.Filter(q.Read, (*model.Partition).PastEnd)
	if len(past) == 0 {
		return ruledOut
	}
	f := newFinding(StatusError, "The commit on %s is past the end of the log, so its lag means nothing, and records can be skipped.", nameAll(past))
	for _, p := range firstFew(past) {
		f.note("On %s the commit is %d and the log ends at %d.", nameOf(p), *p.Committed, p.Log.End)
	}
	if q.Snapshots {
		f.rival("A leader had just changed, and gave an end that was out of date.", "Paste again: the lag will no longer be negative.", healthy)
	}
	f.number("partitions", float64(len(past)))
	f.advise("Find how it came about: the topic was recreated or lost its tail, offsets were copied from another cluster, or the code commits "+
		"wrong ones. Then, with the consumers stopped, move those commits back to the first record that was not processed.", "Records after that point are processed again.")
	f.avoid("Do not move them to the end, or restart a consumer that falls back to the end: it would skip what the log holds.")
	return holds(f)
}
