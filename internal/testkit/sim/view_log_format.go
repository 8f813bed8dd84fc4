package sim

import (
	"crypto/sha256"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/testkit/scenario"
)

func keyOf(kind int16) []byte { return kbin.AppendString(kbin.AppendInt16(nil, kind), groupID) }

func (r *Run) encodeMembership(m *membership) (key, value []byte) {
	key, value = keyOf(m.kind), kbin.AppendInt16(nil, 0)
	switch m.kind {
	case generationRecord:
		return key, r.encodeGeneration(m)
	case epochRecord:
		return key, kbin.AppendInt32(value, m.epoch)
	}
	s := m.seats[0]
	switch key = kbin.AppendString(key, s.id); {
	case m.tombstone:
		return key, nil
	case m.kind == memberRecord:
		return key, r.appendMember(value, s)
	default:
		return key, appendAssignment(value, m.epoch, s)
	}
}

func (r *Run) encodeGeneration(m *membership) []byte {
	const version = 3
	value := kmsg.GroupMetadataValue{Version: version, ProtocolType: "consumer", Generation: m.epoch}
	for _, s := range m.seats {
		value.Protocol = new(r.assignor())
		subscription := kmsg.ConsumerMemberMetadata{Version: subscriptionVersion, Topics: r.subscription(s.slot)}
		if r.Scenario.Client.Library == scenario.Librdkafka {
			subscription.UserData = []byte{}
		}
		var assignment kmsg.ConsumerMemberAssignment
		for _, a := range byTopic(s.assigned) {
			assignment.Topics = append(assignment.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: a.Topic, Partitions: a.Partitions})
		}
		member := kmsg.GroupMetadataValueMember{
			MemberID: s.id, ClientID: s.clientID, ClientHost: s.host,
			RebalanceTimeoutMillis: int32(r.Scenario.Group.PollInterval.Milliseconds()),
			SessionTimeoutMillis:   int32(r.Scenario.Group.SessionTimeout.Milliseconds()),
			Subscription:           subscription.AppendTo(nil), Assignment: assignment.AppendTo(nil),
		}
		if s.instanceID != "" {
			member.InstanceID = &s.instanceID
		}
		value.Members = append(value.Members, member)
	}
	return value.AppendTo(nil)
}

// appendMember writes a ConsumerGroupMemberMetadataValue.
func (r *Run) appendMember(b []byte, s seat) []byte {
	b = append(b, 0, 0) // no instance id or rack
	b = kbin.AppendCompactString(kbin.AppendCompactString(b, s.clientID), s.host)
	topics := r.subscription(s.slot)
	b = kbin.AppendCompactArrayLen(b, len(topics))
	for _, topic := range topics {
		b = kbin.AppendCompactString(b, topic)
	}
	b = append(b, 0) // no pattern
	b = kbin.AppendInt32(b, int32(r.Scenario.Group.PollInterval.Milliseconds()))
	return append(b, 0, 0) // no assignor or tags
}

// appendAssignment writes a ConsumerGroupCurrentMemberAssignmentValue.
func appendAssignment(b []byte, epoch int32, s seat) []byte {
	b = kbin.AppendInt8(kbin.AppendInt32(kbin.AppendInt32(b, epoch), epoch-1), 0)
	assigned := byTopic(s.assigned)
	b = kbin.AppendCompactArrayLen(b, len(assigned))
	for _, a := range assigned {
		b = kbin.AppendCompactArrayLen(kbin.AppendUuid(b, topicID(a.Topic)), len(a.Partitions))
		for _, index := range a.Partitions {
			b = kbin.AppendInt32(b, index)
		}
		b = append(b, 0) // no tags
	}
	return b
}

func topicID(name string) (id [16]byte) {
	sum := sha256.Sum256([]byte(name))
	return [16]byte(sum[:len(id)])
}

func (r *Run) topicNames() map[[16]byte]string {
	names := map[[16]byte]string{}
	for _, topic := range r.Scenario.Topics {
		names[topicID(topic.Name)] = topic.Name
	}
	return names
}
