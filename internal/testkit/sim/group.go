package sim

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

const groupID = "orders-service"

// A protocol is the coordinator's side of membership.
type protocol interface {
	join(m *member)
	leave(m *member)
	// polled does what a member does about a rebalance when its application polls.
	polled(m *member)
}

// A group is what the two protocols share.
type group struct {
	*world
	state   string
	epoch   int32
	members []*member
}

// A member is a consumer's place in the group. It outlives a killed consumer by the session timeout.
type member struct {
	*identity
	consumer *consumer
	// assigned is in order, and is replaced but never changed, so that records can share it.
	assigned []*partition
	// unapplied is true until the consumer has polled with this assignment.
	unapplied bool
	// notified is true once a heartbeat has told it to rejoin or to revoke, and rejoined once it waits in JoinGroup.
	notified, rejoined bool
}

// An identity is what never changes about a member.
type identity struct {
	id, instanceID, clientID, host string
	slot                           int
}

func newGroup(w *world) *group {
	g := &group{world: w, state: observation.Empty}
	g.publish()
	return g
}

func (g *group) newIdentity(slot int) *identity {
	who := &identity{slot: slot, clientID: "consumer-" + groupID + "-1", host: fmt.Sprintf("/10.0.%d.%d", slot/200, 10+slot%200)}
	if g.Scenario.Client.Library == scenario.Librdkafka {
		who.clientID = "rdkafka"
	}
	id := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, g.random.Uint64()), g.random.Uint64())
	uuid := fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	switch g.Scenario.Group.Protocol {
	case scenario.KIP848:
		who.id = base64.RawURLEncoding.EncodeToString(id)
	case scenario.Static:
		who.instanceID = fmt.Sprintf("pod-%03d", slot)
		who.id = who.instanceID + "-" + uuid
	default:
		who.id = who.clientID + "-" + uuid
	}
	return who
}

func (g *group) has(m *member) bool { return slices.Contains(g.members, m) }

// remove reports whether the member was there.
func (g *group) remove(m *member) bool {
	i := slices.Index(g.members, m)
	if i < 0 {
		return false
	}
	g.members = slices.Delete(g.members, i, i+1)
	m.assign(nil)
	if m.consumer.member == m {
		m.consumer.member = nil
	}
	return true
}

func (m *member) assign(partitions []*partition) {
	for _, p := range m.assigned {
		if p.holder == m {
			p.holder = nil
		}
	}
	for _, p := range partitions {
		p.holder = m
	}
	m.assigned, m.unapplied = partitions, true
}

// owners counts the members that have partitions.
func (g *group) owners() int {
	count := 0
	for _, m := range g.members {
		if len(m.assigned) > 0 {
			count++
		}
	}
	return count
}

// obtainable gives the partitions that are meant for a member, and that no other still holds.
func (g *group) obtainable(m *member) []*partition {
	var partitions []*partition
	for _, p := range g.partitions {
		if p.target == m && (p.holder == nil || p.holder == m) {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

func (m *member) mustRevoke() bool {
	return slices.ContainsFunc(m.assigned, func(p *partition) bool { return p.target != m })
}
