package model

import (
	"cmp"
	"math"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

const (
	// Lately is the look-back of a diagnosis.
	Lately = 3600.0
	// LongGone is the time after which a service has missed even a nightly run.
	LongGone = 24 * Lately
	// A listing looks up some listedPartitions in all, which takes a broker about a second, and from fewestListed to mostListed of each group.
	listedPartitions, fewestListed, mostListed = 3000, 2, 16
	// waitLookups are spread over the span in which a wait began.
	waitLookups = 8
)

// activityAges are the limits by which Idle, Busy and a listing's waiting times are judged.
var activityAges = []float64{LongGone, Lately, Deploy, LongestCommitInterval, Restart, Hiccup}

// ActivityLookups says where log ends are wanted to rank a snapshot among so many. One with members and no lag needs none.
func ActivityLookups(o *observation.Observation, groups int) []observation.Lookup {
	reads := o.Group.Reads()
	var parts []*observation.Partition
	for i := range o.Partitions {
		if p := &o.Partitions[i]; p.Log != nil && p.Committed != nil && reads(p.Topic) && (p.Unread() > Marker || o.Group.State == observation.Empty) {
			parts = append(parts, p)
		}
	}
	if written := Filter(parts, func(p *observation.Partition) bool { return p.Log.End > 0 }); len(written) > 0 {
		parts = written
	}
	if len(parts) == 0 {
		return nil
	}
	worst := slices.MaxFunc(parts, func(a, b *observation.Partition) int { return cmp.Compare(a.Unread(), b.Unread()) })
	lookup := observation.Lookup{Partitions: []observation.PartitionID{worst.PartitionID}}
	// At even steps, so that the readers of one topic ask for the same partitions.
	count := min(len(parts), mostListed, max(fewestListed, listedPartitions/groups))
	for i := range count {
		p := parts[i*len(parts)/count]
		// A look-up in a tiered topic may read a remote segment.
		if p != worst && !slices.ContainsFunc(o.Topics, func(t observation.Topic) bool { return t.Tiered && t.Name == p.Topic }) {
			lookup.Partitions = append(lookup.Partitions, p.PartitionID)
		}
	}
	lookup.Times = Map(activityAges, func(age float64) time.Time { return o.At.Add(-Duration(age)) })
	return []observation.Lookup{lookup}
}

// WaitLookups closes in on when the longest wait began, if that was lately.
func WaitLookups(o *observation.Observation) []observation.Lookup {
	t := New(o)
	p := t.LongestWaiting()
	if p == nil {
		return nil
	}
	atLeast, atMost := p.Waited()
	if atMost > Lately || atMost-atLeast <= Hiccup {
		return nil
	}
	var ages []float64
	for i := 1.0; i <= waitLookups; i++ {
		ages = append(ages, atLeast+(atMost-atLeast)*i/(waitLookups+1))
	}
	return []observation.Lookup{{Partitions: []observation.PartitionID{p.PartitionID}, Times: t.timesOf(ages)}}
}

// LongestWaiting is the partition whose records are known to have waited longest, or nil where none waits.
func (t *Timeline) LongestWaiting() (longest *Partition) {
	for _, p := range t.Read {
		if p.Unread() > Marker && (longest == nil || p.WaitedAtLeast() > longest.WaitedAtLeast()) {
			longest = p
		}
	}
	return longest
}

// Idle is the least time for which a group with no members has shown no life. Where there is no history, its commits tell: it was
// alive after the newest record that it read, and nobody missed it before the oldest that waits. It is false where none is dated.
func (t *Timeline) Idle() (seconds float64, known bool) {
	dated := Filter(t.Read, func(p *Partition) bool { return p.dated && p.Committed != nil && !p.PastEnd() })
	seconds, known = -Most(dated, Never, func(p *Partition) float64 { return -p.readNothingFor() }), len(dated) > 0
	if missed := Filter(dated, func(p *Partition) bool { return p.Unread() > Marker || p.Expired() > Marker }); len(missed) > 0 {
		seconds = min(seconds, Most(missed, 0, (*Partition).missedFor))
	}
	if gone := t.Departures(); len(gone) > 0 {
		seconds, known = min(seconds, -gone[len(gone)-1].Left), true
	}
	if Advance(t.Read, t.From, 0) > 0 {
		seconds, known = min(seconds, -Most(t.Read, Never, (*Partition).LastMove)), true
	}
	return seconds, known
}

// readNothingFor is the age of the oldest known end of the log that the commit has not passed.
func (p *Partition) readNothingFor() float64 {
	return -p.ends[slices.IndexFunc(p.ends, func(end point) bool { return end.records >= float64(*p.Committed) })].at
}

// missedFor is how long records have waited. Those that were deleted are taken to have come at the rate of those that remain.
func (p *Partition) missedFor() float64 {
	if p.Expired() <= Marker {
		return p.WaitedAtLeast()
	}
	i := slices.IndexFunc(p.ends, func(end point) bool { return end.records > float64(p.Log.Start) })
	if i < 0 || p.ends[i].records == float64(p.Log.End) {
		return math.Inf(1)
	}
	return float64(p.Log.End-*p.Committed) / p.ends.rate(p.ends[i].at, 0)
}

// Busy reports whether the group's topics take input: just now, or in the last minute and in the minutes before it, which one burst does not.
func (t *Timeline) Busy() bool {
	came := func(from, to float64) bool {
		return slices.ContainsFunc(t.Read, func(p *Partition) bool { return p.dated && p.ends.at(to)-p.ends.at(from) >= 1 })
	}
	return came(-Hiccup, 0) || came(-Restart, 0) && came(-Deploy, -Restart)
}
