package model

import (
	"cmp"
	"math"
	"slices"

	"kafkalag/internal/observation"
)

// An Assignment is the partitions of one member, or one partition that has no owner.
type Assignment struct {
	// Owner is nil where there is none. In a rebalance it is the last one.
	Owner *observation.Member
	*Flow
}

// Assignments has the largest backlog first.
func (t *Timeline) Assignments() []*Assignment {
	if t.assignments != nil {
		return t.assignments
	}
	t.assignments = []*Assignment{}
	free := make(map[*Partition]bool, len(t.Read))
	for _, p := range t.Read {
		free[p] = true
	}
	members := t.Members()
	for i, m := range members {
		parts := Filter(t.PartitionsOf(m), func(p *Partition) bool { return free[p] })
		for _, p := range parts {
			free[p] = false
		}
		if len(parts) > 0 {
			t.assignments = append(t.assignments, &Assignment{&members[i], t.Flow(parts)})
		}
	}
	for i, p := range t.Read {
		if free[p] {
			t.assignments = append(t.assignments, &Assignment{Flow: t.Flow(t.Read[i : i+1 : i+1])})
		}
	}
	slices.SortFunc(t.assignments, func(a, b *Assignment) int {
		return cmp.Or(cmp.Compare(b.Lag, a.Lag), a.Partitions[0].Compare(b.Partitions[0].PartitionID))
	})
	t.shareDelay()
	t.findStalls()
	t.poolTrends()
	return t.assignments
}

// shareDelay extends a delay to the assignments with too few records to show it, where their records have waited as long.
func (t *Timeline) shareDelay() {
	delay := Median(Map(Filter(t.assignments, func(a *Assignment) bool { return a.Trend == Delayed }), func(a *Assignment) float64 { return a.Delay }))
	for _, a := range t.assignments {
		if a.Trend == Unknown && a.Waited <= ClearlyMore*delay && a.Waited > 0 {
			a.Trend, a.Delay = Delayed, delay
		}
	}
}

// poolTrends judges old backlogs together where each has too few commits to show a trend. Their members run the same code.
func (t *Timeline) poolTrends() {
	for _, s := range t.Subscriptions() {
		busy := Filter(s.Assignments, func(a *Assignment) bool {
			return a.Trend != KeepsUp && a.Trend != Delayed && a.Capacity.Known && a.Demand.Known && a.GrownFor() >= Several*Restart && !a.Overdue() && !a.justTurned
		})
		if len(busy) < 2 || t.Brief() || t.Snapshots {
			continue
		}
		demand, capacity := Demand(busy), Capacity(busy)
		for _, a := range Filter(busy, func(a *Assignment) bool { return a.Trend == Unknown }) {
			if demand.Low > capacity.High && a.Demand.Value > a.Capacity.Value {
				a.Trend = Grows
			} else if demand.High < capacity.Low && a.Demand.Value < a.Capacity.Value {
				a.Trend = Drains
			}
		}
	}
}

// Members gives the present ones. A classic group hides its assignment during a rebalance, so the last one stands in.
func (t *Timeline) Members() []observation.Member {
	if t.Rebalancing() {
		return t.LatestMembers()
	}
	return t.Group.Members
}

// Working gives the assignments on which somebody should be committing.
func (t *Timeline) Working() []*Assignment {
	if !t.Consumes() {
		return nil
	}
	unnamed := t.Manual || t.Group.State == "" && len(t.Group.Members) == 0 // rows may be cut off before their owners
	return Filter(t.Assignments(), func(a *Assignment) bool { return a.Owner != nil || unnamed })
}

// Behind gives the assignments with more lag than the time between commits accounts for.
func (t *Timeline) Behind() []*Assignment {
	return Filter(t.Assignments(), func(a *Assignment) bool { return a.Lag > 0 && a.Trend != KeepsUp })
}

