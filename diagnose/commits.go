package diagnose

import (
	"slices"
	"time"
)

// cadenceGaps is how many of a partition's latest commits give its cadence.
const cadenceGaps = 7

// cadenceOf is the usual time between commits, or zero. It leaves out the pauses that a rebalance caused.
func cadenceOf(h History, parts []*Partition) time.Duration {
	var cadences, gaps []time.Duration
	for _, p := range parts {
		gaps = gaps[:0]
		commits := lastOf(p.Commits, cadenceGaps+1)
		for i := 1; i < len(commits); i++ {
			a, b := commits[i-1], commits[i]
			if !a.Standing && !b.Standing && !a.At.Before(h.From) && !h.rebalancedBetween(a.At, b.At) {
				gaps = append(gaps, b.At.Sub(a.At))
			}
		}
		if len(gaps) > 0 {
			cadences = append(cadences, median(gaps))
		}
	}
	return median(cadences)
}

// moved reports whether the commit at i went forward. The first one known did, unless it was only found in place.
func (p *Partition) moved(i int) bool {
	return i == 0 && !p.Commits[i].Standing || i > 0 && p.Commits[i].Offset > p.Commits[i-1].Offset
}

// moveTimes lists, oldest first, when a commit on one of the partitions went forward.
func moveTimes(parts []*Partition, since time.Time) []time.Time {
	var times []time.Time
	seen := map[int64]bool{} // a member commits many partitions at one time
	for _, p := range parts {
		for i, c := range p.Commits {
			if p.moved(i) && !c.At.Before(since) && !seen[c.At.UnixNano()] {
				times, seen[c.At.UnixNano()] = append(times, c.At), true
			}
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// lastMove is when a commit last went forward, and lastCommit when one was last made at all. They are zero if unknown.
func lastMove(parts []*Partition) time.Time { return latest(parts, (*Partition).moved) }

func lastCommit(parts []*Partition) time.Time {
	return latest(parts, func(p *Partition, i int) bool { return i > 0 || !p.Commits[i].Standing })
}

func latest(parts []*Partition, counts func(*Partition, int) bool) time.Time {
	var last time.Time
	for _, p := range parts {
		for i, c := range slices.Backward(p.Commits) {
			if counts(p, i) {
				last = later(last, c.At)
				break
			}
		}
	}
	return last
}

// advance counts the records that were committed after a time. A rewind takes none back.
func advance(parts []*Partition, after time.Time) int64 {
	var records int64
	for _, p := range parts {
		for i := len(p.Commits) - 1; i > 0 && p.Commits[i].At.After(after); i-- {
			records += max(0, p.Commits[i].Offset-p.Commits[i-1].Offset)
		}
	}
	return records
}

func (p *Partition) committedAt(t time.Time) (int64, bool) {
	for _, c := range slices.Backward(p.Commits) {
		if !c.At.After(t) {
			return c.Offset, true
		}
	}
	return 0, false
}

// endBy is the latest known end of the log at or before a time.
func (f *facts) endBy(p *Partition, t time.Time) (Mark, bool) {
	for _, m := range slices.Backward(p.ends(f.At)) {
		if !m.At.After(t) {
			return m, true
		}
	}
	return Mark{}, false
}

// endAround estimates the end of the log at a time from the known ends on either side. It is zero before the first.
func (f *facts) endAround(p *Partition, t time.Time) int64 {
	ends := p.ends(f.At)
	i, _ := slices.BinarySearchFunc(ends, t, func(m Mark, t time.Time) int { return m.At.Compare(t) })
	if i == 0 || i == len(ends) {
		return 0
	}
	return int64(between(ends[i-1], ends[i], t))
}

// between is the offset at t on the straight line from a to b.
func between(a, b Mark, t time.Time) float64 {
	return float64(a.Offset) + float64(b.Offset-a.Offset)*float64(t.Sub(a.At))/float64(b.At.Sub(a.At))
}
