package measure

import (
	"cmp"
	"slices"

	"kafkalag/internal/list"
)

// An Assignment is the partitions of one member, or one partition that has no owner, seen beside its peers.
type Assignment struct {
	*Flow
	Balance
	// Fastest is the highest rate that the present owner is known to have kept up for several commits.
	// Sustained is the rate that it is seen to commit: its capacity while it has a backlog, and else its input.
	Fastest, Sustained float64
	// RiskyBatches take RiskyShare of the poll interval or more. LongBatches take longer than the shortest poll interval in use.
	RiskyBatches, LongBatches FullBatches
	// BacklogWait is the longest that a backlog has lately waited for a commit, outages aside.
	BacklogWait float64
}

// RiskyShare of the poll interval leaves less room than the time of a batch commonly varies by.
const RiskyShare = 0.8

// assignmentsOf settles the trend of each flow. Members run the same code, so where one shows too little, its peers may tell.
func assignmentsOf(g *Group, flows []*Flow) []*Assignment {
	stalled := map[*Flow]bool{}
	for _, s := range g.Stalls {
		stalled[s.Flow] = true
	}
	delay, pooled := sharedDelay(flows), pooledTrends(g, list.Filter(flows, func(f *Flow) bool { return !stalled[f] }))
	return list.Map(flows, func(f *Flow) *Assignment {
		b := f.own
		switch {
		case stalled[f]: // what its owner commits elsewhere is no measure of its capacity
			b.Trend, b.Capacity = Unknown, Rate{}
		case f.delayedBy(delay) && b.Trend == Unknown:
			b.Trend, b.Delay = Delayed, delay
		case b.Trend == Unknown:
			b.Trend = pooled[f]
		}
		return assignmentOf(f, b)
	})
}

func assignmentOf(f *Flow, b Balance) *Assignment {
	a := &Assignment{Flow: f, Balance: b, Fastest: f.fastest()}
	switch b.Trend {
	case Grows, Drains:
		a.Sustained = b.Capacity.Value
	case KeepsUp:
		a.Sustained = f.inputRate(max(b.DemandFrom, min(f.g.line.Changed, -ShortPause)), 0).Value
	default:
		a.Sustained = min(b.Demand.Value, a.Fastest)
	}
	if f.Owner != nil && b.Trend != Delayed {
		a.RiskyBatches, a.LongBatches = f.fullBatchesOver(RiskyShare*f.PollInterval()), f.fullBatchesOver(ShortestTimeout)
		a.BacklogWait = f.latestBacklogWait()
	}
	return a
}

// sharedDelay is that of the flows which show one, or zero.
func sharedDelay(flows []*Flow) float64 {
	return list.Median(list.Filter(flows, func(f *Flow) bool { return f.own.Trend == Delayed }), func(f *Flow) float64 { return f.own.Delay })
}

// delayedBy reports whether a flow shows a delay, or has too few records to show the one that they have waited for.
func (f *Flow) delayedBy(delay float64) bool {
	return f.own.Trend == Delayed || f.own.Trend == Unknown && f.Waited > 0 && f.Waited <= ClearlyMore*delay
}

// pooledTrends judges the old backlogs of a subscription together, since each may have too few commits to show a trend.
func pooledTrends(g *Group, flows []*Flow) map[*Flow]Trend {
	const oldBacklog = 180.0
	trends := map[*Flow]Trend{}
	for _, peers := range peersAmong(list.Filter(flows, func(f *Flow) bool { return f.working }), func(f *Flow) *Flow { return f }) {
		busy := list.Filter(peers, func(f *Flow) bool {
			b := f.own
			return b.Trend != KeepsUp && b.Trend != Delayed && b.Capacity.Known && f.BehindFor >= oldBacklog && !f.Overdue && !b.justTurned
		})
		if len(busy) < 2 || g.Known.WatchOnly || !g.Known.EachCommit {
			continue
		}
		demand := sumRates(list.Map(busy, func(f *Flow) Rate { return f.own.Demand }))
		short := demand.Exceeds(sumRates(list.Map(busy, func(f *Flow) Rate { return f.own.Capacity })))
		for _, f := range busy {
			if excess := f.own.Demand.Value - f.own.Capacity.Value; short == Yes && excess > 0 {
				trends[f] = Grows
			} else if short == No && excess < 0 {
				trends[f] = Drains
			}
		}
	}
	return trends
}

// peersAmong joins the items whose flows have a topic in common. It goes by what members own, which all evidence shows.
func peersAmong[T any](items []T, flowOf func(T) *Flow) (all [][]T) {
	byTopic := map[string]int{}
	// Those with the most partitions span the most topics, so they come first.
	widestFirst := func(a, b T) int { return len(flowOf(b).Partitions) - len(flowOf(a).Partitions) }
	for _, item := range slices.SortedStableFunc(slices.Values(items), widestFirst) {
		number := 0 // counted from 1
		for _, p := range flowOf(item).Partitions {
			number = cmp.Or(number, byTopic[p.Topic])
		}
		if number == 0 {
			all, number = append(all, nil), len(all)+1
		}
		for _, p := range flowOf(item).Partitions {
			byTopic[p.Topic] = number
		}
		all[number-1] = append(all[number-1], item)
	}
	return all
}

// WithTrend gives the assignments that have it.
func WithTrend(assignments []*Assignment, trend Trend) []*Assignment {
	return list.Filter(assignments, func(a *Assignment) bool { return a.Trend == trend })
}

// Unhealthy gives the assignments whose backlog grows, stands or is in doubt.
func Unhealthy(assignments []*Assignment) []*Assignment {
	return list.Filter(assignments, func(a *Assignment) bool { return !a.Trend.Healthy() })
}

// PartitionsIn lists those of the assignments.
func PartitionsIn(assignments []*Assignment) (parts []*Partition) {
	for _, a := range assignments {
		parts = append(parts, a.Partitions...)
	}
	return parts
}

// Unowned gives the partitions that no member has.
func (g *Group) Unowned() []*Partition {
	return PartitionsIn(list.Filter(g.Assignments, func(a *Assignment) bool { return a.Owner == nil }))
}

// Readers counts the consumers of the assignments.
func Readers(assignments []*Assignment) int {
	return list.Sum(assignments, func(a *Assignment) int { return a.Readers })
}

// CapacityOfEach is that of one of their consumers.
func CapacityOfEach(assignments []*Assignment) float64 {
	return Capacity(assignments).Value / float64(Readers(assignments))
}

// Demand adds up the input of the assignments.
func Demand(assignments []*Assignment) Rate {
	return sumRates(list.Map(assignments, func(a *Assignment) Rate { return a.Demand }))
}

// Capacity adds up that of the assignments.
func Capacity(assignments []*Assignment) Rate {
	return sumRates(list.Map(assignments, func(a *Assignment) Rate { return a.Capacity }))
}
