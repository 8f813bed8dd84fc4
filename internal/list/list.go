// Package list has the operations on slices that the standard library lacks.
package list

import (
	"cmp"
	"iter"
	"slices"
)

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

// Any reports whether it holds of some item.
func Any[T any](items []T, holds func(T) bool) bool { return slices.ContainsFunc(items, holds) }

// Count counts the items of which it holds.
func Count[T any](items []T, holds func(T) bool) (count int) {
	for _, item := range items {
		if holds(item) {
			count++
		}
	}
	return count
}

// Most reports whether it holds of more than half of the items.
func Most[T any](items []T, holds func(T) bool) bool { return 2*Count(items, holds) > len(items) }

// Sum adds up what f makes of each item.
func Sum[T any, N int | int64 | float64](items []T, f func(T) N) (total N) {
	for _, item := range items {
		total += f(item)
	}
	return total
}

// Max is the highest that f makes of any item, and at least floor.
func Max[T any](items []T, floor float64, f func(T) float64) float64 {
	for _, item := range items {
		floor = max(floor, f(item))
	}
	return floor
}

// Median is that of what f makes of each item: the upper one for an even count, and zero for no items.
func Median[T any](items []T, f func(T) float64) float64 {
	if len(items) == 0 {
		return 0
	}
	values := Map(items, f)
	slices.Sort(values)
	return values[len(values)/2]
}

// Itself is the f for items that are the values already.
func Itself(value float64) float64 { return value }

// First gives up to n items from the start.
func First[T any](items []T, n int) []T { return slices.Clip(items[:min(len(items), n)]) }

// Last gives up to n items from the end.
func Last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// SortBy sorts in place, and keeps the order of equal items.
func SortBy[T any](items []T, key func(T) float64) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}

// Runs cuts items into the stretches that have one key.
func Runs[T any, K comparable](items []T, key func(T) K) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for rest := items; len(rest) > 0; {
			n := 1
			for n < len(rest) && key(rest[n]) == key(rest[0]) {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Distinct keeps the first of equal items.
func Distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return Filter(items, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}
