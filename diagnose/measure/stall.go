package measure

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Stall is the partitions of one flow whose commits stand still while records wait.
type Stall struct {
	*Flow
	// Frozen are those partitions.
	Frozen []*Partition
	// NoAdvanceFor is how long their commits have not moved. From Limit on, that is no longer a batch or the time between two commits.
	NoAdvanceFor, Limit float64
	// AllAssigned is true where none of the owner's partitions moves.
	AllAssigned bool
	// NoCommitFor is how long the owner has not committed at all, not even a repeat of an offset.
	NoCommitFor float64
}

// Proven reports whether the silence has passed its limit.
func (s Stall) Proven() bool { return s.NoAdvanceFor >= s.Limit }

const (
	// batchesInStall is how many of its longest batches a member must be silent for.
	batchesInStall = 3
	// batchGrowth is how much longer than any before it a batch may be, where the poll interval is no limit.
	batchGrowth = 1.44
)

// A patience says how long a member may be silent.
type patience struct {
	// longestBatch is that of any member that copes. Members run the same code, so another may take as long.
	longestBatch float64
	// batchesUnmeasured is true where a longer batch may have ended in an eviction, and so in no commit.
	batchesUnmeasured bool
}

func patienceWith(g *Group, flows []*Flow) patience {
	coping := list.Filter(flows, func(f *Flow) bool { return f.working && f.own.Trend.Healthy() })
	p := patience{longestBatch: list.Max(coping, 0, func(f *Flow) float64 { return f.LongestBatch })}
	// In a short history the evicted member may be one whose end is unclear, or one that left just before it.
	if gone := list.Last(g.Departures, recentDepartures); len(gone) > 0 {
		p.batchesUnmeasured = list.Any(gone,
			func(d Departure) bool { return d.Evicted || d.stuck || g.Known.MayMissRounds && d.End == UnknownEnd })
	} else if changed := g.line.Changed; g.Known.MayMissRounds && changed > g.Known.From {
		p.batchesUnmeasured = list.Any(g.Read, func(p *Partition) bool { return p.line.IndexAfter(changed) > 0 })
	}
	return p
}

// limit is several of the longest batch. Where none was measured, or only for moments, it is the poll interval.
func (p patience) limit(f *Flow) float64 {
	switch poll := f.PollInterval(); {
	case !f.g.Known.EachCommit:
		return LongestCommitInterval
	case f.g.Checkpoints != nil:
		return f.g.Checkpoints.Limit
	case p.batchesUnmeasured:
		return max(poll+lateBy(poll), LongestCommitInterval)
	case f.LongestBatch == 0 || f.g.Known.WatchOnly:
		return max(poll, LongestCommitInterval)
	default:
		limit := max(batchesInStall*f.LongestBatch, ClearlyMore*p.longestBatch, ClearlyMore*f.burstBatch())
		return max(ShortestFault, min(limit, max(poll, batchGrowth*f.LongestBatch)))
	}
}

// burstBatch is how long the records may take that waited soon after the silence began, since a burst fills the next
// batch beyond all earlier ones. It is zero once the owner has shown its largest batch on a backlog.
func (f *Flow) burstBatch() float64 {
	busy := f.busySteps()
	if len(busy) >= recentSteps {
		return 0
	}
	timed := list.Filter(f.steps, func(s step) bool { return s.measured && f.seen(s) })
	pace := max(paceOf(busy), list.Max(timed, Marker, step.size)/f.LongestBatch)
	return (f.Lag + f.in.At(f.LongestBatch-f.Silence)) / pace
}

// stallsOf lists the silences that are out of the ordinary, proven or not.
func stallsOf(g *Group, flows []*Flow) (stalls []Stall) {
	working, delay := list.Filter(flows, func(f *Flow) bool { return f.working }), sharedDelay(flows)
	// Partitions with no known owner may all have the same one.
	readInTurns := list.Any(working, func(f *Flow) bool {
		return f.Owner == nil && f.Lag > 0 && f.own.Trend != KeepsUp && f.Silence < g.patience.limit(f) && len(f.steps) > 0
	})
	for _, f := range working {
		limit := g.patience.limit(f)
		if f.own.Trend == KeepsUp && f.Waited <= limit || f.delayedBy(delay) || f.Owner == nil && readInTurns {
			continue
		}
		if s, found := stallOf(f, limit, flows); found {
			stalls = append(stalls, s)
		}
	}
	return stalls
}

