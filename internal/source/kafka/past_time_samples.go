package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
)

var errNotSampled = errors.New("its commit was first sampled later")

// fillFromSamples is fillFromLog for a group that was sampled. It may move the observation's time back to that of a sample.
func (s *Session) fillFromSamples(ctx context.Context, o *observation.Observation, today client.Commits) error {
	s.checkTopicIDs(ctx, today)
	sampled, _ := s.recorder.HistoryAt(time.Time{}, o.At)
	moment, covered := s.sampledMoment(o.At, today)
	// Just after a pause, the commits that are known are still those from before it.
	stale := len(sampled.Pauses) > 0 && moment.Before(sampled.Unbroken)
	if sampled.From.IsZero() || sampled.From.After(o.At) || !covered || stale {
		return cmp.Or(ctx.Err(), s.unknownMoment(o.At, sampled.From))
	}
	o.At = slices.MaxFunc([]time.Time{moment, sampled.Unbroken}, time.Time.Compare)
	from := o.At.Add(-s.scope.LookBack)
	sampled, complete := s.recorder.HistoryAt(from, o.At)
	if !complete { // every partition would seem to have had no owner
		return errors.New("the group has rebalanced too often since then for its samples to show that assignment; give a later time")
	}
	_, o.Group.Assignor = s.recorder.History(from)
	o.History = sampled
	setMembers(o)
	gap.Add(o, s.logGap(observation.PartHistory,
		"The past is known only from samples, as of the last one kept before that moment"))
	commits := client.Commits{Offsets: map[partitionID]client.OffsetAnswer{}, Err: today.Err}
	for id := range today.Offsets {
		earlier, _ := s.recorder.Marks(id, from, o.At)
		all, _ := s.recorder.Marks(id, from, client.Now())
		switch {
		case len(earlier) > 0:
			commits.Offsets[id] = client.OffsetAnswer{Offset: earlier[len(earlier)-1].Offset}
		case len(all) > 0 && all[0].Standing: // it was found in place, so it may have been there then
			commits.Offsets[id] = client.OffsetAnswer{Err: errNotSampled}
		}
	}
	if err := s.reader.FillPartitionsAt(ctx, o, commits); err != nil {
		return err
	}
	s.addMarks(o)
	return nil
}

// checkTopicIDs drops the samples of a topic that has been recreated since the last of them.
func (s *Session) checkTopicIDs(ctx context.Context, today client.Commits) {
	topics := list.Distinct(list.Map(slices.Collect(maps.Keys(today.Offsets)), func(id partitionID) string { return id.Topic }))
	if s.client.ReadTopics(ctx, topics) == nil {
		s.recorder.TopicIDs(client.Now(), s.client.TopicIDs(topics))
	}
}

// sampledMoment is the latest time, up to moment, at which every commit is known. After it, a commit that the samples missed would look
// like a stall. covered is false where the sampling had paused by then.
func (s *Session) sampledMoment(moment time.Time, today client.Commits) (known time.Time, covered bool) {
	known, covered = s.recorder.Reaches(moment)
	for id := range today.Offsets {
		commits, _ := s.recorder.Marks(id, moment, client.Now())
		next := slices.IndexFunc(commits, func(c observation.Commit) bool { return c.At.After(moment) })
		if next < 0 {
			continue
		}
		if unchanged := commits[next].At.Add(-commits[next].Within); unchanged.Before(known) {
			known = unchanged
		}
	}
	return known, covered
}
