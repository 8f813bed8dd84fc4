package diagnose

import (
	"cmp"
	"math"
	"slices"

	"kafkalag/internal/words"
)

const (
	// hotFactor is how many times the mean of its siblings a partition must take to be hot.
	hotFactor = 2
	// spreadGain is the share of its input that the busiest member must be able to lose for an assignment to be uneven.
	spreadGain = 0.25
	// slowFactor is how much more a peer must get through for a member to be slow. Less is noise, or luck with records.
	slowFactor = 1.25
	// closeCall is how near output must be to input for a short watch to be too coarse to tell them apart.
	closeCall = 0.2
	// PlannedLoad is how busy consumers are planned to be. The rest drains the backlog that a deploy or a burst leaves.
	PlannedLoad = 0.8
)

// A shortage is why some members work and yet do not gain on their backlog.
type shortage int

const (
	hotInput shortage = iota
	unevenInput
	slowOwner
	fewConsumers
	slowWork
)

// capacity holds the loads that work without gaining, sorted by their reason.
type capacity struct {
	byReason map[shortage][]shortfall
	needs    Needs
	// input is each partition's rate, and topics sums it up.
	input  map[*Partition]float64
	topics map[string]topicInput
}

type topicInput struct {
	total      float64
	partitions int
}

// A shortfall is the loads of one crew that fall short for one reason, the largest backlog first.
// Each subscription is judged apart, since its members cannot take over another's partitions.
type shortfall struct {
	crew
	short []load
	// fed counts the crew's partitions that have input. bestSpread is the busiest
	// member's input if each of them, the largest first, went to whoever has least.
	fed        int
	bestSpread float64
	// before is set where each member's rate has fallen.
	before *pastRate
}

func (f *facts) shortfalls(reason shortage, needs *Needs) []shortfall {
	if f.capacity == nil {
		f.capacity = &capacity{byReason: map[shortage][]shortfall{}}
		if len(f.working()) > 0 {
			f.judgeCapacity(f.capacity)
		}
	}
	needs.watch(f, f.capacity.needs.Watch)
	return f.capacity.byReason[reason]
}

func (f *facts) judgeCapacity(all *capacity) {
	for _, c := range f.crews {
		short := only(c.loads, func(l load) bool { return f.fallsShort(l, &all.needs) })
		if len(short) == 0 {
			continue
		}
		if all.input == nil {
			f.measureInputs(all)
		}
		s := shortfall{crew: c, before: f.fasterBefore(c)}
		s.fed, s.bestSpread = all.spread(c)
		byReason := map[shortage][]load{}
		for _, l := range short {
			reason := f.shortageOf(l, s)
			byReason[reason] = append(byReason[reason], l)
		}
		for reason, loads := range byReason {
			s.short = loads
			all.byReason[reason] = append(all.byReason[reason], s)
		}
	}
}

func (f *facts) measureInputs(all *capacity) {
	all.input, all.topics = map[*Partition]float64{}, map[string]topicInput{}
	for _, l := range f.loads {
		for _, p := range l.parts {
			if in := inputRate([]*Partition{p}, l.flow.from, f.At, nil); in != nil {
				all.input[p] = *in
				all.topics[p.Topic] = topicInput{all.topics[p.Topic].total + *in, all.topics[p.Topic].partitions + 1}
			}
		}
	}
}

func (all *capacity) spread(c crew) (fed int, busiest float64) {
	var inputs []float64
	for _, p := range partitionsIn(c.loads) {
		if all.input[p] > 0 {
			inputs = append(inputs, all.input[p])
		}
	}
	slices.Sort(inputs)
	shares := make([]float64, max(1, len(c.members)))
	for _, in := range slices.Backward(inputs) {
		shares[slices.Index(shares, slices.Min(shares))] += in
	}
	return len(inputs), slices.Max(shares)
}

