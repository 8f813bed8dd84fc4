package sampler

import (
	"context"
	"errors"
	"maps"
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
)

// Topic metadata and log end offsets are read with one sample in endsEvery: twice a minute. Look-ups by time give the offsets in between,
// so these only have to reveal wrong timestamps and a recreated topic.
const endsEvery = 15

// A round is one sample of each group that is due. The groups share every request.
type round struct{ due []*sample }

type sample struct {
	remembered *Group
	client.Description
	withEnds bool
	// partitions is nil where the commits could not be read.
	partitions map[partitionID]observation.Partition
}

func newRound(number int, groups []*Group) round {
	var r round
	for _, g := range groups {
		if known, _, rounds := g.schedule(); number%rounds == 0 {
			r.due = append(r.due,
				&sample{remembered: g, Description: client.Description{Group: known}, withEnds: number%(rounds*endsEvery) == 0})
		}
	}
	return r
}

// sample reports whether the cluster answered for any group.
func (r round) sample(ctx context.Context, c *client.Client) bool {
	r.readMembers(ctx, c)
	r.only(func(s *sample) bool { return s.Err == nil }).readCommits(ctx, c)
	at, read := client.Now(), r.only(func(s *sample) bool { return s.partitions != nil })
	read.only(func(s *sample) bool { return s.withEnds }).readEnds(ctx, c)
	for _, s := range read.due {
		s.remembered.Recorder.Offsets(at, slices.Collect(maps.Values(s.partitions)))
	}
	return slices.ContainsFunc(r.due, func(s *sample) bool { return s.Err == nil || errors.Is(s.Err, client.ErrOtherType) })
}

func (r round) longestUnsaved() *Group {
	return slices.MinFunc(r.due, func(a, b *sample) int { return a.remembered.lastSaved().Compare(b.remembered.lastSaved()) }).remembered
}

func (r round) only(wanted func(*sample) bool) round {
	return round{slices.DeleteFunc(slices.Clone(r.due), func(s *sample) bool { return !wanted(s) })}
}

func (r round) groups() []observation.Group {
	groups := make([]observation.Group, len(r.due))
	for i, s := range r.due {
		groups[i] = s.Group
	}
	return groups
}

func (r round) readMembers(ctx context.Context, c *client.Client) {
	at := client.Now() // before the request, so that a slow answer cannot undo what a call has seen since
	lost := map[string]*sample{}
	for i, snap := range c.DescribeAll(ctx, r.groups()) {
		s := r.due[i]
		s.remembered.Recorder.CheckClock(client.Now())
		if s.Description = snap; snap.Err == nil {
			s.remembered.Recorder.Members(at, snap.Group)
		}
		// The group may have changed protocol. The library does not follow the coordinator of a streams group.
		moved := errors.Is(snap.Err, client.ErrOtherType) || snap.Err != nil && snap.Group.Type == observation.Streams
		if wasMissing := s.remembered.missing.Swap(moved); moved && (!wasMissing || s.withEnds) {
			lost[snap.Group.ID] = s
		}
	}
	if len(lost) == 0 {
		return
	}
	listed, err := c.ListGroups(ctx) // one that is not listed is looked for again later
	for _, g := range listed {
		if s := lost[g.ID]; s != nil {
			s.remembered.Locate(g)
			delete(lost, g.ID)
		}
	}
	for _, s := range lost {
		if err == nil && errors.Is(s.Err, client.ErrOtherType) {
			s.remembered.Recorder.GroupDeleted(at)
		}
	}
}

func (r round) readCommits(ctx context.Context, c *client.Client) {
	all := c.ReadCommits(ctx, r.groups())
	for _, s := range r.due {
		if commits := all[s.Group.ID]; commits.Err == nil {
			s.partitions = commits.Partitions()
		}
	}
}

// readEnds reads the topics first, so that the ends of a recreated one do not join those of the old.
func (r round) readEnds(ctx context.Context, c *client.Client) {
	var all []string
	for _, s := range r.due {
		all = append(all, s.topics()...)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	if c.ReadTopics(ctx, all) != nil {
		return
	}
	ends := c.ReadEnds(ctx, c.PartitionsOf(all))
	for _, s := range r.due {
		topics := s.topics()
		s.remembered.Recorder.TopicIDs(client.Now(), c.TopicIDs(topics))
		for _, id := range c.PartitionsOf(topics) {
			if end := ends[id]; end.Err == nil {
				s.partitions[id] = observation.Partition{
					PartitionID: id, Committed: s.partitions[id].Committed, Log: &observation.Log{End: end.Offset},
				}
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
	for _, m := range s.Group.Members {
		for _, name := range m.Topics {
			topics[name] = true
		}
	}
	return slices.Collect(maps.Keys(topics))
}
