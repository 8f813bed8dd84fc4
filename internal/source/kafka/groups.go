package kafka

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
)

// A listedGroup has its id, type, state and protocol type, and no members.
type listedGroup = observation.Group

// listGroups asks every broker, since each lists only the groups that it coordinates. Its error is for those that did not answer.
func (c *client) listGroups(ctx context.Context) ([]listedGroup, error) {
	var groups []listedGroup
	var failure error
	for _, r := range scatter[*kmsg.ListGroupsResponse](ctx, c, kmsg.NewPtrListGroupsRequest()) {
		if r.err != nil {
			failure = r.err
			continue
		}
		failure = cmp.Or(failure, kerr.ErrorForCode(r.resp.ErrorCode))
		for _, g := range r.resp.Groups {
			kind := cmp.Or(observation.GroupType(strings.ToLower(g.GroupType)), observation.Classic)
			groups = append(groups, listedGroup{ID: g.Group, Type: kind, State: g.GroupState, ProtocolType: g.ProtocolType, Coordinator: brokerOf(r.broker)})
		}
	}
	slices.SortFunc(groups, func(a, b listedGroup) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(groups, func(a, b listedGroup) bool { return a.ID == b.ID }), failure
}

// A snapshot is a described group, or why it could not be described.
type snapshot struct {
	group observation.Group
	err   error
}

// errOtherType means that the group is missing, or is not of the type that was asked for. Brokers answer both alike.
var errOtherType = kerr.GroupIDNotFound

// describe reads groups as if all were of one type. A blank one is taken for classic.
func (c *client) describe(ctx context.Context, kind observation.GroupType, groups []listedGroup) map[string]snapshot {
	snapshots, ids := make(map[string]snapshot, len(groups)), make([]string, len(groups))
	for i, g := range groups {
		snapshots[g.ID], ids[i] = snapshot{err: errors.ErrUnsupported}, g.ID
	}
	switch kind {
	case observation.Share:
		c.describeShare(ctx, ids, snapshots)
	case observation.Streams:
		c.describeStreams(ctx, groups, snapshots)
	case observation.Classic, "":
		c.describeClassic(ctx, ids, snapshots)
		if c.isEventHubs() {
			c.findStopped(ctx, snapshots)
		}
	case observation.Consumer:
		c.describeConsumer(ctx, ids, snapshots)
	}
	return snapshots
}

func (c *client) describeClassic(ctx context.Context, ids []string, snapshots map[string]snapshot) {
	for _, r := range scatter[*kmsg.DescribeGroupsResponse](ctx, c, &kmsg.DescribeGroupsRequest{Groups: ids}) {
		if r.err != nil {
			fail(snapshots, r.req.Groups, r.err)
			continue
		}
		for _, g := range r.resp.Groups {
			snap := snapshot{err: kerr.ErrorForCode(g.ErrorCode)}
			if snap.err == nil && g.State == "Dead" {
				snap.err = errOtherType // before Kafka 4.0
			}
			snap.group = observation.Group{
				ID: g.Group, Type: observation.Classic, State: g.State, ProtocolType: g.ProtocolType, Assignor: g.Protocol, Coordinator: brokerOf(r.broker),
			}
			for _, m := range g.Members {
				member := observation.Member{ID: m.MemberID, InstanceID: observation.ValueOf(m.InstanceID), ClientID: m.ClientID, Host: hostOf(m.ClientHost)}
				if g.State == observation.Stable {
					offsetslog.ReadConsumerProtocol(&member, g.ProtocolType, m.ProtocolMetadata, m.MemberAssignment)
				}
				snap.group.Members = append(snap.group.Members, member)
			}
			snapshots[g.Group] = snap.sorted()
		}
	}
}

// findStopped is for Event Hubs, which describes a stopped group as Dead though its offsets remain.
func (c *client) findStopped(ctx context.Context, snapshots map[string]snapshot) {
	var dead []string
	for id, snap := range snapshots {
		if errors.Is(snap.err, errOtherType) {
			dead = append(dead, id)
		}
	}
	for id, commits := range c.readCommits(ctx, dead) {
		if g := snapshots[id].group; len(commits.offsets) > 0 {
			g.State, g.ProtocolType = observation.Empty, "consumer"
			snapshots[id] = snapshot{group: g}
		}
	}
}

func (c *client) describeConsumer(ctx context.Context, ids []string, snapshots map[string]snapshot) {
	for _, r := range scatter[*kmsg.ConsumerGroupDescribeResponse](ctx, c, &kmsg.ConsumerGroupDescribeRequest{Groups: ids}) {
		if r.err != nil {
			fail(snapshots, r.req.Groups, r.err)
			continue
		}
		for _, g := range r.resp.Groups {
			snap := snapshot{err: kerr.ErrorForCode(g.ErrorCode), group: observation.Group{
				ID: g.Group, Type: observation.Consumer, State: g.State, ProtocolType: "consumer",
				Assignor: g.AssignorName, Epoch: &g.Epoch, Coordinator: brokerOf(r.broker),
			}}
			snap.group.Members = consumerMembers(g.Members)
			snapshots[g.Group] = snap.sorted()
		}
	}
}

func consumerMembers(described []kmsg.ConsumerGroupDescribeResponseGroupMember) []observation.Member {
	// A pattern is resolved on the broker, so the topics that it matches show only in the assignments.
	matched := map[string][]string{}
	for _, m := range described {
		for _, t := range slices.Concat(m.Assignment.TopicPartitions, m.TargetAssignment.TopicPartitions) {
			if pattern := observation.ValueOf(m.SubscribedTopicRegex); pattern != "" && !slices.Contains(matched[pattern], t.Topic) {
				matched[pattern] = append(matched[pattern], t.Topic)
			}
		}
	}
	var members []observation.Member
	for _, m := range described {
		if m.MemberEpoch < 0 {
			continue // a static member that has left, and whose place is kept
		}
		member := observation.Member{ID: m.MemberID, InstanceID: observation.ValueOf(m.InstanceID), ClientID: m.ClientID, Host: hostOf(m.ClientHost)}
		member.Topics = slices.Concat(m.SubscribedTopics, matched[observation.ValueOf(m.SubscribedTopicRegex)])
		for _, t := range m.Assignment.TopicPartitions {
			member.Assigned = append(member.Assigned, observation.Assignment{Topic: t.Topic, Partitions: t.Partitions})
			member.Revoking = member.Revoking || !within(t, m.TargetAssignment)
		}
		members = append(members, member)
	}
	return members
}

func within(owned kmsg.AssignmentTopicPartition, target kmsg.Assignment) bool {
	meant := map[int32]bool{}
	for _, t := range target.TopicPartitions {
		for _, index := range t.Partitions {
			meant[index] = meant[index] || t.Topic == owned.Topic
		}
	}
	return !slices.ContainsFunc(owned.Partitions, func(index int32) bool { return !meant[index] })
}

// sorted makes two snapshots of an unchanged group equal.
func (snap snapshot) sorted() snapshot {
	slices.SortFunc(snap.group.Members, func(a, b observation.Member) int {
		return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.ID, b.ID))
	})
	for i := range snap.group.Members {
		m := &snap.group.Members[i]
		m.Topics = slices.Compact(slices.Sorted(slices.Values(m.Topics)))
		slices.SortFunc(m.Assigned, func(a, b observation.Assignment) int { return cmp.Compare(a.Topic, b.Topic) })
		for _, a := range m.Assigned {
			slices.Sort(a.Partitions)
		}
	}
	return snap
}

func fail(snapshots map[string]snapshot, ids []string, err error) {
	for _, id := range ids {
		snapshots[id] = snapshot{err: err}
	}
}

func brokerOf(b kgo.BrokerMetadata) *observation.Broker {
	return &observation.Broker{ID: b.NodeID, Address: addressOf(b.Host, b.Port)}
}

// hostOf drops the port that some brokers add, which changes with each connection of the same process.
func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}
