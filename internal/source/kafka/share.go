package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
)

// shareBytes and shareTime bound one read of a share group's state, over all the partitions that hold some of it.
const shareBytes, shareTime = 32 << 20, 2 * time.Second

// shareState is the past of a share group's start offsets, which stand for its commits. The offsets log has only its members.
type shareState struct {
	// logs has, for each partition of the group, the log that holds it.
	logs map[partitionID]*offsetslog.StartOffsets
	err  error
}

// logHasCommits is false where the group's commits come from samples, or from the share coordinator.
func (s *Session) logHasCommits() bool {
	return s.log != nil && s.latest.Group.Type != observation.Share
}

// readShareState is for a share group whose members the offsets log has shown.
func (s *Session) readShareState(ctx context.Context, o *observation.Observation) {
	if s.share = (shareState{}); s.log == nil || s.logHasCommits() || s.scope.LookBack == 0 {
		return
	}
	if s.share.err = s.client.ReadTopics(ctx, []string{offsetslog.ShareTopic}); s.share.err != nil {
		return
	}
	held := map[partitionID][]partitionID{}
	for _, p := range o.Partitions {
		holder, err := s.client.SharePartition(o.Group.ID, p.PartitionID)
		if s.share.err = err; err != nil {
			return
		}
		held[holder] = append(held[holder], p.PartitionID)
	}
	holders, names := slices.Collect(maps.Keys(held)), s.client.TopicNames()
	budget := offsetslog.Budget{Bytes: shareBytes / max(1, len(holders)), Time: s.client.Budget(shareTime, logTrips)}
	logs, errs, reads := make([]*offsetslog.StartOffsets, len(holders)), make([]error, len(holders)), make([]func(), len(holders))
	for i, holder := range holders {
		reads[i] = func() {
			logs[i], errs[i] = offsetslog.ReadStartOffsets(ctx, s.client.Log(holder), o.Group.ID, names, o.At.Add(-s.scope.LookBack), budget)
		}
	}
	parallel.Run(reads...)
	s.share.logs = map[partitionID]*offsetslog.StartOffsets{}
	for i, holder := range holders {
		if s.share.err == nil {
			s.share.err = errs[i]
		}
		for _, id := range held[holder] {
			s.share.logs[id] = logs[i]
		}
	}
}

// addShareProgress gives a share group its past start offsets. Where they could not be read, the samples stay, and the history says so.
func (s *Session) addShareProgress(o *observation.Observation) {
	h, ahead := &o.History, s.clockAhead()
	if s.share.err != nil {
		sampled, _ := s.recorder.History(o.At.Add(-s.scope.LookBack))
		h.Source, h.Resolution, h.Unbroken, h.Pauses = sampled.Source, sampled.Resolution, sampled.Unbroken, sampled.Pauses
		h.CommitsFrom = sampled.From
		const what = "The group's earlier progress is unknown, since " + offsetslog.ShareTopic + " could not be read"
		gap.Add(o, gap.Of(observation.PartHistory, what, s.share.err, "Read on the topic "+offsetslog.ShareTopic))
		return
	}
	from := h.From
	for _, log := range s.share.logs {
		if begins := log.From.Add(-ahead); begins.After(from) {
			from, h.CommitsFrom = begins, begins
		}
	}
	for i := range o.Partitions {
		p := &o.Partitions[i]
		if log := s.share.logs[p.PartitionID]; log != nil {
			p.Commits = upTo(log.Commits(p.PartitionID, from, ahead), p.Committed)
			addStanding(p, o.At, from, h.Whole && h.CommitsFrom.IsZero())
		}
	}
}

// upTo drops the start offsets that were written after the present one was read, from which that would look like a rewind.
func upTo(commits []observation.Commit, present *int64) []observation.Commit {
	for present != nil && len(commits) > 0 && commits[len(commits)-1].Offset > *present {
		commits = commits[:len(commits)-1]
	}
	return commits
}
