package kafka

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
)

// Lookups says which past log end offsets of a group are wanted.
type Lookups func(*observation.Observation) []observation.Lookup

// FirstLookups is Lookups for a survey's first round, and is also told how many groups there are.
type FirstLookups func(o *observation.Observation, groups int) []observation.Lookup

// A Survey is one call's connection to many groups.
type Survey struct {
	// Groups has one snapshot of each.
	Groups []*observation.Observation
	// Gaps are those of the listing itself.
	Gaps []observation.Gap

	call
}

// List gives the groups that the brokers list, without members.
func (c *Cluster) List(ctx context.Context) ([]observation.Group, error) {
	call, err := c.connect()
	if err != nil {
		return nil, err
	}
	defer call.client.Close()
	if err := call.client.Bootstrap(ctx); err != nil {
		return nil, err
	}
	return call.client.ListGroups(ctx)
}

// Survey reads the groups whose id contains filter, in any case, in a bounded number of requests to each broker.
// The caller must close the survey.
func (c *Cluster) Survey(ctx context.Context, filter string, lookups FirstLookups) (*Survey, error) {
	call, err := c.connect()
	if err != nil {
		return nil, err
	}
	s := &Survey{call: call}
	if err := s.read(ctx, filter, lookups); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the survey.
func (s *Survey) Close() { s.client.Close() }

func (s *Survey) read(ctx context.Context, filter string, lookups FirstLookups) error {
	c := s.call
	if err := c.client.Bootstrap(ctx); err != nil {
		return err
	}
	listed, listErr := c.client.ListGroups(ctx)
	if listErr != nil && len(listed) == 0 {
		return c.client.Route.Explain(listErr)
	}
	listed = slices.DeleteFunc(listed, func(g observation.Group) bool {
		return !strings.Contains(strings.ToLower(g.ID), strings.ToLower(filter))
	})
	if least := len(listed) * client.UsualPartitions; least >= client.PartitionsAtOnce { // wait before the descriptions take memory
		if _, err := c.client.Reserve(ctx, least); err != nil {
			return err
		}
	}
	for _, snap := range c.client.DescribeAll(ctx, listed) {
		s.Groups = append(s.Groups, newObservation(snap))
	}
	if err := c.reader.Measure(ctx, s.Groups); err != nil {
		return err
	}
	if listErr = cmp.Or(listErr, c.client.MissingCoordinator()); listErr != nil {
		s.Gaps = append(s.Gaps,
			gap.Of(observation.PartMembers, "Groups may be missing, since a broker seems to be down", listErr, "Describe on the groups"))
	}
	c.reader.Survey(ctx, s.Groups, func(o *observation.Observation) []observation.Lookup { return lookups(o, len(s.Groups)) })
	return ctx.Err()
}

// AddPastEnds adds one more round of look-ups to some snapshots.
func (s *Survey) AddPastEnds(ctx context.Context, snapshots []*observation.Observation, lookups Lookups) {
	if len(snapshots) > 0 {
		s.reader.LookUpEnds(ctx, s.reader.NewEndSearches(snapshots), lookups)
	}
}

// Leader is the broker that leads a partition, or -1.
func (s *Survey) Leader(id observation.PartitionID) int32 { return s.client.Leader(id) }
