package kafka

import (
	"context"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/reader"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
)

// Scope says which parts of an Observation are wanted, beyond the group's description.
type Scope struct {
	// At, if set, is a past time to observe in place of the present.
	At time.Time
	// ScrapesAt, if set, gives what Prometheus holds up to that time, or nil and why. It is asked where nothing else shows the time.
	ScrapesAt func(ctx context.Context, today *observation.Observation, until time.Time) (*observation.Scrapes, []observation.Gap)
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
	call
	cluster  *Cluster
	scope    Scope
	recorder *history.Recorder
	latest   client.Description
	// log is nil where the offsets log was not read; logErr then says why, if it was tried.
	log    *offsetslog.Log
	logErr error
	share  shareState
	// partitions are those that the last observation could read, and ends adds to that observation.
	partitions []partitionID
	ends       *reader.EndSearch
	// describedAt is when latest came.
	describedAt time.Time
	watch
}

// Open finds a group. The caller must close the session.
func (c *Cluster) Open(ctx context.Context, group string, scope Scope) (*Session, error) {
	call, err := c.connect()
	if err != nil {
		return nil, err
	}
	s := &Session{cluster: c, call: call, scope: scope}
	if s.latest, err = s.find(ctx, group, c.groups.LikelyType(group)); err == nil {
		s.describedAt = client.Now()
		_, err = s.client.Reserve(ctx, client.PartitionCount(s.latest.Group))
	}
	if err != nil {
		s.client.Close()
		return nil, err
	}
	recall := func() { s.recorder = &c.groups.Recall(s.client.ClusterID(), s.latest.Group.ID).Recorder }
	if !scope.At.IsZero() {
		recall()
		return s, nil
	}
	parallel.Run(recall, func() {
		if s.client.PrepareFetches(ctx); !s.wantsOnlyClock() {
			s.readLog(ctx)
		}
	})
	if s.latest.Err == nil {
		s.recorder.Members(s.describedAt, s.latest.Group)
	}
	return s, nil
}

// Close ends the session, and keeps what it read of the offsets log for the next.
func (s *Session) Close() {
	if s.log != nil && s.wantsPast() && s.scope.At.IsZero() {
		s.client.Logs.Put(s.logKey(), s.log)
	}
	s.client.Close()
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
		s.client.ClearTimeouts() // one pause of a broker during the watch is no outage
		if s.lost = s.client.ReadTopics(ctx, []string{offsetslog.Topic}); s.lost != nil && s.ends != nil {
			return s.observeSamples(), ctx.Err()
		}
	}
	s.ends = nil // which frees the last observation before the next is built
	if watched || time.Since(s.describedAt) > s.client.Budget(describeInterval, catchUpTrips) {
		if watched || !client.CoordinatorFailed(s.latest.Err) { // a second wait would only double the delay
			s.describe(ctx)
		}
		s.catchUpLog(ctx) // after the description, so that it has the record of every member that was seen
	}
	observations, err := s.observeAll(ctx, s.scope, []*Session{s})
	if err != nil {
		return nil, err
	}
	s.cluster.keepSampling(s, observations[0])
	return observations[0], nil
}

// observeAll completes the latest snapshot of each session. The groups share every request.
func (c call) observeAll(ctx context.Context, scope Scope, sessions []*Session) ([]*observation.Observation, error) {
	all := make([]*observation.Observation, len(sessions))
	var configs map[string]client.Configs
	var err error
	steps := []func(){func() { configs = c.readSessionTimeouts(ctx, scope, all) }}
	for i, s := range sessions {
		all[i] = newObservation(s.latest)
		s.addHistory(all[i]) // it names the topics of a group that shows none
		if s.log == nil && s.wantsOnlyClock() {
			steps = append(steps, func() { s.readLog(ctx) })
		}
	}
	if scope.Lag {
		steps = append(steps, func() { err = c.reader.Measure(ctx, all) })
	}
	if parallel.Run(steps...); err != nil {
		return nil, err
	}
	if scope.Lag {
		c.findMissingTopics(ctx, sessions, all)
		reads := make([]func(), len(sessions))
		for i, s := range sessions {
			reads[i] = func() { s.readShareState(ctx, all[i]) }
		}
		parallel.Run(reads...)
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
			c.reader.AddAges(ctx, all, ahead, scope.Topic, scope.Skip)
		}
	}, func() {
		if scope.DeadLetters {
			addDeadLetterGaps = c.reader.FindDeadLetters(ctx, all)
		}
	})
	addDeadLetterGaps()
	for i, s := range sessions {
		s.ends = c.reader.NewEndSearch(all[i], ahead)
	}
	return all, ctx.Err()
}

// addPast remembers what was just measured, and adds what came before it.
func (s *Session) addPast(o *observation.Observation) {
	if s.scope.Lag {
		var uncommitted []partitionID
		s.partitions = nil
		for _, p := range o.Partitions {
			if p.Log == nil {
				continue
			}
			if s.partitions = append(s.partitions, p.PartitionID); p.Committed == nil {
				uncommitted = append(uncommitted, p.PartitionID)
			}
		}
		s.recorder.Uncommitted(uncommitted)
		s.recorder.Offsets(o.At, o.Partitions)
	}
	s.addHistory(o) // again, now that the ids of the topics are known
	s.addMarks(o)
	if !s.watchBegan.IsZero() {
		o.Watched = o.At.Sub(s.watchBegan)
	}
}

func (s *Session) describe(ctx context.Context) {
	if s.latest = s.client.Redescribe(ctx, s.latest.Group); s.latest.Err == nil {
		s.recorder.Members(client.Now(), s.latest.Group)
	}
	s.describedAt = client.Now()
}

// AddPastEnds adds to the latest observation where logs ended at past times, by looking up record timestamps.
// It is false where it looked up nothing: none were wanted, or the time for them is used up.
func (s *Session) AddPastEnds(ctx context.Context, wanted []observation.Lookup) bool {
	if len(wanted) == 0 || ctx.Err() != nil || s.Lost() {
		return false
	}
	return s.reader.ContinueSearch(ctx, s.ends, wanted)
}

// AddDetails fetches what the rules asked for, and reports whether that was anything. What fails becomes a gap.
func (s *Session) AddDetails(ctx context.Context, o *observation.Observation, needs observation.Needs) bool {
	return s.reader.AddDetails(ctx, o, needs)
}
