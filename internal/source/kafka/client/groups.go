package client

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
)

// ListGroups gives groups without members. It asks every broker, since each lists only the groups that it coordinates.
// Its error is for those that did not answer.
func (c *Client) ListGroups(ctx context.Context) ([]observation.Group, error) {
	var groups []observation.Group
	var failure error
	for _, r := range sendSharded[*kmsg.ListGroupsResponse](ctx, c, kmsg.NewPtrListGroupsRequest()) {
		if r.err != nil {
			failure = r.err
			continue
		}
		failure = cmp.Or(failure, kerr.ErrorForCode(r.resp.ErrorCode))
		for _, g := range r.resp.Groups {
			kind := cmp.Or(observation.GroupType(strings.ToLower(g.GroupType)), observation.Classic)
			groups = append(groups, observation.Group{
				ID: g.Group, Type: kind, State: g.GroupState, ProtocolType: g.ProtocolType, Coordinator: brokerOf(r.broker),
			})
		}
	}
	slices.SortFunc(groups, func(a, b observation.Group) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(groups, func(a, b observation.Group) bool { return a.ID == b.ID }), failure
}

// A Description is a described group, or why it could not be described.
type Description struct {
	Group observation.Group
	Err   error
}

// describe reads groups as if all were of one type. A blank one is taken for classic.
func (c *Client) describe(ctx context.Context, kind observation.GroupType, groups []observation.Group) map[string]Description {
	snapshots, ids := make(map[string]Description, len(groups)), make([]string, len(groups))
	for i, g := range groups {
		snapshots[g.ID], ids[i] = Description{Err: errors.ErrUnsupported}, g.ID
	}
	switch kind {
	case observation.Share:
		c.describeShare(ctx, ids, snapshots)
	case observation.Streams:
		c.describeStreams(ctx, groups, snapshots)
	case observation.Classic, "":
		c.describeClassic(ctx, ids, snapshots)
		if c.IsEventHubs() {
			c.findStopped(ctx, snapshots)
		}
	case observation.Consumer:
		c.describeConsumer(ctx, ids, snapshots)
	}
	return snapshots
}

func (c *Client) describeClassic(ctx context.Context, ids []string, snapshots map[string]Description) {
	for _, r := range sendSharded[*kmsg.DescribeGroupsResponse](ctx, c, &kmsg.DescribeGroupsRequest{Groups: ids}) {
		if r.err != nil {
			fail(snapshots, r.req.Groups, r.err)
			continue
		}
		for _, g := range r.resp.Groups {
			snap := Description{Err: kerr.ErrorForCode(g.ErrorCode)}
			if snap.Err == nil && g.State == "Dead" {
				snap.Err = ErrOtherType // before Kafka 4.0
			}
			snap.Group = observation.Group{
				ID: g.Group, Type: observation.Classic, State: g.State, ProtocolType: g.ProtocolType, Assignor: g.Protocol,
				Coordinator: brokerOf(r.broker),
			}
			for _, m := range g.Members {
				member := newMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost)
				if g.State == observation.Stable {
					offsetslog.ReadConsumerProtocol(&member, g.ProtocolType, g.Protocol, m.ProtocolMetadata, m.MemberAssignment)
				}
				snap.Group.Members = append(snap.Group.Members, member)
			}
			snapshots[g.Group] = snap.sorted()
		}
	}
}

// findStopped is for Event Hubs, which describes a stopped group as Dead though its offsets remain.
func (c *Client) findStopped(ctx context.Context, snapshots map[string]Description) {
	var dead []string
	for id, snap := range snapshots {
		if errors.Is(snap.Err, ErrOtherType) {
			dead = append(dead, id)
		}
	}
	for id, commits := range c.askAnyCoordinator(ctx, dead) {
		if g := snapshots[id].Group; len(commits.Offsets) > 0 {
			g.State, g.ProtocolType = observation.Empty, "consumer"
			snapshots[id] = Description{Group: g}
		}
	}
}

