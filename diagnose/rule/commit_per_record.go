package rule

import (
	"math"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/text/words"
)

var commitPerRecord = Rule{
	Code: "commit-per-record",
	Signal: "Commits follow one another within a round trip, and each moves by one record although more wait. " +
		"It is a warning where the group falls behind.",
	Unlike: "Records that arrive one at a time; work so slow that its commit does not matter.",
	Rivals: []Rival{{
		Cause: "The commits are asynchronous, or the work itself takes most of that time.",
		Check: "Look for a synchronous commit in the loop over records, or Spring's ack mode RECORD.",
		Codes: append(codes(Healthy), capacityCodes...),
	}},
	Check: checkCommitPerRecord,
}

// commitBound is the time for a record, in seconds, up to which a commit's round trip of 5 to 10 ms is a large part of it.
const commitBound = 0.025

// longRoundTrip, that between continents, is the same bound for a client that is known to wait for each commit.
const longRoundTrip = 0.3

func checkCommitPerRecord(g Group) Answer {
	gapOn := func(p *measure.Partition) float64 { return g.Commits.OneByOne[p] }
	bound := commitBound
	if g.Kind.Live.CommitsEach && len(g.Shortfalls) > 0 && measure.CapacityOfEach(assignmentsOf(g.Shortfalls)) >= 1/longRoundTrip {
		bound = math.Inf(1)
	}
	parts := list.Filter(g.Read, func(p *measure.Partition) bool { return gapOn(p) > 0 && gapOn(p) <= bound })
	if len(parts) == 0 {
		return ruledOut
	}
	f := newFinding(StatusOK, "The consumer commits after every record. If it waits for each commit, that round trip caps its throughput.")
	if len(g.Shortfalls) > 0 {
		f.Status = StatusWarn
	}
	ms := 1000 * list.Median(parts, gapOn)
	f.note("Each of the latest commits on %s moved by one record, about %s ms after the one before.", Partitions(parts), words.Number(ms))
	f.number("commit_interval_ms", ms)
	f.advise(g.Kind.Live.CommitLess, "After a crash, up to one batch is processed again.")
	return holds(f)
}
