package offsetslog

import (
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

// The record types that tell a group's story. A key opens with its type and the group's id.
const (
	legacyCommitRecord = 0
	commitRecord       = 1
	classicRecord      = 2
	epochRecord        = 3 // this and the next two belong to KIP-848, which kmsg does not decode
	memberRecord       = 5
	assignmentRecord   = 8
)

// staticLeaveEpoch marks a static KIP-848 member that has left and whose place is kept.
const staticLeaveEpoch = -2

// A key is what a record is about.
type key struct {
	kind      int16
	partition observation.PartitionID
	member    string
}

// decode is false for a record of another group, or of a type that is not needed. The topic's name shares the memory of raw.
func (k *key) decode(raw []byte, group string) bool {
	r := kbin.Reader{Src: raw}
	k.kind = r.Int16()
	if r.UnsafeString() != group {
		return false
	}
	switch k.kind {
	case legacyCommitRecord, commitRecord:
		k.kind, k.partition.Topic, k.partition.Index = commitRecord, r.UnsafeString(), r.Int32()
	case memberRecord, assignmentRecord:
		k.member = r.String()
	case classicRecord, epochRecord:
	default:
		return false
	}
	return r.Ok()
}

// decodeOffset reads the field with which every version of a commit begins.
func decodeOffset(value []byte) (int64, error) {
	r := kbin.Reader{Src: value}
	r.Int16() // the version
	return r.Int64(), r.Complete()
}

func valueReader(value []byte) *kbin.Reader {
	r := &kbin.Reader{Src: value}
	r.Int16() // the version: later ones may only add tagged fields
	return r
}

// A generation is a classic group as one rebalance left it.
type generation struct {
	number   int32
	assignor string
	members  []observation.Member
}

func decodeGeneration(value []byte) (generation, error) {
	var v kmsg.GroupMetadataValue
	if err := v.ReadFrom(value); err != nil {
		return generation{}, err
	}
	g := generation{number: v.Generation, assignor: observation.ValueOf(v.Protocol)}
	for _, m := range v.Members {
		member := observation.Member{
			ID: m.MemberID, InstanceID: observation.ValueOf(m.InstanceID), ClientID: m.ClientID, Host: m.ClientHost,
			SessionTimeout: millis(m.SessionTimeoutMillis), RebalanceTimeout: millis(m.RebalanceTimeoutMillis),
		}
		ReadConsumerProtocol(&member, v.ProtocolType, m.Subscription, m.Assignment)
		g.members = append(g.members, member)
	}
	return g, nil
}

// ReadConsumerProtocol fills in what a classic member subscribes to and owns. The offsets log
// and DescribeGroups hold the same bytes, which mean something else under any other protocol type.
func ReadConsumerProtocol(m *observation.Member, protocolType string, subscription, assignment []byte) {
	if protocolType != "consumer" {
		return
	}
	// Only the fields of version 0 are read: kafka-go claims version 1 and sends no more.
	r := kbin.Reader{Src: subscription}
	version := r.Int16()
	var topics []string
	for range r.ArrayLen() {
		topics = append(topics, r.String())
	}
	if userData := r.NullableBytes(); r.Ok() {
		m.Topics = topics
		m.Subscription = &observation.Subscription{Version: version, EmptyUserData: userData != nil && len(userData) == 0}
	}
	var owned kmsg.ConsumerMemberAssignment
	if owned.ReadFrom(assignment) != nil {
		return
	}
	for _, t := range owned.Topics {
		if len(t.Partitions) > 0 {
			m.Assigned = append(m.Assigned, observation.Assignment{Topic: t.Topic, Partitions: t.Partitions})
		}
	}
}

func decodeEpoch(value []byte) (int32, error) {
	r := valueReader(value)
	return r.Int32(), r.Complete()
}

func decodeMember(id string, value []byte) (observation.Member, error) {
	r := valueReader(value)
	m := observation.Member{ID: id, InstanceID: observation.ValueOf(r.CompactNullableString())}
	r.CompactNullableString() // rack
	m.ClientID, m.Host = r.CompactString(), r.CompactString()
	for range r.CompactArrayLen() {
		m.Topics = append(m.Topics, r.CompactString())
	}
	r.CompactNullableString() // topic pattern
	m.RebalanceTimeout = millis(r.Int32())
	r.CompactNullableString() // assignor
	const classicMemberTag = 0
	tags := kmsg.ReadTags(r)
	tags.Each(func(tag uint32, field []byte) {
		// A member that still speaks the classic protocol brings its own session timeout.
		if classic := (kbin.Reader{Src: field}); tag == classicMemberTag && classic.Uvarint() == 1 {
			m.SessionTimeout = millis(classic.Int32())
		}
	})
	return m, r.Complete()
}

// A reconciliation is one step of a KIP-848 member towards its assignment.
type reconciliation struct {
	epoch    int32
	assigned []ownedPartitions
}

type ownedPartitions struct {
	topicID    [16]byte
	partitions []int32
}

func decodeReconciliation(value []byte) (reconciliation, error) {
	r := valueReader(value)
	step := reconciliation{epoch: r.Int32()}
	r.Int32() // previous epoch
	r.Int8()  // state
	for range r.CompactArrayLen() {
		owned := ownedPartitions{topicID: r.Uuid()}
		for range r.CompactArrayLen() {
			owned.partitions = append(owned.partitions, r.Int32())
		}
		kmsg.SkipTags(r)
		step.assigned = append(step.assigned, owned)
	}
	return step, r.Complete()
}

// millis turns Kafka's -1 for "not sent" into zero.
func millis(ms int32) time.Duration {
	return time.Duration(max(0, ms)) * time.Millisecond
}
