package diagnose

import (
	"kafkalag/internal/words"
)

var catchingUp = rule{
	code:   "catching-up",
	signal: "Every member with a backlog commits faster than its partitions are written.",
	unlike: "A total that falls while one member's backlog stands still; the drop that follows each commit.",
	check:  checkCatchingUp,
}

func checkCatchingUp(f *facts, needs *Needs) *Finding {
	seconds, drains := f.drainSeconds()
	if !drains {
		return nil
	}
	needs.secondLook(f)
	total := sumFlows(f.lagging())
	finding := newFinding(StatusOK, true, "The backlog is draining, and will be gone in about %s at these rates.", words.Duration(duration(seconds)))
	finding.note("Where there is a backlog, %s are committed and %s come in.", words.Rate(*total.out), words.Rate(*total.in))
	finding.number("out_per_second", *total.out)
	finding.number("in_per_second", *total.in)
	finding.number("drain_seconds", seconds)
	finding.Remedies = []Remedy{{Action: "Wait. If that is too long, tune_consumer says how many consumers a higher rate takes."}}
	finding.Avoid = []string{"Do not restart the consumers: a rebalance only interrupts them.", neverReset}
	return finding
}
