package reader

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/parallel"
)

// readChangelogs finds a Streams application's changelogs by their names, since the classic protocol does not list them.
func (r *Reader) readChangelogs(ctx context.Context, o *observation.Observation) {
	var topics []string
	var groups []observation.Group
	var topicsErr, groupsErr error
	parallel.Run(func() { topics, topicsErr = r.client.ListTopics(ctx) }, func() { groups, groupsErr = r.client.ListGroups(ctx) })
	topics = changelogsOf(o.Group.ID, topics, groups)
	err := cmp.Or(topicsErr, groupsErr, r.client.ReadTopics(ctx, topics))
	ids := r.client.PartitionsOf(topics)
	logs := r.client.ReadLogOffsets(ctx, ids)
	var changelogs []observation.Changelog
	for _, id := range ids {
		err = cmp.Or(err, logs[id].Err)
		changelogs = append(changelogs, observation.Changelog{PartitionID: id, Start: logs[id].Log.Start, End: logs[id].Log.End})
	}
	if err != nil {
		gap.Add(o, gap.Of(observation.PartChangelogs, "The size of the application's state is unknown", err, "Describe on its changelog topics"))
		return
	}
	o.Details.Changelogs = changelogs
}

// changelogsOf picks the topics named APPLICATION-STORE-changelog. Those of an application orders-v2 are not those of orders.
func changelogsOf(application string, topics []string, groups []observation.Group) (own []string) {
	for _, topic := range topics {
		isOf := func(id string) bool {
			store, prefixed := strings.CutPrefix(topic, id+"-")
			return prefixed && strings.HasSuffix(store, "-changelog")
		}
		if isOf(application) && !slices.ContainsFunc(groups, func(g observation.Group) bool { return len(g.ID) > len(application) && isOf(g.ID) }) {
			own = append(own, topic)
		}
	}
	slices.Sort(own)
	return own
}
