package measure

import (
	"math"

	"kafkalag/internal/list"
)

// Bounds are the least and the most that a number can be. High may be infinite.
type Bounds struct{ Low, High float64 }

// A Rate is in records a second, with the bounds that chance and sampling leave. The zero one is unknown.
type Rate struct {
	Value float64
	Bounds
	Known bool
}

// A Truth is the result of comparing bounds.
type Truth int

// The truths.
const (
	Maybe Truth = iota
	Yes
	No
)

// Exceeds is Maybe where the bounds overlap, or either rate is unknown.
func (r Rate) Exceeds(other Rate) Truth {
	switch {
	case !r.Known || !other.Known:
		return Maybe
	case r.Low > other.High:
		return Yes
	case r.High < other.Low:
		return No
	}
	return Maybe
}

func rateOf(records, doubt, seconds float64) Rate {
	return Rate{records / seconds, Bounds{max(0, records-doubt) / seconds, (records + doubt) / seconds}, true}
}

// sumRates lets independent errors cancel in part.
func sumRates(rates []Rate) Rate {
	value := list.Sum(rates, func(r Rate) float64 { return r.Value })
	doubt := math.Sqrt(list.Sum(rates, func(r Rate) float64 { return (r.High - r.Value) * (r.High - r.Value) }))
	known := len(rates) > 0 && !list.Any(rates, func(r Rate) bool { return !r.Known })
	return Rate{value, Bounds{max(0, value-doubt), value + doubt}, known}
}
