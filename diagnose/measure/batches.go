package measure

import (
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
)

// outlierFactor is how many times longer, and slower, than all others a gap between commits must be to be an outage or one slow record.
const outlierFactor = 3

// batchTimes gives the usual time between commits, and the longest that records have waited for one.
func (f *Flow) batchTimes() (interval, longest float64) {
	var gaps []step
	for i, s := range f.steps {
		if i == 0 || !f.g.Known.EachCommit || f.g.line.RebalancedBetween(s.from, s.at) || f.g.line.SpansPause(s.from, s.at) {
			continue
		}
		gaps = append(gaps, s)
		arrived := s.from // where the input is not known, records may have waited throughout
		if next := f.work[i].Records - f.Lag + Marker; len(f.in) > 0 && next > f.in[0].Records {
			arrived = max(s.from, min(f.in.Reaches(next), s.at-sameMoment))
		}
		if f.seen(s) {
			longest = max(longest, s.at-arrived)
		}
	}
	gaps = list.Last(gaps, recentSteps)
	if list.SortBy(gaps, step.seconds); len(gaps) > 1 { // where records are rare, this is the timer on which they are committed
		longest = max(longest, gaps[0].seconds()-gaps[0].blind)
	}
	return usualGap(gaps), longest
}

// usualGap is the median of sorted gaps by time and not by count, since commits may come in bursts.
func usualGap(gaps []step) (seconds float64) {
	if n := len(gaps); n > fewestSteps {
		if last, before := gaps[n-1], gaps[n-2]; last.seconds() > outlierFactor*before.seconds() && outlierFactor*last.rate() < before.rate() {
			gaps = gaps[:n-1]
		}
	}
	for half := list.Sum(gaps, step.seconds) / 2; len(gaps) > 0 && half > 0; gaps = gaps[1:] {
		seconds, half = gaps[0].seconds(), half-gaps[0].seconds()
	}
	return seconds
}

// FullBatches are the batches that the present owner took from a backlog, where most of them were long.
type FullBatches struct {
	// Seconds is their median time, or zero where there are none.
	Seconds float64
	// MayBeTimer is true where nothing tells them from commits on a timer.
	MayBeTimer bool
}

// fullBatchesOver finds those that took at least so long. Commits on a timer mostly differ in their records.
func (f *Flow) fullBatchesOver(seconds float64) FullBatches {
	busy := list.Filter(f.busySteps(), func(s step) bool {
		manyBatches := f.scraped(s) && s.seconds() < 2*f.g.Known.Resolution
		return s.from >= f.g.Since && f.seen(s) && f.g.Known.EachCommit && !manyBatches
	})
	busy = list.Last(busy, recentSteps)
	long := list.Filter(busy, func(s step) bool { return s.seconds() >= seconds })
	full := list.Max(long, 0, step.size)
	isFull := func(s step) bool { return s.records == full }
	if 2*list.Count(long, isFull) <= max(len(long), list.Count(busy, isFull)) || len(long) == 1 && f.isOutage(long[0], busy) {
		return FullBatches{}
	}
	// Where it has never committed much sooner, only a gap beyond any common interval is no timer's.
	took := list.Median(list.Filter(long, isFull), step.seconds)
	sooner := func(s step) bool { return s.measured && s.from >= f.g.line.Changed && s.seconds() < took/2 }
	return FullBatches{took, seconds < LongestCommitInterval && !list.Any(f.steps, sooner)}
}

// isOutage reports whether the one long gap among busy steps was no batch: the others were faster, or it stands alone and is small.
func (f *Flow) isOutage(gap step, busy []step) bool {
	const smallBatch = DefaultBatch / 3
	next := slices.Index(f.steps, gap) + 1
	keptItsPace := next < len(f.steps) && f.steps[next].rate() < ClearlyMore*gap.rate()
	others := list.Filter(busy, func(s step) bool { return s != gap })
	return paceOf(others) > ClearlyMore*gap.rate() || len(others) == 0 && gap.records < smallBatch && !keptItsPace
}

// latestBacklogWait is the longest that a backlog has lately waited for a commit. It is zero where that stands alone
// among many short waits, as an outage does.
func (f *Flow) latestBacklogWait() float64 {
	latest := list.Last(f.steps, recentSteps)
	wait := min(f.LongestBatch, list.Max(latest, 0, step.seconds))
	long := list.Count(f.busySteps(), func(s step) bool { return s.from >= latest[0].from && s.seconds() > wait/2 })
	leftBacklog := list.Any(latest, func(s step) bool { return s.left > s.records/2 && s.records > missedRecords })
	if len(f.steps) > recentSteps && long < 2 || !leftBacklog {
		return 0
	}
	return wait
}

// singleCommitGap is the usual time between a partition's latest commits, where each moved it by one record although
// more were there, or zero. A consumer that gets its records one at a time commits them so too.
func singleCommitGap(g *Group, p *Partition) float64 {
	const (
		// The offsets log keeps run commits in a row with none left out. They must lie within the last recent seconds.
		run, recent = 8, 60.0
		// Records that arrive commitsPerRecord times more slowly than they are committed must have waited.
		commitsPerRecord = 3
	)
	var gaps []float64
	commits := p.line.Commits
	for i := len(commits) - 1; i > 0 && len(gaps) < run && -commits[i].At <= recent; i-- {
		switch c, before := commits[i], commits[i-1]; {
		case c.Within > 0 || c.Found: // as the last one is, if it was made after the offsets log was read
			gaps = nil
		case c.Offset != before.Offset+1:
			return 0
		default:
			gaps = append(gaps, c.At-before.At)
		}
	}
	if len(gaps) < run {
		return 0
	}
	gap, input := list.Median(gaps, list.Itself), g.input.rateOn(-recent, p).Value
	if p.Unread > DefaultBatch || input > 0 && commitsPerRecord*gap*input < 1 {
		return max(gap, trickle)
	}
	return 0
}

// commitInterval is the usual time between two commits on one partition, be they repeats of an offset, or zero.
func commitInterval(t *timeline.Timeline, parts []*Partition) float64 {
	var intervals []float64
	for _, p := range parts {
		var gaps []float64
		for i, recent := 1, list.Last(p.line.Commits, recentSteps); i < len(recent); i++ {
			a, b := recent[i-1], recent[i]
			if t.IsScraped(a.At) && b.At-a.At < 2*t.Resolution { // it may hold many commits, so a longer one before it was a pause
				gaps = nil
			} else if !a.Found && !b.Found && a.At >= t.From && !t.RebalancedBetween(a.At, b.At) {
				gaps = append(gaps, b.At-a.At)
			}
		}
		if len(gaps) > 0 {
			intervals = append(intervals, list.Median(gaps, list.Itself))
		}
	}
	return list.Median(intervals, list.Itself)
}
