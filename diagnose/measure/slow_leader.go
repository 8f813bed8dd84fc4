package measure

import (
	"slices"

	"kafkalag/internal/list"
)

// A SlowLeader is the one broker whose partitions fall behind, while their owners keep up on those of the others.
type SlowLeader struct {
	Broker int32
	// Behind are its partitions on which records wait, and Others those of other brokers that the same members read.
	Behind, Others []*Partition
	Owners         int
	// For is how long that is known to have been so. Demand and Committed are the rates on Behind over that time.
	For, Demand, Committed float64
	// Moving is true where each of its commits has advanced meanwhile, however slowly.
	Moving bool
}

// slowLeaderOf is nil unless the backlog follows one leader, and neither a member, a topic nor the input.
func slowLeaderOf(g *Group) *SlowLeader {
	// One member's two partitions are too often on one broker by chance.
	const fewestOfOneOwner = 3
	s := oldestBacklogsLeader(g)
	if s == nil {
		return nil
	}
	for _, a := range g.Assignments {
		rest := list.Filter(a.Partitions, func(p *Partition) bool { return !p.ledBy(s.Broker) })
		if !list.Any(a.Partitions, func(p *Partition) bool { return p.Waits && p.ledBy(s.Broker) }) {
			continue
		}
		if s.Owners++; !a.working {
			return nil
		} else if len(rest) == 0 {
			continue
		}
		// A busy member reads one broker's answer to the end before the next, so the time counts only since it was last busy.
		others := newFlow(g, rest)
		s.For, s.Others = min(s.For, -others.lastBacklog(ShortestFault)), append(s.Others, rest...)
		if others.own.Trend != KeepsUp {
			return nil
		}
	}
	if s.For < ShortestFault || s.Owners < 2 && len(s.Behind) < fewestOfOneOwner {
		return nil
	}
	advance := func(p *Partition) float64 { return float64(p.line.Advance(-s.For, 0)) }
	demand := g.input.rateOn(-s.For, s.Behind...)
	s.Demand, s.Committed = demand.Value, list.Sum(s.Behind, advance)/s.For
	s.Moving = !list.Any(s.Behind, func(p *Partition) bool { return advance(p) == 0 })
	// A hot partition gets through more than the others do, and a topic that is paused or read late has none that keeps up.
	topics := TopicsOf(s.Behind)
	peers := list.Filter(s.Others, func(p *Partition) bool { return slices.Contains(topics, p.Topic) })
	if ClearlyMore*s.Committed >= demand.Low || list.Max(s.Behind, 0, advance) >= list.Max(peers, 0, advance) {
		return nil
	}
	return s
}

// oldestBacklogsLeader is nil unless several partitions of that broker wait, none of them keeps up, and no other has waited nearly as long.
func oldestBacklogsLeader(g *Group) *SlowLeader {
	const longerFactor = 2
	waiting := Waiting(g.Read)
	longest := LongestWait(waiting)
	i := slices.IndexFunc(waiting, func(p *Partition) bool { return p.Waited.Low == longest })
	if longest < ShortestFault || g.Rebalancing || !g.Known.EachCommit || waiting[i].Leader == nil {
		return nil
	}
	s := &SlowLeader{Broker: *waiting[i].Leader, For: min(longest, g.StableFor, -g.Known.From)}
	s.Behind = list.Filter(waiting, func(p *Partition) bool { return p.ledBy(s.Broker) })
	shortest := -list.Max(s.Behind, Never, func(p *Partition) float64 { return -p.Waited.Low })
	refutes := func(p *Partition) bool {
		if p.ledBy(s.Broker) {
			return !p.Waits && p.LastMove > -ShortestFault
		}
		return p.Waits && longerFactor*p.Waited.Low > shortest
	}
	if len(s.Behind) < 2 || shortest < ShortestFault || list.Any(g.Read, refutes) {
		return nil
	}
	return s
}

func (p *Partition) ledBy(broker int32) bool { return p.Leader != nil && *p.Leader == broker }
