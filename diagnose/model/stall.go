package model

import (
	"cmp"
	"slices"
	"sort"

	"kafkalag/internal/observation"
)

// A Stall is the partitions of one assignment whose commits stand still while records wait.
type Stall struct {
	*Assignment
	Frozen []*Partition
	// Still is how long that has lasted, and Limit from when on it is no longer a batch or the time between two commits.
	Still, Limit float64
	// Whole is true where none of the owner's partitions moves.
	Whole bool
}

// Proven reports whether the silence has passed its limit.
func (s Stall) Proven() bool { return s.Still >= s.Limit }

// PollInterval is the owner's, or Kafka's default.
func (a *Assignment) PollInterval() float64 {
	if a.Owner == nil {
		return DefaultPollInterval
	}
	return cmp.Or(a.Owner.RebalanceTimeout.Seconds(), DefaultPollInterval)
}

// SilenceLimit is several of the longest batch. Where none was measured, or only for moments, it is the poll interval.
func (a *Assignment) SilenceLimit() float64 {
	switch {
	case a.t.Snapshots: // no number of them measures a batch
		return LongestCommitInterval
	case a.t.batchesUnmeasured:
		return max(a.PollInterval()+lateBy(a.PollInterval()), LongestCommitInterval)
	case a.LongestBatch == 0 || a.t.Brief():
		return max(a.PollInterval(), LongestCommitInterval)
	}
	// Members run the same code, so what took one of them long may take another as long.
	limit := max(Several*a.LongestBatch, ClearlyMore*a.t.longestBatch, ClearlyMore*a.fullBatch())
	return max(ShortestFault, min(limit, max(a.PollInterval(), ClearlyMore*ClearlyMore*a.LongestBatch)))
}

// mayHaveEvicted reports whether a member may have been removed during a batch, which no time between two commits then measures.
// In a short history that may be one whose end is unclear, or one that left just before it.
func (t *Timeline) mayHaveEvicted() bool {
	if gone := lastOf(t.Departures(), recentLifetimes); len(gone) > 0 {
		return slices.ContainsFunc(gone, func(l Lifetime) bool { return l.Evicted || l.stuck || t.Short() && l.End == UnknownEnd })
	}
	return t.Short() && t.Changed > t.From && slices.ContainsFunc(t.Read, func(p *Partition) bool { return p.indexAfter(t.Changed) > 0 })
}

// fullBatch is how long the records may take that waited soon after the silence began, since a burst fills the next
// batch beyond all earlier ones. It is zero once the owner has shown its largest batch on a backlog.
func (f *Flow) fullBatch() float64 {
	busy := f.busySteps()
	if len(busy) >= recentSteps {
		return 0
	}
	pace := max(paceOf(busy), Most(Filter(f.steps, f.seen), Marker, func(s step) float64 { return s.records })/f.LongestBatch)
	return (f.Lag + f.in.at(f.LongestBatch-f.Silence)) / pace
}

// Stalls lists the silences that are out of the ordinary, proven or not.
func (t *Timeline) Stalls() []Stall {
	t.Assignments()
	return t.stalls
}

func (t *Timeline) findStalls() {
	working := t.Working()
	t.batchesUnmeasured = t.mayHaveEvicted()
	t.longestBatch = Most(Filter(working, func(a *Assignment) bool { return a.Trend.Healthy() }), 0, func(a *Assignment) float64 { return a.LongestBatch })
	// Partitions with no known owner may all have the same one.
	inTurns := slices.ContainsFunc(working, func(a *Assignment) bool {
		return a.Owner == nil && a.Lag > 0 && a.Trend != KeepsUp && a.Silence < a.SilenceLimit() && len(a.steps) > 0
	})
	for _, a := range working {
		if s := t.stallOf(a); len(s.Frozen) > 0 && (a.Owner != nil || !inTurns) {
			t.stalls = append(t.stalls, s)
		}
	}
	for _, s := range t.stalls { // what its owner commits elsewhere is no measure of its capacity
		s.Trend, s.Capacity = Unknown, Rate{}
	}
}

func (t *Timeline) stallOf(a *Assignment) Stall {
	s := Stall{Assignment: a, Limit: a.SilenceLimit()}
	if a.Trend == KeepsUp && a.Waited <= s.Limit || a.Trend == Delayed {
		return s
	}
	still := func(p *Partition) float64 {
		return min(p.WaitedAtLeast(), -max(p.lastBefore(-Never, p.changed), t.From), t.Stable())
	}
	waiting := Filter(a.Partitions, (*Partition).Waits)
	s.Still = Most(waiting, 0, still)
	s.Frozen = Filter(waiting, func(p *Partition) bool { return still(p) >= min(s.Still/2, s.Limit) })
	if s.Whole = a.Silence >= min(s.Still/2, s.Limit); s.Whole {
		s.Still = a.Silence
	}
	unbroken := !s.Whole && s.Still >= -t.From && Most(s.Frozen, 0, (*Partition).WaitedAtLeast) > s.Limit
	// A member reads one partition's fetch to the end before the next, so the wait counts only since it last had another backlog.
	if !s.Whole {
		rest := Filter(a.Partitions, func(p *Partition) bool { return !slices.Contains(s.Frozen, p) })
		others := t.Flow(rest)
		s.Still = min(s.Still, -others.lastBacklog(s.Limit/Several))
		// No record or pause holds most of a member's partitions: it is too busy to reach them.
		if others.Trend != KeepsUp || len(s.Frozen) > max(Several, len(rest)) || a.heldLevel(t.input(s.Frozen, true), s.Still) {
			s.Frozen = nil
		}
	}
	if s.Whole && s.Still > ShortestFault && !t.Snapshots {
		if resumed := t.othersResumed(a); resumed+a.Silence > ShortestFault {
			s.Still = min(s.Still, -resumed)
		}
	}
	if t.Snapshots && s.Still > 0 && t.outlastsCommits(s) {
		s.Limit = min(s.Limit, s.Still)
	}
	if !t.Timed && s.Limit > s.Still {
		s.Limit = -Never
	}
	// A silence is ordinary while it is short, unless it fills all that was seen and the records are far older.
	if s.Still == 0 && !unbroken || s.Still <= max(Hiccup, 2*a.LongestBatch) && (len(a.steps) > 0 || a.Trend != Unknown) && !unbroken {
		s.Frozen = nil
	}
	if len(s.Frozen) == 0 && a.Trend == KeepsUp && Most(waiting, 0, still) > Several*s.Limit {
		a.Trend = Unknown // the owner's total hides a partition that it does not read
	}
	return s
}

