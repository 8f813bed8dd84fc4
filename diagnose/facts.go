package diagnose

import (
	"cmp"
	"slices"
	"time"
)

const (
	// lagThatNeverClears is what a transaction marker leaves, or an application
	// that commits the offset it processed instead of the next.
	lagThatNeverClears = 1
	// oneBatch is the default max.poll.records: so many fresh records are work in hand, not a backlog.
	oneBatch = 500
	// freshCycles is how many commit intervals a record may wait in a group that keeps up:
	// one to be read, and one to be committed.
	freshCycles = 2
	// minGain is the share by which output must beat input before lag counts as falling, or the
	// reverse. Rates over a few commits are no more exact.
	minGain = 0.05
)

// facts is an Observation with what several rules derive from it.
type facts struct {
	*Observation
	lag Lag
	// read holds the partitions of the topics that the group reads.
	read  []*Partition
	byID  map[PartitionID]*Partition
	loads []load
	// quiet is how long the membership is known not to have changed.
	quiet time.Duration
	// storm is the latest one in the history, which may be over, or nil.
	storm *storm
}

// A load is the partitions of one member, or one partition that has no owner.
type load struct {
	owner *Member
	parts []*Partition
	flow  flow
	// behind holds the partitions with a backlog that commit intervals do not account for.
	behind []*Partition
}

func newFacts(o *Observation) *facts {
	f := &facts{Observation: o, lag: o.Lag(), byID: map[PartitionID]*Partition{}}
	reads := o.subscription()
	for i := range o.Partitions {
		if p := &o.Partitions[i]; reads(p.Topic) {
			f.read = append(f.read, p)
			f.byID[p.PartitionID] = p
		}
	}
	slices.SortFunc(f.read, func(a, b *Partition) int { return a.Compare(b.PartitionID) })
	if o.History.Source != "" {
		f.quiet = max(0, o.At.Sub(o.History.quietSince()))
	}
	f.measureLoads()
	f.storm = f.latestStorm()
	return f
}

func (f *facts) measureLoads() {
	owned := map[*Partition]bool{}
	for i := range f.Group.Members {
		m := &f.Group.Members[i]
		parts := slices.DeleteFunc(f.partitionsOf(*m), func(p *Partition) bool { return owned[p] })
		for _, p := range parts {
			owned[p] = true
		}
		if len(parts) > 0 {
			f.loads = append(f.loads, load{owner: m, parts: parts})
		}
	}
	for _, p := range f.read {
		if !owned[p] {
			f.loads = append(f.loads, load{parts: []*Partition{p}})
		}
	}
	since := f.History.lastChange()
	for i := range f.loads {
		l := &f.loads[i]
		l.flow = measureFlow(f.Observation, l.parts, since)
		for _, p := range l.parts {
			if !f.keepsUp(p, l.flow) {
				l.behind = append(l.behind, p)
			}
		}
	}
	slices.SortFunc(f.loads, func(a, b load) int {
		return cmp.Or(cmp.Compare(backlog(b.behind), backlog(a.behind)), a.parts[0].Compare(b.parts[0].PartitionID))
	})
}

func (f *facts) partitionsOf(m Member) []*Partition {
	var parts []*Partition
	for _, a := range m.Assigned {
		for _, index := range a.Partitions {
			if p := f.byID[PartitionID{a.Topic, index}]; p != nil {
				parts = append(parts, p)
			}
		}
	}
	slices.SortFunc(parts, func(a, b *Partition) int { return a.Compare(b.PartitionID) })
	return parts
}

// keepsUp reports whether all that waits on p is fresh, and little enough to go with the next commits.
func (f *facts) keepsUp(p *Partition, fl flow) bool {
	waiting := p.unread()
	if waiting <= lagThatNeverClears {
		return true
	}
	horizon := max(minOverdue, freshCycles*fl.cadence)
	soonDone := valueOf(fl.out) * horizon.Seconds()
	age, dated := f.waitedAtMost(p)
	if !dated {
		return float64(waiting) <= soonDone
	}
	return age <= horizon && float64(waiting) <= max(oneBatch, soonDone)
}

// waitedAtMost bounds the age of the first unread record from above.
func (f *facts) waitedAtMost(p *Partition) (time.Duration, bool) {
	if first := p.FirstUnread; first != nil && first.Precision != NoLater && !first.At.After(f.At.Add(clockSlack)) {
		return f.At.Sub(first.At), true
	}
	for _, m := range slices.Backward(p.ends(f.At)) {
		if m.Offset <= p.Log.End-p.unread() {
			return f.At.Sub(m.At), true
		}
	}
	return 0, false
}

// unread counts the records that the group is not known to have read: with no commit, all that are retained.
func (p *Partition) unread() int64 {
	if p.Log != nil && p.Committed == nil {
		return p.Log.End - p.Log.Start
	}
	return p.Waiting()
}

func backlog(parts []*Partition) int64 {
	var records int64
	for _, p := range parts {
		records += p.unread()
	}
	return records
}

// lagging lists the loads that have a backlog, the largest first.
func (f *facts) lagging() []load {
	return slices.DeleteFunc(slices.Clone(f.loads), func(l load) bool { return len(l.behind) == 0 })
}

// draining reports whether the backlog itself is being read, and faster than records arrive. One
// moving partition is enough: a member reads one partition's fetch to the end before the next.
func (f *facts) draining(l load) bool {
	gain, known := l.flow.gain()
	if !known || gain <= minGain**l.flow.in {
		return false
	}
	moves := moveTimes(l.behind, l.flow.from)
	return len(moves) > 0 && !flow{cadence: l.flow.cadence, lastMove: moves[len(moves)-1]}.overdue(f.At)
}

// fallingBehind reports whether lag is measured to grow.
func (l load) fallingBehind() bool {
	gain, known := l.flow.gain()
	return known && -gain > minGain**l.flow.in
}

// sumFlows adds up the rates of loads. One with a backlog and no rate of its own makes the sum unknown.
func sumFlows(loads []load) flow {
	if len(loads) == 0 {
		return flow{}
	}
	sum := flow{in: new(0.0), out: new(0.0)}
	add := func(total, rate *float64) *float64 {
		if total == nil || rate == nil {
			return nil
		}
		return new(*total + *rate)
	}
	for _, l := range loads {
		out := l.flow.out
		if out == nil && len(l.behind) == 0 {
			out = l.flow.in // it keeps up
		}
		sum.in, sum.out = add(sum.in, l.flow.in), add(sum.out, out)
		sum.lastMove, sum.cadence = later(sum.lastMove, l.flow.lastMove), max(sum.cadence, l.flow.cadence)
	}
	return sum
}

// lagIsPartial reports whether some of the backlog could not be seen.
func (f *facts) lagIsPartial() bool {
	return len(f.read) == 0 || f.Lacks(PartLag) || f.Lacks(PartCommits)
}

// consumes reports whether the group's members read partitions and commit offsets, as far as is known.
func (g Group) consumes() bool {
	return g.Type != Share && (g.Type != Classic || g.ProtocolType == "consumer" || g.ProtocolType == "")
}
