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
	if f.pasted() {
		return f.movement().catchingUp()
	}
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
	return adviseWaiting(finding)
}

func (m *movement) catchingUp() *Finding {
	left, drains := m.timeToDrain()
	if !drains || m.Group.State == Empty && !m.commitsSteadily() {
		return nil
	}
	finding := newFinding(StatusOK, false, "The backlog is draining, and will be gone in about %s times the time between the pastes.", words.Number(left))
	if m.timed() {
		finding.Message = "The backlog is draining, and will be gone in about " + words.Duration(duration(left)) + " at these rates."
		finding.number("drain_seconds", left)
	}
	finding.note("Every member with a backlog gained on it. %s", m.describe(partitionsIn(m.lagging())))
	return adviseWaiting(finding)
}

func adviseWaiting(finding *Finding) *Finding {
	finding.Remedies = []Remedy{{Action: "Wait. If that is too long, tune_consumer says how many consumers a higher rate takes."}}
	finding.Avoid = []string{"Do not restart the consumers: a rebalance only interrupts them.", neverReset}
	return finding
}