// heldLevel reports whether the lag has not risen by the input of some partitions over a span, as it would had they stalled.
// Rare records that are delayed by design leave each partition still for long, and the total level.
func (f *Flow) heldLevel(in curve, span float64) bool {
	i := slices.IndexFunc(f.steps, func(s step) bool { return s.at >= -span })
	if i < 0 || f.t.Snapshots {
		return false
	}
	first, last := f.steps[i], f.steps[len(f.steps)-1]
	came := in.at(last.at) - in.at(first.at)
	return came >= missedRecords && last.left-first.left < came/2
}

// othersResumed is when another member first committed since this one last did, or Never. A silence that all shared
// until then was an outage, after which each has a full batch.
func (t *Timeline) othersResumed(a *Assignment) float64 {
	resumed := Never
	for _, other := range t.assignments {
		if i := sort.Search(len(other.steps), func(i int) bool { return other.steps[i].at > -a.Silence+Hiccup }); i < len(other.steps) && (resumed == Never || other.steps[i].at < resumed) {
			resumed = other.steps[i].at
		}
	}
	return resumed
}

// lastBacklog is when a commit last left records behind that had waited so long, or Never. The first
// known commit counts as one, since nothing shows that the owner was free before it.
func (f *Flow) lastBacklog(waited float64) float64 {
	for i, s := range slices.Backward(f.steps) {
		before := f.Lag + f.in.at(s.from) - f.work[i].records
		old := s.left > max(s.records, f.in.at(s.at)-f.in.at(s.at-waited)+float64(len(f.Partitions))) && f.seen(s)
		if old || i == 0 && !f.t.Snapshots || f.t.Snapshots && before > max(DefaultBatch, s.records/2) {
			return s.at
		}
	}
	return Never
}

// manyIntervals is how many times the input between two snapshots must wait for no commit interval to explain
// it. A minute is the longest common one, and nobody takes two snapshots less than five seconds apart.
const manyIntervals = 12

// outlastsCommits judges a silence between snapshots by its records. A commit that keeps up is a clock:
// it moves by at least one interval's input, so more than that must not wait on another partition.
func (t *Timeline) outlastsCommits(s Stall) bool {
	frozen, waiting := t.input(s.Frozen, true), float64(Backlog(s.Frozen))
	arrived := -frozen.at(-s.Still)
	if waiting <= DefaultBatch && s.Whole || t.Timed && s.Still < ShortestFault {
		return false
	}
	if !s.Whole || slices.ContainsFunc(t.Working(), func(a *Assignment) bool { return a.Trend == KeepsUp && a.LastMove() > -s.Still }) {
		return waiting > ClearlyMore*arrived || slices.ContainsFunc(t.Working(), func(a *Assignment) bool {
			return a.Trend == KeepsUp && len(Filter(a.steps, func(other step) bool { return other.from >= -s.Still })) > Several
		})
	}
	return Advance(t.Read, t.From, 0) == 0 && arrived > DefaultBatch && waiting >= manyIntervals*arrived
}

// Silent is how long the owner has not committed at all, not even a repeat of an offset.
func (s Stall) Silent() float64 { return -Most(s.Partitions, s.t.From, (*Partition).LastCommit) }

// TransactionLimit is how long a transaction may hold a partition: several times as long as earlier ones did, where those show.
func (t *Timeline) TransactionLimit(p *Partition) float64 {
	earlier := &Flow{Lag: float64(p.Unread()), t: t, in: t.input([]*Partition{p}, false)}
	earlier.addSteps([]*Partition{p})
	if earlier.measureBatches(); earlier.LongestBatch == 0 || t.Brief() {
		return max(UsualTransaction, Several*earlier.LongestBatch)
	}
	return min(LongestTransaction, max(ShortestFault, Several*earlier.LongestBatch))
}

// RebalanceLimit is how long a rebalance may wait for the members' batches in hand.
func (t *Timeline) RebalanceLimit() float64 {
	limit := Most(t.Working(), 0, (*Assignment).SilenceLimit)
	switch hidden := !slices.ContainsFunc(t.Members(), func(m observation.Member) bool { return m.RebalanceTimeout > 0 }); {
	case !t.Consumes() || t.Snapshots:
		return LongestCommitInterval
	case hidden && (limit == 0 || limit >= DefaultPollInterval):
		return Several * DefaultPollInterval // one that outlasts the default shows that the poll interval is longer
	}
	return cmp.Or(limit, DefaultPollInterval)
}
