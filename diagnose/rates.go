package diagnose

import (
	"math"
	"slices"
	"time"

	"kafkalag/internal/words"
)

// Rates is how a group's lag moves. A rate that could not be measured is left out.
type Rates struct {
	In  *float64 `json:"in_per_second,omitempty"`
	Out *float64 `json:"out_per_second,omitempty"`
	// Slope is how fast lag grows. It is negative where lag falls.
	Slope *float64 `json:"lag_slope_per_second,omitempty"`
	// RetentionSeconds is how soon unread records will be deleted, where that is ahead.
	RetentionSeconds *float64 `json:"retention_seconds_left,omitempty"`
	// DrainSeconds is how long the slowest member needs for its backlog, where every backlog is draining.
	DrainSeconds *float64 `json:"drain_seconds,omitempty"`
}

func (f *facts) rates() Rates {
	total := sumFlows(f.loads)
	if slices.ContainsFunc(f.read, f.outputUnknown) {
		total.out = nil
	}
	rates := Rates{In: rounded(total.in), Out: rounded(total.out)}
	if gain, known := total.gain(); known {
		rates.Slope = rounded(new(-gain))
	}
	if races := f.retentionRaces(); len(races) > 0 {
		rates.RetentionSeconds = new(math.Floor(races[0].left.Seconds()))
	}
	if seconds, drains := f.drainSeconds(); drains {
		rates.DrainSeconds = new(math.Ceil(seconds))
	}
	return rates
}

// outputUnknown is true for a partition that shows no backlog to read, and yet does not keep up with its input.
func (f *facts) outputUnknown(p *Partition) bool {
	return p.committedPastEnd() || p.restsAtTransaction() && f.waitedAtLeast(p) > minOverdue
}

func (p *Partition) committedPastEnd() bool {
	return p.Log != nil && valueOf(p.Committed) > p.Log.End
}

// drainSeconds is false where there is no backlog, or one that is not draining.
func (f *facts) drainSeconds() (float64, bool) {
	lagging := f.lagging()
	longest := 0.0
	for _, l := range lagging {
		if !f.draining(l) {
			return 0, false
		}
		gain, _ := l.flow.gain()
		longest = max(longest, float64(backlog(l.parts))/gain)
	}
	return longest, len(lagging) > 0
}

func rounded(x *float64) *float64 {
	if x == nil {
		return nil
	}
	return new(words.Round(*x))
}

// manyPartitions is where a group gets coarseSteps: each step has the brokers search every partition, at some 50 µs each.
const manyPartitions = 2000

// The steps back in time, in twelfths of a rate's span.
var fineSteps, coarseSteps = []time.Duration{60, 24, 12, 9, 6, 4, 2, 1}, []time.Duration{60, 12, 4}

// InputTimes lists the past times, oldest first, at which the rules want to know the ends of the
// logs. They are close together within the span of a rate, and reach back far enough to tell a
// single burst from one that recurs.
func (o *Observation) InputTimes() []time.Time {
	f := newFacts(o)
	span := max(minRateSpan, rateCycles*cadenceOf(o.History, f.read))
	steps := fineSteps
	if len(o.Partitions) > manyPartitions {
		steps = coarseSteps
	}
	var times []time.Time
	for _, twelfths := range steps {
		times = append(times, o.At.Add(-span*twelfths/12))
	}
	// Three more say whether records waited during the last long pause, before a deploy, and before a commit leapt.
	if i := slices.IndexFunc(f.read, (*Partition).restsAtTransaction); i >= 0 {
		if pauses := f.pauses(f.read[i]); len(pauses) > 0 {
			times = append(times, pauses[0].from.Add(pauses[0].to.Sub(pauses[0].from)/2).Truncate(time.Millisecond))
		}
	}
	if deployed := f.lastDeploy(); !deployed.IsZero() {
		times = append(times, deployed.Add(-deployMargin))
	}
	if leaps := f.leaps(); len(leaps) > 0 && !leaps[0].runUp.IsZero() {
		times = append(times, leaps[0].runUp)
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// A LagPoint is the group's lag at a past time.
type LagPoint struct {
	At  time.Time
	Lag int64
}

// PastLag gives the lag at those of the times for which every commit and every end of a log is known.
func (o *Observation) PastLag(times []time.Time) []LagPoint {
	reads := o.Group.Reads()
	lags, known, parts := make([]int64, len(times)), make([]int, len(times)), 0
	for i := range o.Partitions {
		p := &o.Partitions[i]
		if !reads(p.Topic) || p.Committed == nil || p.committedPastEnd() {
			continue
		}
		parts++
		ends := p.ends(o.At)
		for j, t := range times {
			end := slices.IndexFunc(ends, func(m Mark) bool { return m.At.Equal(t) })
			if committed, found := p.committedAt(t); found && end >= 0 {
				lags[j] += max(0, ends[end].Offset-committed)
				known[j]++
			}
		}
	}
	var points []LagPoint
	for j, t := range times {
		if parts > 0 && known[j] == parts {
			points = append(points, LagPoint{t, lags[j]})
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
func (o *Observation) Progress() Progress {
	f := newFacts(o)
	progress := Progress{Records: advance(f.read, o.History.From), Cadence: cadenceOf(o.History, f.read)}
	if moves := moveTimes(f.read, o.History.From); len(moves) > 0 {
		progress.LastMove = moves[len(moves)-1]
	}
	return progress
}
