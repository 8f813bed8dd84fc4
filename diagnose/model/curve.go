package model

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// Never is the time of what has not happened, or happened before all that is known.
var Never = math.Inf(-1)

// A point is a count of records at a time.
type point struct{ at, records float64 }

// A curve is a count that never falls, oldest first. What it gives between two points is an estimate, which
// measures may use and answers never show.
type curve []point

func (c curve) at(t float64) float64 {
	i := sort.Search(len(c), func(i int) bool { return c[i].at >= t })
	switch {
	case len(c) == 0:
		return 0
	case i == len(c):
		return c[i-1].records
	case i == 0 || c[i].at == t:
		return c[i].records
	}
	a, b := c[i-1], c[i]
	return a.records + (b.records-a.records)*(t-a.at)/(b.at-a.at)
}

// atLeast is the last count that is known by a time, or zero.
func (c curve) atLeast(t float64) float64 {
	if i := sort.Search(len(c), func(i int) bool { return c[i].at > t }); i > 0 {
		return c[i-1].records
	}
	return 0
}

// reaches is when the count first got so high. It is the curve's start if that was earlier, and its end if never.
func (c curve) reaches(records float64) float64 {
	i := sort.Search(len(c), func(i int) bool { return c[i].records >= records })
	switch {
	case len(c) == 0:
		return 0
	case i == len(c):
		return c[i-1].at
	case i == 0:
		return c[0].at
	}
	a, b := c[i-1], c[i]
	return a.at + (b.at-a.at)*(records-a.records)/(b.records-a.records)
}

// pointNear is the time of the last point by a time, or of the first after it if that is no later than a limit. There the count is known.
func (c curve) pointNear(t, limit float64) float64 {
	i := sort.Search(len(c), func(i int) bool { return c[i].at > t })
	if i > 0 && c[i-1].at > limit || i >= len(c)-1 {
		return c[max(0, i-1)].at
	}
	return c[i].at
}

// flatUntil is the time of the last point before the count first rises, or the start where it never does.
func (c curve) flatUntil() float64 {
	if i := slices.IndexFunc(c, func(p point) bool { return p.records > c[0].records }); i > 0 {
		return c[i-1].at
	}
	return c.start()
}

// start is the present for a curve with no points.
func (c curve) start() float64 {
	if len(c) == 0 {
		return 0
	}
	return c[0].at
}

// rate is the mean over the part of a span that the curve covers.
func (c curve) rate(from, to float64) float64 {
	if from = max(from, c.start()); to <= from {
		return 0
	}
	return (c.at(to) - c.at(from)) / (to - from)
}

// A Rate is in records a second, with the bounds that chance and sampling leave. The zero one is unknown.
type Rate struct {
	Value, Low, High float64
	Known            bool
}

func rateOf(records, doubt, seconds float64) Rate {
	return Rate{records / seconds, max(0, records-doubt) / seconds, (records + doubt) / seconds, true}
}

// chance is by how much a count may differ from its mean, where its variance is so many times the count.
func chance(records, dispersion float64) float64 {
	return rateError*records + sigmas*math.Sqrt(max(0, records)*dispersion)
}

// Median is the upper one for an even count, and zero for no values.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// Filter gives the items that keep accepts, and leaves items alone.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Map gives what f makes of each item.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// Sum adds up what f makes of each item.
func Sum[T any, N int | int64 | float64](items []T, f func(T) N) (total N) {
	for _, item := range items {
		total += f(item)
	}
	return total
}

// Most is the highest that f makes of any item, and at least floor.
func Most[T any](items []T, floor float64, f func(T) float64) float64 {
	for _, item := range items {
		floor = max(floor, f(item))
	}
	return floor
}

// most reports whether it holds of more than half of the items.
func most[T any](items []T, holds func(T) bool) bool { return 2*len(Filter(items, holds)) > len(items) }

func lastOf[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

func sortBy[T any](items []T, key func(T) float64) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}
