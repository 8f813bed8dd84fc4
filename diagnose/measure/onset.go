package measure

import (
	"slices"

	"kafkalag/internal/list"
)

// A Change is what was different once a backlog had begun.
type Change string

// The changes.
const (
	InputChanged      Change = "input"
	ProcessingChanged Change = "processing"
	MembersChanged    Change = "members"
	NothingChanged    Change = "none"
)

// An Onset is when the floor of the lag began to climb. Before and After are records a second for a change of
// the input or of processing, and counts for one of the members.
type Onset struct {
	At            float64
	Change        Change
	Before, After float64
	// Partitions are those on which processing changed. They are nil where the whole group stopped.
	Partitions []*Partition
}

// onsetOf dates the largest backlog that does not drain.
func onsetOf(g *Group) *Onset {
	behind := Unhealthy(g.Behind)
	if len(behind) == 0 || !g.Known.EachCommit {
		return nil
	}
	f, b := behind[0].Flow, behind[0].Balance
	if i := slices.IndexFunc(g.Stalls, func(s Stall) bool { return s.Flow == f && !s.AllAssigned }); i >= 0 {
		f = newFlow(g, g.Stalls[i].Frozen)
		b = f.own
	} else if g.SlowLeader != nil {
		f = newFlow(g, g.SlowLeader.Behind)
		b = f.own
	}
	at := f.footOfRise()
	if b.Trend != Grows {
		at = max(at, -f.Waited)
	}
	// A group that never kept up has no onset.
	if f.caughtUp == Never || len(f.steps) == 0 || f.steps[0].at > at {
		return nil
	}
	return new(f.changeAt(at, b))
}

// footOfRise is when the flow last caught up. Between scrapes a lag counts as a backlog only once it is more than the
// input of that time, so there it goes back to the last that was like those before it.
func (f *Flow) footOfRise() float64 {
	i := slices.IndexFunc(f.steps, func(s step) bool { return s.at == f.caughtUp })
	if i < 0 || !f.g.line.IsScraped(f.caughtUp) {
		return f.caughtUp
	}
	left := func(s step) float64 { return s.left }
	for i > fewestSteps && f.steps[i].left > ClearlyMore*list.Max(list.Last(f.steps[:i], recentSteps), Marker, left) {
		i--
	}
	return f.steps[i].at
}

// usualInputFrom is the start of the time before an onset whose input is taken as the usual one.
func (f *Flow) usualInputFrom(at float64, b Balance) float64 {
	span := min(max(recentInput, -at), usualInput)
	if b.Cycles {
		span = b.DemandTo - b.DemandFrom
	}
	from := max(at-span, f.g.Known.From, f.in.FlatUntil())
	if i := f.in.IndexAfter(from); from == f.in.FlatUntil() && from > f.in.Start() && i < len(f.in) {
		return f.in[i].At // the input began somewhere before that look-up
	}
	return from
}

func (f *Flow) changeAt(at float64, b Balance) Onset {
	g, from := f.g, f.usualInputFrom(at, b)
	// The last commit without a backlog comes a little before or after what caused one.
	near := max(ShortestFault, 2*f.Interval)
	before, after := f.inputRate(from, at), b.Demand
	stopped := b.Trend != Grows && f.LastMove <= at+near
	if stopped { // input that rose only later did not stop the commits
		after = f.inputRate(at, min(0, at+near))
	}
	if !before.Known {
		return Onset{At: at, Change: NothingChanged}
	}
	rose := after.Exceeds(before) == Yes && after.Value >= ClearlyMore*before.Value && (!b.Capacity.Known || b.Capacity.High >= before.Value)
	whole := g.input.rateBetween(from, at, g.Read...)
	switch had, changed := f.membersChangedAt(at, near); {
	case changed && (had > len(g.Owners) || !rose || b.Trend != Grows):
		return Onset{At: at, Change: MembersChanged, Before: float64(had), After: float64(g.membersAfter(at))}
	case rose:
		return Onset{At: at, Change: InputChanged, Before: whole.Value, After: Demand(g.Assignments).Value}
	case stopped && before.Value > 0 && LastMove(g.Read) <= at+near:
		return Onset{At: at, Change: ProcessingChanged, Before: whole.Value}
	case stopped && before.Value > 0:
		return Onset{At: at, Change: ProcessingChanged, Before: before.Value, Partitions: f.Partitions}
	case b.fallsShortOf(before):
		return Onset{At: at, Change: ProcessingChanged, Before: before.Value, After: b.Capacity.Value, Partitions: f.Partitions}
	}
	return Onset{At: at, Change: NothingChanged}
}

// fallsShortOf reports whether the backlog would grow at an earlier input too.
func (b Balance) fallsShortOf(input Rate) bool {
	return b.Trend == Grows && b.Capacity.Exceeds(input) == No && (!b.Cycles || ClearlyMore*b.Capacity.Value < input.Value)
}

// membersAfter leaves out a scaling step that came only after a deploy at that time.
func (g *Group) membersAfter(at float64) int {
	if d := g.Deploy; d != nil && d.At < at+RollingDeploy && g.Scaling != nil && g.Scaling.From > d.At {
		return d.After.Members
	}
	return len(g.Owners)
}

// membersChangedAt reports whether members were lost near a time, or all were replaced, and how many there had been.
func (f *Flow) membersChangedAt(at, near float64) (had int, changed bool) {
	g, first := f.g, f.steps[0].at
	had, known := g.line.MembersAt(max(at-near, first))
	replaced := g.Since > at-RollingDeploy && g.Since > first
	return had, known && had > 0 && g.line.RebalancedBetween(at-near, at+max(near, RestartTime)) && (len(g.Owners) < had || replaced)
}
