package measure

import (
	"math"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
)

// A Subscription is the members that share topics, and so could take over each other's partitions.
type Subscription struct {
	// Assignments has the largest backlog first.
	Assignments []*Assignment
	// Members counts the idle ones too.
	Members int
}

func subscriptionsOf(g *Group) []*Subscription {
	byTopic := map[string]*Subscription{}
	all := list.Map(peersAmong(g.Working, func(a *Assignment) *Flow { return a.Flow }), func(peers []*Assignment) *Subscription {
		list.SortBy(peers, func(a *Assignment) float64 { return -a.Lag })
		s := &Subscription{peers, Readers(peers)}
		for _, p := range PartitionsIn(peers) {
			byTopic[p.Topic] = s
		}
		return s
	})
	for _, m := range g.Owners {
		if i := slices.IndexFunc(m.Topics, func(topic string) bool { return byTopic[topic] != nil }); i >= 0 && m.PartitionCount() == 0 &&
			g.Consumes() {
			byTopic[m.Topics[i]].Members++
		}
	}
	return all
}

// Needed is how many consumers a demand takes at the planned load, with the fewest and the most that the measures allow.
type Needed struct {
	Value, Low, High int
	// Assigned is how many to run. A member owns whole partitions, so it may be above the Value, and is never above their count.
	Assigned int
}

// Needed sizes each subscription for so many times its input, and adds them up.
func (g *Group) Needed(times float64) (total Needed) {
	for _, s := range g.Subscriptions {
		n := s.needed(times)
		total = Needed{total.Value + n.Value, total.Low + n.Low, total.High + n.High, total.Assigned + n.Assigned}
	}
	return total
}

// needed goes by the members that have a backlog. With none, their headroom is all that is known.
func (s *Subscription) needed(times float64) Needed {
	busy, fewest := WithTrend(s.Assignments, Grows), 1
	if len(busy) == 0 {
		busy = WithTrend(s.Assignments, Drains)
	} else if times >= 1 {
		fewest = Readers(s.Assignments) + 1
	}
	g, partitions := s.Assignments[0].g, len(PartitionsIn(s.Assignments))
	whole := func(consumers float64) int { return max(fewest, int(min(math.Ceil(consumers), math.MaxInt32))) }
	if len(busy) == 0 {
		atMost := max(s.Members, whole(float64(Readers(s.Assignments))*times/max(1, PlannedLoad*Headroom(s.Assignments))))
		return Needed{atMost, s.Members, atMost, g.Busy(atMost, partitions)}
	}
	demand, capacity := Demand(s.Assignments), Capacity(busy)
	count := func(demand, capacity float64) int {
		return whole(times * demand / (capacity / float64(Readers(busy))) / PlannedLoad)
	}
	n := Needed{Value: count(demand.Value, capacity.Value), Low: count(demand.Low, capacity.High),
		High: count(demand.High, max(capacity.Low, capacity.Value/2))}
	if n.Assigned = n.Value; g.Kind.Live.Reads == clients.Shared {
		return n
	}
	// A member that has one partition more than the others may be fully busy, and no more than that.
	const fullLoad = 0.95
	most := max(1, math.Floor(fullLoad*CapacityOfEach(busy)/max(trickle, times*demand.Value/float64(partitions))))
	n.Assigned = min(partitions, max(n.Value, int(math.Ceil(float64(partitions)/most))))
	return n
}

// Busy is how many of so many members can have work on so many partitions.
func (g *Group) Busy(members, partitions int) int {
	if g.Kind.Live.Reads == clients.Shared {
		return members
	}
	return min(members, partitions)
}

// Headroom is how many times their input the assignments can take at least, by the fastest that each has been. It is zero
// where nothing shows any.
func Headroom(assignments []*Assignment) float64 {
	least := math.Inf(1)
	for _, a := range assignments {
		if a.Demand.Value > 0 && a.g.Known.EachCommit {
			least = min(least, a.Fastest/a.Demand.High)
		}
	}
	if math.IsInf(least, 0) || least < ClearlyMore {
		return 0
	}
	return least
}

// inputsOf gives each partition's input over a span.
func inputsOf(g *Group, parts []*Partition, from, to float64) map[*Partition]Rate {
	inputs := map[*Partition]Rate{}
	for _, p := range parts {
		rate := g.input.rateBetween(from, to, p)
		// In a wide group most partitions' records were counted for a shorter time.
		if counted := -p.line.Ends.Start(); rate.Known && counted > 0 && counted < to-from {
			rate = rateOf(rate.Value*counted, timeline.Chance(rate.Value*counted, 1), counted)
		}
		inputs[p] = rate
	}
	return inputs
}
