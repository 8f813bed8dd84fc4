package diagnose

import (
	"math"
	"slices"
	"time"

	"kafkalag/internal/words"
)

const (
	// freshShare of the input between two pastes without times may still wait in a group that keeps up: one commit interval, if there were three.
	freshShare = 1.0 / rateCycles
	// handful is so few records that their share of a quiet partition's input is chance.
	handful = 10
)

// A gauge tells the rules how commits move: facts from their times, and a movement from what changed between pastes.
type gauge interface {
	stalls(*Needs) []stall
	whole(stall) bool
	nothingMoves([]stall) bool
	stallFinding(status Status, stalls []stall, needs *Needs, format string, args ...any) *Finding
	shortfalls(shortage, *Needs) []shortfall
	shortfallFinding(short []load, isSure bool, format string, args ...any) *Finding
	// flows gives the facts that hold the flows of those shortfalls.
	flows() *facts
	// rate puts a flow into words. It is by the second only if timed is true.
	rate(float64) string
	timed() bool
}

func (f *facts) gauge() gauge {
	if f.pasted() {
		return f.movement()
	}
	return clocked{f}
}

// clocked is the gauge for commits whose times are known.
type clocked struct{ *facts }

func (c clocked) flows() *facts       { return c.facts }
func (clocked) rate(x float64) string { return words.Rate(x) }
func (clocked) timed() bool           { return true }

func (c clocked) nothingMoves(stalls []stall) bool {
	return c.stillFor(c.read) >= min(stalls[0].still, frozenAfter(stalls[0].cadence))
}

// A movement is what changed from the first of some pastes to the last. Its facts are a copy,
// whose flows are in records a second where the pastes have times, and else in records.
type movement struct {
	*facts
	pastes []Paste
	// span is zero where the pastes have no times.
	span time.Duration
	// steps lacks the partitions whose commit and end are not in both pastes.
	steps map[*Partition]step
}

// A step counts the records that came in and that were committed, and those that waited before.
type step struct{ in, out, before int64 }

func (s step) after() int64 { return s.before + s.in - s.out }

// movement goes back to the last sign of a rebalance, since commits pause for one, and no further than the first commits.
func (f *facts) movement() *movement {
	pastes := withOffsets(f.unchanged())
	for len(pastes) > 2 && slices.ContainsFunc(f.read, func(p *Partition) bool {
		return p.Committed != nil && pastes[0].offset(p.PartitionID).Committed == nil
	}) {
		pastes = pastes[1:]
	}
	return f.movementOver(pastes)
}

func (f *facts) movementOver(pastes []Paste) *movement {
	copied := *f
	m := &movement{facts: &copied, pastes: pastes, span: spanOf(pastes), steps: map[*Partition]step{}}
	m.loads, m.crews, m.capacity = nil, nil, nil
	if len(pastes) < 2 {
		return m
	}
	for _, p := range f.read {
		a, b := pastes[0].offset(p.PartitionID), pastes[len(pastes)-1].offset(p.PartitionID)
		if a.Committed != nil && a.End != nil && b.Committed != nil && b.End != nil && *b.End >= *a.End && *b.Committed >= *a.Committed {
			m.steps[p] = step{in: *b.End - *a.End, out: *b.Committed - *a.Committed, before: *a.End - *a.Committed}
		}
	}
	owned := slices.ContainsFunc(f.loads, func(l load) bool { return l.owner != nil })
	for _, l := range only(f.loads, func(l load) bool { return l.owner != nil || !owned }) {
		total := m.total(l.parts)
		l.flow = flow{in: new(m.flowOf(total.in)), out: new(m.flowOf(total.out))}
		l.behind = only(l.parts, func(p *Partition) bool { return !m.keptUp(p) })
		m.loads = append(m.loads, l)
	}
	slices.SortFunc(m.loads, largestBacklogFirst)
	return m
}

func (m *movement) flows() *facts { return m.facts }
func (m *movement) timed() bool   { return m.span > 0 }

func (m *movement) flowOf(records int64) float64 {
	if m.timed() {
		return float64(records) / m.span.Seconds()
	}
	return float64(records)
}

func (m *movement) rate(flow float64) string {
	if m.timed() {
		return words.Rate(flow)
	}
	return words.Count(int64(math.Round(flow)), "record") + " between the pastes"
}

func (m *movement) total(parts []*Partition) step {
	var total step
	for _, p := range parts {
		s := m.steps[p]
		total = step{total.in + s.in, total.out + s.out, total.before + s.before}
	}
	return total
}

func (m *movement) follows(p *Partition) bool {
	_, known := m.steps[p]
	return known
}

// blur is the share of the input that a commit just before or just after a paste can account for.
func (m *movement) blur() float64 {
	if m.timed() {
		return max(minGain, minOverdue.Seconds()/m.span.Seconds())
	}
	return closeCall
}

