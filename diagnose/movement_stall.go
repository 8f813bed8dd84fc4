package diagnose

import (
	"math"
	"slices"

	"kafkalag/internal/words"
)

const (
	// manyIntervals is how many times the input between two pastes must wait for no commit interval to explain
	// it. A minute is the longest common one, and nobody takes two pastes less than five seconds apart.
	manyIntervals = 12
	// overdueCycles is how many of its peers' commit intervals a record must have waited for its commit to be late.
	overdueCycles = 1.2
)

// stalls tries ever fewer of the latest pastes, since a commit may have frozen after the first. They must then
// span more than a rare commit takes: of many pastes, some always fall between two commits.
func (m *movement) stalls(*Needs) []stall {
	if m.Group.State != Stable && m.Group.State != "" {
		return nil
	}
	stalls := m.frozenLoads()
	for len(stalls) == 0 {
		latest := lastOf(m.pastes, len(m.pastes)*2/3)
		if spanOf(latest) < rareCommit {
			return nil
		}
		*m = *m.movementOver(latest)
		stalls = m.frozenLoads()
	}
	return stalls
}

func (m *movement) frozenLoads() []stall {
	total := m.total(m.read)
	// Peers that have a backlog and made only a few commits show that a batch can outlast the time between the pastes.
	longBatches := slices.ContainsFunc(m.lagging(), func(l load) bool {
		out := m.total(l.behind).out
		return out > 0 && out <= rateCycles*oneBatch
	})
	cycle := m.commitCycle()
	var stalls []stall
	for _, l := range m.lagging() {
		if l.owner == nil && total.out == 0 || m.inTurns(l) {
			continue // nobody may be there at all, or it is busy with another backlog
		}
		readsElsewhere := m.total(l.parts).out > 0
		frozen := only(l.behind, func(p *Partition) bool {
			s, known := m.steps[p]
			overdue := func(cycles float64) bool { return float64(s.after()) > cycles*cycle*max(1, float64(s.in)) }
			switch {
			case !known || s.out > 0 || s.before <= lagThatNeverClears || m.timed() && m.span < minFrozen:
				return false
			case l.owner == nil && longBatches:
				return false // one member may be reading them all in turns
			case m.span >= frozenWithoutCadence, readsElsewhere && s.in > 0 && overdue(rateCycles):
				return true
			case s.after() <= oneBatch || longBatches && !readsElsewhere:
				return false
			case overdue(overdueCycles):
				return true
			case m.timed():
				return m.span >= LongWatch && m.waited(s) >= frozenWithoutCadence
			}
			return total.in > oneBatch && total.out == 0 && total.before >= manyIntervals*total.in
		})
		if len(frozen) > 0 {
			stalls = append(stalls, stall{load: l, frozen: frozen, still: m.span})
		}
	}
	return stalls
}

// commitCycle bounds the commit interval from above, as a share of the time between the pastes. A commit that
// keeps up moves by at least one interval's input, so it is a clock. The bound is infinite if none does.
func (m *movement) commitCycle() float64 {
	total := m.total(only(m.read, func(p *Partition) bool { return m.keptUp(p) && m.steps[p].in > 0 }))
	if total.out == 0 {
		return math.Inf(1)
	}
	return float64(total.out) / float64(total.in)
}

// inTurns reports whether a member worked through a backlog on one of its partitions, during which the others wait.
func (m *movement) inTurns(l load) bool {
	return slices.ContainsFunc(l.parts, func(p *Partition) bool {
		s := m.steps[p]
		return s.out > 0 && (!m.keptUp(p) || s.before > max(oneBatch, s.in))
	})
}

func (m *movement) whole(s stall) bool {
	waiting := only(s.parts, func(p *Partition) bool { return m.steps[p].after() > lagThatNeverClears })
	return m.total(s.parts).out == 0 && (len(waiting) > 1 || len(s.parts) == 1)
}

func (m *movement) nothingMoves([]stall) bool { return m.total(m.read).out == 0 }

func (m *movement) stallFinding(status Status, stalls []stall, _ *Needs, format string, args ...any) *Finding {
	var frozen []*Partition
	for _, s := range stalls {
		frozen = append(frozen, s.frozen...)
	}
	finding := newFinding(status, false, format, args...)
	finding.note("No commit moved on %s. %s", nameAll(frozen), m.describe(frozen))
	if moved := m.total(m.read).out; moved > 0 {
		finding.note("Meanwhile the other partitions committed %s.", words.Count(moved, "record"))
	}
	finding.Alternative = &Alternative{
		"It commits rarely, is inside one very long batch, or waits behind a producer's open transaction, which a paste does not show.",
		"Paste again in five minutes: the commit will have moved.",
	}
	if m.total(frozen).in == 0 {
		finding.Alternative = &Alternative{
			"The records after the commit have expired, or are held by an open transaction, and the consumer waits at the end with nothing to commit.",
			"A capture shows both, and the consumer's log says \"out of range\" for the first.",
		}
	}
	if m.timed() {
		finding.number("frozen_seconds", m.span.Seconds())
	} else {
		finding.note("The pastes have no times, so how long that was is unknown.")
	}
	if stalls[0].owner == nil {
		finding.note("The pastes name no owners, so one hung member would look the same.")
	}
	finding.Avoid = []string{"Do not add consumers or partitions: nothing is short of capacity.", neverReset}
	return finding
}
