package rule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/text/words"
)

const (
	// hotFactor is how many times the mean of its siblings a partition must take to be hot.
	hotFactor = 2
	// slowFactor is how much more a peer that is busy too must get through for a member to be slow. Less is luck with records.
	// A peer that keeps up shows no more than its input, so coping times as much is enough of it.
	slowFactor, coping = 1.5, 1.1

	partitionCost = "Adding partitions cannot be undone, and it moves keys, which breaks their order."
)

// A shortfall is the assignments of one subscription whose backlog grows for one reason, the largest first.
// Each subscription is judged apart, since its members cannot take over another's partitions.
type shortfall struct {
	code string
	*model.Subscription
	short  []*model.Assignment
	input  map[*model.Partition]model.Rate
	topics map[string]topicInput
	// fed counts the partitions that have input. bestSpread is the busiest member's
	// input if each of them, the largest first, went to whoever has least.
	fed        int
	bestSpread float64
	// saturated is set where adding members did not raise the total.
	saturated *model.ScaleUp
}

type topicInput struct {
	input      float64
	partitions int
}

func (q *inquiry) allShortfalls() []shortfall {
	if q.shortfalls != nil {
		return q.shortfalls
	}
	q.shortfalls = []shortfall{}
	for _, sub := range q.Subscriptions() {
		s := shortfall{Subscription: sub}
		short := model.Filter(sub.Assignments, func(a *model.Assignment) bool { return a.Trend == model.Grows || s.stuckBehindPeers(a) })
		if len(short) == 0 {
			continue
		}
		s.input = q.Inputs(sub.Assignments, short[0].DemandFrom, short[0].DemandTo)
		s.spread()
		busy := model.Filter(sub.Assignments, func(a *model.Assignment) bool { return a.Trend != model.KeepsUp })
		if up, found := q.LastScaleUp(model.PartitionsIn(sub.Assignments)); found && len(busy) > up.Members {
			// Half of the gain that was to be expected is the line between a sink that is saturated and one that is not.
			if gain := float64(len(busy))/float64(up.Members) - 1; up.After < up.Before*(1+gain/2) {
				s.saturated = &up
			}
		}
		byCode := map[string][]*model.Assignment{}
		for _, a := range short {
			code := s.reasonFor(a)
			byCode[code] = append(byCode[code], a)
		}
		for _, code := range slices.Sorted(maps.Keys(byCode)) {
			s.code, s.short = code, byCode[code]
			q.shortfalls = append(q.shortfalls, s)
		}
	}
	return q.shortfalls
}

// stuckBehindPeers reports whether an old backlog does not drain, while other members have been several times as fast.
func (s *shortfall) stuckBehindPeers(a *model.Assignment) bool {
	if a.Trend != model.Unknown || !a.Capacity.Known || a.Waited < model.Deploy {
		return false
	}
	peer := s.fasterPeer(a)
	return peer != nil && peer.Fastest() > model.Several*a.Capacity.High
}

func (s *shortfall) spread() {
	s.topics = map[string]topicInput{}
	for _, p := range model.PartitionsIn(s.Assignments) {
		s.topics[p.Topic] = topicInput{s.topics[p.Topic].input + s.input[p].Value, s.topics[p.Topic].partitions + 1}
	}
	inputs := model.Map(slices.Collect(maps.Values(s.input)), func(rate model.Rate) float64 { return rate.Value })
	inputs = model.Filter(slices.Sorted(slices.Values(inputs)), func(rate float64) bool { return rate > 0 })
	shares := make([]float64, s.Members)
	for _, rate := range slices.Backward(inputs) {
		shares[slices.Index(shares, slices.Min(shares))] += rate
	}
	s.fed, s.bestSpread = len(inputs), slices.Max(shares)
}

func (s *shortfall) reasonFor(a *model.Assignment) string {
	// Its own demand may be from another span than the inputs that bestSpread deals out.
	share := min(a.Demand.Value, model.Sum(a.Partitions, func(p *model.Partition) float64 { return s.input[p].Value }))
	switch hot, peer := s.hotPartitionOf(a), s.fasterPeer(a); {
	case peer != nil && (hot == nil || s.input[hot].Value <= peer.Sustained()):
		return "slow-member"
	case hot != nil:
		return "hot-partition"
	case a.Owner == nil || s.saturated != nil:
		return "slow-processing"
	case model.ClearlyMore*s.bestSpread <= share && (s.bestSpread < a.Capacity.High || s.Members >= s.fed):
		return "uneven-assignment"
	case s.Members < s.fed:
		return "too-few-consumers"
	}
	return "slow-processing"
}

// fasterPeer finds a member that gets through clearly more than a, or nil. Most must, or capacity is short all round.
func (s *shortfall) fasterPeer(a *model.Assignment) *model.Assignment {
	peers := model.Filter(s.Assignments, func(peer *model.Assignment) bool {
		if peer.Trend == model.Grows || peer.Trend == model.Drains || peer.Trend == model.Recurs && peer.Capacity.Known {
			return peer.Capacity.Value > slowFactor*a.Capacity.Value && peer.Capacity.Low > a.Capacity.High
		}
		copes := peer.Sustained() > max(a.Capacity.High, coping*a.Capacity.Value) || peer.Trend == model.KeepsUp && min(peer.Demand.Low, peer.Fastest()) > a.Capacity.High
		return peer.Trend.Healthy() && (copes || peer.Fastest() > slowFactor*a.Capacity.High)
	})
	if behind := model.Filter(s.Assignments, func(a *model.Assignment) bool { return !a.Trend.Healthy() }); len(peers) == 0 || 2*len(peers) < len(behind) {
		return nil
	}
	return slices.MaxFunc(peers, func(a, b *model.Assignment) int { return cmp.Compare(a.Sustained(), b.Sustained()) })
}

