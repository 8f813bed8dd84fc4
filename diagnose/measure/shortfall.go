package measure

import (
	"cmp"
	"maps"
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Shortfall is one assignment whose backlog grows, beside the others of its subscription.
type Shortfall struct {
	*Assignment
	*Load
	// FasterPeer is a member that gets through clearly more. It is nil unless most do, or capacity would be short all round.
	FasterPeer *Assignment
	// Hot is a partition that takes far more than its siblings, and more than its owner could do alone, or nil.
	// Siblings is the mean input of its topic's other partitions.
	Hot      *Partition
	Siblings float64
	// Share is the input of its partitions, over the span of the Load.
	Share float64
	// SinceDeploy is true where it has been behind since the last deploy, and does less than a member did before that.
	SinceDeploy bool
}

// A Load is how the input of a subscription is spread.
type Load struct {
	*Subscription
	Input map[*Partition]Rate
	// Fed counts the partitions that have input.
	Fed int
	// BestSpread is the busiest member's input if each of them, the largest first, went to whoever has least.
	BestSpread float64
}

const (
	// hotFactor is how many times the mean of its siblings a partition must take to be hot.
	hotFactor = 2
	// slowFactor is how much more a peer that is busy too must get through for a member to be slow. Less is luck with records.
	// A peer that keeps up shows no more than its input, so copingFactor times as much is enough of it.
	slowFactor, copingFactor = 1.5, 1.1
)

// shortfallsOf judges each subscription apart, since its members cannot take over another's partitions.
func shortfallsOf(g *Group) (all []Shortfall) {
	for _, s := range g.Subscriptions {
		short := list.Filter(s.Assignments, func(a *Assignment) bool { return a.Trend == Grows || s.stuckBehindPeers(a) })
		if len(short) == 0 {
			continue
		}
		load := loadOf(g, s, short[0])
		topicInput, topicSize := map[string]float64{}, map[string]int{}
		for _, p := range PartitionsIn(s.Assignments) {
			topicInput[p.Topic] += load.Input[p].Value
			topicSize[p.Topic]++
		}
		for _, a := range short {
			inputOn := func(p *Partition) float64 { return load.Input[p].Value }
			shortfall := Shortfall{Assignment: a, Load: load, FasterPeer: s.fasterPeer(a), Share: list.Sum(a.Partitions, inputOn)}
			shortfall.SinceDeploy = a.slowedBy(g.Deploy)
			hottest := slices.MaxFunc(a.Partitions, func(a, b *Partition) int { return cmp.Compare(inputOn(a), inputOn(b)) })
			others := topicSize[hottest.Topic] - 1
			siblings := (topicInput[hottest.Topic] - inputOn(hottest)) / float64(max(1, others))
			if others > 0 && g.Type != observation.Share && a.isOverwhelmedBy(load.Input[hottest], siblings) {
				shortfall.Hot, shortfall.Siblings = hottest, siblings
			}
			all = append(all, shortfall)
		}
	}
	return all
}

func (a *Assignment) isOverwhelmedBy(in Rate, siblings float64) bool {
	capacity := a.Capacity.Value
	if ClearlyMore*in.Value >= a.Demand.Value { // it is nearly all of an input that is known to be too much
		capacity = a.Capacity.Low
	}
	return in.Low >= hotFactor*siblings && in.Value >= capacity
}

func loadOf(g *Group, s *Subscription, worst *Assignment) *Load {
	parts := PartitionsIn(s.Assignments)
	l := &Load{Subscription: s, Input: inputsOf(g, parts, worst.DemandFrom, worst.DemandTo)}
	inputs := list.Map(slices.Collect(maps.Values(l.Input)), func(rate Rate) float64 { return rate.Value })
	inputs = list.Filter(slices.Sorted(slices.Values(inputs)), func(rate float64) bool { return rate > 0 })
	shares := make([]float64, s.Members)
	for _, rate := range slices.Backward(inputs) {
		shares[slices.Index(shares, slices.Min(shares))] += rate
	}
	l.Fed, l.BestSpread = len(inputs), slices.Max(shares)
	return l
}

// stuckBehindPeers reports whether an old backlog does not drain, while other members have been several times as fast.
func (s *Subscription) stuckBehindPeers(a *Assignment) bool {
	const oldBacklog, fasterFactor = 600.0, 3
	if a.Trend != Unknown || !a.Capacity.Known || a.Waited < oldBacklog {
		return false
	}
	peer := s.fasterPeer(a)
	return peer != nil && peer.Fastest > fasterFactor*a.Capacity.High
}

func (s *Subscription) fasterPeer(a *Assignment) *Assignment {
	peers := list.Filter(s.Assignments, func(peer *Assignment) bool { return peer.outpaces(a.Capacity) })
	if len(peers) == 0 || 2*len(peers) < len(Unhealthy(s.Assignments)) {
		return nil
	}
	return slices.MaxFunc(peers, func(a, b *Assignment) int { return cmp.Compare(a.Sustained, b.Sustained) })
}

func (a *Assignment) outpaces(capacity Rate) bool {
	if a.Trend == Grows || a.Trend == Drains || a.Trend == Recurs && a.Capacity.Known {
		return a.Capacity.Value > slowFactor*capacity.Value && a.Capacity.Exceeds(capacity) == Yes
	}
	copesWithMore := a.Sustained > max(capacity.High, copingFactor*capacity.Value) ||
		a.Trend == KeepsUp && min(a.Demand.Low, a.Fastest) > capacity.High
	return a.Trend.Healthy() && (copesWithMore || a.Fastest > slowFactor*capacity.High)
}
