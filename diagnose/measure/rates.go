package measure

import (
	"math"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// Rates is how a group's lag moves, over whole cycles where the input has them. A rate that could not be measured is left out.
type Rates struct {
	In  *float64 `json:"in_per_second,omitempty"`
	Out *float64 `json:"out_per_second,omitempty"`
	// Slope is how fast lag grows. It is negative where lag falls.
	Slope *float64 `json:"lag_slope_per_second,omitempty"`
	// RetentionSeconds is how soon unread records will be deleted, where that is within a few days.
	RetentionSeconds *float64 `json:"retention_seconds_left,omitempty"`
	// DrainSeconds is how long the slowest member needs for its backlog, where every backlog is draining.
	DrainSeconds *float64 `json:"drain_seconds,omitempty"`
}

// longWeekend is how far ahead a loss to retention bears on what to do today.
const longWeekend = 3 * 24 * 3600.0

func ratesOf(g *Group) (rates Rates) {
	if !g.Known.EachCommit && g.AtLeast(-g.Known.From) < ShortPause {
		return rates
	}
	if in, out := throughput(g); in.Known {
		if rates.In = new(words.Round(in.Value)); out.Known {
			rates.Out, rates.Slope = new(words.Round(out.Value)), new(words.Round(in.Value-out.Value))
		}
	}
	if len(g.Expiries) > 0 && g.Expiries[0].Left < longWeekend {
		rates.RetentionSeconds = new(math.Floor(g.Expiries[0].Left))
	}
	if seconds, drains := g.DrainSeconds(); drains {
		rates.DrainSeconds = new(math.Ceil(seconds))
	}
	return rates
}

func throughput(g *Group) (in, out Rate) {
	// What comes in on such a partition is not read, and is no backlog that could be.
	if list.Any(g.Read, func(p *Partition) bool { return p.PastEnd || p.AtOpenTransaction && p.Waited.Low > ShortPause }) {
		return g.input.rateOn(-recentInput, g.Read...), Rate{}
	}
	out.Known = true
	for _, a := range g.Assignments {
		rate, known := a.output()
		out.Value, out.Known = out.Value+rate, out.Known && known
	}
	if s := g.LastStorm; s != nil && !out.Known && s.Count > 1 { // its rebalances cut every rate short
		out = Rate{Value: float64(Advance(g.Read, s.Start, s.Last)) / (s.Last - s.Start), Known: -s.Last < s.OverAfter}
	}
	return Demand(g.Assignments), out
}

// output is the rate of commits. It is zero where they have long stood still, or nobody is there to move them.
func (a *Assignment) output() (rate float64, known bool) {
	switch g := a.g; {
	case a.Trend == KeepsUp || a.Trend == Recurs || a.Trend == Delayed:
		return a.Demand.Value, true
	case a.Silence >= g.SilenceLimit(a) || g.State == observation.Empty && !g.Manual && a.Silence >= ShortPause:
		return 0, true
	}
	return a.Capacity.Value, a.Capacity.Known
}

// DrainSeconds is how long the slowest backlog lasts at the present rates. It is false where none drains, or one grows or stands.
func (g *Group) DrainSeconds() (float64, bool) {
	draining := WithTrend(g.Behind, Drains)
	seconds := list.Max(draining, 0, func(a *Assignment) float64 { return a.Lag / (a.Capacity.Value - a.Demand.Value) })
	return seconds, len(draining) > 0 && len(Unhealthy(g.Behind)) == 0
}

// An Expiry is a partition whose first unread record grows older, and will be deleted when Left has passed.
type Expiry struct {
	Partition *Partition
	Left      float64
}

func expiriesOf(g *Group) (all []Expiry) {
	const leastAgeing = 0.06 // less is within the error of the rates
	for _, a := range g.Behind {
		out, known := a.output()
		if !known || a.Trend == Recurs || a.Trend == Delayed {
			continue
		}
		readIn := a.Lag / out // infinite where nothing is read
		for _, p := range Waiting(a.Partitions) {
			// The backlog was written over its age. Read in the same time, its head would stay as old as it is.
			age := p.Waited.Low
			if ageing := 1 - age/readIn; p.KeptFor > 0 && age > 0 && p.Committed != nil && ageing > leastAgeing {
				if left := Duration(max(0, p.KeptFor-age) / ageing).Seconds(); a.Trend != Drains || left < readIn {
					all = append(all, Expiry{p, left})
				}
			}
		}
	}
	list.SortBy(all, func(e Expiry) float64 { return e.Left })
	return all
}
