package render

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/app"

	"kafkalag/internal/observation"
)

const (
	// reach is how many times the span of the known lag a diagnosis goes back for rebalances. Further, and the curve would be a sliver.
	reach = 3
	// pointSpacing is below the second between a watch's samples. An end that was seen and one that was dated
	// differ by the records in flight, which closer together would draw a spike.
	pointSpacing = 500 * time.Millisecond
	// archivePoints is one for each hour of a week.
	archivePoints = 168
)

// A Clock writes times in UTC, except those of pastes. They are in their author's zone, which the text need not name.
type Clock struct {
	// Zone is "UTC" or blank.
	Zone string
}

func clockOf(o *observation.Observation) Clock {
	if len(o.Pastes) > 0 {
		return Clock{}
	}
	return Clock{"UTC"}
}

// Format is time.Time.Format in that zone.
func (c Clock) Format(t time.Time, layout string) string {
	if c.Zone != "" {
		t = t.UTC()
	}
	return t.Format(layout)
}

// A LagPoint is the group's lag at a time.
type LagPoint struct {
	At  time.Time
	Lag int64
}

// A Course is lag and rebalances on one axis of time. Its lists are oldest first.
type Course struct {
	From, To time.Time
	Clock
	// Lag has only what was measured. It is empty unless that makes a line.
	Lag []LagPoint
	// WithDeleted is true where Lag includes records that are gone, since nothing shows when they went.
	WithDeleted bool
	// Rebalances has those since From, also those that left the group empty.
	Rebalances []observation.Rebalance
	// Known is when the record of rebalances begins, and Count is how many it holds. Known is zero where there is none.
	Known time.Time
	Count int
	// AtLeast is true where Count comes from watching, which can miss a rebalance between two looks.
	AtLeast bool
}

// Course is drawn from the observation that was judged. It is nil where that holds no past.
func (d Diagnosis) Course() *Course {
	o := d.Observation
	if o == nil {
		return nil
	}
	points := d.pastLag()
	if len(o.Pastes) > 0 {
		points = d.pastedLag()
	}
	c := newCourse(o, points, func(c *Course) time.Time {
		if len(c.Lag) == 0 {
			return c.Known
		}
		first := c.Lag[0].At
		earliest := o.At.Add(-reach * o.At.Sub(first))
		if earliest.Before(c.Known) {
			earliest = c.Known
		}
		if slices.ContainsFunc(o.History.Rebalances, func(r observation.Rebalance) bool { return r.At.Before(first) && !r.At.Before(earliest) }) {
			return earliest
		}
		return first
	})
	if c != nil {
		c.WithDeleted = d.deleted() > 0
	}
	return c
}

// pastLag sums the same partitions as the verdict does, and ends on its total, which also allows for transaction markers.
func (d Diagnosis) pastLag() []LagPoint {
	o := *d.Observation
	o.Partitions = slices.DeleteFunc(slices.Clone(o.Partitions), func(p observation.Partition) bool {
		return p.Log == nil || p.Committed == nil || *p.Committed > p.Log.End
	})
	var points []LagPoint
	for _, lag := range model.New(&o).PastLag(pastEnds(&o)) {
		if closeEnough(lag.AtLeast, lag.AtMost) {
			points = append(points, LagPoint{lag.At, lag.AtLeast})
		}
	}
	if d.TotalLag != nil {
		points = append(points, LagPoint{At: o.At, Lag: *d.TotalLag + d.deleted()})
	}
	var spaced []LagPoint
	for _, point := range slices.Backward(points) {
		if len(spaced) == 0 || spaced[len(spaced)-1].At.Sub(point.At) >= pointSpacing {
			spaced = append(spaced, point)
		}
	}
	slices.Reverse(spaced)
	return spaced
}

// closeEnough reports whether the bounds of a lag are within a quarter of each other, and so can be drawn as one point.
func closeEnough(atLeast, atMost int64) bool { return atMost-atLeast <= atMost/4 }

// pastedLag has a point for each paste that has a time, and shows every partition that the verdict sums.
func (d Diagnosis) pastedLag() (points []LagPoint) {
	summed := map[observation.PartitionID]bool{}
	for _, row := range d.lag().Partitions {
		if row.Lag != nil {
			summed[row.PartitionID] = true
		}
	}
	for _, paste := range d.Observation.Pastes {
		point, shown := LagPoint{At: paste.At}, 0
		for _, row := range paste.Offsets {
			if summed[row.PartitionID] && row.Committed != nil && row.End != nil {
				point.Lag += max(0, *row.End-*row.Committed)
				shown++
			}
		}
		if !paste.At.IsZero() && shown > 0 && shown == len(summed) {
			points = append(points, point)
		}
	}
	return points
}

// LongCourse is the peaks of the lag that Prometheus holds. It is nil without them, or if they may be of another cluster.
func (d Diagnosis) LongCourse() *Course {
	o := d.Observation
	if o == nil || o.Archive == nil || o.Archive.Doubtful {
		return nil
	}
	c := &Course{To: o.At, Clock: clockOf(o)}
	for _, sample := range o.Archive.Peaks(o.At, archivePoints) {
		c.Lag = append(c.Lag, LagPoint{At: sample.At, Lag: sample.Lag})
	}
	if len(c.Lag) < 2 {
		return nil
	}
	c.From = c.Lag[0].At
	return c
}

// CourseOf spans the whole history. It is nil where there is none.
func CourseOf(h *app.History) *Course {
	o := h.Observation
	if o == nil {
		return nil
	}
	var points []LagPoint
	for _, p := range h.Lag {
		if closeEnough(p.Lag, p.AtMost) {
			points = append(points, LagPoint{At: o.At.Add(-time.Duration(p.SecondsAgo) * time.Second), Lag: p.Lag})
		}
	}
	return newCourse(o, points, func(c *Course) time.Time {
		if len(c.Lag) > 0 && (c.Known.IsZero() || c.Lag[0].At.Before(c.Known)) {
			return c.Lag[0].At
		}
		return c.Known
	})
}

func newCourse(o *observation.Observation, points []LagPoint, begin func(*Course) time.Time) *Course {
	c := &Course{To: o.At, Clock: clockOf(o)}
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

// pastEnds lists the past times at which the end of a log is known, and so the lag may be.
func pastEnds(o *observation.Observation) []time.Time {
	known := map[int64]time.Time{}
	for _, p := range o.Partitions {
		for _, mark := range slices.Concat(p.SeenEnds, p.DatedEnds) {
			known[mark.At.UnixNano()] = mark.At
		}
	}
	return slices.SortedFunc(maps.Values(known), time.Time.Compare)
}

// Position is where a time lies on the axis, from 0 to 1.
func (c *Course) Position(t time.Time) float64 {
	return min(1, max(0, float64(t.Sub(c.From))/float64(c.To.Sub(c.From))))
}

// Range is the least and the greatest lag, which must not be empty.
func (c *Course) Range() (low, high int64) {
	byLag := func(a, b LagPoint) int { return cmp.Compare(a.Lag, b.Lag) }
	return slices.MinFunc(c.Lag, byLag).Lag, slices.MaxFunc(c.Lag, byLag).Lag
}
