package measure

import (
	"math"
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// Holds says whether the present members can keep up with a total input that is spread as today's is. Only a capacity
// that was measured on a backlog can show that they cannot.
func (g *Group) Holds(rate float64) Truth {
	if len(g.Working) == 0 || g.Storm != nil || len(g.Stalls) > 0 {
		return Maybe
	}
	input, partitions, all := Demand(g.Working).Value, len(PartitionsIn(g.Working)), Yes
	for _, a := range g.Working {
		share := rate * float64(len(a.Partitions)) / float64(partitions)
		if input > 0 {
			share = rate * a.Demand.Value / input
		}
		switch a.holds(share) {
		case No:
			return No
		case Maybe:
			all = Maybe
		}
	}
	return all
}

func (a *Assignment) holds(rate float64) Truth {
	onBacklog := a.Trend == Grows || a.Trend == Drains
	switch {
	case onBacklog && a.Capacity.High < rate, a.Trend == Grows && rate >= a.Demand.Value:
		return No
	case onBacklog && a.Capacity.Low >= rate, a.Trend.Healthy() && rate <= a.Demand.Value:
		return Yes
	case !onBacklog && a.Trend.Healthy() && a.g.Known.EachCommit && a.Fastest >= rate:
		return Yes
	}
	return Maybe
}

// DrainTime is how long so many consumers take for the backlog, or infinite. Each reads whole partitions, and no assignor
// weighs them by their lag, so the one that has the most is taken to have the largest. Input is taken to be evenly spread
// over so many partitions.
func (g *Group) DrainTime(consumers, partitions int, each, input float64) float64 {
	if g.Type == observation.Share {
		return float64(Backlog(g.Read)) / max(0, each*float64(consumers)-input)
	}
	owned := (partitions + consumers - 1) / consumers
	spare := each - input*float64(owned)/float64(partitions)
	if spare <= 0 {
		return math.Inf(1)
	}
	lags := list.Map(g.Read, func(p *Partition) float64 { return float64(p.Unread) })
	slices.Sort(lags)
	return list.Sum(list.Last(lags, owned), list.Itself) / spare
}
