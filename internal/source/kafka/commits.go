package kafka

import (
	"context"
	"maps"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/parallel"
)

// firstBatchedOffsetFetch, of Kafka 3.0, is the first version that takes many groups.
const firstBatchedOffsetFetch = 8

// groupCommits holds a group's commits, or why none could be read.
type groupCommits struct {
	offsets map[partitionID]answer
	// shareLag is the broker's own count, for a share group.
	shareLag map[partitionID]int64
	err      error
}

// add leaves out the -1 that stands for no commit.
func (g groupCommits) add(id partitionID, offset int64, errorCode int16) {
	if offset >= 0 || errorCode != 0 {
		g.offsets[id] = answer{offset: offset, err: kerr.ErrorForCode(errorCode)}
	}
}

// readPositions reads how far each group has come. It spares a coordinator that has just failed to answer.
func (c *client) readPositions(ctx context.Context, groups []observation.Group) map[string]groupCommits {
	var sharing, unanswered []string
	byCoordinator := map[int32][]string{}
	all := make(map[string]groupCommits, len(groups))
	for _, g := range groups {
		switch {
		case g.CoordinatorError != "":
			all[g.ID] = groupCommits{err: kerr.CoordinatorNotAvailable}
		case g.Type == observation.Share:
			sharing = append(sharing, g.ID)
		case g.Coordinator != nil:
			byCoordinator[g.Coordinator.ID] = append(byCoordinator[g.Coordinator.ID], g.ID)
		}
	}
	var mu sync.Mutex
	add := func(more map[string]groupCommits) {
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(all, more)
	}
	jobs := []func(){func() { add(c.readShareOffsets(ctx, sharing)) }}
	for coordinator, ids := range byCoordinator {
		jobs = append(jobs, func() { add(c.askCoordinator(ctx, coordinator, ids)) })
	}
	parallel.Run(jobs...)
	for _, g := range groups {
		if _, answered := all[g.ID]; !answered {
			unanswered = append(unanswered, g.ID)
		}
	}
	add(c.readCommits(ctx, unanswered))
	return all
}

// askCoordinator saves a round trip, since the library follows each OffsetFetch that it routes
// with a request for metadata. It leaves out the groups that this broker did not answer for.
func (c *client) askCoordinator(ctx context.Context, coordinator int32, groups []string) map[string]groupCommits {
	req := offsetFetch(groups)
	req.Group = groups[0] // all that an older broker sees
	resp, err := req.RequestWith(ctx, c.broker(coordinator))
	if err != nil || resp.Version < firstBatchedOffsetFetch {
		return nil
	}
	all := map[string]groupCommits{}
	for _, g := range resp.Groups {
		if commits := commitsOf(g); !coordinatorTrouble(commits.err) {
			all[g.Group] = commits
		}
	}
	return all
}

func offsetFetch(groups []string) *kmsg.OffsetFetchRequest {
	req := kmsg.NewPtrOffsetFetchRequest()
	for _, id := range groups {
		g := kmsg.NewOffsetFetchRequestGroup()
		g.Group = id
		req.Groups = append(req.Groups, g)
	}
	return req
}

// readCommits lets the library find the coordinators.
func (c *client) readCommits(ctx context.Context, groups []string) map[string]groupCommits {
	all := make(map[string]groupCommits, len(groups))
	if len(groups) == 0 {
		return all
	}
	for _, id := range groups {
		all[id] = groupCommits{err: errNoAnswer}
	}
	for _, r := range scatter[*kmsg.OffsetFetchResponse](ctx, c, offsetFetch(groups)) {
		if r.err != nil {
			for _, g := range r.req.Groups {
				all[g.Group] = groupCommits{err: r.err}
			}
			continue
		}
		for _, g := range r.resp.Groups {
			all[g.Group] = commitsOf(g)
		}
	}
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
