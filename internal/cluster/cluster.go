// Package cluster reads a live Kafka cluster into Observations. It cannot write to one.
package cluster

import (
	"context"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"kafkalag/diagnose"
	"kafkalag/internal/offsetslog"
	"kafkalag/internal/timeline"
)

// rememberedGroups bounds the groups whose samples are kept between calls. An incident involves a few.
const rememberedGroups = 16

// A Cluster is safe for concurrent use. It connects only when asked for something.
type Cluster struct {
	settings  Settings
	recorders *lru.Cache[string, *timeline.Recorder]
}

// New accepts any settings. Trouble with them is reported by each call.
func New(settings Settings) *Cluster {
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

// Survey takes one look at each group whose id contains filter, in any case. The gaps are those of the listing itself.
func (c *Cluster) Survey(ctx context.Context, filter string) ([]*diagnose.Observation, []diagnose.Gap, error) {
	client, err := connect(c.settings)
	if err != nil {
		return nil, nil, err
	}
	defer client.close()
	if err := client.readTopics(ctx, []string{offsetslog.Topic}); err != nil {
		return nil, nil, client.unreachable(err)
	}
	listed, err := client.listGroups(ctx)
	var gaps []diagnose.Gap
	if err != nil && len(listed) == 0 {
		return nil, nil, client.unreachable(err)
	} else if err != nil {
		gaps = append(gaps, gap(diagnose.PartMembers, "Groups may be missing, since not every broker answered", err, "Describe on the groups"))
	}
	listed = slices.DeleteFunc(listed, func(g listedGroup) bool { return !strings.Contains(strings.ToLower(g.ID), strings.ToLower(filter)) })
	observations := client.describeAll(ctx, listed)
	if err := client.measure(ctx, observations); err != nil {
		return nil, nil, err
	}
	client.newDating(0).findMarkers(ctx, observations)
	return observations, gaps, ctx.Err()
}

func (c *client) describeAll(ctx context.Context, listed []listedGroup) []*diagnose.Observation {
	byType := map[diagnose.GroupType][]string{}
	for _, g := range listed {
		byType[g.Type] = append(byType[g.Type], g.ID)
	}
	looks := map[diagnose.GroupType]map[string]look{}
	for kind, ids := range byType {
		looks[kind] = c.describe(ctx, kind, ids)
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
