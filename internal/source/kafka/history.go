package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/words"
)

const (
	// logBytes and logTime cover a full segment of 100 MB on a fast network, and leave time for the long watch on a slow one.
	// A broker cuts the last batch of a fetch short, so a log of large batches takes up to half as much again to read.
	logBytes, logTime, logTrips = 160 << 20, 5 * time.Second, 15
	// clockTime is for one fetch: the newest records, which show whether the local clock is behind.
	clockTime = 2 * time.Second
	// catchUpTrips is what it takes to read a little of the log, with one to spare.
	catchUpTrips = 3
)

func (s *Session) logBudget() offsetslog.Budget {
	return offsetslog.Budget{Bytes: logBytes, Time: s.client.Budget(logTime, logTrips)}
}

// logLimit begins the reason for what the budget cut off.
func (s *Session) logLimit() string {
	return fmt.Sprintf("the limit on reading %s was reached (%d MB or %s)", offsetslog.Topic, logBytes>>20,
		words.Duration(s.logBudget().Time))
}

// readLog goes on from where an earlier call stopped, if it can.
func (s *Session) readLog(ctx context.Context) {
	source, usable := s.logSource()
	if !usable {
		return
	}
	budget := s.logBudget()
	if s.wantsOnlyClock() {
		budget = offsetslog.Budget{Bytes: 1, Time: s.client.Budget(clockTime, logTrips)}
	} else if kept := s.client.Logs.Take(s.logKey()); kept != nil {
		if s.logErr = kept.Resume(ctx, source, budget); s.logErr == nil {
			s.log = kept
		}
		if !errors.Is(s.logErr, offsetslog.ErrBroken) {
			return
		}
	}
	s.log, s.logErr = offsetslog.Read(ctx, source, s.latest.Group, s.scope.LookBack, budget)
}

func (s *Session) logKey() client.LogKey {
	return client.LogKey{Group: s.latest.Group.ID, TopicID: s.client.Topic(offsetslog.Topic).ID, LookBack: s.scope.LookBack}
}

// logSource is the group's partition of the offsets log. Where that cannot be used, logErr says why.
func (s *Session) logSource() (_ offsetslog.Source, usable bool) {
	source, err := s.client.OffsetsLog(s.latest.Group.ID)
	s.logErr = err
	return source, err == nil
}

func logGrowsTooFast(err error) bool { return errors.As(err, new(*offsetslog.OutrunError)) }

func (s *Session) names() offsetslog.Names {
	return offsetslog.Names{Topics: s.client.TopicNames(), Topology: s.latest.Group.Topology}
}

func (s *Session) wantsPast() bool { return s.scope.LookBack > 0 || s.scope.Timeouts }

// wantsOnlyClock is true where the offsets log is needed only to compare the cluster's clock with the local one.
// It is false for a group that is not stable, whose topics only the log may show.
func (s *Session) wantsOnlyClock() bool {
	return !s.wantsPast() && s.latest.Group.State == observation.Stable
}

// catchUpLog drops a log that can no longer be read: a history that stops early would look like a time with no rebalances.
func (s *Session) catchUpLog(ctx context.Context) {
	if s.log == nil || !s.wantsPast() {
		return
	}
	if s.logErr = s.log.CatchUp(ctx, s.logBudget()); s.logErr != nil {
		s.log = nil
	}
}

func (s *Session) clockAhead() time.Duration {
	if s.log == nil {
		return 0
	}
	return s.log.Ahead()
}

// addHistory fills in the membership's past from the offsets log, or else from samples.
func (s *Session) addHistory(o *observation.Observation) {
	watched, assignor := s.recorder.History(o.At.Add(-s.scope.LookBack))
	if s.log == nil {
		o.History, o.Group.Assignor = watched, cmp.Or(o.Group.Assignor, assignor)
		if s.scope.LookBack > 0 {
			gap.Add(o, s.logGap(observation.PartHistory, "Member timeouts, earlier rebalances and offset resets are unknown"))
		}
		return
	}
	past := s.log.Past(o.At, s.names())
	o.History, o.Group.Assignor = past.History, cmp.Or(o.Group.Assignor, past.Assignor)
	o.History.States = slices.DeleteFunc(watched.States, func(c observation.StateChange) bool {
		return s.watchBegan.IsZero() || c.At.Before(s.watchBegan)
	})
	if o.Group.Type == observation.Classic {
		o.Group.Epoch = past.Generation
	}
	if past.Unreadable > 0 {
		gap.Note(o, observation.PartHistory, words.Count(past.Unreadable, "record")+" of the group could not be decoded.")
	}
}

