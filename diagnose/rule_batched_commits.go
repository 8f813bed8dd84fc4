package diagnose

import (
	"time"

	"kafkalag/internal/words"
)

var batchedCommits = rule{
	code:   "batched-commits",
	signal: "Lag builds up between commits that come rarely, and each commit clears it.",
	unlike: "A stalled group.",
	check:  checkBatchedCommits,
}

// rareCommits is three times the default auto commit interval.
const rareCommits = 15 * time.Second

func checkBatchedCommits(f *facts, _ *Needs) *Finding {
	var interval time.Duration
	seen := true
	for _, l := range f.working() {
		for _, p := range only(l.parts, func(p *Partition) bool { return p.Unread() > lagThatNeverClears && !p.restsAtTransaction() }) {
			interval, seen = max(interval, l.cadence, f.waitedAtLeast(p)), seen && l.cadence > 0
		}
	}
	if interval < rareCommits || len(f.lagging()) > 0 {
		return nil
	}
	finding := newFinding(StatusOK, seen, "The group commits rarely, so its lag rises and falls like a saw without anything being behind.")
	finding.note("Commits are at least %s apart, and all that waits came since about the last one.", words.Duration(interval))
	finding.number("commit_interval_seconds", interval.Seconds())
	if !seen {
		finding.Alternative = &Alternative{"It has stalled since the one commit that was seen.", "Call again in a minute: there will have been another."}
	}
	finding.Remedies = []Remedy{{Action: "Change nothing. Alert on lag that outlasts a few commit intervals, not on a count of records."}}
	return finding
}
