package kafka

import (
	"context"
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

// firstBatchedOffsetFetch, of Kafka 3.0, is the first version that takes many groups.
const firstBatchedOffsetFetch = 8

// sampleCommits is readPositions for groups that were just described. It goes straight to their coordinators,
// since the library follows each OffsetFetch that it routes with a request for the metadata of all its topics.
func (c *client) sampleCommits(ctx context.Context, groups []observation.Group) map[string]groupCommits {
	var routed []observation.Group
	byCoordinator := map[int32][]observation.Group{}
	for _, g := range groups {
		if g.Type == observation.Share {
			routed = append(routed, g)
		} else {
			byCoordinator[g.Coordinator.ID] = append(byCoordinator[g.Coordinator.ID], g)
		}
	}
	all := map[string]groupCommits{}
	for coordinator, groups := range byCoordinator {
		req := kmsg.NewPtrOffsetFetchRequest()
		req.Group = groups[0].ID // all that an older broker sees
		for _, g := range groups {
			asked := kmsg.NewOffsetFetchRequestGroup()
			asked.Group, all[g.ID] = g.ID, groupCommits{err: errNoAnswer}
			req.Groups = append(req.Groups, asked)
		}
		resp, err := req.RequestWith(ctx, c.broker(coordinator))
		if err != nil {
			continue
		}
		if resp.Version < firstBatchedOffsetFetch {
			routed = append(routed, groups...)
		}
		for _, g := range resp.Groups {
			all[g.Group] = commitsOf(g)
		}
	}
	maps.Copy(all, c.readPositions(ctx, routed))
	return all
}

func commitsOf(g kmsg.OffsetFetchResponseGroup) groupCommits {
	commits := groupCommits{offsets: map[partitionID]answer{}, err: kerr.ErrorForCode(g.ErrorCode)}
	for _, t := range g.Topics {
		for _, p := range t.Partitions {
			commits.add(partitionID{Topic: t.Topic, Index: p.Partition}, p.Offset, p.ErrorCode)
		}
	}
	return commits
}