func stallOf(f *Flow, limit float64, flows []*Flow) (Stall, bool) {
	g := f.g
	still := func(p *Partition) float64 {
		return min(p.Waited.Low, -max(p.line.LastBefore(0, p.line.Changed), g.Known.From), g.StableFor)
	}
	waiting := Waiting(f.Partitions)
	s := Stall{Flow: f, Limit: limit, NoAdvanceFor: list.Max(waiting, 0, still), NoCommitFor: -max(LastCommit(f.Partitions), g.Known.From)}
	frozenFrom := min(s.NoAdvanceFor/2, s.Limit)
	s.Frozen, s.AllAssigned = list.Filter(waiting, func(p *Partition) bool { return still(p) >= frozenFrom }), f.Silence >= frozenFrom
	// A short silence is no ordinary one if it fills all that was seen, and the records are far older.
	unbroken := !s.AllAssigned && s.NoAdvanceFor >= -g.Known.From && LongestWait(s.Frozen) > min(s.Limit, LongestCommitInterval)
	isStall, neglected := len(s.Frozen) > 0, s.neglected()
	if s.AllAssigned {
		s.NoAdvanceFor = silenceApartFromOthers(f, flows)
	} else {
		s.NoAdvanceFor, isStall = s.passedOver()
	}
	// The age of the records stands in for a longer history, once the owner is seen to commit its other partitions again and again.
	if unbroken && isStall && g.Known.EachCommit && len(f.steps) > fewestSteps {
		s.Limit = min(s.Limit, ShortestFault)
	}
	if !g.Known.EachCommit && s.NoAdvanceFor > 0 && s.outlastsAnyInterval(flows) {
		s.Limit = min(s.Limit, s.NoAdvanceFor)
	} else if g.AtLeast(s.NoAdvanceFor) < s.NoAdvanceFor || s.AllAssigned && g.Known.MembersUnseen { // it may be a storm
		s.Limit = math.Inf(1)
	}
	ordinary := s.NoAdvanceFor == 0 || s.NoAdvanceFor <= f.ordinarySilence() && (len(f.steps) > 0 || f.own.Trend != Unknown)
	return s, isStall && (unbroken || neglected || !ordinary)
}

// ordinarySilence is twice the longest batch, without counting twice the time between two scrapes that is part of it.
func (f *Flow) ordinarySilence() float64 {
	if f.g.Known.Scraped {
		return max(ShortPause+f.LongestBatch, 2*f.LongestBatch-f.g.Known.Resolution)
	}
	return max(ShortPause, 2*f.LongestBatch)
}

// passedOver is how long the owner has left the frozen partitions unread while it was free. A member reads one partition's fetch to
// the end before the next, so the wait counts only since it last had another backlog. It is false where the owner is only too busy.
func (s Stall) passedOver() (seconds float64, isStall bool) {
	const mostHeld = 3 // no record or pause() holds more partitions than this, if they are most of a member's
	rest := list.Filter(s.Partitions, func(p *Partition) bool { return !slices.Contains(s.Frozen, p) })
	others := newFlow(s.g, rest)
	seconds = min(s.NoAdvanceFor, -others.lastBacklog(s.Limit/batchesInStall))
	if others.own.Trend == KeepsUp && len(s.Frozen) <= max(mostHeld, len(rest)) && !s.heldLevel(s.g.input.readable(s.Frozen), seconds) {
		return seconds, true
	}
	return min(seconds, s.Limit/2), s.neglected()
}

// neglected reports whether partitions have stood still for very long under an owner whose total lag is small. That owner
// is not too busy, so they stay in doubt.
func (s Stall) neglected() bool {
	return !s.AllAssigned && s.own.Trend == KeepsUp && s.NoAdvanceFor > batchesInStall*s.Limit
}

// heldLevel reports whether the lag has not risen by the input of some partitions over a span, as it would had they stalled.
// Rare records that are delayed by design leave each partition still for long, and the total level.
func (f *Flow) heldLevel(in timeline.Curve, span float64) bool {
	i := slices.IndexFunc(f.steps, func(s step) bool { return s.at >= -span })
	if i < 0 || !f.g.Known.EachCommit {
		return false
	}
	first, last := f.steps[i], f.steps[len(f.steps)-1]
	came := in.At(last.at) - in.At(first.at)
	return came >= missedRecords && last.left-first.left < came/2
}