// Unowned gives the partitions that no member has.
func (t *Timeline) Unowned() []*Partition {
	return PartitionsIn(Filter(t.Assignments(), func(a *Assignment) bool { return a.Owner == nil }))
}

// Total is the flow through the whole group.
func (t *Timeline) Total() *Flow {
	if t.total == nil {
		t.total = t.Flow(t.Read)
	}
	return t.total
}

// PartitionsIn lists those of the assignments.
func PartitionsIn(assignments []*Assignment) (parts []*Partition) {
	for _, a := range assignments {
		parts = append(parts, a.Partitions...)
	}
	return parts
}

// A Subscription is the members that share topics, and so could take over each other's partitions.
type Subscription struct {
	Assignments []*Assignment
	// Members counts the idle ones too.
	Members int
}

// Subscriptions joins the working assignments that have a topic in common. It goes by what members own, which every source shows.
func (t *Timeline) Subscriptions() []*Subscription {
	var all []*Subscription
	byTopic := map[string]*Subscription{}
	// Those with the most partitions span the most topics, so they come first.
	for _, a := range slices.SortedStableFunc(slices.Values(t.Working()), func(a, b *Assignment) int { return len(b.Partitions) - len(a.Partitions) }) {
		var s *Subscription
		for _, p := range a.Partitions {
			s = cmp.Or(s, byTopic[p.Topic])
		}
		if s == nil {
			s = new(Subscription)
			all = append(all, s)
		}
		for _, p := range a.Partitions {
			byTopic[p.Topic] = s
		}
		s.Assignments, s.Members = append(s.Assignments, a), s.Members+1
	}
	for _, m := range t.Members() {
		if i := slices.IndexFunc(m.Topics, func(topic string) bool { return byTopic[topic] != nil }); i >= 0 && m.PartitionCount() == 0 {
			byTopic[m.Topics[i]].Members++
		}
	}
	for _, s := range all {
		sortBy(s.Assignments, func(a *Assignment) float64 { return -a.Lag })
	}
	return all
}

// Short gives the assignments whose backlog grows.
func (s *Subscription) Short() []*Assignment {
	return Filter(s.Assignments, func(a *Assignment) bool { return a.Trend == Grows })
}

// Demand adds up the input of the assignments.
func Demand(assignments []*Assignment) Rate {
	return sumRates(Map(assignments, func(a *Assignment) Rate { return a.Demand }))
}

// Capacity adds up that of the assignments.
func Capacity(assignments []*Assignment) Rate {
	return sumRates(Map(assignments, func(a *Assignment) Rate { return a.Capacity }))
}

// sumRates lets independent errors cancel in part.
func sumRates(rates []Rate) Rate {
	value := Sum(rates, func(r Rate) float64 { return r.Value })
	doubt := math.Sqrt(Sum(rates, func(r Rate) float64 { return (r.High - r.Value) * (r.High - r.Value) }))
	return Rate{value, max(0, value-doubt), value + doubt, len(rates) > 0 && !slices.ContainsFunc(rates, func(r Rate) bool { return !r.Known })}
}

// Needed is how many consumers a demand takes at the planned load, with the fewest and the most that the measures allow.
type Needed struct{ Value, Low, High int }

// Needed sizes each subscription for so many times its input, and adds them up.
func (t *Timeline) Needed(times float64) (total Needed) {
	for _, s := range t.Subscriptions() {
		n := s.needed(times)
		total = Needed{total.Value + n.Value, total.Low + n.Low, total.High + n.High}
	}
	return total
}