// addMarks gives each partition its past commits and log ends.
func (s *Session) addMarks(o *observation.Observation) {
	h := o.History
	for i := range o.Partitions {
		p := &o.Partitions[i]
		p.Commits, p.SeenEnds = s.recorder.Marks(p.PartitionID, o.At.Add(-s.scope.LookBack), o.At)
		if !s.logHasCommits() {
			p.Deletion = s.recorder.Deletion(p.PartitionID, o.At)
			continue
		}
		p.Commits, p.Deletion = s.log.Commits(p.PartitionID, h.From), s.log.Deletion(p.PartitionID)
		if s.Lost() { // the log may have been read once more than the ends
			p.Commits = slices.DeleteFunc(p.Commits, func(c observation.Commit) bool { return c.At.After(o.At) })
		}
		addStanding(p, o.At, h.From, h.Whole)
	}
	s.addShareProgress(o)
	if covered := o.At.Sub(h.From); s.log != nil && !h.Whole && covered < s.scope.LookBack {
		g := observation.Gap{
			Part: observation.PartHistory,
			Reason: fmt.Sprintf("The history is complete for %s only: __consumer_offsets is compacted before that.",
				words.Duration(covered)),
			Remedy: "To keep more, raise min.compaction.lag.ms on " + offsetslog.Topic + ". That takes more disk.",
		}
		if s.log.Cut {
			g.Reason, g.Remedy = fmt.Sprintf("The history is complete for %s only: %s.", words.Duration(covered), s.logLimit()), ""
		}
		gap.Add(o, g)
	}
}

// addStanding adds the present commit where a log that was read from a time on does not end with it.
func addStanding(p *observation.Partition, now, from time.Time, whole bool) {
	if n := len(p.Commits); p.Committed != nil && (n == 0 || p.Commits[n-1].Offset != *p.Committed) {
		at := now // it was made after the log was read
		if n == 0 && !whole {
			at = from
		}
		p.Commits = append(p.Commits, observation.Commit{Mark: observation.Mark{At: at, Offset: *p.Committed}, Standing: true})
	}
}

func (s *Session) logGap(part observation.Part, what string) observation.Gap {
	if errors.Is(s.logErr, kerr.UnknownTopicOrPartition) {
		return observation.Gap{Part: part, Reason: what + ": this cluster shows no " + offsetslog.Topic + " topic."}
	}
	return gap.Of(part, what+", since "+offsetslog.Topic+" could not be read", s.logErr, "Read on the topic "+offsetslog.Topic)
}

// addTimeouts takes each member's timeouts from its record in the log. Only a classic member brings its own session timeout.
func (s *Session) addTimeouts(o *observation.Observation, config client.Configs) {
	if !s.scope.Timeouts {
		return
	}
	addGroupConfigs(o, config)
	session := time.Duration(config.Number(sessionTimeoutOf(o.Group.Type))) * time.Millisecond
	recorded := map[string]observation.Member{}
	for i := range o.History.Stays {
		m := &o.History.Stays[i].Member
		m.SessionTimeout = cmp.Or(m.SessionTimeout, session)
		recorded[m.ID] = *m
	}
	o.Group.Members = slices.Clone(o.Group.Members)
	for i := range o.Group.Members {
		m := &o.Group.Members[i]
		m.SessionTimeout, m.RebalanceTimeout = cmp.Or(recorded[m.ID].SessionTimeout, session), recorded[m.ID].RebalanceTimeout
		switch {
		case o.Group.Type == observation.Share: // its members have no rebalance timeout
		case m.RebalanceTimeout > 0 || s.scope.LookBack > 0 && s.log == nil: // the history's gap says it
		case s.log == nil:
			gap.Add(o, s.logGap(observation.PartTimeouts, "The members' timeouts are unknown"))
		case s.log.Cut:
			gap.Note(o, observation.PartTimeouts, "The members' timeouts are unknown: "+s.logLimit()+".")
		default:
			gap.Note(o, observation.PartTimeouts, "A member's timeouts are recorded only once it has completed a rebalance.")
		}
	}
}

func sessionTimeoutOf(kind observation.GroupType) string { return string(kind) + ".session.timeout.ms" }

const (
	recordLock, deliveryLimit       = "share.record.lock.duration.ms", "share.delivery.count.limit"
	maxRecordLocks, deadLetterTopic = "share.partition.max.record.locks", "errors.deadletterqueue.topic.name"
)

func addGroupConfigs(o *observation.Observation, config client.Configs) {
	what := "The session timeout is unknown"
	if o.Group.Type == observation.Share {
		what = "The session timeout and the record lock duration are unknown"
	}
	if config.Err != nil {
		gap.Add(o, gap.Of(observation.PartTimeouts, what, config.Err, "DescribeConfigs on the group"))
	} else if o.Group.Type == observation.Share && config.Values != nil {
		o.Group.Share = &observation.ShareSettings{
			RecordLock: time.Duration(config.Number(recordLock)) * time.Millisecond, DeliveryLimit: config.Number(deliveryLimit),
			MaxRecordLocks: config.Number(maxRecordLocks), DeadLetterTopic: config.Values[deadLetterTopic],
		}
	}
}

// readSessionTimeouts gives the settings of the groups that are not classic.
func (c call) readSessionTimeouts(ctx context.Context, scope Scope, observations []*observation.Observation) map[string]client.Configs {
	configured := []observation.GroupType{observation.Consumer, observation.Share, observation.Streams}
	var ids []string
	for _, o := range observations {
		if scope.Timeouts && slices.Contains(configured, o.Group.Type) {
			ids = append(ids, o.Group.ID)
		}
	}
	keys := append(list.Map(configured, sessionTimeoutOf), recordLock, deliveryLimit, maxRecordLocks, deadLetterTopic)
	return c.client.ReadConfigs(ctx, kmsg.ConfigResourceTypeGroupConfig, ids, keys...)
}
