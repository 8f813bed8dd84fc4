package sim

import (
	"cmp"
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

// describe is the answer to DescribeGroups, or to ConsumerGroupDescribe.
func (v *observer) describe() observation.Group {
	roster := v.rosterAt(v.now)
	if roster == v.roster {
		return v.described
	}
	g := observation.Group{
		ID: groupID, Type: observation.Classic, State: roster.state, ProtocolType: "consumer",
		Coordinator: &observation.Broker{ID: 1, Address: "broker-1:9092"},
	}
	if v.Scenario.Group.Protocol == scenario.KIP848 {
		g.Type, g.Epoch = observation.Consumer, new(roster.epoch)
	}
	showsAssignments := g.Type == observation.Consumer || g.State == observation.Stable
	if showsAssignments {
		g.Assignor = v.assignor()
	}
	for _, s := range roster.seats {
		m := observation.Member{ID: s.id, InstanceID: s.instanceID, ClientID: s.clientID, Host: s.host}
		if showsAssignments {
			m.Topics, m.Assigned = v.subscription(s.slot), byTopic(s.assigned)
		}
		if g.Type == observation.Consumer {
			m.Revoking = s.revoking
		} else if showsAssignments {
			m.Subscription = &observation.Subscription{Version: subscriptionVersion, EmptyUserData: v.Scenario.Client.Library == scenario.Librdkafka}
		}
		g.Members = append(g.Members, m)
	}
	slices.SortFunc(g.Members, func(a, b observation.Member) int { return cmp.Compare(a.ID, b.ID) })
	v.roster, v.described = roster, g
	return g
}

func (r *Run) assignor() string {
	switch r.Scenario.Group.Protocol {
	case scenario.KIP848:
		return "uniform"
	case scenario.Cooperative:
		return "cooperative-sticky"
	default:
		return "range"
	}
}

func (r *Run) subscription(slot int) []string {
	var names []string
	for i := range r.Scenario.Topics {
		if topic := &r.Scenario.Topics[i]; reads(topic, slot) {
			names = append(names, topic.Name)
		}
	}
	return names
}

func byTopic(partitions []*partition) []observation.Assignment {
	var assigned []observation.Assignment
	for _, p := range partitions {
		if len(assigned) == 0 || assigned[len(assigned)-1].Topic != p.Topic {
			assigned = append(assigned, observation.Assignment{Topic: p.Topic})
		}
		last := &assigned[len(assigned)-1]
		last.Partitions = append(last.Partitions, p.Index)
	}
	return assigned
}
