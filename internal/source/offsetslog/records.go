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
	epochRecord        = 3 // this and the next two belong to KIP-848. kmsg decodes none from here on.
	memberRecord       = 5
	assignmentRecord   = 8
)

// Share and streams groups have the same three records as KIP-848 groups, with other numbers and layouts.
const (
	shareMemberRecord, shareEpochRecord, shareAssignmentRecord       = 10, 11, 14
	streamsEpochRecord, streamsMemberRecord, streamsAssignmentRecord = 17, 19, 22
)

// staticLeaveEpoch marks a static member that has left and whose place is kept.
const staticLeaveEpoch = -2

// A key is what a record is about.
type key struct {
	// kind is recordType, or the type of the KIP-848 record that says the same.
	kind, recordType int16
	partition        observation.PartitionID
	member           string
}

// decode is false for a record of another group, or of a type that is not needed. The topic's name shares the memory of raw.
func (k *key) decode(raw []byte, group string) bool {
	r := kbin.Reader{Src: raw}
	k.recordType = r.Int16()
	if r.UnsafeString() != group {
		return false
	}
	switch k.kind = kindOf(k.recordType); k.kind {
	case commitRecord:
		k.partition.Topic, k.partition.Index = r.UnsafeString(), r.Int32()
	case memberRecord, assignmentRecord:
		k.member = r.String()
	case classicRecord, epochRecord:
	default:
		return false
	}
	return r.Ok()
}

func kindOf(recordType int16) int16 {
	switch recordType {
	case legacyCommitRecord:
		return commitRecord
	case shareEpochRecord, streamsEpochRecord:
		return epochRecord
	case shareMemberRecord, streamsMemberRecord:
		return memberRecord
	case shareAssignmentRecord, streamsAssignmentRecord:
		return assignmentRecord
	}
	return recordType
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
		ReadConsumerProtocol(&member, v.ProtocolType, g.assignor, m.Subscription, m.Assignment)
		g.members = append(g.members, member)
	}
	return g, nil
}

// ReadConsumerProtocol fills in what a classic member subscribes to and owns. The offsets log
// and DescribeGroups hold the same bytes, which mean something else under any other protocol type.
func ReadConsumerProtocol(m *observation.Member, protocolType, assignor string, subscription, assignment []byte) {
	if protocolType != "consumer" {
		return
	}
	// The fields of version 0 are read apart: kafka-go claims version 1 and sends no more.
	r := kbin.Reader{Src: subscription}
	version := r.Int16()
	var topics []string
	for range r.ArrayLen() {
		topics = append(topics, r.String())
	}
	if userData := r.NullableBytes(); r.Ok() {
		m.Topics = topics
		m.Subscription = &observation.Subscription{Version: version, EmptyUserData: userData != nil && len(userData) == 0}
		if whole := new(kmsg.ConsumerMemberMetadata); whole.ReadFrom(subscription) == nil {
			m.Subscription.Generation = max(0, whole.Generation)
		}
		if assignor == streamsAssignor {
			m.Streams = decodeStreamThread(userData)
		}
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

func decodeConsumerMember(id string, value []byte) (observation.Member, error) {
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
			m.Classic, m.SessionTimeout = true, millis(classic.Int32())
		}
	})
	return m, r.Complete()
}

// A reconciliation is one step of a member towards its assignment.
type reconciliation struct {
	epoch    int32
	assigned []observation.Assignment
}

// decodeReconciliation leaves a topic's name blank where it is not among the names.
func decodeReconciliation(e entry, names Names) (reconciliation, error) {
	r := valueReader(e.value)
	step := reconciliation{epoch: r.Int32()}
	r.Int32() // previous epoch
	r.Int8()  // state
	if e.recordType == streamsAssignmentRecord {
		step.assigned = decodeTasks(r, names.Topology)
		return step, r.Complete()
	}
	for range r.CompactArrayLen() {
		step.assigned = append(step.assigned, observation.Assignment{Topic: names.Topics[r.Uuid()], Partitions: decodeIndexes(r)})
		kmsg.SkipTags(r)
	}
	return step, r.Complete()
}

func decodeIndexes(r *kbin.Reader) (partitions []int32) {
	for range r.CompactArrayLen() {
		partitions = append(partitions, r.Int32())
	}
	return partitions
}

// millis turns Kafka's -1 for "not sent" into zero.
func millis(ms int32) time.Duration {
	return time.Duration(max(0, ms)) * time.Millisecond
}
