package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/offsetslog"
)

const (
	// describeInterval catches states that last a fraction of a second, at no load that a coordinator would notice.
	describeInterval = 250 * time.Millisecond
	// commitInterval is how often a watch reads the commits, which for a large group are a large answer.
	commitInterval = time.Second
	// sampledPartitions is the largest group whose log ends are read that often too.
	sampledPartitions = 1000
	// closingTime is what a watch leaves of a deadline for the observation that follows it.
	closingTime = 8 * time.Second
)

// Scope says which parts of an Observation are wanted, beyond the group's description.
type Scope struct {
	// At, if set, is a past time to observe in place of the present.
	At time.Time
	// LookBack is how much history is wanted. At zero, only the members' latest record is sought.
	LookBack time.Duration
	// Timeouts asks for the members' timeouts.
	Timeouts bool
	// Lag asks for the partitions, and Ages also for the age of the worst ones: of Topic if it is set,
	// and of the page of them that begins at Skip.
	Lag, Ages bool
	Topic     string
	Skip      int
	// DeadLetters asks for the topics that are named as dead-letter topics of the group's.
	DeadLetters bool
}

// A Session is one call's connection to one group. The caller decides what is worth fetching through it.
type Session struct {
	cluster  *Cluster
	client   *client
	scope    Scope
	recorder *history.Recorder
	latest   snapshot
	// log is nil where the offsets log was not read; logErr then says why, if it was tried.
	log    *offsetslog.Log
	logErr error
	// partitions are those that the last observation could read, and ends adds to that observation.
	partitions []partitionID
	ends       *endSearch
	// watchBegan is zero until a watch has.
	watchBegan time.Time
}

// Open finds a group. The caller must close the session.
func (c *Cluster) Open(ctx context.Context, group string, scope Scope) (*Session, error) {
	client, err := c.connect()
	if err != nil {
		return nil, err
	}
	first, err := client.find(ctx, group)
	if err != nil {
		client.close()
		return nil, err
	}
	s := &Session{cluster: c, client: client, scope: scope, recorder: c.recorder(first.group.ID), latest: first}
	if scope.At.IsZero() {
		s.readLog(ctx)
	}
	return s, nil
}

// Close ends the session.
func (s *Session) Close() { s.client.close() }

// Snapshot observes a group once.
func (c *Cluster) Snapshot(ctx context.Context, group string, scope Scope) (*observation.Observation, error) {
	s, err := c.Open(ctx, group, scope)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Observe(ctx)
}

// Observe gives the group as it is now, or at the scope's past time, with all that is known of the time before.
func (s *Session) Observe(ctx context.Context) (*observation.Observation, error) {
	s.ends = nil // which frees the last observation before the next is built
	if !s.scope.At.IsZero() {
		return s.observeAt(ctx, s.scope.At)
	}
	if !coordinatorTrouble(s.latest.err) || !s.watchBegan.IsZero() { // a second wait would only double the delay
		s.describe(ctx)
	}
	s.catchUpLog(ctx) // after the description, so that it has the record of every member that was seen
	observations, err := s.client.observeAll(ctx, s.scope, []*Session{s})
	if err != nil {
		return nil, err
	}
	s.cluster.keepSampling(s, observations[0])
	return observations[0], nil
}

// observeAll completes the latest snapshot of each session. The groups share every request.
func (c *client) observeAll(ctx context.Context, scope Scope, sessions []*Session) ([]*observation.Observation, error) {
	all := make([]*observation.Observation, len(sessions))
	var ahead time.Duration
	for i, s := range sessions {
		all[i] = s.latest.observation()
		s.addHistory(all[i]) // it names the topics of a group that shows none
		if own := s.clockAhead(); i == 0 || own > ahead {
			ahead = own
		}
	}
	if scope.Lag {
		if err := c.measure(ctx, all); err != nil {
			return nil, err
		}
		c.findVanished(ctx, sessions, all)
	}
	configs := c.readSessionTimeouts(ctx, scope, all)
	for i, s := range sessions {
		s.addPast(all[i])
		s.addTimeouts(all[i], configs[all[i].Group.ID])
		s.addSampledPast(all[i])
	}
	if scope.Ages {
		c.readTopicSettings(ctx, all)
		c.readOldest(ctx, all, ahead)
		dating := c.newDating(ahead)
		dating.findMarkers(ctx, all)
		dating.dateWorst(ctx, all, scope.Topic, scope.Skip)
	}
	if scope.DeadLetters {
		c.findDeadLetters(ctx, all)
	}
	for i, s := range sessions {
		s.ends = newEndSearch(all[i], ahead)
	}
	return all, ctx.Err()
}

// addPast remembers what was just measured, and adds what came before it.
func (s *Session) addPast(o *observation.Observation) {
	if s.scope.Lag {
		s.recorder.Offsets(o.At, o.Partitions)
		s.partitions = nil
		for _, p := range o.Partitions {
			if p.Log != nil {
				s.partitions = append(s.partitions, p.PartitionID)
			}
		}
	}
	s.addHistory(o) // again, now that the ids of the topics are known
	s.addMarks(o)
	if !s.watchBegan.IsZero() {
		o.Watched = o.At.Sub(s.watchBegan)
	}
}

func (s *Session) describe(ctx context.Context) {
	if s.latest = s.client.redescribe(ctx, s.latest.group); s.latest.err == nil {
		s.recorder.Members(now(), s.latest.group)
	}
}

// Watch samples the group until it has been watched for total, or the deadline is near. progress may be nil.
func (s *Session) Watch(ctx context.Context, total time.Duration, progress func(done, total time.Duration)) error {
	if s.watchBegan.IsZero() {
		s.watchBegan = now()
	}
	end := s.watchBegan.Add(total)
	if deadline, set := ctx.Deadline(); set && deadline.Add(-closingTime).Before(end) {
		end = deadline.Add(-closingTime)
	}
	describes, commits, done := time.NewTicker(describeInterval), time.NewTicker(commitInterval), time.NewTimer(time.Until(end))
	defer describes.Stop()
	defer commits.Stop()
	defer done.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-done.C:
			return nil
		case <-describes.C:
			s.describe(ctx)
		case <-commits.C:
			s.sample(ctx)
			if progress != nil && time.Until(end) > describeInterval { // a last report could arrive after the answer
				progress(time.Since(s.watchBegan), total)
			}
		}
	}
}

// sample records the commits, and the ends of the logs: those that are seen do not depend on producers' timestamps.
func (s *Session) sample(ctx context.Context) {
	at, parts := now(), map[partitionID]observation.Partition{}
	if s.log != nil {
		_ = s.log.CatchUp(ctx, logBudget) // it has every commit until it is next compacted, so the next read makes up for one that fails
	} else {
		commits := s.client.readPositions(ctx, []observation.Group{s.latest.group})[s.latest.group.ID]
		if at = now(); commits.err != nil {
			return
		}
		for id, commit := range commits.offsets {
			if commit.err == nil {
				parts[id] = observation.Partition{PartitionID: id, Committed: &commit.offset}
			}
		}
	}
	if len(s.partitions) <= sampledPartitions {
		for id, end := range s.client.listOffsets(ctx, readUncommitted, askAll(s.partitions, logEnd)) {
			if end.err == nil {
				parts[id] = observation.Partition{PartitionID: id, Committed: parts[id].Committed, Log: &observation.Log{End: end.offset}}
			}
		}
	}
	s.recorder.Offsets(at, slices.Collect(maps.Values(parts)))
}