// silenceApartFromOthers leaves out a silence that all members shared. That was an outage, after which each has a full batch.
func silenceApartFromOthers(f *Flow, flows []*Flow) float64 {
	resumed := math.Inf(1)
	for _, other := range flows {
		if i := sort.Search(len(other.steps), func(i int) bool { return other.steps[i].at > -f.Silence+ShortPause }); i < len(other.steps) {
			resumed = min(resumed, other.steps[i].at)
		}
	}
	if f.g.Known.EachCommit && resumed <= 0 && resumed+f.Silence > ShortestFault {
		return -resumed
	}
	return f.Silence
}

// lastBacklog is when a commit last left records behind that had waited so long, or Never. The first
// known commit counts as one, since nothing shows that the owner was free before it.
func (f *Flow) lastBacklog(waited float64) float64 {
	for i, s := range slices.Backward(f.steps) {
		lagBefore := f.Lag + f.in.At(s.from) - f.work[i].Records
		old := s.left > max(s.records, f.in.At(s.at)-f.in.At(s.at-waited)+float64(len(f.Partitions))) && f.seen(s)
		if old || f.g.Known.EachCommit && i == 0 || !f.g.Known.EachCommit && lagBefore > max(DefaultBatch, s.records/2) {
			return s.at
		}
	}
	return Never
}

// outlastsAnyInterval judges a silence between sparse samples by its records. A commit that keeps up is a clock:
// it moves by at least one interval's input, so more than that must not wait on another partition.
func (s Stall) outlastsAnyInterval(flows []*Flow) bool {
	// A minute is the longest common commit interval, and nobody takes two samples less than five seconds apart.
	const samplesInInterval = 12
	g, waiting := s.g, float64(Backlog(s.Frozen))
	arrived := -g.input.readable(s.Frozen).At(-s.NoAdvanceFor)
	if waiting <= DefaultBatch && s.AllAssigned || s.NoAdvanceFor < ShortestFault {
		return false
	}
	keepUp := list.Filter(flows, func(f *Flow) bool { return f.working && f.own.Trend == KeepsUp })
	if !s.AllAssigned || list.Any(keepUp, func(f *Flow) bool { return f.LastMove > -s.NoAdvanceFor }) {
		return waiting > ClearlyMore*arrived || list.Any(keepUp, func(f *Flow) bool {
			return list.Count(f.steps, func(other step) bool { return other.from >= -s.NoAdvanceFor }) > fewestSteps
		})
	}
	return Advance(g.Read, g.Known.From, 0) == 0 && arrived > DefaultBatch && waiting >= samplesInInterval*arrived
}

// haltedFor counts through rebalances and empty spells, which restart the silence of a stall.
func haltedFor(g *Group) float64 {
	const minutes = 120.0
	halted := g.AtLeast(min(g.Total.Waited, -max(g.Total.LastMove, g.Known.From)))
	limit := max(minutes, list.Max(g.Working, 0, func(a *Assignment) float64 { return g.patience.limit(a.Flow) }))
	if !g.ReadsTopics() || g.Kind.Live.Checkpoints || g.LagIsPartial || halted < limit || len(WithTrend(g.Assignments, Delayed)) > 0 {
		return 0
	}
	return halted
}

// RebalanceLimit is how long a rebalance may wait for the members' batches in hand.
func (g *Group) RebalanceLimit() float64 {
	// A rebalance that outlasts the default shows that a hidden poll interval is longer.
	const hiddenInterval = 3 * DefaultPollInterval
	limit := list.Max(g.Working, 0, g.SilenceLimit)
	hidden := !list.Any(g.Owners, func(m observation.Member) bool { return m.RebalanceTimeout > 0 })
	switch {
	case !g.Consumes() || !g.Known.EachCommit:
		return LongestCommitInterval
	case hidden && (limit == 0 || limit >= DefaultPollInterval):
		return hiddenInterval
	}
	return cmp.Or(limit, DefaultPollInterval)
}

// SilenceLimit is from when on an owner's silence is no longer a batch, or the time between two commits.
func (g *Group) SilenceLimit(a *Assignment) float64 { return g.patience.limit(a.Flow) }
