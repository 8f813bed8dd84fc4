package timeline

import (
	"math"
	"slices"
	"sort"
)

// A Point is a count of records at a time.
type Point struct{ At, Records float64 }

// A Curve is a count that never falls, oldest first. What it gives between two points is an estimate, which
// measures may use and answers never show.
type Curve []Point

// At estimates the count at a time.
func (c Curve) At(t float64) float64 {
	i := sort.Search(len(c), func(i int) bool { return c[i].At >= t })
	switch {
	case len(c) == 0:
		return 0
	case i == len(c):
		return c[i-1].Records
	case i == 0 || c[i].At == t:
		return c[i].Records
	}
	a, b := c[i-1], c[i]
	return a.Records + (b.Records-a.Records)*(t-a.At)/(b.At-a.At)
}

// AtLeast is the last count that is known by a time, or zero.
func (c Curve) AtLeast(t float64) float64 {
	if i := c.IndexAfter(t); i > 0 {
		return c[i-1].Records
	}
	return 0
}

// IndexAfter is that of the first point after a time.
func (c Curve) IndexAfter(t float64) int {
	return sort.Search(len(c), func(i int) bool { return c[i].At > t })
}

// Around keeps the points on either side of each time, from which At gives the same for it. The times must be in order.
func (c Curve) Around(times ...float64) Curve {
	kept, next := make(Curve, 0, 2*len(times)), 0
	for _, t := range times {
		after := c.IndexAfter(t)
		for next = max(next, after-1); next <= after && next < len(c); next++ {
			kept = append(kept, c[next])
		}
	}
	return kept
}

// Reaches estimates when the count first got so high. It is the curve's start if that was earlier, and its end if never.
func (c Curve) Reaches(records float64) float64 {
	i := sort.Search(len(c), func(i int) bool { return c[i].Records >= records })
	switch {
	case len(c) == 0:
		return 0
	case i == len(c):
		return c[i-1].At
	case i == 0:
		return c[0].At
	}
	a, b := c[i-1], c[i]
	return a.At + (b.At-a.At)*(records-a.Records)/(b.Records-a.Records)
}

// FlatUntil is the time of the last point before the count first rises, or the start where it never does.
func (c Curve) FlatUntil() float64 {
	if i := slices.IndexFunc(c, func(p Point) bool { return p.Records > c[0].Records }); i > 0 {
		return c[i-1].At
	}
	return c.Start()
}

// Start is the present for a curve with no points.
func (c Curve) Start() float64 {
	if len(c) == 0 {
		return 0
	}
	return c[0].At
}

// Rate is the mean over the part of a span that the curve covers.
func (c Curve) Rate(from, to float64) float64 {
	if from = max(from, c.Start()); to <= from {
		return 0
	}
	return (c.At(to) - c.At(from)) / (to - from)
}

const (
	// Sigmas is how many standard deviations chance is allowed to move a count.
	Sigmas = 2.5
	// RateError is the share by which any measured rate may be off besides.
	RateError = 0.02
)

// Chance is by how much a count may differ from its mean, where its variance is so many times the count.
func Chance(records, dispersion float64) float64 {
	return RateError*records + Sigmas*math.Sqrt(max(0, records)*dispersion)
}
