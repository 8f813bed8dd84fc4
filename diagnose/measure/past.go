package measure

import (
	"slices"
	"time"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
)

// A PastLag is the group's lag at a past time. The bounds differ where commits around it are not all known, or a partition has none.
type PastLag struct {
	At              time.Time
	AtLeast, AtMost int64
	// Written is the sum of the log end offsets then, of the partitions that have a commit.
	Written int64
}

// PastLag gives the lag at those of the times for which every commit and every end of a log is known.
func (g *Group) PastLag(times []time.Time) (points []PastLag) {
	g = g.AllSamples()
	parts := list.Filter(g.Read, func(p *Partition) bool { return p.Committed != nil && !p.PastEnd })
	uncommitted := list.Filter(g.Read, func(p *Partition) bool { return p.Committed == nil && p.Log != nil })
	for _, when := range times {
		at, lag := g.Point(when), PastLag{At: when}
		if len(parts) > 0 && !list.Any(parts, func(p *Partition) bool { return !lag.add(p.line, at) }) {
			lag.AtMost += list.Sum(uncommitted, func(p *Partition) int64 { return max(0, int64(p.line.Ends.At(at))-p.Log.Start) })
			points = append(points, lag)
		}
	}
	return points
}

// add is false where the partition's lag at that time is not known.
func (lag *PastLag) add(p *timeline.Partition, at float64) bool {
	i, next := slices.IndexFunc(p.Ends, func(e timeline.Point) bool { return e.At == at }), p.IndexAfter(at)
	if i < 0 || i == 0 && p.Estimated || next == 0 {
		return false
	}
	end, before := int64(p.Ends[i].Records), p.Commits[next-1]
	after := before
	if next < len(p.Commits) {
		if c := p.Commits[next]; c.At-c.Within < at-sameMoment || c.Found && before.At < at {
			after = c
		}
	}
	lag.AtLeast += max(0, end-max(before.Offset, after.Offset))
	lag.AtMost += max(0, end-min(before.Offset, after.Offset))
	lag.Written += end
	return true
}

// FirstCommits counts the partitions whose first known commit was made during the history. Nothing shows where their reading began.
func (g *Group) FirstCommits() int {
	return list.Count(g.Read, func(p *Partition) bool {
		return len(p.line.Commits) > 0 && p.line.Moved(0) && p.line.Commits[0].At >= g.Known.From
	})
}
