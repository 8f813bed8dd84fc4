package model

import (
	"slices"
	"time"
)

// A LagBounds is the group's lag at a past time. The bounds differ where commits around it were thinned out or not sampled, or a partition has none.
type LagBounds struct {
	At              time.Time
	AtLeast, AtMost int64
	// Written is the sum of the log end offsets then, of the partitions that have a commit.
	Written int64
}

// PastLag gives the lag at those of the times for which every commit and every end of a log is known.
func (t *Timeline) PastLag(times []time.Time) (points []LagBounds) {
	parts := Filter(t.Read, func(p *Partition) bool { return p.Committed != nil && !p.PastEnd() })
	uncommitted := Filter(t.Read, func(p *Partition) bool { return p.Committed == nil && p.Log != nil })
	for _, when := range times {
		at, lag, known := t.ago(when), LagBounds{At: when}, 0
		for _, p := range parts {
			end, next := slices.IndexFunc(p.ends, func(e point) bool { return e.at == at }), p.indexAfter(at)
			if end < 0 || end == 0 && p.lent || next == 0 {
				break
			}
			before := p.commits[next-1].offset
			after := before
			if next < len(p.commits) && (p.commits[next].at-p.commits[next].within < at-sameMoment || p.commits[next].undated && p.commits[next-1].at < at) {
				after = p.commits[next].offset
			}
			lag.AtLeast += max(0, int64(p.ends[end].records)-max(before, after))
			lag.AtMost += max(0, int64(p.ends[end].records)-min(before, after))
			lag.Written += int64(p.ends[end].records)
			known++
		}
		if known > 0 && known == len(parts) {
			lag.AtMost += Sum(uncommitted, func(p *Partition) int64 { return max(0, int64(p.ends.at(at))-p.Log.Start) })
			points = append(points, lag)
		}
	}
	return points
}

// Progress is how the group's commits moved during the History.
type Progress struct {
	Records int64
	// LastMove is zero where no commit moved, and Cadence where it is unknown.
	LastMove time.Time
	Cadence  time.Duration
}

// Progress sums up the commits of the History.
func (t *Timeline) Progress() Progress {
	progress := Progress{Records: Advance(t.Read, t.From, 0), Cadence: Duration(t.CommitInterval())}
	if last := Most(t.Read, Never, (*Partition).LastMove); last >= t.From {
		progress.LastMove = t.Clock(last)
	}
	return progress
}

// FirstCommits counts the partitions whose first known commit was made during the History.
// Progress cannot count the records up to it, since nothing shows where the reading began.
func (t *Timeline) FirstCommits() int {
	return len(Filter(t.Read, func(p *Partition) bool { return len(p.commits) > 0 && p.moved(0) && p.commits[0].at >= t.From }))
}

// CommitInterval is the usual time between two commits on one partition, be they repeats of an offset, or zero.
func (t *Timeline) CommitInterval() float64 {
	var intervals []float64
	for _, p := range t.Read {
		var gaps []float64
		for i, recent := 1, lastOf(p.commits, recentSteps); i < len(recent); i++ {
			if a, b := recent[i-1], recent[i]; !a.undated && !b.undated && a.at >= t.From && !t.RebalancedBetween(a.at, b.at) {
				gaps = append(gaps, b.at-a.at)
			}
		}
		if len(gaps) > 0 {
			intervals = append(intervals, Median(gaps))
		}
	}
	return Median(intervals)
}
