package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/ref"
)

// partMoment is what no source records, and so cannot be known of a past moment.
const partMoment observation.Part = "at"

var errCommitUnread = errors.New("the limit on reading __consumer_offsets was reached before its commit")

var errNoShareOffsets = errors.New("it does not hold the offsets of a share group")

// observeAt gives the group as it was at a past moment, from the offsets log, from samples or from Prometheus.
func (s *Session) observeAt(ctx context.Context, moment time.Time) (*observation.Observation, error) {
	live := s.latest.Group
	// Today's commits are read before the log, so that it has a record of each that differs from then.
	today := s.client.ReadCommits(ctx, []observation.Group{live})[live.ID]
	s.readLogAt(ctx, moment)
	o := &observation.Observation{
		At: moment, Past: true, Group: observation.Group{ID: live.ID, Type: live.Type, ProtocolType: live.ProtocolType},
	}
	fill := s.fillFromLog
	if s.log == nil {
		fill = s.fillFromSamples
	}
	err := fill(ctx, o, today)
	if err != nil && s.log == nil && s.scope.ScrapesAt != nil {
		err = s.fillFromScrapes(ctx, o, err)
	}
	if err != nil {
		return nil, err
	}
	s.addTimeouts(o, s.readSessionTimeouts(ctx, s.scope, []*observation.Observation{o})[live.ID])
	s.readTopicsAt(ctx, o)
	unknown := "For a past time, these are unknown: a rebalance in progress, open transactions, quotas, " +
		"replica state and log start offsets. Topic configs are today's."
	if o.Scrapes == nil || len(o.Scrapes.Samples[0].Ends) == 0 {
		unknown += " Log end offsets come from record timestamps, which producers set."
	}
	gap.Note(o, partMoment, unknown)
	return o, ctx.Err()
}

func (s *Session) readLogAt(ctx context.Context, moment time.Time) {
	if s.latest.Group.Type == observation.Share {
		s.logErr = errNoShareOffsets
	} else if source, usable := s.logSource(); usable {
		s.log, s.logErr = offsetslog.ReadAt(ctx, source, s.latest.Group, moment, s.scope.LookBack, s.logBudget())
	}
}

// fillFromLog fills in the members, the history and the partitions of the observation's time.
func (s *Session) fillFromLog(ctx context.Context, o *observation.Observation, today client.Commits) error {
	commits := client.Commits{Offsets: map[partitionID]client.OffsetAnswer{}, Err: today.Err}
	maps.Copy(commits.Offsets, today.Offsets)
	for id, position := range s.log.Positions() {
		switch {
		case position.Offset != nil:
			commits.Offsets[id] = client.OffsetAnswer{Offset: *position.Offset}
		case position.Unknown:
			commits.Offsets[id] = client.OffsetAnswer{Err: errCommitUnread}
		default:
			delete(commits.Offsets, id)
		}
	}
	s.addHistory(o) // it names the topics
	o.Group.Members = presentMembers(o.History)
	if err := s.reader.FillPartitionsAt(ctx, o, commits); err != nil {
		return err
	}
	past := s.log.Past(o.At, s.names()) // again, now that the ids of the topics are known
	o.History, o.Group.Epoch = past.History, past.Generation
	setMembers(o)
	switch rebalances := o.History.Rebalances; {
	case past.Generation != nil:
		o.Group.Type = observation.Classic // it may have migrated since
	case len(o.Group.Members) > 0 && len(rebalances) > 0:
		o.Group.Type, o.Group.Epoch = observation.Consumer, rebalances[len(rebalances)-1].Epoch
		if o.Group.Members[0].Streams != nil {
			o.Group.Type = observation.Streams
		}
	}
	if s.log.Cut && past.Generation == nil {
		o.Group.State = ""
		gap.Note(o, observation.PartMembers, "Members of that time may be missing: "+s.logLimit()+".")
	}
	s.addMarks(o)
	return nil
}

func presentMembers(h observation.History) []observation.Member {
	var members []observation.Member
	for _, lifetime := range h.Stays {
		if lifetime.Left.IsZero() {
			members = append(members, lifetime.Member)
		}
	}
	return members
}

// setMembers takes the members and the state from the end of the history.
func setMembers(o *observation.Observation) {
	o.Group.Members, o.Group.State = presentMembers(o.History), observation.Stable
	if states := o.History.States; len(states) > 0 && !states[len(states)-1].At.Before(o.History.Unbroken) {
		o.Group.State = states[len(states)-1].State
	} else if len(o.Group.Members) == 0 {
		o.Group.State = observation.Empty
	}
}

// unknownMoment says why neither the offsets log nor the samples, which begin at sampled if there are any, show a moment.
func (s *Session) unknownMoment(moment, sampled time.Time) error {
	earliest, why := sampled, "the samples begin there"
	if early, logged := errors.AsType[*offsetslog.TooEarlyError](s.logErr); logged && (sampled.IsZero() || early.Earliest.Before(sampled)) {
		earliest, why = early.Earliest, early.Reason
	}
	if earliest.After(moment) {
		usable := earliest.Add(time.Second).Truncate(time.Second) // not before it, once printed
		return ref.Errorf("%s must be %s or later, the earliest time known of this group: %s",
			ref.At, usable.UTC().Format(time.RFC3339), why)
	}
	remedy := ""
	if client.Denied(s.logErr) {
		remedy = "grant this user Read on that topic, or "
	}
	return fmt.Errorf("nothing is known of this group at %s: no sample covers it, and %s could not be used (%s); %sdiagnose the present",
		moment.Format(time.RFC3339), offsetslog.Topic, connection.Reason(s.logErr), remedy)
}

// readTopicsAt turns today's log offsets into those of the observation's time, and adds what the records say of that time.
func (s *Session) readTopicsAt(ctx context.Context, o *observation.Observation) {
	one, ahead := []*observation.Observation{o}, s.clockAhead()
	if s.scope.DeadLetters {
		addGaps := s.reader.FindDeadLetters(ctx, one)
		addGaps()
	}
	starts := s.reader.ReadEndsAt(ctx, o, ahead)
	if o.Scrapes != nil {
		useScrapedEnds(o)
	}
	if s.scope.Ages {
		s.reader.AddAges(ctx, one, ahead, s.scope.Topic, s.scope.Skip)
	}
	s.ends = s.reader.NewPastEndSearch(o, ahead, starts)
}