// mayBeSlowMember reports whether most members keep up, and one of them with what seems more than the others can do.
func (s shortfall) mayBeSlowMember() bool {
	keepUp := model.Filter(s.Assignments, func(a *model.Assignment) bool { return a.Trend == model.KeepsUp })
	return s.code != "hot-partition" && 2*len(keepUp) >= len(s.Assignments) && model.Most(keepUp, 0, (*model.Assignment).Sustained) > model.PlannedLoad*s.short[0].Capacity.Value
}

// hotPartitionOf finds a partition that takes far more than its siblings, and more than its owner could do alone, or nil.
func (s *shortfall) hotPartitionOf(a *model.Assignment) *model.Partition {
	hottest := slices.MaxFunc(a.Partitions, func(a, b *model.Partition) int { return cmp.Compare(s.input[a].Value, s.input[b].Value) })
	siblings, count := s.siblingInput(hottest)
	in, capacity := s.input[hottest], a.Capacity.Value
	if model.ClearlyMore*in.Value >= a.Demand.Value { // it is nearly all of an input that is known to be too much
		capacity = a.Capacity.Low
	}
	if count == 0 || in.Low < hotFactor*siblings || in.Value < capacity {
		return nil
	}
	return hottest
}

// siblingInput is the mean input of the topic's other partitions.
func (s *shortfall) siblingInput(p *model.Partition) (mean float64, count int) {
	topic := s.topics[p.Topic]
	return (topic.input - s.input[p].Value) / float64(max(1, topic.partitions-1)), topic.partitions - 1
}

// judgeShortfalls answers for one reason why backlogs grow.
func (q *inquiry) judgeShortfalls(code string, describe func([]shortfall) *Finding) answer {
	all := model.Filter(q.allShortfalls(), func(s shortfall) bool { return s.code == code })
	if len(all) == 0 {
		return ruledOut
	}
	if q.Brief() && q.Unsettled() {
		return open("See whether the lag keeps rising while the members stay the same.", 0)
	}
	var short []*model.Assignment
	for _, s := range all {
		short = append(short, s.short...)
	}
	if code != "slow-member" && slices.ContainsFunc(all, shortfall.mayBeSlowMember) {
		q.watchLonger()
		return open("Compare the lagging member's records/s with the other members'.", max(model.ShortestFault, model.Several*short[0].Interval))
	}
	f := describe(all)
	in, out, parts := model.Demand(short).Value, model.Capacity(short).Value, model.PartitionsIn(short)
	over := ""
	if short[0].Cycles {
		over = ", averaged over its peaks and troughs,"
	}
	f.Evidence = slices.Insert(f.Evidence, 0, fmt.Sprintf("On %s, input%s is %s and %s are committed. Lag there is %s.", nameAll(parts), over, q.rate(in), q.rate(out), records(model.Backlog(parts))))
	q.timed(f, "in_per_second", in)
	q.timed(f, "out_per_second", out)
	if storm, found := q.Churn(); found && -storm.Last < storm.Calm {
		f.note("A member is also replaced every %s, which adds to the lag and is not its cause.", span(storm.Cycle))
	}
	if q.Snapshots {
		f.rival("A burst of input that will clear, a delay by design, or a fetch quota.", "Paste again in five minutes. If the lag has stopped growing, it was temporary.", slices.Concat([]string{healthy, "rebalance-storm", "offsets-skipped", "poll-interval-risk", "quota-throttled"}, shortages)...)
		if slices.ContainsFunc(q.Read, func(p *model.Partition) bool { return p.Waits() && p.LastMove() < 0 }) {
			f.rival("A stall or an open transaction, since some committed offsets had not advanced in the last paste.", "", "open-transaction", "group-stalled", "member-stalled", "partition-stalled", "poison-record")
		}
	} else if q.Brief() || !short[0].Cycles && short[0].GrownFor() < model.Deploy || short[0].Demand.Low <= short[0].Capacity.High {
		f.rival("A burst of input or a slow spell that will pass.", "Check again in five minutes. If the lag has stopped growing, it was temporary.", healthy)
	}
	q.blameDeploy(f)
	f.avoid(neverReset)
	return holds(f)
}

// mayFallShort is open while a backlog is neither seen to grow nor to drain.
func (q *inquiry) mayFallShort(fewerMembers bool) answer {
	for _, s := range q.Subscriptions() {
		for _, a := range s.Assignments {
			if a.Lag > 0 && a.Trend == model.Unknown && (s.Members < len(model.PartitionsIn(s.Assignments))) == fewerMembers {
				return open("See whether the lag just after each commit keeps rising.", max(model.ShortestFault, min(model.Several*a.Interval, model.LongestBackOff)))
			}
		}
	}
	return ruledOut
}

// needed gives the count as a range where the measures leave over a quarter open.
func (q *inquiry) needed(f *Finding) (total model.Needed, text string) {
	total = q.Needed(1)
	if f.number("consumers_needed", float64(total.Value)); total.Low == total.High || float64(total.High) < model.ClearlyMore*float64(total.Low) {
		return total, words.Count(total.Value, "consumer")
	}
	f.number("consumers_needed_min", float64(total.Low))
	f.number("consumers_needed_max", float64(total.High))
	return total, fmt.Sprintf("about %s (%d to %d)", words.Count(total.Value, "consumer"), total.Low, total.High)
}