func (c *Client) describeConsumer(ctx context.Context, ids []string, snapshots map[string]Description) {
	for _, r := range sendSharded[*kmsg.ConsumerGroupDescribeResponse](ctx, c, &kmsg.ConsumerGroupDescribeRequest{Groups: ids}) {
		if r.err != nil {
			fail(snapshots, r.req.Groups, r.err)
			continue
		}
		for _, g := range r.resp.Groups {
			snap := Description{Err: kerr.ErrorForCode(g.ErrorCode), Group: observation.Group{
				ID: g.Group, Type: observation.Consumer, State: g.State, ProtocolType: "consumer",
				Assignor: g.AssignorName, Epoch: &g.Epoch, Coordinator: brokerOf(r.broker),
			}}
			snap.Group.Members = consumerMembers(g.Members, g.AssignmentEpoch)
			snapshots[g.Group] = snap.sorted()
		}
	}
}

func consumerMembers(described []kmsg.ConsumerGroupDescribeResponseGroupMember, assignmentEpoch int32) []observation.Member {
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
		member := newMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost)
		member.Topics = slices.Concat(m.SubscribedTopics, matched[observation.ValueOf(m.SubscribedTopicRegex)])
		// A member gets the new epoch only once it has revoked. Before Kafka 4.3, the partitions that it still holds are not listed.
		const classicMember = 0
		member.Revoking, member.Classic = m.MemberEpoch < assignmentEpoch, m.MemberType == classicMember
		for _, t := range m.Assignment.TopicPartitions {
			member.Assigned = append(member.Assigned, observation.Assignment{Topic: t.Topic, Partitions: t.Partitions})
		}
		members = append(members, member)
	}
	return members
}

// sorted makes two descriptions of an unchanged group equal.
func (snap Description) sorted() Description {
	slices.SortFunc(snap.Group.Members, func(a, b observation.Member) int {
		return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.ID, b.ID))
	})
	for i := range snap.Group.Members {
		m := &snap.Group.Members[i]
		m.Topics = slices.Compact(slices.Sorted(slices.Values(m.Topics)))
		slices.SortFunc(m.Assigned, func(a, b observation.Assignment) int { return cmp.Compare(a.Topic, b.Topic) })
		for _, a := range m.Assigned {
			slices.Sort(a.Partitions)
		}
	}
	return snap
}

func fail(snapshots map[string]Description, ids []string, err error) {
	for _, id := range ids {
		snapshots[id] = Description{Err: err}
	}
}

func brokerOf(b kgo.BrokerMetadata) *observation.Broker {
	return &observation.Broker{ID: b.NodeID, Address: addressOf(b.Host, b.Port)}
}

// newMember drops the port that some brokers add to the host, which changes with each connection of the same process.
func newMember(id string, instanceID *string, clientID, host string) observation.Member {
	if withoutPort, _, err := net.SplitHostPort(host); err == nil {
		host = withoutPort
	}
	return observation.Member{ID: id, InstanceID: observation.ValueOf(instanceID), ClientID: clientID, Host: host}
}

// Redescribe describes a group as the type that it had, and failing that as the type to which it may have migrated.
// Where neither works, the description keeps what was known, without members.
func (c *Client) Redescribe(ctx context.Context, known observation.Group) Description {
	ids := []observation.Group{known}
	snap := c.describe(ctx, known.Type, ids)[known.ID]
	if errors.Is(snap.Err, ErrOtherType) {
		other := observation.Consumer
		if known.Type == observation.Consumer {
			other = observation.Classic
		}
		if second := c.describe(ctx, other, ids)[known.ID]; second.Err == nil {
			return second
		}
	}
	if snap.Err != nil {
		known.Members, known.CoordinatorError = nil, ""
		snap.Group = known
	}
	return snap
}

// DescribeAll describes each group, and keeps their order.
func (c *Client) DescribeAll(ctx context.Context, listed []observation.Group) []Description {
	byType := map[observation.GroupType][]observation.Group{}
	for _, g := range listed {
		byType[g.Type] = append(byType[g.Type], g)
	}
	described := map[observation.GroupType]map[string]Description{}
	var requests []func()
	for kind, groups := range byType {
		own := map[string]Description{}
		described[kind], requests = own, append(requests, func() { maps.Copy(own, c.describe(ctx, kind, groups)) })
	}
	parallel.Run(requests...)
	snapshots := make([]Description, len(listed))
	for i, g := range listed {
		if snapshots[i] = described[g.Type][g.ID]; snapshots[i].Err != nil {
			snapshots[i].Group, snapshots[i].Group.Members = g, nil
		}
	}
	return snapshots
}
