package kafka

import (
	"context"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

const (
	// futureSlack is how far ahead a producer's clock may be before its timestamps say nothing of the input rate.
	futureSlack = 5 * time.Second
	// inputTime bounds the look-ups, which search the brokers' disks.
	inputTime = 5 * time.Second
	// inputRounds is well above the rounds that an analysis asks for. It ends one that would never stop.
	inputRounds = 8
)

type lookups = func(o *observation.Observation, round int) []observation.Lookup

// readPastEnds finds where logs ended at past times, by looking up record timestamps. The groups share each round's requests.
func (c *client) readPastEnds(ctx context.Context, observations []*observation.Observation, wanted lookups, ahead time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, inputTime)
	defer cancel()
	open := make([]*inputSearch, len(observations))
	for i, o := range observations {
		open[i] = newInputSearch(o, ahead)
	}
	for round := 0; round < inputRounds && len(open) > 0; round++ {
		ps := probes{}
		open = slices.DeleteFunc(open, func(s *inputSearch) bool { return !s.plan(wanted(s.o, round), ps) })
		c.runProbes(ctx, ps)
		for _, s := range open {
			s.take(ps)
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// An inputSearch fills in the DatedEnds of one observation.
type inputSearch struct {
	o     *observation.Observation
	ahead time.Duration
	// all and byID hold the partitions whose offsets are known.
	all  []*inputPartition
	byID map[partitionID][]*inputPartition
	// future is a timestamp that no record should have. checked holds the topics in which it was sought.
	future  int64
	checked map[string]bool
}

type inputPartition struct {
	*observation.Partition
	// times are those wanted in this round, and checks says whether the future is too.
	times  []time.Time
	checks bool
	// givenUp is true once a look-up has failed, or the topic's timestamps have proved wrong.
	givenUp bool
}

func newInputSearch(o *observation.Observation, ahead time.Duration) *inputSearch {
	s := &inputSearch{o: o, ahead: ahead, byID: map[partitionID][]*inputPartition{}, checked: map[string]bool{}}
	s.future = s.timestamp(now().Add(futureSlack))
	for _, list := range [][]observation.Partition{o.Partitions, o.DeadLetters} {
		for i := range list {
			if p := (&inputPartition{Partition: &list[i]}); p.Log != nil {
				s.all, s.byID[p.PartitionID] = append(s.all, p), append(s.byID[p.PartitionID], p) // a group may read its own dead letters
			}
		}
	}
	return s
}

// timestamp is never negative: ListOffsets gives those other meanings.
func (s *inputSearch) timestamp(t time.Time) int64 { return max(0, t.Add(s.ahead).UnixMilli()) }

// plan adds what a round must ask the brokers. It is false once nothing is wanted.
func (s *inputSearch) plan(wanted []observation.Lookup, ps probes) bool {
	for _, lookup := range wanted {
		for _, p := range s.named(lookup.Partitions) {
			if !p.givenUp {
				p.times = append(p.times, lookup.Times...)
			}
		}
	}
	s.planChecks()
	for _, p := range s.all {
		for _, t := range p.times {
			if _, known := settledEnd(p.Partition, t); !known {
				ps.add(p.PartitionID, s.timestamp(t))
			}
		}
		if p.checks {
			ps.add(p.PartitionID, s.future)
		}
	}
	return len(wanted) > 0
}

func (s *inputSearch) named(ids []partitionID) []*inputPartition {
	if ids == nil {
		return s.all
	}
	var parts []*inputPartition
	for _, id := range ids {
		parts = append(parts, s.byID[id]...)
	}
	return parts
}

// planChecks seeks future timestamps once in each topic: in its partitions that are looked up at several times, or else in one.
func (s *inputSearch) planChecks() {
	unchecked := func(p *inputPartition) bool {
		return len(p.times) > 0 && p.Log.End > p.Log.Start && !s.checked[p.Topic]
	}
	for _, p := range s.all {
		p.checks = len(p.times) > 1 && unchecked(p)
	}
	for _, p := range s.all {
		if p.checks {
			s.checked[p.Topic] = true
		}
	}
	for _, p := range s.all {
		if unchecked(p) {
			p.checks, s.checked[p.Topic] = true, true
		}
	}
}

// settledEnd gives the end at a time where the log is known not to have grown around it.
func settledEnd(p *observation.Partition, t time.Time) (int64, bool) {
	i, found := slices.BinarySearchFunc(p.DatedEnds, t, func(m observation.Mark, t time.Time) int { return m.At.Compare(t) })
	before, after := p.Log.Start, p.Log.End
	if i > 0 {
		before = p.DatedEnds[i-1].Offset
	}
	if i < len(p.DatedEnds) {
		after = p.DatedEnds[i].Offset
	}
	return after, found || before == after
}

// take merges a round's answers.
func (s *inputSearch) take(ps probes) {
	misdated := map[string]bool{}
	for _, p := range s.all {
		if err := s.merge(p, ps); err != nil {
			p.givenUp = true
			addGap(s.o, gap(observation.PartInput, "Past offsets of "+quote.Name(p.Topic)+" could not be looked up", err, "Describe on the topic"))
		} else if p.checks && ps.answer(p.PartitionID, s.future).endOf(p.Partition) < p.Log.End {
			misdated[p.Topic] = true
			addGap(s.o, observation.Gap{
				Part:   observation.PartInput,
				Reason: "Records of " + quote.Name(p.Topic) + " have timestamps in the future, so its input rate is known only from watching.",
				Remedy: "Check the clocks of the producers and of this machine.",
			})
		}
		p.times = nil
	}
	for _, p := range s.all {
		if misdated[p.Topic] {
			p.DatedEnds, p.givenUp = nil, true
		}
	}
}

// merge keeps none of a round's ends unless all are known: old ones alone would pass for today's input.
func (s *inputSearch) merge(p *inputPartition, ps probes) error {
	if p.checks {
		if err := ps.answer(p.PartitionID, s.future).err; err != nil {
			return err
		}
	}
	if len(p.times) == 0 {
		return nil
	}
	ends := append(make([]observation.Mark, 0, len(p.DatedEnds)+len(p.times)), p.DatedEnds...)
	for _, t := range p.times {
		end, known := settledEnd(p.Partition, t)
		if !known {
			found := ps.answer(p.PartitionID, s.timestamp(t))
			if found.err != nil {
				return found.err
			}
			end = found.endOf(p.Partition)
		}
		ends = append(ends, observation.Mark{At: t, Offset: end})
	}
	slices.SortFunc(ends, func(a, b observation.Mark) int { return a.At.Compare(b.At) })
	p.DatedEnds = slices.CompactFunc(ends, func(a, b observation.Mark) bool { return a.At.Equal(b.At) })
	return nil
}