// needed goes by the members that have a backlog. With none, their headroom is all that is known.
func (s *Subscription) needed(times float64) Needed {
	busy, fewest := s.Short(), 1
	if len(busy) == 0 {
		busy = Filter(s.Assignments, func(a *Assignment) bool { return a.Trend == Drains })
	} else if times >= 1 {
		fewest = len(s.Assignments) + 1
	}
	whole := func(consumers float64) int { return max(fewest, int(min(math.Ceil(consumers), math.MaxInt32))) }
	if len(busy) == 0 {
		atMost := max(s.Members, whole(float64(len(s.Assignments))*times/max(1, PlannedLoad*headroom(s.Assignments))))
		return Needed{atMost, s.Members, atMost}
	}
	demand, capacity := Demand(s.Assignments), Capacity(busy)
	count := func(demand, capacity float64) int {
		return whole(times * demand / (capacity / float64(len(busy))) / PlannedLoad)
	}
	return Needed{count(demand.Value, capacity.Value), count(demand.Low, capacity.High), count(demand.High, max(capacity.Low, capacity.Value/2))}
}

// Inputs gives each partition's part of its assignment's demand.
func (t *Timeline) Inputs(assignments []*Assignment, from, to float64) map[*Partition]Rate {
	inputs := map[*Partition]Rate{}
	for _, p := range PartitionsIn(assignments) {
		rate := t.InputRate([]*Partition{p}, from, to)
		// In a wide group most partitions' records were counted for a shorter time.
		if counted := -p.ends.start(); rate.Known && counted > 0 && counted < to-from {
			rate = rateOf(rate.Value*counted, chance(rate.Value*counted, 1), counted)
		}
		inputs[p] = rate
	}
	return inputs
}

// findSameCount passes over the moments that it takes to replace a member.
func (t *Timeline) findSameCount() float64 {
	now, since := len(t.Members()), 0.0
	for _, at := range slices.Backward(lastOf(t.rebalances, recentLifetimes)) {
		if count, _ := t.MembersAt(at + sameMoment); count == now {
			since = at
		} else if since-at > Restart {
			return since
		}
	}
	if count, known := t.MembersAt(max(t.From, t.firstJoinFor(since)-sameMoment)); count != now && known {
		return since
	}
	return t.From
}

// firstJoinFor is when the first of the members joined that a rebalance took in. Sampling sees them before it ends.
func (t *Timeline) firstJoinFor(rebalance float64) float64 {
	before := Most(Filter(t.rebalances, func(at float64) bool { return at < rebalance }), Never, func(at float64) float64 { return at })
	if i := slices.IndexFunc(t.joins, func(at float64) bool { return at > before }); i >= 0 {
		return min(rebalance, t.joins[i])
	}
	return rebalance
}

// A ScaleUp is the last time that members were added to a group that had a backlog.
type ScaleUp struct {
	At            float64
	Members       int
	Before, After float64
}

// LastScaleUp compares the rate of commits on the partitions before and after it.
func (t *Timeline) LastScaleUp(parts []*Partition) (ScaleUp, bool) {
	at := t.sameCountSince()
	if at == t.From {
		return ScaleUp{}, false
	}
	i, _ := slices.BinarySearch(t.rebalances, at)
	// Members arrive one by one, so go back to the last assignment that stood for a while.
	for ; i > 0 && at-t.rebalances[i-1] < ShortestFault; i-- {
		at = t.rebalances[i-1]
	}
	f := t.Flow(parts)
	from := max(t.From, at-Deploy, f.caughtUp)
	if i > 0 {
		from = max(from, t.rebalances[i-1])
	}
	count, known := t.MembersAt((from + t.firstJoinFor(at)) / 2)
	before, _ := f.rateOver(from, at)
	after, _ := f.rateOver(t.Changed, 0)
	return ScaleUp{at, count, before.Value, after.Value}, known && count > 0 && count < len(t.Members()) && before.Known && after.Known
}

// Headroom is how many times its input the group can take at least, by the fastest that each member has been. It is zero where nothing shows any.
func (t *Timeline) Headroom() float64 { return headroom(t.Working()) }

func headroom(assignments []*Assignment) float64 {
	least := -Never
	for _, a := range assignments {
		if a.Demand.Value > 0 && !a.t.Snapshots {
			least = min(least, a.Fastest()/a.Demand.High)
		}
	}
	if math.IsInf(least, 0) || least < ClearlyMore {
		return 0
	}
	return least
}
