// Package cluster reads a live Kafka cluster into Observations. It cannot write to one.
package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/diagnose"
	"kafkalag/internal/connection"
	"kafkalag/internal/offsetslog"
	"kafkalag/internal/timeline"
)

// rememberedGroups bounds the groups whose samples are kept between calls. An incident involves a few.
const rememberedGroups = 16

// A Cluster is safe for concurrent use. It connects only when asked for something.
type Cluster struct {
	settings  connection.Settings
	recorders *lru.Cache[string, *timeline.Recorder]
}

// New accepts any settings. Trouble with them is reported by each call.
func New(settings connection.Settings) *Cluster {
	recorders, _ := lru.New[string, *timeline.Recorder](rememberedGroups) // it fails only for a size below 1
	return &Cluster{settings: settings, recorders: recorders}
}

func (c *Cluster) recorder(group string) *timeline.Recorder {
	fresh := new(timeline.Recorder)
	c.recorders.ContainsOrAdd(group, fresh)
	if known, found := c.recorders.Get(group); found {
		return known
	}
	return fresh
}

// A Survey is one look at each of many groups.
type Survey struct {
	Groups []*diagnose.Observation
	// Gaps are those of the listing itself.
	Gaps []diagnose.Gap
	// LogReadable is true where a closer look at a group could read its past.
	LogReadable bool
}

// Survey looks at the groups whose id contains filter, in any case, in a fixed number of requests to each broker.
func (c *Cluster) Survey(ctx context.Context, filter string) (Survey, error) {
	client, err := connect(c.settings)
	if err != nil {
		return Survey{}, err
	}
	defer client.close()
	if err := client.readTopics(ctx, []string{offsetslog.Topic}); err != nil {
		return Survey{}, client.route.Explain(err)
	}
	var survey Survey
	listed, listErr := client.listGroups(ctx)
	if listErr != nil && len(listed) == 0 {
		return Survey{}, client.route.Explain(listErr)
	}
	listed = slices.DeleteFunc(listed, func(g listedGroup) bool { return !strings.Contains(strings.ToLower(g.ID), strings.ToLower(filter)) })
	survey.Groups = client.describeAll(ctx, listed)
	if err := client.measure(ctx, survey.Groups); err != nil {
		return Survey{}, err
	}
	if listErr = cmp.Or(listErr, client.lostCoordinator()); listErr != nil {
		survey.Gaps = append(survey.Gaps, gap(diagnose.PartMembers, "Groups may be missing, since not every broker answered", listErr, "Describe on the groups"))
	}
	client.newDating(0).findMarkers(ctx, survey.Groups)
	client.readTopicSettings(ctx, survey.Groups)
	client.readExpiry(ctx, survey.Groups)
	survey.LogReadable = len(listed) > 0 && client.mayReadLog(ctx, listed[0].ID)
	return survey, ctx.Err()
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

// mayReadLog asks for an offset that no log has, which a broker checks only after the right to read.
func (c *client) mayReadLog(ctx context.Context, group string) bool {
	partition, found := c.offsetsPartition(group)
	if !found {
		return false
	}
	_, _, _, err := logSource{c, partition}.Fetch(ctx, math.MaxInt64, 1)
	return !denied(err)
}

func (c *client) describeAll(ctx context.Context, listed []listedGroup) []*diagnose.Observation {
	byType := map[diagnose.GroupType][]listedGroup{}
	for _, g := range listed {
		byType[g.Type] = append(byType[g.Type], g)
	}
	looks := map[diagnose.GroupType]map[string]look{}
	for kind, groups := range byType {
		looks[kind] = c.describe(ctx, kind, groups)
	}
	observations := make([]*diagnose.Observation, len(listed))
	for i, g := range listed {
		l := looks[g.Type][g.ID]
		if l.err != nil {
			l.group = g
		}
		observations[i] = l.observation()
	}
	return observations
}
