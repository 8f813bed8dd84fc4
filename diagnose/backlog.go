package diagnose

import (
	"slices"
	"time"
)

const (
	// lagThatNeverClears is what a transaction marker leaves, or an application
	// that commits the offset it processed instead of the next.
	lagThatNeverClears = 1
	// markersBeforeStable is how far short of the last stable offset a commit may rest: markers are never committed.
	markersBeforeStable = 8
	// oneBatch is the default max.poll.records: so many fresh records are work in hand, not a backlog.
	oneBatch = 500
	// freshCycles is how many commit intervals a record may wait in a group that keeps up:
	// one to be read, and one to be committed.
	freshCycles = 2
	// rareCommit is how long a single commit speaks for a group: a little over the minute of Kafka Connect and of most checkpoints.
	rareCommit = 75 * time.Second
	// minGain is the share by which output must beat input before lag counts as falling, or the
	// reverse. Rates over a few commits are no more exact.
	minGain = 0.05
)

// keepsUp reports whether all that waits on p is fresh, and little enough to go with the next commits.
func (f *facts) keepsUp(p *Partition, l load) bool {
	waiting := float64(p.Unread())
	if waiting <= lagThatNeverClears || p.restsAtTransaction() {
		return true
	}
	if l.flow.saturated && l.fallingBehind() {
		return false // its batches, and so its commit interval, grow with the backlog
	}
	horizon := max(minOverdue, freshCycles*l.cadence)
	soonDone := valueOf(l.flow.out) * horizon.Seconds()
	age, dated := f.waitedAtMost(p)
	switch {
	case !dated:
		return waiting <= soonDone
	case age <= horizon && waiting <= max(oneBatch, soonDone):
		return true
	case l.flow.out != nil || l.flow.lastMove.IsZero():
		return false
	}
	// One commit is all that was seen. It is enough if it cleared the partition, and steady input accounts for the rest.
	since := f.At.Sub(l.flow.lastMove)
	arrived := valueOf(inputRate([]*Partition{p}, l.flow.lastMove, f.At, nil)) * (since + minOverdue).Seconds()
	return since < min(rareCommit, frozenAfter(l.cadence)) && age <= since+minOverdue && waiting <= oneBatch+freshCycles*arrived
}

// restsAtTransaction reports whether the group has read all that an open transaction lets it.
func (p *Partition) restsAtTransaction() bool {
	if p.Log == nil || p.Log.LastStable == p.Log.End {
		return false
	}
	short := p.Log.LastStable - p.Position()
	return short >= 0 && short <= markersBeforeStable
}

// Position is the first offset that the group is not known to have read.
func (p *Partition) Position() int64 {
	if p.Log == nil {
		return valueOf(p.Committed)
	}
	return max(valueOf(p.Committed), p.Log.Start)
}

// waitedAtMost bounds the age of the first unread record from above.
func (f *facts) waitedAtMost(p *Partition) (time.Duration, bool) {
	if first := p.FirstUnread; first != nil && first.Precision != NoLater && !first.At.After(f.At.Add(clockSlack)) {
		return f.capBySight(p, f.At.Sub(first.At)), true
	}
	return f.sinceEndAtPosition(p, p.ends(f.At))
}

// waitedAtLeast bounds it from below.
func (f *facts) waitedAtLeast(p *Partition) time.Duration {
	var waited time.Duration
	if p.FirstUnread != nil {
		waited = max(0, f.capBySight(p, f.At.Sub(p.FirstUnread.At)))
	}
	for _, m := range p.ends(f.At) {
		if m.Offset > p.Position() {
			return max(waited, f.At.Sub(m.At))
		}
	}
	return waited
}

// capBySight corrects the age of a backdated record that was seen to arrive.
func (f *facts) capBySight(p *Partition, age time.Duration) time.Duration {
	if since, seen := f.sinceEndAtPosition(p, p.SeenEnds); seen {
		return min(age, since)
	}
	return age
}

// sinceEndAtPosition is how long ago the log last ended where the group now stands, or before.
func (f *facts) sinceEndAtPosition(p *Partition, ends []Mark) (time.Duration, bool) {
	for _, m := range slices.Backward(ends) {
		if m.Offset <= p.Position() {
			return f.At.Sub(m.At), true
		}
	}
	return 0, false
}

// Unread counts the records that the group is not known to have read: with no commit, all that
// are retained. It is zero where that is unknown, so it suits choosing partitions, not reporting.
func (p *Partition) Unread() int64 {
	if p.Log != nil && p.Committed == nil && !p.OnlyMarkers {
		return p.Log.End - p.Log.Start
	}
	return p.waiting()
}

func backlog(parts []*Partition) int64 {
	var records int64
	for _, p := range parts {
		records += p.Unread()
	}
	return records
}

func (f *facts) recordsWait() bool {
	return slices.ContainsFunc(f.read, func(p *Partition) bool { return p.Unread() > lagThatNeverClears })
}

// lagging lists the loads that have a backlog, the largest first.
func (f *facts) lagging() []load {
	return only(f.loads, func(l load) bool { return len(l.behind) > 0 })
}

// busy reports whether the backlog itself is being read. One moving partition is
// enough: a member reads one partition's fetch to the end before the next.
func (f *facts) busy(l load) bool {
	last := lastMove(l.behind)
	return !last.Before(f.changed) && !flow{cadence: l.flow.cadence, lastMove: last}.overdue(f.At)
}

// draining reports whether the backlog is being read faster than records arrive.
func (f *facts) draining(l load) bool {
	gain, known := l.flow.gain()
	return known && gain > minGain**l.flow.in && f.busy(l)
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
		if len(l.behind) == 0 {
			out = l.flow.in // it keeps up
		}
		sum.in, sum.out = add(sum.in, l.flow.in), add(sum.out, out)
		sum.lastMove, sum.cadence = later(sum.lastMove, l.flow.lastMove), max(sum.cadence, l.flow.cadence)
	}
	return sum
}
