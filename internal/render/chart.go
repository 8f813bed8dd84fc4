package render

import (
	"cmp"
	"slices"
	"time"

	"kafkalag/internal/app"
	"kafkalag/internal/observation"
)

const (
	// reach is how many times the span of the known lag a diagnosis goes back for rebalances. Further, and the curve would be a sliver.
	reach = 3
	// archivePoints is one for each hour of a week.
	archivePoints = 168
)

// A Chart is lag, input, output and rebalances on one time axis. Its lists are oldest first.
type Chart struct {
	From, To time.Time
	Clock
	// Lag has only what was measured. It is empty unless that is two points or more.
	Lag []Point
	// WithDeleted is true where Lag includes records that are gone, since nothing shows when they went.
	WithDeleted bool
	// Input is records written, and Output records committed.
	Input, Output []Rate
	// Onset is when the lag began to climb. It is zero where that is unknown or off the axis.
	Onset time.Time
	// Rebalances has those since From, also those that left the group empty.
	Rebalances []observation.Rebalance
	// Known is when the record of rebalances begins, and Count is how many it holds. Known is zero where there is none.
	Known time.Time
	Count int
	// AtLeast is true where Count comes from sampling, which can miss a rebalance.
	AtLeast bool
	// Episodes and Changes are given for a history.
	Episodes []Episode
	Changes  []app.Change
}

// A Point is the group's lag at a time.
type Point struct {
	At  time.Time
	Lag int64
	// AfterGap is true where the lag since the point before is unknown, so that no line may join them.
	AfterGap bool
}

// A Rate is the mean number of records a second between two times.
type Rate struct {
	From, To  time.Time
	PerSecond float64
}

// Chart is drawn from the observation that was diagnosed. It is nil where that holds no past.
func (d Diagnosis) Chart() *Chart {
	o := d.Observation
	if o == nil {
		return nil
	}
	samples := d.samples()
	c := newChart(o, pointsOf(samples), func(c *Chart) time.Time {
		if len(c.Lag) == 0 {
			return c.Known
		}
		first := c.Lag[0].At
		earliest := slices.MaxFunc([]time.Time{c.Known, o.At.Add(-reach * o.At.Sub(first))}, time.Time.Compare)
		if slices.ContainsFunc(o.History.Rebalances, func(r observation.Rebalance) bool { return r.At.Before(first) && !r.At.Before(earliest) }) {
			return earliest
		}
		return first
	})
	if c == nil {
		return nil
	}
	c.WithDeleted = d.deleted() > 0
	c.Input, c.Output = ratesOf(slices.DeleteFunc(samples, func(s sample) bool { return s.at.Before(c.From) }), d.shortestRate(c))
	if d.Onset != nil {
		at, _ := time.Parse(time.RFC3339, d.Onset.At) // the rules wrote it so
		c.markOnset(at)
	}
	return c
}

func (c *Chart) markOnset(at time.Time) {
	if !at.Before(c.From.Truncate(time.Second)) {
		c.Onset = at
	}
}

// LongChart is the peaks of the lag that Prometheus holds. It is nil without them, or if they may be of another cluster.
func (d Diagnosis) LongChart() *Chart {
	o := d.Observation
	if o == nil || o.Archive == nil || o.Archive.Doubtful {
		return nil
	}
	c := &Chart{To: o.At, Clock: clockOf(o)}
	for _, peak := range o.Archive.Peaks(o.At, archivePoints) {
		c.Lag = append(c.Lag, Point{At: peak.At, Lag: peak.Lag})
	}
	if len(c.Lag) < 2 {
		return nil
	}
	c.From = c.Lag[0].At
	markPauses(c.Lag)
	if onset, found := d.Verdict.Group.ArchiveOnset(); found && onset.Sharp {
		c.markOnset(onset.Before.At)
	}
	return c
}

// ChartOf has the points of the result, over the whole history. It is nil where there is none.
func ChartOf(h *app.History) *Chart {
	o := h.Observation
	if o == nil {
		return nil
	}
	var samples []sample
	for _, p := range h.Lag {
		samples = append(samples, sample{at: o.At.Add(-time.Duration(p.SecondsAgo) * time.Second), lag: p.Lag, atMost: p.AtMost})
	}
	markVague(samples)
	c := newChart(o, pointsOf(samples), wholeHistory)
	if c != nil {
		c.Episodes = History{h}.Numbered()
	}
	return c
}

func wholeHistory(c *Chart) time.Time {
	if len(c.Lag) > 0 && (c.Known.IsZero() || c.Lag[0].At.Before(c.Known)) {
		return c.Lag[0].At
	}
	return c.Known
}

func newChart(o *observation.Observation, points []Point, begin func(*Chart) time.Time) *Chart {
	c := &Chart{To: o.At, Clock: clockOf(o)}
	if len(points) > 1 {
		c.Lag = points
	}
	if h := o.History; h.Source == observation.FromOffsetsLog || len(h.Rebalances) > 0 || o.Watched > 0 {
		c.Known, c.Count = h.From, h.RebalancesSince(h.From)
		c.AtLeast = c.Count > 0 && h.Source != observation.FromOffsetsLog
	}
	if c.From = begin(c); c.From.IsZero() || c.To.Sub(c.From) < time.Second || len(c.Lag) == 0 && c.Known.IsZero() {
		return nil
	}
	c.Rebalances = slices.DeleteFunc(slices.Clone(o.History.Rebalances), func(r observation.Rebalance) bool {
		return r.At.Before(c.From) || r.At.Before(c.Known)
	})
	return c
}

// markPauses finds the gaps among points that should be evenly spaced. Two peaks can be two steps apart, so a gap takes three.
func markPauses(points []Point) {
	const missedSteps = 3
	var steps []time.Duration
	for i, p := range points[1:] {
		steps = append(steps, p.At.Sub(points[i].At))
	}
	usual := slices.Sorted(slices.Values(steps))[len(steps)/2]
	for i, step := range steps {
		points[i+1].AfterGap = step > missedSteps*usual
	}
}

// Position is where a time lies on the axis, from 0 to 1.
func (c *Chart) Position(t time.Time) float64 {
	return min(1, max(0, float64(t.Sub(c.From))/float64(c.To.Sub(c.From))))
}

// Range is the least and the greatest lag, which must not be empty.
func (c *Chart) Range() (low, high int64) {
	byLag := func(a, b Point) int { return cmp.Compare(a.Lag, b.Lag) }
	return slices.MinFunc(c.Lag, byLag).Lag, slices.MaxFunc(c.Lag, byLag).Lag
}
