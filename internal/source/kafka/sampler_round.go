package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"

	"kafkalag/internal/observation"
)

// endsEvery is how many samples of a group come to one of its topics and log ends: twice a minute. Timestamp
// look-ups give the ends in between, so these only have to show wrong timestamps and a recreated topic.
const endsEvery = 15

// A round is one sample of each group that is due. The groups share every request.
type round struct{ due []*sample }

type sample struct {
	*remembered
	snapshot
	withEnds bool
	// partitions is nil where the commits could not be read.
	partitions map[partitionID]observation.Partition
}

func newRound(number int, groups []*remembered) round {
	var r round
	for _, g := range groups {
		if known, _, stride := g.schedule(); number%stride == 0 {
			r.due = append(r.due, &sample{remembered: g, snapshot: snapshot{group: known}, withEnds: number%(stride*endsEvery) == 0})
		}
	}
	return r
}

// sample reports whether the cluster answered for any group.
func (r round) sample(ctx context.Context, c *client) bool {
	r.readMembers(ctx, c)
	r.only(func(s *sample) bool { return s.err == nil }).readCommits(ctx, c)
	at, read := now(), r.only(func(s *sample) bool { return s.partitions != nil })
	read.only(func(s *sample) bool { return s.withEnds }).readEnds(ctx, c)
	for _, s := range read.due {
		s.recorder.Offsets(at, slices.Collect(maps.Values(s.partitions)))
	}
	return slices.ContainsFunc(r.due, func(s *sample) bool { return s.err == nil || errors.Is(s.err, errOtherType) })
}

func (r round) only(wanted func(*sample) bool) round {
	return round{slices.DeleteFunc(slices.Clone(r.due), func(s *sample) bool { return !wanted(s) })}
}

func (r round) groups() []observation.Group {
	groups := make([]observation.Group, len(r.due))
	for i, s := range r.due {
		groups[i] = s.group
	}
	return groups
}

func (r round) readMembers(ctx context.Context, c *client) {
	at := now() // before the request, so that a slow answer cannot undo what a call has seen since
	lost := map[string]*sample{}
	for i, snap := range c.describeAll(ctx, r.groups()) {
		s := r.due[i]
		if s.snapshot = snap; snap.err == nil {
			s.recorder.Members(at, snap.group)
		}
		// The group may have changed protocol. The library does not follow the coordinator of a streams group.
		moved := errors.Is(snap.err, errOtherType) || snap.err != nil && snap.group.Type == observation.Streams
		if wasMissing := s.missing.Swap(moved); moved && (!wasMissing || s.withEnds) {
			lost[snap.group.ID] = s
		}
	}
	if len(lost) == 0 {
		return
	}
	listed, err := c.listGroups(ctx) // one that is not listed is looked for again later
	for _, g := range listed {
		if s := lost[g.ID]; s != nil {
			s.locate(g)
			delete(lost, g.ID)
		}
	}
	for _, s := range lost {
		if err == nil && errors.Is(s.err, errOtherType) {
			s.recorder.GroupDeleted(at)
		}
	}
}

func (r round) readCommits(ctx context.Context, c *client) {
	all := c.readPositions(ctx, r.groups())
	for _, s := range r.due {
		commits := all[s.group.ID]
		if commits.err != nil {
			continue
		}
		s.partitions = make(map[partitionID]observation.Partition, len(commits.offsets))
		for id, commit := range commits.offsets {
			if commit.err == nil {
				s.partitions[id] = observation.Partition{PartitionID: id, Committed: &commit.offset}
			}
		}
	}
}

// readEnds reads the topics first, so that the ends of a recreated one do not join those of the old.
func (r round) readEnds(ctx context.Context, c *client) {
	var all []string
	for _, s := range r.due {
		all = append(all, s.topics()...)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	if len(all) == 0 {
		return
	}
	if c.readTopics(ctx, all) != nil {
		return
	}
	ends := c.listOffsets(ctx, readUncommitted, askAll(c.partitionsOf(all), logEnd))
	for _, s := range r.due {
		topics, ids := s.topics(), map[string][16]byte{}
		for _, name := range topics {
			if info, found := c.topics[name]; found && info.err == nil {
				ids[name] = info.id
			}
		}
		s.recorder.TopicIDs(now(), ids)
		for _, id := range c.partitionsOf(topics) {
			if end := ends[id]; end.err == nil {
				s.partitions[id] = observation.Partition{PartitionID: id, Committed: s.partitions[id].Committed, Log: &observation.Log{End: end.offset}}
			}
		}
	}
}

// topics lists what the group has committed on, and what its members read.
func (s *sample) topics() []string {
	topics := map[string]bool{}
	for id := range s.partitions {
		topics[id.Topic] = true
	}
	for _, m := range s.group.Members {
		for _, name := range m.Topics {
			topics[name] = true
		}
	}
	return slices.Collect(maps.Keys(topics))
}
