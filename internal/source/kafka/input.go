package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const (
	// futureSlack is how far ahead a producer's clock may be before its timestamps say nothing of the input rate.
	futureSlack = 5 * time.Second
	// inputTime and inputTrips bound the look-ups, which search the brokers' disks.
	inputTime, inputTrips = 5 * time.Second, 8
)

// AddPastEnds adds to the latest observation where logs ended at past times, by looking up record timestamps.
// It is false where it looked up nothing: none were wanted, or the time for them is used up.
func (s *Session) AddPastEnds(ctx context.Context, wanted []observation.Lookup) bool {
	if len(wanted) == 0 || ctx.Err() != nil || s.Lost() {
		return false
	}
	if time.Since(s.ends.began) >= s.ends.limit {
		addGap(s.ends.o, s.ends.outOfTime())
		return false
	}
	s.client.lookUpEnds(ctx, []*endSearch{s.ends}, func(*observation.Observation) []observation.Lookup { return wanted })
	return true
}

// lookUpEnds runs one round of each search. The groups share its requests.
func (c *client) lookUpEnds(ctx context.Context, searches []*endSearch, wanted func(*observation.Observation) []observation.Lookup) {
	ctx, cancel := context.WithDeadline(ctx, searches[0].began.Add(searches[0].limit))
	defer cancel()
	ps := probes{}
	for _, s := range searches {
		s.plan(wanted(s.o), ps)
	}
	c.runProbes(ctx, ps)
	for _, s := range searches {
		s.take(ps)
	}
}

// An endSearch fills in the DatedEnds of one observation.
type endSearch struct {
	o     *observation.Observation
	ahead time.Duration
	began time.Time
	limit time.Duration
	// starts has today's log start offsets, where the observation is of a past time.
	starts map[partitionID]int64
	// all holds the partitions whose offsets are known, sorted.
	all []*inputPartition
	// future is a timestamp that no record should have. checked holds the topics in which it was sought.
	future  int64
	checked map[string]bool
}

type inputPartition struct {
	*observation.Partition
	// times are those wanted in this round, and checks says whether the future is too.
	times  []time.Time
	checks bool
	// givenUp is true once a look-up has failed.
	givenUp bool
	tiered  bool
}

func (c *client) newEndSearch(o *observation.Observation, ahead time.Duration) *endSearch {
	s := &endSearch{o: o, ahead: ahead, began: time.Now(), limit: c.budget(inputTime, inputTrips), checked: map[string]bool{}}
	s.future = s.timestamp(now().Add(futureSlack))
	for _, p := range readable(o) {
		s.all = append(s.all, &inputPartition{Partition: p, tiered: c.configs[p.Topic].tiered()})
	}
	slices.SortStableFunc(s.all, func(a, b *inputPartition) int { return a.Compare(b.PartitionID) })
	return s
}

// timestamp is never negative: ListOffsets gives those other meanings.
func (s *endSearch) timestamp(t time.Time) int64 { return max(0, t.Add(s.ahead).UnixMilli()) }

// plan adds what a round must ask the brokers.
func (s *endSearch) plan(wanted []observation.Lookup, ps probes) {
	for _, lookup := range wanted {
		for _, p := range s.named(lookup.Partitions) {
			if !p.givenUp {
				p.times = append(p.times, lookup.Times...)
			}
		}
	}
	for _, p := range s.all {
		s.spareRemote(p)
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
}

func (s *endSearch) named(ids []partitionID) []*inputPartition {
	if ids == nil {
		return s.all
	}
	var parts []*inputPartition
	for _, id := range ids {
		i, _ := slices.BinarySearchFunc(s.all, id, (*inputPartition).Compare)
		for ; i < len(s.all) && s.all[i].PartitionID == id; i++ { // twice, where a group reads its own dead letters
			parts = append(parts, s.all[i])
		}
	}
	return parts
}

// planChecks seeks future timestamps once in each topic: in its partitions that are looked up at several times, or else in one.
func (s *endSearch) planChecks() {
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
func (s *endSearch) take(ps probes) {
	misdated := map[string]bool{}
	for _, p := range s.all {
		if err := s.merge(p, ps); errors.Is(err, context.DeadlineExceeded) {
			p.givenUp = true
			addGap(s.o, s.outOfTime())
		} else if err != nil {
			p.givenUp = true
			addGap(s.o, gap(observation.PartInput, "Past log end offsets of "+quote.Name(p.Topic)+" could not be looked up", err, "Describe on the topic"))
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
		p.Postdated = p.Postdated || misdated[p.Topic]
	}
	if s.o.Past {
		forgetDeleted(s.o, s.starts)
	}
}

func (s *endSearch) outOfTime() observation.Gap {
	return observation.Gap{Part: observation.PartInput, Reason: "Some past log end offsets are unknown: the " + words.Duration(s.limit) + " allowed for looking them up ran out."}
}

// merge keeps none of a round's ends unless all are known: old ones alone would pass for today's input.
func (s *endSearch) merge(p *inputPartition, ps probes) error {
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