func (f *facts) fallsShort(l load, needs *Needs) bool {
	gain, measured := l.flow.gain()
	if !measured || !f.busy(l) {
		return false
	}
	if f.History.Source == FromWatching && math.Abs(gain) < closeCall**l.flow.in {
		needs.watchLonger(f)
	}
	if f.draining(l) {
		return false
	}
	if latest := inputRate(l.parts, f.At.Add(-appendSlack), f.At, nil); latest != nil && *latest < *l.flow.out/2 {
		needs.watch(f, ShortWatch) // a burst may just have ended
	}
	return true
}

func (f *facts) shortageOf(l load, s shortfall) shortage {
	switch {
	case f.slowerThanPeer(l, s.crew) != nil:
		return slowOwner
	case f.capacity.hotPartitionOf(l) != nil:
		return hotInput
	case l.owner != nil && s.bestSpread <= (1-spreadGain)**l.flow.in:
		return unevenInput
	case l.owner != nil && len(s.members) < s.fed && s.before == nil:
		return fewConsumers
	}
	return slowWork
}

// slowerThanPeer finds a member that gets through clearly more than l, and would cope with l's input.
func (f *facts) slowerThanPeer(l load, c crew) *load {
	// A peer that keeps up shows no more than its input, so it is enough that this is as large as l's.
	copes := func(peer load) bool {
		return len(peer.behind) == 0 && peer.flow.out != nil && valueOf(peer.flow.in) >= (1-minGain)**l.flow.in
	}
	if i := slices.IndexFunc(c.loads, copes); i >= 0 && l.fallingBehind() {
		return &c.loads[i]
	}
	var best *load
	for i, peer := range c.loads {
		if out := valueOf(peer.flow.out); out > slowFactor**l.flow.out && (best == nil || out > *best.flow.out) {
			best = &c.loads[i]
		}
	}
	// Where the best peer falls short itself and l is not far slower, capacity is short all round.
	if best == nil || len(best.behind) > 0 && !f.draining(*best) && *best.flow.out < hotFactor**l.flow.out {
		return nil
	}
	if hot := f.capacity.hotPartitionOf(l); hot != nil && f.capacity.input[hot] > *best.flow.out {
		return nil
	}
	return best
}

// hotPartitionOf finds a lagging partition that takes far more than its siblings, and more than its owner could do alone.
func (all *capacity) hotPartitionOf(l load) *Partition {
	hottest := slices.MaxFunc(l.behind, func(a, b *Partition) int { return cmp.Compare(all.input[a], all.input[b]) })
	in := all.input[hottest]
	if all.topics[hottest.Topic].partitions < 2 || in < hotFactor*all.siblingInput(hottest) || in < (1-minGain)**l.flow.out {
		return nil
	}
	return hottest
}

// siblingInput is the mean input of the topic's other partitions.
func (all *capacity) siblingInput(p *Partition) float64 {
	topic := all.topics[p.Topic]
	return max(0, topic.total-all.input[p]) / float64(topic.partitions-1)
}

// shortfallFinding begins a finding on capacity with the rates that show it.
func (f *facts) shortfallFinding(short []load, isSure bool, format string, args ...any) *Finding {
	status := StatusWarn
	if slices.ContainsFunc(short, load.fallingBehind) {
		status = StatusError
	}
	finding, total := newFinding(status, isSure, format, args...), sumFlows(short)
	var behind []*Partition
	for _, l := range short {
		behind = append(behind, l.behind...)
	}
	finding.note("The owners of %s take in %s and commit %s; %s wait.", nameAll(behind), words.Rate(*total.in), words.Rate(*total.out), words.Count(backlog(behind), "record"))
	finding.number("in_per_second", *total.in)
	finding.number("out_per_second", *total.out)
	f.blameDeploy(finding, behind)
	finding.Avoid = []string{neverReset}
	return finding
}

// consumersNeeded is what the crew's input takes at the rate of its members that have a backlog.
func (s shortfall) consumersNeeded() int {
	each := *sumFlows(s.short).out / float64(len(s.short))
	return int(min(math.Ceil(max(valueOf(sumFlows(s.loads).in), *sumFlows(s.short).in)/each/PlannedLoad), math.MaxInt32))
}

const partitionCost = "Adding partitions cannot be undone, and it moves keys, which breaks their order."
