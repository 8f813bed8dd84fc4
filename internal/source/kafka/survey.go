package kafka

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/offsetslog"
)

const (
	// GroupsWithHistory is how many of a survey's groups get their history, as long as they have
	// no more than partitionsWithHistory between them and it is read within historyTime.
	GroupsWithHistory     = 64
	partitionsWithHistory = 2000
	historyTime           = 3 * time.Second
)

// A Survey is one call's connection to many groups.
type Survey struct {
	// Groups has one snapshot of each.
	Groups []*observation.Observation
	// Gaps are those of the listing itself.
	Gaps []observation.Gap

	client *client
}

// List gives the groups that the brokers list, without members.
func (c *Cluster) List(ctx context.Context) ([]observation.Group, error) {
	client, err := c.connect()
	if err != nil {
		return nil, err
	}
	defer client.close()
	if err := client.greet(ctx); err != nil {
		return nil, err
	}
	return client.listGroups(ctx)
}

// Survey reads the groups whose id contains filter, in any case, in a bounded number of requests to each broker. The caller must close it.
func (c *Cluster) Survey(ctx context.Context, filter string) (*Survey, error) {
	client, err := c.connect()
	if err != nil {
		return nil, err
	}
	s := &Survey{client: client}
	if err := s.read(ctx, filter); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the survey.
func (s *Survey) Close() { s.client.close() }

func (s *Survey) read(ctx context.Context, filter string) error {
	c := s.client
	if err := c.greet(ctx); err != nil {
		return err
	}
	listed, listErr := c.listGroups(ctx)
	if listErr != nil && len(listed) == 0 {
		return c.route.Explain(listErr)
	}
	listed = slices.DeleteFunc(listed, func(g listedGroup) bool { return !strings.Contains(strings.ToLower(g.ID), strings.ToLower(filter)) })
	for _, snap := range c.describeAll(ctx, listed) {
		s.Groups = append(s.Groups, snap.observation())
	}
	if err := c.measure(ctx, s.Groups); err != nil {
		return err
	}
	if listErr = cmp.Or(listErr, c.lostCoordinator()); listErr != nil {
		s.Gaps = append(s.Gaps, gap(observation.PartMembers, "Groups may be missing, since a broker seems to be down", listErr, "Describe on the groups"))
	}
	c.newDating(0).findMarkers(ctx, s.Groups)
	c.addTopicSettings(s.Groups)
	c.readExpiry(ctx, s.Groups)
	return ctx.Err()
}

// lostCoordinator is an error if a broker may be down with groups that no other has taken over. Where the
// offsets log is hidden, a lost replica of any topic is the only sign.
func (c *client) lostCoordinator() error {
	hidden := c.topics[offsetslog.Topic].err != nil
	for name, info := range c.topics {
		for _, r := range info.degraded {
			if hidden || name == offsetslog.Topic && !r.HasLeader {
				return kerr.BrokerNotAvailable
			}
		}
	}
	return nil
}

// describeAll gives a snapshot of each group, in their order.
func (c *client) describeAll(ctx context.Context, listed []listedGroup) []snapshot {
	byType := map[observation.GroupType][]listedGroup{}
	for _, g := range listed {
		byType[g.Type] = append(byType[g.Type], g)
	}
	described := map[observation.GroupType]map[string]snapshot{}
	for kind, groups := range byType {
		described[kind] = c.describe(ctx, kind, groups)
	}
	snapshots := make([]snapshot, len(listed))
	for i, g := range listed {
		if snapshots[i] = described[g.Type][g.ID]; snapshots[i].err != nil {
			snapshots[i].group, snapshots[i].group.Members = g, nil
		}
	}
	return snapshots
}

// WithHistory gives the snapshots in their order, with the first ones replaced by observations that have a history from the offsets log,
// where that can be read in time. lookups is asked once for each of those.
func (s *Survey) WithHistory(ctx context.Context, snapshots []*observation.Observation, scope Scope, lookups func(*observation.Observation) []observation.Lookup) []*observation.Observation {
	ctx, cancel := context.WithTimeout(ctx, historyTime)
	defer cancel()
	c := s.client
	var groups []listedGroup
	places, partitions := map[string]int{}, 0
	for i, o := range snapshots[:min(len(snapshots), GroupsWithHistory)] {
		if _, found := c.offsetsPartition(o.Group.ID); found && logApplies(o.Group) == nil && partitions+len(o.Partitions) <= partitionsWithHistory {
			groups, places[o.Group.ID], partitions = append(groups, o.Group), i, partitions+len(o.Partitions)
		}
	}
	var sessions []*Session
	described := c.describeAll(ctx, groups)
	logs := c.readTails(ctx, groups, scope.LookBack) // after the descriptions, so that they have the record of every member that was seen
	for _, snap := range described {
		if log := logs[snap.group.ID]; log != nil {
			sessions = append(sessions, &Session{client: c, scope: scope, recorder: new(history.Recorder), latest: snap, log: log})
		}
	}
	observations, err := c.observeAll(ctx, scope, sessions)
	if err != nil || len(sessions) == 0 {
		return snapshots
	}
	var searches []*endSearch
	for _, session := range sessions {
		searches = append(searches, session.ends)
	}
	if c.lookUpEnds(ctx, searches, lookups); ctx.Err() != nil {
		return snapshots
	}
	all := slices.Clone(snapshots)
	for _, o := range observations {
		all[places[o.Group.ID]] = o
	}
	return all
}
