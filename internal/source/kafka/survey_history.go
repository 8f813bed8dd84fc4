package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/kafka/reader"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
	"kafkalag/internal/text/words"
)

const (
	// A survey reads the history of groupsWithHistory live groups, and of recentlyActiveGroups more that only the offsets log shows to
	// have been active. Each of the two sets may have partitionsWithHistory partitions.
	groupsWithHistory, recentlyActiveGroups, partitionsWithHistory = 64, 16, 2000
	// historyTime and historyTrips bound what follows the read of the offsets log. Most of the trips date records without Read on
	// their topic.
	historyTime, historyTrips = 8 * time.Second, 2 * reader.MaxProbes
)

// Histories are what a survey could add to its snapshots.
type Histories struct {
	Observations []*observation.Observation
	// Limit says what kept a live group's history away, or cut it short. It is zero where nothing did.
	Limit observation.Gap
}

// More says what a diagnosis would read beyond a group's history.
type More struct {
	// Lookups is asked round after round, from 0 on, until no group wants any.
	Lookups func(o *observation.Observation, round int) []observation.Lookup
	Details func(*observation.Observation) observation.Needs
}

// ReadHistories observes the first of the live groups again, with the offsets log, and with them those of the inactive ones
// that the log shows at work within the look-back.
func (s *Survey) ReadHistories(ctx context.Context, live, inactive []*observation.Observation, scope Scope, more More) (h Histories) {
	c := s.call
	unreadable := func(err error) observation.Gap {
		return gap.Of(observation.PartHistory, offsetslog.Topic+" could not be read", err, "Read on the topic "+offsetslog.Topic)
	}
	if err := c.client.Topic(offsetslog.Topic).Err; errors.Is(err, kerr.UnknownTopicOrPartition) {
		return Histories{Limit: historyLimit("This cluster shows no %s topic.", offsetslog.Topic)}
	} else if err != nil {
		return Histories{Limit: unreadable(err)}
	}
	groups, all := firstGroups(live, groupsWithHistory)
	if !all {
		h.Limit = historyLimit("A list diagnoses at most %d groups, with %s in all.", groupsWithHistory,
			words.Count(partitionsWithHistory, "partition"))
	}
	described := c.client.DescribeAll(ctx, groups)
	// After the descriptions, so that the log has the record of every member that was seen.
	tails := c.findTails(ctx, slices.Concat(live, inactive))
	limit := s.timeLimit(ctx, tailTime, tailTrips)
	reading, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	own := tails.of(c, groups)
	if c.readTails(reading, own, tailBytes) {
		h.Limit = historyLimit("The %s allowed for reading %s ran out, so histories are short or missing.", words.Duration(limit),
			offsetslog.Topic)
	}
	if i := slices.IndexFunc(own, func(t *tail) bool { return t.err != nil }); i >= 0 {
		h.Limit = unreadable(own[i].err)
	}
	if !slices.ContainsFunc(own, func(t *tail) bool { return client.Denied(t.err) }) {
		described = append(described, c.findRecentlyActive(reading, tails, inactive, scope.LookBack)...)
	}
	var sessions []*Session
	for _, snap := range described {
		if log := tails.logOf(c, snap.Group.ID, scope.LookBack); log != nil {
			sessions = append(sessions, &Session{call: c, scope: scope, recorder: new(history.Recorder), latest: snap, log: log})
		} else {
			h.Limit = cmp.Or(h.Limit, historyLimit("Some groups have no record in the newest part of %s.", offsetslog.Topic))
		}
	}
	if len(sessions) > 0 {
		s.observe(ctx, &h, sessions, scope, more)
	}
	return h
}

func historyLimit(format string, args ...any) observation.Gap {
	return observation.Gap{Part: observation.PartHistory, Reason: fmt.Sprintf(format, args...)}
}

// timeLimit scales a step's time with the round-trip time, and leaves half of the call's time for the steps after it.
func (s *Survey) timeLimit(ctx context.Context, base time.Duration, roundTrips int) time.Duration {
	limit := s.client.Budget(base, roundTrips)
	if deadline, set := ctx.Deadline(); set {
		return min(limit, time.Until(deadline)/2)
	}
	return limit
}

// firstGroups takes as many as there is room for, and reports whether that is all of them.
func firstGroups(snapshots []*observation.Observation, most int) (groups []observation.Group, all bool) {
	all, room := true, partitionsWithHistory
	for _, o := range snapshots {
		switch {
		case len(groups) == most || len(o.Partitions) > room:
			all = false
		default:
			groups, room = append(groups, o.Group), room-len(o.Partitions)
		}
	}
	return groups, all
}

// findRecentlyActive finds the groups that only seem inactive: one that stopped just now, a day behind, has read no recent record either.
// It reads a little of the offsets log's partitions that no live group needed.
func (c call) findRecentlyActive(ctx context.Context, all tails, inactive []*observation.Observation,
	lookBack time.Duration) (found []client.Description) {
	groups := make([]observation.Group, len(inactive))
	for i, o := range inactive {
		groups[i] = o.Group
	}
	theirs := all.of(c, groups)
	c.readTails(ctx, slices.DeleteFunc(slices.Clone(theirs), func(t *tail) bool { return t.asked > 0 }), inactiveBytes)
	active := map[string]bool{}
	for _, t := range theirs {
		for _, group := range offsetslog.ActiveGroups(t.batches, client.Now().Add(-lookBack)) {
			active[group] = true
		}
	}
	recent := slices.DeleteFunc(slices.Clone(inactive), func(o *observation.Observation) bool { return !active[o.Group.ID] })
	groups, _ = firstGroups(recent, recentlyActiveGroups)
	for _, g := range groups {
		found = append(found, client.Description{Group: g})
	}
	return found
}

// observe gives all the observations or none: one without its past input would be misjudged.
func (s *Survey) observe(ctx context.Context, h *Histories, sessions []*Session, scope Scope, more More) {
	limit := s.timeLimit(ctx, historyTime, historyTrips)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	observations, err := s.observeAll(ctx, scope, sessions)
	if err == nil {
		s.addMore(ctx, sessions, observations, more)
	}
	switch {
	case ctx.Err() != nil:
		h.Limit = historyLimit("The %s allowed for diagnosing %s ran out.", words.Duration(limit), words.Count(len(sessions), "group"))
	case err != nil:
		h.Limit = gap.Of(observation.PartHistory, "The groups could not be read a second time", err,
			"Describe on the groups and their topics")
	default:
		h.Observations = observations
	}
}

// addMore lets the groups share the requests of each round.
func (s *Survey) addMore(ctx context.Context, sessions []*Session, observations []*observation.Observation, more More) {
	searches := list.Map(sessions, func(session *Session) *reader.EndSearch { return session.ends })
	for round := 0; len(searches) > 0 && ctx.Err() == nil; round++ {
		wanted := map[*observation.Observation][]observation.Lookup{}
		searches = list.Filter(searches, func(search *reader.EndSearch) bool {
			wanted[search.Observation] = more.Lookups(search.Observation, round)
			return len(wanted[search.Observation]) > 0
		})
		if len(searches) > 0 {
			s.reader.LookUpEnds(ctx, searches, func(o *observation.Observation) []observation.Lookup { return wanted[o] })
		}
	}
	parallel.Run(list.Map(observations, func(o *observation.Observation) func() {
		return func() { s.reader.AddDetails(ctx, o, more.Details(o)) }
	})...)
}
