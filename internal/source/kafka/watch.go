package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
)

const (
	// describeInterval catches states that last a fraction of a second, at no load that a coordinator would notice.
	describeInterval = 250 * time.Millisecond
	// commitInterval is how often a watch reads the commits, which for a large group are a large answer.
	commitInterval = time.Second
	// sampledPartitions is the largest group whose log ends are read that often too.
	sampledPartitions = 1000
	// closingTime and closingTrips are what a watch leaves before the deadline, for the observation that follows it.
	closingTime, closingTrips = 8 * time.Second, 20
)

// A watch is the part of a Session that samples the group.
type watch struct {
	// Progress, if set, is told about once a second how much of a watch has passed.
	Progress func(done, total time.Duration)
	// watchBegan is zero until the first watch.
	watchBegan time.Time
	// sampled is the latest sample that has members, commits and log ends.
	sampled struct {
		at    time.Time
		group observation.Group
		parts map[partitionID]observation.Partition
	}
	// lost is why the cluster did not answer after the watch. Nothing more is asked of it then.
	lost error
}

// Watch samples the group until it has been watched for total, or the deadline is near.
func (s *Session) Watch(ctx context.Context, total time.Duration) error {
	if s.watchBegan.IsZero() {
		s.watchBegan = client.Now()
	}
	end := s.watchBegan.Add(total)
	if deadline, set := ctx.Deadline(); set {
		end = slices.MinFunc([]time.Time{end, deadline.Add(-s.client.Budget(closingTime, closingTrips))}, time.Time.Compare)
	}
	describes, commits, done := time.NewTicker(describeInterval), time.NewTicker(commitInterval), time.NewTimer(time.Until(end))
	defer describes.Stop()
	defer commits.Stop()
	defer done.Stop()
	for time.Now().Before(end) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-done.C:
			return nil
		case <-describes.C:
			s.describe(ctx)
		case <-commits.C:
			s.sample(ctx)
			if s.Progress != nil && time.Until(end) > describeInterval { // a last report could arrive after the answer
				s.Progress(time.Since(s.watchBegan), total)
			}
		}
	}
	return nil
}

// sample records the commits, and the ends of the logs: those that are seen do not depend on producers' timestamps.
func (s *Session) sample(ctx context.Context) {
	parts, whole := map[partitionID]observation.Partition{}, s.latest.Err == nil
	if s.log != nil {
		// The log has every commit until it is next compacted, so the next read makes up for one that fails.
		err := s.log.CatchUp(ctx, s.logBudget())
		if whole = whole && err == nil; logGrowsTooFast(err) {
			s.log, s.logErr = nil, err
		}
	}
	if !s.logHasCommits() {
		commits := s.client.ReadCommits(ctx, []observation.Group{s.latest.Group})[s.latest.Group.ID]
		if commits.Err != nil {
			return
		}
		parts = commits.Partitions()
	}
	at := client.Now()
	if len(s.partitions) <= sampledPartitions {
		for id, end := range s.client.ReadEnds(ctx, s.partitions) {
			if end.Err != nil {
				continue
			}
			parts[id] = observation.Partition{PartitionID: id, Committed: parts[id].Committed, Log: &observation.Log{End: end.Offset}}
			if whole {
				s.sampled.at, s.sampled.group, s.sampled.parts = at, s.latest.Group, parts
			}
		}
	}
	s.recorder.Offsets(at, slices.Collect(maps.Values(parts)))
}

// Lost reports whether the cluster stopped answering during a watch, so that the latest observation is all that there will be.
func (s *Session) Lost() bool { return s.lost != nil }

// observeSamples brings the observation from before the watch up to the last sample.
func (s *Session) observeSamples() *observation.Observation {
	o := s.ends.Observation
	if at := s.sampled.at; at.After(o.At) {
		o.Gaps = slices.DeleteFunc(o.Gaps, func(g observation.Gap) bool { return g.Part == observation.PartHistory })
		o.At, o.Group, o.Watched = at, s.sampled.group, at.Sub(s.watchBegan)
		for i := range o.Partitions {
			s.advance(&o.Partitions[i])
		}
		s.addHistory(o)
		s.addMarks(o)
		s.addTimeouts(o, client.Configs{})
		s.addSampledPast(o)
	}
	o.Gaps = append(o.Gaps, observation.Gap{
		Part:   observation.PartLag,
		Reason: "The cluster stopped answering during the watch, so this answer is as of " + o.At.Format("15:04:05 UTC") + ".",
		Remedy: "Check the brokers and the network, then call again.",
	})
	return o
}

// advance gives a partition the offsets of the last sample.
func (s *Session) advance(p *observation.Partition) {
	sampled, position := s.sampled.parts[p.PartitionID], p.Position()
	if p.Log == nil {
		return
	}
	if sampled.Log == nil {
		p.Log, p.Problem = nil, connection.Reason(s.lost)
		return
	}
	if sampled.Committed != nil {
		p.Committed = sampled.Committed
	} else if s.log != nil {
		for _, commit := range s.log.Commits(p.PartitionID, s.sampled.at) {
			if !commit.At.After(s.sampled.at) {
				p.Committed = &commit.Offset
			}
		}
	}
	if p.Log.LastStable == p.Log.End {
		p.Log.LastStable = sampled.Log.End
	}
	p.Log.End = max(sampled.Log.End, p.Log.End)
	if p.OnlyMarkers = false; p.Position() != position {
		p.FirstUnread = nil
	}
}