// keptUp reports whether all that waited at the first paste has been committed, and little has taken its place.
func (m *movement) keptUp(p *Partition) bool {
	s, known := m.steps[p]
	if !known {
		return p.Log != nil && p.Log.End == 0
	}
	fresh := freshShare
	if m.timed() {
		fresh = minOverdue.Seconds() / m.span.Seconds()
	}
	// With rare commits, lag rises and falls: it is enough that it has been higher.
	higher := max(s.before, m.lagAt(m.middle(), []*Partition{p}))
	little := s.after() <= handful || float64(s.after()) <= fresh*float64(s.in) || s.after() <= higher && m.waited(s) <= rareCommit
	return s.after() <= lagThatNeverClears || s.before-s.out <= lagThatNeverClears && s.out > 0 && little
}

// clearlyMore reports whether one count of records exceeds another by more than the moment of a commit explains.
func (m *movement) clearlyMore(more, less int64) bool {
	return float64(more-less) > max(m.blur()*float64(more), float64(min(oneBatch, less)))
}

// atWork reports whether a commit on the load's backlog moved in the later half of the pastes, and all its steps are known.
func (m *movement) atWork(l load) bool {
	return len(only(l.behind, m.follows)) == len(l.behind) && slices.ContainsFunc(l.behind, func(p *Partition) bool {
		return valueOf(m.middle().offset(p.PartitionID).Committed) < valueOf(p.Committed)
	})
}

func (m *movement) drains(l load) bool {
	total := m.total(l.parts)
	// One commit after a long batch must not pass for a trend.
	gained := total.out - total.in
	return m.atWork(l) && (total.in == 0 || m.clearlyMore(total.out, total.in) && (gained > min(oneBatch, total.before/2) || m.span >= rareCommit))
}

// fallsBehind asks for a backlog that no commit interval explains: it outlasted a commit, is older than
// a minute, or took over half the input. A commit that moved at all hides no more than it has shown.
func (m *movement) fallsBehind(l load) bool {
	total := m.total(l.parts)
	outlasted := slices.ContainsFunc(l.behind, func(p *Partition) bool {
		left := m.steps[p].before - m.steps[p].out
		return left > oneBatch || left > lagThatNeverClears && m.span >= minFrozen
	})
	grew := total.in > 2*total.out+oneBatch || total.in > 0 && m.waited(total) >= rareCommit
	// One burst explains a backlog that is new, or that has begun to shrink again.
	lasts := outlasted || total.before > oneBatch
	if len(m.pastes) > 2 {
		lasts = m.lagAt(m.middle(), l.parts) < total.after() && (lasts || m.lagAt(m.middle(), l.parts) > total.before+oneBatch)
	}
	return (outlasted || grew) && lasts && m.atWork(l) && m.clearlyMore(total.in, total.out)
}

func (m *movement) middle() Paste { return m.pastes[(len(m.pastes)-1)/2] }

func (m *movement) lagAt(paste Paste, parts []*Partition) int64 {
	var lag int64
	for _, p := range only(parts, m.follows) {
		row := paste.offset(p.PartitionID)
		lag += valueOf(row.End) - valueOf(row.Committed)
	}
	return lag
}

// waited estimates the age of the first unread record from the input. It is zero without times.
func (m *movement) waited(s step) time.Duration {
	return duration(m.span.Seconds() * float64(s.after()) / max(1, float64(s.in)))
}

// describe says what moved on the partitions.
func (m *movement) describe(parts []*Partition) string {
	s, when := m.total(parts), "Between the pastes"
	if m.timed() {
		when = "In the " + words.Duration(m.span) + " between the pastes"
	}
	return when + ", " + words.Count(s.in, "record") + " came in and " + words.Number(s.out) + " went out: the lag went from " +
		words.Number(s.before) + " to " + words.Number(s.after()) + "."
}

// PastedRates gives the rates between pastes that have times. Those of any other Observation are in its Diagnosis.
func (o *Observation) PastedRates() Rates {
	m := newFacts(o).movementOver(withOffsets(o.Pastes))
	if m.span < minOverdue || len(m.steps) == 0 || len(m.steps) < len(m.read) {
		return Rates{}
	}
	total := m.total(m.read)
	rates := Rates{In: rounded(new(m.flowOf(total.in))), Out: rounded(new(m.flowOf(total.out))), Slope: rounded(new(m.flowOf(total.in - total.out)))}
	if seconds, drains := m.movement().timeToDrain(); drains {
		rates.DrainSeconds = new(math.Ceil(seconds))
	}
	return rates
}

// timeToDrain is in the unit of the flows. It is false where there is no backlog, or one that does not drain.
func (m *movement) timeToDrain() (float64, bool) {
	longest := 0.0
	for _, l := range m.lagging() {
		if !m.drains(l) {
			return 0, false
		}
		longest = max(longest, float64(backlog(l.parts))/(*l.flow.out-*l.flow.in))
	}
	return longest, len(m.lagging()) > 0
}
