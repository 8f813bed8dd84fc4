package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/offsetslog"
	"kafkalag/internal/timeline"
)

const (
	// lookInterval catches states that last a fraction of a second, at no load that a coordinator would notice.
	lookInterval = 250 * time.Millisecond
	// commitInterval is how often a watch reads the commits, which for a large group are a large answer.
	commitInterval = time.Second
	// sampledPartitions is the largest group whose log ends are read that often too.
	sampledPartitions = 1000
	// closingTime is what a watch leaves of a deadline for the observation that follows it.
	closingTime = 8 * time.Second
)

// A study is one call's connection to one group.
type study struct {
	client   *client
	scope    Scope
	recorder *timeline.Recorder
	latest   look
	// log is nil where the offsets log was not read; logErr then says why, if it was tried.
	log    *offsetslog.Log
	logErr error
	// partitions are those that the last observation could read.
	partitions []partitionID
	// watchBegan is zero until a watch has.
	watchBegan time.Time
}

// begin finds a group and reads its offsets log. The caller must close the study's client.
func (c *Cluster) begin(ctx context.Context, group string, scope Scope, recorder func(group string) *timeline.Recorder) (*study, error) {
	client, err := connect(c.settings)
	if err != nil {
		return nil, err
	}
	first, err := client.find(ctx, group)
	if err != nil {
		client.close()
		return nil, err
	}
	s := &study{client: client, scope: scope, recorder: recorder(first.group.ID), latest: first}
	s.readLog(ctx)
	return s, nil
}

// observe gives the group as it is now, with all that is known of its past.
func (s *study) observe(ctx context.Context) (*diagnose.Observation, error) {
	if !coordinatorTrouble(s.latest.err) || !s.watchBegan.IsZero() { // a second wait would only double the delay
		s.look(ctx)
	}
	s.catchUpLog(ctx) // after the look, so that it has the record of every member that was seen
	o := s.latest.observation()
	s.addHistory(o) // it names the topics of a group that shows none
	if s.scope.Lag {
		if err := s.client.measure(ctx, []*diagnose.Observation{o}); err != nil {
			return nil, err
		}
		s.recorder.Offsets(o.At, o.Partitions)
		s.partitions = nil
		for _, p := range o.Partitions {
			if p.Log != nil {
				s.partitions = append(s.partitions, p.PartitionID)
			}
		}
	}
	s.addMarks(o, s.addHistory(o))
	s.addTimeouts(ctx, o)
	if !s.watchBegan.IsZero() {
		o.Watched = o.At.Sub(s.watchBegan)
	}
	if s.scope.Ages {
		s.client.readTopicSettings(ctx, []*diagnose.Observation{o})
		s.client.readOldest(ctx, o, s.clockAhead())
		dating := s.client.newDating(s.clockAhead())
		dating.findMarkers(ctx, []*diagnose.Observation{o})
		dating.dateWorst(ctx, o, s.scope.Topic, s.scope.Skip)
	}
	if s.scope.DeadLetters {
		s.client.findDeadLetters(ctx, o)
	}
	if s.scope.InputTimes != nil {
		s.client.readPastEnds(ctx, o, s.scope.InputTimes(o), s.clockAhead())
	}
	return o, ctx.Err()
}

func (s *study) look(ctx context.Context) {
	if s.latest = s.client.lookAgain(ctx, s.latest.group); s.latest.err == nil {
		s.recorder.Look(now(), s.latest.group)
	}
}

// watch looks at the group until it has been watched for total, or the deadline is near.
func (s *study) watch(ctx context.Context, total time.Duration, progress func(done, total time.Duration)) error {
	if s.watchBegan.IsZero() {
		s.watchBegan = now()
	}
	end := s.watchBegan.Add(total)
	if deadline, set := ctx.Deadline(); set && deadline.Add(-closingTime).Before(end) {
		end = deadline.Add(-closingTime)
	}
	looks, commits, done := time.NewTicker(lookInterval), time.NewTicker(commitInterval), time.NewTimer(time.Until(end))
	defer looks.Stop()
	defer commits.Stop()
	defer done.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-done.C:
			return nil
		case <-looks.C:
			s.look(ctx)
		case <-commits.C:
			s.sample(ctx)
			if progress != nil && time.Until(end) > lookInterval { // a last report could arrive after the answer
				progress(time.Since(s.watchBegan), total)
			}
		}
	}
}

// sample records the commits, and the ends of the logs: those that are seen do not depend on producers' timestamps.
func (s *study) sample(ctx context.Context) {
	at, parts := now(), map[partitionID]diagnose.Partition{}
	if s.log != nil {
		s.catchUpLog(ctx) // it has every commit, until it is next compacted
	} else {
		commits := s.client.readPositions(ctx, []diagnose.Group{s.latest.group})[s.latest.group.ID]
		if at = now(); commits.err != nil {
			return
		}
		for id, commit := range commits.offsets {
			if commit.err == nil {
				parts[id] = diagnose.Partition{PartitionID: id, Committed: &commit.offset}
			}
		}
	}
	if len(s.partitions) <= sampledPartitions {
		for id, end := range s.client.listOffsets(ctx, readUncommitted, askAll(s.partitions, logEnd)) {
			if end.err == nil {
				parts[id] = diagnose.Partition{PartitionID: id, Committed: parts[id].Committed, Log: &diagnose.Log{End: end.offset}}
			}
		}
	}
	s.recorder.Offsets(at, slices.Collect(maps.Values(parts)))
}
