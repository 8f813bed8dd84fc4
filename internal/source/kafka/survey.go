package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
)

// Lookups says which past log end offsets of a group are wanted.
type Lookups func(*observation.Observation) []observation.Lookup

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

// Survey reads the groups whose id contains filter, in any case, in a bounded number of requests to each broker.
// lookups is given each snapshot, and how many there are. The caller must close it.
func (c *Cluster) Survey(ctx context.Context, filter string, lookups func(*observation.Observation, int) []observation.Lookup) (*Survey, error) {
	client, err := c.connect()
	if err != nil {
		return nil, err
	}
	s := &Survey{client: client}
	if err := s.read(ctx, filter, lookups); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the survey.
func (s *Survey) Close() { s.client.close() }

func (s *Survey) read(ctx context.Context, filter string, lookups func(*observation.Observation, int) []observation.Lookup) error {
	c := s.client
	if err := c.greet(ctx); err != nil {
		return err
	}
	listed, listErr := c.listGroups(ctx)
	if listErr != nil && len(listed) == 0 {
		return c.route.Explain(listErr)
	}
	listed = slices.DeleteFunc(listed, func(g listedGroup) bool { return !strings.Contains(strings.ToLower(g.ID), strings.ToLower(filter)) })
	if least := len(listed) * usualPartitions; least >= partitionsAtOnce { // it will need all the room, so it waits before it holds the descriptions
		if _, err := c.admit(ctx, least); err != nil {
			return err
		}
	}
	for _, snap := range c.describeAll(ctx, listed) {
		s.Groups = append(s.Groups, snap.observation())
	}
	if err := c.measure(ctx, s.Groups); err != nil {
		return err
	}
	if listErr = cmp.Or(listErr, c.lostCoordinator()); listErr != nil {
		s.Gaps = append(s.Gaps, gap(observation.PartMembers, "Groups may be missing, since a broker seems to be down", listErr, "Describe on the groups"))
	}
	c.addTopicSettings(s.Groups)
	searches, ps := s.searchesOf(s.Groups), probes{}
	for _, search := range searches {
		search.plan(lookups(search.o, len(s.Groups)), ps)
	}
	parallel.Run(func() {
		ctx, cancel := context.WithTimeout(ctx, c.budget(inputTime, inputTrips))
		defer cancel()
		c.runProbes(ctx, ps)
	}, func() {
		c.newDating(0).findMarkers(ctx, s.Groups)
		c.readExpiry(ctx, s.Groups)
	})
	for _, search := range searches {
		search.take(ps)
	}
	return ctx.Err()
}

// AddPastEnds adds one more round of look-ups to some snapshots.
func (s *Survey) AddPastEnds(ctx context.Context, snapshots []*observation.Observation, lookups Lookups) {
	if len(snapshots) > 0 {
		s.client.lookUpEnds(ctx, s.searchesOf(snapshots), lookups)
	}
}

func (s *Survey) searchesOf(snapshots []*observation.Observation) (searches []*endSearch) {
	for _, o := range snapshots {
		searches = append(searches, s.client.newEndSearch(o, 0))
	}
	return inStep(searches)
}

// inStep has the searches seek the same future timestamp, since each further one of a partition takes a request.
func inStep(searches []*endSearch) []*endSearch {
	for _, search := range searches {
		search.future = searches[len(searches)-1].future
	}
	return searches
}

// Leader is the broker that leads a partition, or -1.
func (s *Survey) Leader(id observation.PartitionID) int32 {
	if leader, known := s.client.topics[id.Topic].leaders[id.Index]; known {
		return leader
	}
	return -1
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
	var requests []func()
	for kind, groups := range byType {
		own := map[string]snapshot{}
		described[kind], requests = own, append(requests, func() { maps.Copy(own, c.describe(ctx, kind, groups)) })
	}
	parallel.Run(requests...)
	snapshots := make([]snapshot, len(listed))
	for i, g := range listed {
		if snapshots[i] = described[g.Type][g.ID]; snapshots[i].err != nil {
			snapshots[i].group, snapshots[i].group.Members = g, nil
		}
	}
	return snapshots
}
