package rule

import (
	"kafkalag/diagnose/model"
	"kafkalag/internal/text/words"
)

var commitPerRecord = Rule{
	Code:     "commit-per-record",
	Signal:   "Commits follow one another within milliseconds, and each moves by one record although more wait. It is a warning where the group falls behind.",
	Unlike:   "Records that arrive one at a time; work so slow that its commit does not matter.",
	Measures: []Measure{batchTime, demand},
	check:    checkCommitPerRecord,
}

// commitBound is the time for a record, in seconds, up to which a commit's round trip of 5 to 10 ms is a large part of it.
const commitBound = 0.025

func checkCommitPerRecord(q *inquiry) answer {
	var gaps []float64
	parts := model.Filter(q.Read, func(p *model.Partition) bool {
		gap, found := q.SingleCommits(p)
		if found = found && gap <= commitBound; found {
			gaps = append(gaps, gap)
		}
		return found
	})
	if len(parts) == 0 {
		return ruledOut
	}
	f := newFinding(StatusOK, "The consumer commits after every record. If it waits for each commit, that round trip caps its throughput.")
	if len(q.allShortfalls()) > 0 {
		f.status = StatusWarn
	}
	f.note("Each of the latest commits on %s moved by one record, about %s ms after the one before.", nameAll(parts), words.Number(1000*model.Median(gaps)))
	f.number("commit_interval_ms", 1000*model.Median(gaps))
	f.rival("The commits are asynchronous, or the work itself takes most of that time.", "Look for a synchronous commit in the loop over records, or Spring's ack mode RECORD.", append([]string{healthy}, shortages...)...)
	f.advise("Commit once for each poll, after its records are processed. In Spring that is ack mode BATCH.", "After a crash, up to one batch is processed again.")
	return holds(f)
}
