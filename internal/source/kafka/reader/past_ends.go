package reader

import (
	"context"
	"errors"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/parallel"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const (
	// futureSlack is how far ahead a producer's clock may be before its timestamps say nothing of the input rate.
	futureSlack = 5 * time.Second
	// inputTime and inputTrips bound the look-ups, which search the brokers' disks.
	inputTime, inputTrips = 5 * time.Second, 8
)

// ContinueSearch runs one more round of a search. It is false where the time for the search is used up.
func (r *Reader) ContinueSearch(ctx context.Context, s *EndSearch, wanted []observation.Lookup) bool {
	if time.Since(s.began) >= s.limit {
		gap.Add(s.Observation, s.outOfTime())
		return false
	}
	r.LookUpEnds(ctx, []*EndSearch{s}, func(*observation.Observation) []observation.Lookup { return wanted })
	return true
}

// LookUpEnds runs one round of each search. The groups share its requests.
func (r *Reader) LookUpEnds(ctx context.Context, searches []*EndSearch, wanted Wanted) {
	ctx, cancel := context.WithDeadline(ctx, searches[0].began.Add(searches[0].limit))
	defer cancel()
	ps := planRound(searches, wanted)
	r.client.RunProbes(ctx, ps)
	for _, s := range searches {
		s.take(ps)
	}
}

// Survey adds what a listing needs of each measured group: topic configs, one round of past log end offsets,
// which lag is only transaction markers, and which records are about to expire.
func (r *Reader) Survey(ctx context.Context, observations []*observation.Observation, wanted Wanted) {
	r.addTopicConfigs(observations)
	searches := r.NewEndSearches(observations)
	ps := planRound(searches, wanted)
	parallel.Run(func() {
		ctx, cancel := context.WithTimeout(ctx, r.client.Budget(inputTime, inputTrips))
		defer cancel()
		r.client.RunProbes(ctx, ps)
	}, func() {
		r.newAgeSearch(0).findMarkers(ctx, observations)
		r.readExpiry(ctx, observations)
	})
	for _, s := range searches {
		s.take(ps)
	}
}

// Wanted says which past log end offsets of a group to look up.
type Wanted = func(*observation.Observation) []observation.Lookup

// planRound has all the searches look for the same future timestamp, since each further timestamp of a partition takes a request.
func planRound(searches []*EndSearch, wanted Wanted) client.Probes {
	ps := client.Probes{}
	for _, s := range searches {
		s.future = searches[len(searches)-1].future
		s.plan(wanted(s.Observation), ps)
	}
	return ps
}

// An EndSearch fills in the DatedEnds of one observation.
type EndSearch struct {
	Observation *observation.Observation
	ahead       time.Duration
	began       time.Time
	limit       time.Duration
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

// NewEndSearches begins a search for each observation, and takes the clocks to agree.
func (r *Reader) NewEndSearches(observations []*observation.Observation) (searches []*EndSearch) {
	for _, o := range observations {
		searches = append(searches, r.NewEndSearch(o, 0))
	}
	return searches
}

// NewEndSearch begins a search, whose time runs from now. ahead is how far the cluster's clock is ahead of the local one.
func (r *Reader) NewEndSearch(o *observation.Observation, ahead time.Duration) *EndSearch {
	s := &EndSearch{Observation: o, ahead: ahead, began: time.Now(), limit: r.client.Budget(inputTime, inputTrips),
		checked: map[string]bool{}}
	s.future = s.timestamp(client.Now().Add(futureSlack))
	for _, p := range readable(o) {
		s.all = append(s.all, &inputPartition{Partition: p, tiered: r.tiered(p.Topic)})
	}
	slices.SortStableFunc(s.all, func(a, b *inputPartition) int { return a.Compare(b.PartitionID) })
	return s
}

// timestamp is never negative: ListOffsets gives those other meanings.
func (s *EndSearch) timestamp(t time.Time) int64 { return max(0, t.Add(s.ahead).UnixMilli()) }

// plan adds what a round must ask the brokers.
func (s *EndSearch) plan(wanted []observation.Lookup, ps client.Probes) {
	for _, lookup := range wanted {
		for _, p := range s.named(lookup.Partitions) {
			if !p.givenUp {
				p.times = append(p.times, lookup.Times...)
			}
		}
	}
	for _, p := range s.all {
		s.limitTiered(p)
	}
	s.planChecks()
	for _, p := range s.all {
		for _, t := range p.times {
			if _, known := knownEnd(p.Partition, t); !known {
				ps.Add(p.PartitionID, s.timestamp(t))
			}
		}
		if p.checks {
			ps.Add(p.PartitionID, s.future)
		}
	}
}

func (s *EndSearch) named(ids []partitionID) []*inputPartition {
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

// planChecks looks for timestamps in the future, once for each topic: in the partitions that are looked up at several times, or else in
// one.
func (s *EndSearch) planChecks() {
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

// knownEnd gives the end at a time where the log is known not to have grown around it.
func knownEnd(p *observation.Partition, t time.Time) (int64, bool) {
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
func (s *EndSearch) take(ps client.Probes) {
	misdated := map[string]bool{}
	for _, p := range s.all {
		if err := s.merge(p, ps); errors.Is(err, context.DeadlineExceeded) {
			p.givenUp = true
			gap.Add(s.Observation, s.outOfTime())
		} else if err != nil {
			p.givenUp = true
			gap.Add(s.Observation, gap.Of(observation.PartInput, "Past log end offsets of "+quote.Name(p.Topic)+" could not be looked up",
				err, "Describe on the topic"))
		} else if p.checks && ps.Answer(p.PartitionID, s.future).EndOf(p.Partition) < p.Log.End {
			misdated[p.Topic] = true
			gap.Add(s.Observation, observation.Gap{
				Part: observation.PartInput,
				Reason: "Records of " + quote.Name(p.Topic) +
					" have timestamps in the future, so its input rate is known only from watching.",
				Remedy: "Check the clocks of the producers and of this machine.",
			})
		}
		p.times = nil
	}
	for _, p := range s.all {
		p.Postdated = p.Postdated || misdated[p.Topic]
	}
	if s.Observation.Past {
		dropDeletedEnds(s.Observation, s.starts)
	}
}

func (s *EndSearch) outOfTime() observation.Gap {
	return observation.Gap{
		Part:   observation.PartInput,
		Reason: "Some past log end offsets are unknown: the " + words.Duration(s.limit) + " allowed for looking them up ran out.",
	}
}

// merge keeps none of a round's ends unless all are known: the old ones alone would be taken for the current input rate.
func (s *EndSearch) merge(p *inputPartition, ps client.Probes) error {
	if p.checks {
		if err := ps.Answer(p.PartitionID, s.future).Err; err != nil {
			return err
		}
	}
	if len(p.times) == 0 {
		return nil
	}
	ends := append(make([]observation.Mark, 0, len(p.DatedEnds)+len(p.times)), p.DatedEnds...)
	for _, t := range p.times {
		end, known := knownEnd(p.Partition, t)
		if !known {
			found := ps.Answer(p.PartitionID, s.timestamp(t))
			if found.Err != nil {
				return found.Err
			}
			end = found.EndOf(p.Partition)
		}
		ends = append(ends, observation.Mark{At: t, Offset: end})
	}
	slices.SortFunc(ends, func(a, b observation.Mark) int { return a.At.Compare(b.At) })
	p.DatedEnds = slices.CompactFunc(ends, func(a, b observation.Mark) bool { return a.At.Equal(b.At) })
	return nil
}
