package measure

import (
	"cmp"
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

const (
	// LookBack is the look-back of a diagnosis.
	LookBack = 3600.0
	// LongGone is the time after which a service has missed even a nightly run.
	LongGone = 24 * LookBack
	// A listing looks up some listedPartitions in all, which takes a broker about a second, and from fewestListed to mostListed of each group.
	listedPartitions, fewestListed, mostListed = 3000, 2, 16
	// waitLookups are spread over the span in which a wait began.
	waitLookups = 8
)

// activityAges are the limits by which Idle, TakesInput and a listing's waiting times are judged.
var activityAges = []float64{LongGone, LookBack, usualInput, LongestCommitInterval, recentInput, ShortPause}

// ActivityLookups says where log ends are wanted to rank a snapshot among so many. One with members and no lag needs none.
func ActivityLookups(o *observation.Observation, groups int) []observation.Lookup {
	reads := o.Group.Reads()
	var parts []*observation.Partition
	for i := range o.Partitions {
		if p := &o.Partitions[i]; p.Log != nil && p.Committed != nil && reads(p.Topic) &&
			(p.Unread() > Marker || o.Group.State == observation.Empty) {
			parts = append(parts, p)
		}
	}
	if written := list.Filter(parts, func(p *observation.Partition) bool { return p.Log.End > 0 }); len(written) > 0 {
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
		if p != worst && !list.Any(o.Topics, func(t observation.Topic) bool { return t.Tiered && t.Name == p.Topic }) {
			lookup.Partitions = append(lookup.Partitions, p.PartitionID)
		}
	}
	lookup.Times = list.Map(activityAges, func(age float64) time.Time { return o.At.Add(-Duration(age)) })
	return []observation.Lookup{lookup}
}

// WaitLookups closes in on when the longest wait began, if that was lately.
func (g *Group) WaitLookups() []observation.Lookup {
	p := g.LongestWaiting()
	if p == nil || p.Waited.High > LookBack || p.Waited.High-p.Waited.Low <= ShortPause {
		return nil
	}
	ages := agesBetween(-p.Waited.High, -p.Waited.Low, waitLookups)
	return []observation.Lookup{{Partitions: []observation.PartitionID{p.PartitionID}, Times: g.timesOf(ages)}}
}

// LongestWaiting is the partition whose records are known to have waited longest, or nil where none waits.
func (g *Group) LongestWaiting() (longest *Partition) {
	for _, p := range g.Read {
		if p.Unread > Marker && (longest == nil || p.Waited.Low > longest.Waited.Low) {
			longest = p
		}
	}
	return longest
}

// Idle is the least time for which a group with no members has shown no life. Where there is no history, its commits tell: it was
// alive after the newest record that it read, and nobody missed it before the oldest that waits. It is false where none is dated.
func (g *Group) Idle() (seconds float64, known bool) {
	dated := list.Filter(g.Read, func(p *Partition) bool { return p.line.Dated && p.Committed != nil && !p.PastEnd })
	seconds, known = -list.Max(dated, Never, (*Partition).lastReadWritten), len(dated) > 0
	if missed := list.Filter(dated, func(p *Partition) bool { return p.Unread > Marker || p.Expired > Marker }); len(missed) > 0 {
		seconds = min(seconds, list.Max(missed, 0, (*Partition).missedFor))
	}
	for _, d := range list.Last(g.Departures, 1) {
		seconds, known = min(seconds, -d.Left), true
	}
	if Advance(g.Read, g.Known.From, 0) > 0 {
		seconds, known = min(seconds, -LastMove(g.Read)), true
	}
	return seconds, known
}

// lastReadWritten is the time of the oldest known end of the log that the commit has not passed.
func (p *Partition) lastReadWritten() float64 {
	ends := p.line.Ends
	return ends[slices.IndexFunc(ends, func(end timeline.Point) bool { return end.Records >= float64(*p.Committed) })].At
}

// missedFor is how long records have waited. Those that were deleted are taken to have come at the rate of those that remain.
func (p *Partition) missedFor() float64 {
	if p.Expired <= Marker {
		return p.Waited.Low
	}
	ends := p.line.Ends
	i := slices.IndexFunc(ends, func(end timeline.Point) bool { return end.Records > float64(p.Log.Start) })
	if i < 0 || ends[i].Records == float64(p.Log.End) {
		return math.Inf(1)
	}
	return float64(p.Log.End-*p.Committed) / ends.Rate(ends[i].At, 0)
}

// TakesInput reports whether the group's topics do: just now, or in the last minute and in the minutes before it, which one burst does not.
func (g *Group) TakesInput() bool {
	came := func(from, to float64) bool {
		return list.Any(g.Read, func(p *Partition) bool { return p.line.Dated && p.line.Ends.At(to)-p.line.Ends.At(from) >= 1 })
	}
	return came(-ShortPause, 0) || came(-recentInput, 0) && came(-usualInput, -recentInput)
}
