package rule

import (
	"kafkalag/diagnose/model"
)

var batchedCommits = Rule{
	Code:     "batched-commits",
	Signal:   "The group keeps up, and commits so rarely that its lag rises and falls between two commits.",
	Unlike:   "A stall; a long batch, whose commit leaves a backlog.",
	Measures: []Measure{lagFloor, batchTime},
	check:    checkBatchedCommits,
}

// rareCommits is three of Kafka's default commit interval, from where the lag between commits starts to alarm people.
const rareCommits = 15

func checkBatchedCommits(q *inquiry) answer {
	waiting := model.Filter(q.Working(), func(a *model.Assignment) bool { return a.Lag > 0 })
	interval := model.Most(waiting, 0, func(a *model.Assignment) float64 { return max(min(a.Interval, a.LongestBatch), a.Waited) })
	if interval < rareCommits || len(q.Behind()) > 0 || q.Snapshots {
		return ruledOut
	}
	f := newFinding(StatusOK, "The group commits rarely, so its lag rises and falls without anything being behind.")
	f.note("Commits are at least %s apart. The lag is roughly the records received since the last commit.", span(interval))
	f.number("commit_interval_seconds", interval)
	if waiting[0].Interval == 0 {
		f.rival("It has stalled since the one commit that was seen.", "Check again after one commit interval. A new commit rules out a stall.", "group-stalled")
	}
	f.advise("Change nothing. Alert on lag that outlasts a few commit intervals, not on a count of records.", "")
	return holds(f)
}
