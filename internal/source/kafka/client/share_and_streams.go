package client

import (
	"cmp"
	"context"
	"math"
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
			topology := topologyOf(g)
			snapshots[g.Group] = Description{Err: kerr.ErrorForCode(g.ErrorCode), Group: observation.Group{
				ID: g.Group, Type: observation.Streams, State: g.State, ProtocolType: "streams", Epoch: &g.Epoch, Coordinator: &coordinator,
				Topology: topology, Members: streamsMembers(g, topology),
			}}.sorted()
		}
	}
}

func topologyOf(g kmsg.StreamsGroupDescribeResponseGroup) (topology observation.Topology) {
	for _, sub := range observation.ValueOf(g.Topology).Subtopologies {
		topics := slices.Clone(sub.SourceTopics)
		for _, t := range sub.RepartitionSourceTopics {
			topics = append(topics, t.Topic)
		}
		slices.Sort(topics)
		topology = append(topology, observation.Subtopology{ID: sub.SubtopologyID, Topics: topics})
	}
	slices.SortFunc(topology, func(a, b observation.Subtopology) int { return cmp.Compare(a.ID, b.ID) })
	return topology
}

func streamsMembers(g kmsg.StreamsGroupDescribeResponseGroup, topology observation.Topology) (members []observation.Member) {
	for _, m := range g.Members {
		if m.MemberEpoch < 0 {
			continue // a static member that has left, and whose place is kept
		}
		member := newMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost)
		member.Topics, member.Revoking, member.Classic = topology.Topics(), m.MemberEpoch < g.AssignmentEpoch, m.IsClassic
		member.Streams = &observation.StreamThread{ProcessID: m.ProcessID, Restoring: restoring(m)}
		for _, tasks := range m.Assignment.ActiveTasks {
			member.Assigned = append(member.Assigned, topology.Partitions(tasks.SubtopologyID, tasks.Partitions)...)
		}
		members = append(members, member)
	}
	return members
}

// restoring gives the active tasks that have an end to reach. A task that runs reports none, and the other tasks hold up no record.
func restoring(m kmsg.StreamsGroupDescribeResponseGroupMember) (tasks []observation.TaskOffset) {
	type taskID struct {
		subtopology string
		partition   int32
	}
	active, reached := map[taskID]bool{}, map[taskID]int64{}
	for _, ids := range m.Assignment.ActiveTasks {
		for _, partition := range ids.Partitions {
			active[taskID{ids.SubtopologyID, partition}] = true
		}
	}
	for _, t := range m.TaskOffsets {
		reached[taskID{t.SubtopologyID, t.Partition}] = t.Offset
	}
	for _, end := range m.TaskEndOffsets {
		// The largest number stands for an end that is not known yet.
		id := taskID{end.SubtopologyID, end.Partition}
		if offset := max(0, reached[id]); active[id] && offset < end.Offset && end.Offset < math.MaxInt64 {
			tasks = append(tasks, observation.TaskOffset{Subtopology: id.subtopology, Partition: id.partition, Offset: offset, End: end.Offset})
		}
	}
	slices.SortFunc(tasks, func(a, b observation.TaskOffset) int {
		return cmp.Or(cmp.Compare(a.Subtopology, b.Subtopology), cmp.Compare(a.Partition, b.Partition))
	})
	return tasks
}
