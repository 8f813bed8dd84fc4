package kafka

import (
	"context"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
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
	// describedAt is when latest came.
	describedAt time.Time
	watch
}

// Open finds a group. The caller must close the session.
func (c *Cluster) Open(ctx context.Context, group string, scope Scope) (*Session, error) {
	client, err := c.connect()
	if err != nil {
		return nil, err
	}
	s := &Session{cluster: c, client: client, scope: scope}
	if s.latest, err = client.find(ctx, group, c.likelyType(group)); err == nil {
		s.describedAt = now()
		_, err = client.admit(ctx, sizeOf(s.latest.group))
	}
	if err != nil {
		client.close()
		return nil, err
	}
	if s.recorder = c.recorder(s.latest.group.ID); !scope.At.IsZero() {
		return s, nil
	}
	if s.latest.err == nil {
		s.recorder.Members(s.describedAt, s.latest.group)
	}
	if client.prepareFetches(ctx); !s.wantsOnlyClock() {
		s.readLog(ctx, client)
	}
	return s, nil
}

// Close ends the session, and keeps what it read of the offsets log for the next.
func (s *Session) Close() {
	if s.log != nil && s.wantsPast() && s.scope.At.IsZero() {
		s.client.logs.put(s.logKey(), s.log)
	}
	s.client.close()
}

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
	if !s.scope.At.IsZero() {
		return s.observeAt(ctx, s.scope.At)
	}
	watched := !s.watchBegan.IsZero()
	if watched {
		s.client.silence.forgive() // one pause of a broker during the watch is no outage
		if s.lost = s.client.readTopics(ctx, []string{offsetslog.Topic}); s.lost != nil && s.ends != nil {
			return s.observeSamples(), ctx.Err()
		}
	}
	s.ends = nil // which frees the last observation before the next is built
	if watched || time.Since(s.describedAt) > s.client.budget(describeInterval, catchUpTrips) {
		if watched || !coordinatorTrouble(s.latest.err) { // a second wait would only double the delay
			s.describe(ctx)
		}
		s.catchUpLog(ctx) // after the description, so that it has the record of every member that was seen
	}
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
	var configs map[string]settings
	var err error
	steps := []func(){func() { configs = c.readSessionTimeouts(ctx, scope, all) }}
	for i, s := range sessions {
		all[i] = s.latest.observation()
		s.addHistory(all[i]) // it names the topics of a group that shows none
		if s.log == nil && s.wantsOnlyClock() {
			fork := c.fork()
			steps = append(steps, func() { s.readLog(ctx, fork) })
		}
	}
	if scope.Lag {
		steps = append(steps, func() { err = c.measure(ctx, all) })
	}
	if parallel.Run(steps...); err != nil {
		return nil, err
	}
	if scope.Lag {
		c.findVanished(ctx, sessions, all)
	}
	var ahead time.Duration
	for i, s := range sessions {
		s.addPast(all[i])
		s.addTimeouts(all[i], configs[all[i].Group.ID])
		s.addSampledPast(all[i])
		if own := s.clockAhead(); i == 0 || own > ahead {
			ahead = own
		}
	}
	addDeadLetterGaps := func() {}
	parallel.Run(func() {
		if scope.Ages {
			c.addTopicSettings(all)
			c.readOldest(ctx, all, ahead)
			c.newDating(ahead).dateWorst(ctx, all, scope.Topic, scope.Skip)
		}
	}, func() {
		if scope.DeadLetters {
			addDeadLetterGaps = c.fork().findDeadLetters(ctx, all)
		}
	})
	addDeadLetterGaps()
	for i, s := range sessions {
		s.ends = c.newEndSearch(all[i], ahead)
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
	s.describedAt = now()
}
