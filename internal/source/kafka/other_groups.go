package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

func (c *client) describeShare(ctx context.Context, ids []string, snapshots map[string]snapshot) {
	for _, r := range scatter[*kmsg.ShareGroupDescribeResponse](ctx, c, &kmsg.ShareGroupDescribeRequest{GroupIDs: ids}) {
		if r.err != nil {
			fail(snapshots, r.req.GroupIDs, r.err)
			continue
		}
		for _, g := range r.resp.Groups {
			snap := snapshot{err: kerr.ErrorForCode(g.ErrorCode), group: observation.Group{
				ID: g.GroupID, Type: observation.Share, State: g.GroupState, ProtocolType: "share", Assignor: g.Assignor, Epoch: &g.GroupEpoch, Coordinator: brokerOf(r.broker),
			}}
			for _, m := range g.Members {
				member := observation.Member{ID: m.MemberID, ClientID: m.ClientID, Host: hostOf(m.ClientHost), Topics: m.SubscribedTopicNames}
				for _, t := range m.Assignment.TopicPartitions {
					member.Assigned = append(member.Assigned, observation.Assignment{Topic: t.Topic, Partitions: t.Partitions})
				}
				snap.group.Members = append(snap.group.Members, member)
			}
			snapshots[g.GroupID] = snap.sorted()
		}
	}
}

// readShareOffsets takes a share group's start offsets for its commits: all before them is done with.
func (c *client) readShareOffsets(ctx context.Context, groups []string) map[string]groupCommits {
	all := make(map[string]groupCommits, len(groups))
	req := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, id := range groups {
		req.Groups, all[id] = append(req.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: id}), groupCommits{err: errNoAnswer}
	}
	if len(groups) == 0 {
		return all
	}
	for _, r := range scatter[*kmsg.DescribeShareGroupOffsetsResponse](ctx, c, req) {
		if r.err != nil {
			for _, g := range r.req.Groups {
				all[g.GroupID] = groupCommits{err: r.err}
			}
			continue
		}
		for _, g := range r.resp.Groups {
			starts := groupCommits{map[partitionID]answer{}, map[partitionID]int64{}, kerr.ErrorForCode(g.ErrorCode)}
			for _, t := range g.Topics {
				for _, p := range t.Partitions {
					id := partitionID{Topic: t.Topic, Index: p.Partition}
					starts.add(id, p.StartOffset, p.ErrorCode)
					if r.resp.Version >= 1 && p.Lag >= 0 {
						starts.shareLag[id] = p.Lag
					}
				}
			}
			all[g.GroupID] = starts
		}
	}
	return all
}

// describeStreams asks the brokers that listed the groups, since the library does not route this request.
func (c *client) describeStreams(ctx context.Context, groups []listedGroup, snapshots map[string]snapshot) {
	byCoordinator := map[observation.Broker][]string{}
	for _, g := range groups {
		byCoordinator[*g.Coordinator] = append(byCoordinator[*g.Coordinator], g.ID)
	}
	for coordinator, ids := range byCoordinator {
		resp, err := (&kmsg.StreamsGroupDescribeRequest{Groups: ids}).RequestWith(ctx, c.broker(coordinator.ID))
		if err != nil {
			fail(snapshots, ids, err)
			continue
		}
		for _, g := range resp.Groups {
			snapshots[g.Group] = snapshot{err: kerr.ErrorForCode(g.ErrorCode), group: observation.Group{
				ID: g.Group, Type: observation.Streams, State: g.State, ProtocolType: "streams", Epoch: &g.Epoch, Coordinator: &coordinator, Members: streamsMembers(g),
			}}.sorted()
		}
	}
}

// streamsMembers turns tasks into partitions: a task is one partition of each topic that its subtopology reads.
func streamsMembers(g kmsg.StreamsGroupDescribeResponseGroup) []observation.Member {
	sources := map[string][]string{}
	var topics []string
	if g.Topology != nil {
		for _, sub := range g.Topology.Subtopologies {
			names := slices.Clone(sub.SourceTopics)
			for _, t := range sub.RepartitionSourceTopics {
				names = append(names, t.Topic)
			}
			sources[sub.SubtopologyID], topics = names, append(topics, names...)
		}
	}
	var members []observation.Member
	for _, m := range g.Members {
		member := observation.Member{ID: m.MemberID, InstanceID: observation.ValueOf(m.InstanceID), ClientID: m.ClientID, Host: hostOf(m.ClientHost), Topics: topics}
		for _, task := range m.Assignment.ActiveTasks {
			for _, topic := range sources[task.SubtopologyID] {
				member.Assigned = append(member.Assigned, observation.Assignment{Topic: topic, Partitions: task.Partitions})
			}
		}
		members = append(members, member)
	}
	return members
}
