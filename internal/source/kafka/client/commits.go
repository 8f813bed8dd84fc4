package client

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

// Commits holds a group's commits, or why none could be read.
type Commits struct {
	Offsets map[PartitionID]OffsetAnswer
	// ShareLag is the broker's own count, for a share group.
	ShareLag map[PartitionID]int64
	Err      error
}

// Partitions gives the commits that could be read, as a sample to record.
func (g Commits) Partitions() map[PartitionID]observation.Partition {
	parts := make(map[PartitionID]observation.Partition, len(g.Offsets))
	for id, commit := range g.Offsets {
		if commit.Err == nil {
			parts[id] = observation.Partition{PartitionID: id, Committed: &commit.Offset}
		}
	}
	return parts
}

// add leaves out the -1 that stands for no commit.
func (g Commits) add(id PartitionID, offset int64, errorCode int16) {
	if offset >= 0 || errorCode != 0 {
		g.Offsets[id] = OffsetAnswer{Offset: offset, Err: kerr.ErrorForCode(errorCode)}
	}
}

// ReadCommits reads each group's committed offsets. It skips a group whose coordinator has just failed to answer.
func (c *Client) ReadCommits(ctx context.Context, groups []observation.Group) map[string]Commits {
	var sharing, unanswered []string
	byCoordinator := map[int32][]string{}
	all := make(map[string]Commits, len(groups))
	for _, g := range groups {
		switch {
		case g.CoordinatorError != "":
			all[g.ID] = Commits{Err: kerr.CoordinatorNotAvailable}
		case g.Type == observation.Share:
			sharing = append(sharing, g.ID)
		case g.Coordinator != nil:
			byCoordinator[g.Coordinator.ID] = append(byCoordinator[g.Coordinator.ID], g.ID)
		}
	}
	var mu sync.Mutex
	add := func(more map[string]Commits) {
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
	add(c.askAnyCoordinator(ctx, unanswered))
	return all
}

// askCoordinator saves a round trip, since the library follows each OffsetFetch that it routes
// with a request for metadata. It leaves out the groups that this broker did not answer for.
func (c *Client) askCoordinator(ctx context.Context, coordinator int32, groups []string) map[string]Commits {
	req := offsetFetch(groups)
	req.Group = groups[0] // all that an older broker sees
	resp, err := req.RequestWith(ctx, c.broker(coordinator))
	if err != nil || resp.Version < firstBatchedOffsetFetch {
		return nil
	}
	all := map[string]Commits{}
	for _, g := range resp.Groups {
		if commits := commitsOf(g); !CoordinatorFailed(commits.Err) {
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

// askAnyCoordinator lets the library find the coordinators.
func (c *Client) askAnyCoordinator(ctx context.Context, groups []string) map[string]Commits {
	all := make(map[string]Commits, len(groups))
	if len(groups) == 0 {
		return all
	}
	for _, id := range groups {
		all[id] = Commits{Err: errNoAnswer}
	}
	for _, r := range sendSharded[*kmsg.OffsetFetchResponse](ctx, c, offsetFetch(groups)) {
		if r.err != nil {
			for _, g := range r.req.Groups {
				all[g.Group] = Commits{Err: r.err}
			}
			continue
		}
		for _, g := range r.resp.Groups {
			all[g.Group] = commitsOf(g)
		}
	}
	return all
}

func commitsOf(g kmsg.OffsetFetchResponseGroup) Commits {
	commits := Commits{Offsets: map[PartitionID]OffsetAnswer{}, Err: kerr.ErrorForCode(g.ErrorCode)}
	for _, t := range g.Topics {
		for _, p := range t.Partitions {
			commits.add(PartitionID{Topic: t.Topic, Index: p.Partition}, p.Offset, p.ErrorCode)
		}
	}
	return commits
}

// readShareOffsets treats a share group's start offsets as its commits: every record before them has been dealt with.
func (c *Client) readShareOffsets(ctx context.Context, groups []string) map[string]Commits {
	all := make(map[string]Commits, len(groups))
	req := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, id := range groups {
		req.Groups, all[id] = append(req.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: id}), Commits{Err: errNoAnswer}
	}
	if len(groups) == 0 {
		return all
	}
	for _, r := range sendSharded[*kmsg.DescribeShareGroupOffsetsResponse](ctx, c, req) {
		if r.err != nil {
			for _, g := range r.req.Groups {
				all[g.GroupID] = Commits{Err: r.err}
			}
			continue
		}
		for _, g := range r.resp.Groups {
			starts := Commits{map[PartitionID]OffsetAnswer{}, map[PartitionID]int64{}, kerr.ErrorForCode(g.ErrorCode)}
			for _, t := range g.Topics {
				for _, p := range t.Partitions {
					id := PartitionID{Topic: t.Topic, Index: p.Partition}
					starts.add(id, p.StartOffset, p.ErrorCode)
					if r.resp.Version >= 1 && p.Lag >= 0 {
						starts.ShareLag[id] = p.Lag
					}
				}
			}
			all[g.GroupID] = starts
		}
	}
	return all
}
