package client

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

func (c *Client) describeShare(ctx context.Context, ids []string, snapshots map[string]Description) {
	for _, r := range sendSharded[*kmsg.ShareGroupDescribeResponse](ctx, c, &kmsg.ShareGroupDescribeRequest{GroupIDs: ids}) {
		if r.err != nil {
			fail(snapshots, r.req.GroupIDs, r.err)
			continue
		}
		for _, g := range r.resp.Groups {
			snap := Description{Err: kerr.ErrorForCode(g.ErrorCode), Group: observation.Group{
				ID: g.GroupID, Type: observation.Share, State: g.GroupState, ProtocolType: "share", Assignor: g.Assignor,
				Epoch: &g.GroupEpoch, Coordinator: brokerOf(r.broker),
			}}
			for _, m := range g.Members {
				member := newMember(m.MemberID, nil, m.ClientID, m.ClientHost)
				member.Topics = m.SubscribedTopicNames
				for _, t := range m.Assignment.TopicPartitions {
					member.Assigned = append(member.Assigned, observation.Assignment{Topic: t.Topic, Partitions: t.Partitions})
				}
				snap.Group.Members = append(snap.Group.Members, member)
			}
			snapshots[g.GroupID] = snap.sorted()
		}
	}
}

// describeStreams asks the brokers that listed the groups, since the library does not route this request.
func (c *Client) describeStreams(ctx context.Context, groups []observation.Group, snapshots map[string]Description) {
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
			snapshots[g.Group] = Description{Err: kerr.ErrorForCode(g.ErrorCode), Group: observation.Group{
				ID: g.Group, Type: observation.Streams, State: g.State, ProtocolType: "streams", Epoch: &g.Epoch, Coordinator: &coordinator,
				Members: streamsMembers(g),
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
		member := newMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost)
		member.Topics = topics
		for _, task := range m.Assignment.ActiveTasks {
			for _, topic := range sources[task.SubtopologyID] {
				member.Assigned = append(member.Assigned, observation.Assignment{Topic: topic, Partitions: task.Partitions})
			}
		}
		members = append(members, member)
	}
	return members
}
