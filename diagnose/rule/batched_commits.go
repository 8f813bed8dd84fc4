package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
)

var batchedCommits = Rule{
	Code:   "batched-commits",
	Signal: "The group keeps up, and commits so rarely that its lag rises and falls between two commits.",
	Unlike: "A stall; a long batch, whose commit leaves a backlog.",
	Rivals: []Rival{{
		Cause:    "It has stalled since the one commit that was seen.",
		Check:    "Check again after one commit interval. A new commit rules out a stall.",
		Codes:    codes("group-stalled"),
		RuledOut: func(g Group) bool { return withLag(g)[0].Interval > 0 },
	}},
	Check: checkBatchedCommits,
}

// rareCommits is three of Kafka's default commit interval, from where the lag between commits starts to alarm people.
const rareCommits = 15

func checkBatchedCommits(g Group) Answer {
	interval := list.Max(withLag(g), 0, func(a *measure.Assignment) float64 {
		between := min(a.Interval, a.LongestBatch)
		if g.Known.Scraped { // the time between two scrapes may hold many commits
			between = min(between, g.Commits.Interval)
		}
		return max(between, a.Waited)
	})
	if interval < rareCommits || len(g.Behind) > 0 || !g.Known.EachCommit {
		return ruledOut
	}
	f := newFinding(StatusOK, "The group commits rarely, so its lag rises and falls without anything being behind.")
	f.note("Commits are at least %s apart. The lag is roughly the records received since the last commit.", Span(interval))
	f.number("commit_interval_seconds", interval)
	f.advise("Change nothing. Alert on lag that outlasts a few commit intervals, not on a count of records.", "")
	return holds(f)
}

func withLag(g Group) []*measure.Assignment {
	return list.Filter(g.Working, func(a *measure.Assignment) bool { return a.Lag > 0 })
}
