package demo

import (
	"context"
	"net"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
)

const (
	// offsetsPartitions is Kafka's default for offsets.topic.num.partitions.
	offsetsPartitions = 50
	// The versions of the keys and values, as Kafka writes them.
	commitKeyVersion, generationKeyVersion, valueVersion = 1, 2, 3
	// earlierRounds of evictions come before the demo starts. Each has a generation with members, and one with none.
	earlierRounds, earlierGenerations = 4, 2 * earlierRounds
)

// An offsetsLog writes to __consumer_offsets what a coordinator would, which kfake does not: each commit
// that was accepted, each generation once its assignment is known, and each generation with no members.
type offsetsLog struct {
	kafka  *kfake.Cluster
	writer *kgo.Client

	// joins has each member's latest request, and sync the latest assignment of a leader.
	joins map[string]kmsg.JoinGroupRequest
	sync  kmsg.SyncGroupRequest
	// generation and committed are the latest that were written.
	generation int32
	committed  map[int32]time.Time
}

func newOffsetsLog(kafka *kfake.Cluster) (*offsetsLog, error) {
	if err := kafka.CreateTopic(offsetslog.Topic, offsetsPartitions, map[string]string{"kfake.is_internal": "true"}); err != nil {
		return nil, err
	}
	writer, err := kgo.NewClient(kgo.SeedBrokers(kafka.ListenAddrs()...), kgo.DefaultProduceTopic(offsetslog.Topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	return &offsetsLog{kafka: kafka, writer: writer, joins: map[string]kmsg.JoinGroupRequest{}, committed: map[int32]time.Time{}}, err
}

// start must come before any member joins. The commits that were staged are dated as the backlog is, at its beginning.
func (l *offsetsLog) start(ctx context.Context, began time.Time) error {
	for partition, commit := range l.kafka.GroupInfo(group).Commits[topic] {
		l.writeCommit(began, partition, commit)
	}
	l.writeEarlierRounds(time.Now())
	l.kafka.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		l.before(req)
		return nil, nil, false
	})
	return l.writer.Flush(ctx)
}

// writeEarlierRounds stages the storm as it was until now, so that nobody has to wait for it. The live members go on in the same rhythm.
func (l *offsetsLog) writeEarlierRounds(now time.Time) {
	config, _ := parseConfig(brokenConfig)
	cycle := gatherTime + recordTime*time.Duration(config.maxPollRecords)
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
	for round := range int32(earlierRounds) {
		var members []kmsg.GroupMetadataValueMember
		for i := range int32(consumers) {
			owned := kmsg.ConsumerMemberAssignmentTopic{Topic: topic}
			for partition := i * partitions / consumers; partition < (i+1)*partitions/consumers; partition++ {
				owned.Partitions = append(owned.Partitions, partition)
			}
			assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{owned}}
			members = append(members, kmsg.GroupMetadataValueMember{
				MemberID: clientID(int(i)) + "-" + uuid.NewString(), ClientID: clientID(int(i)), ClientHost: "127.0.0.1",
				RebalanceTimeoutMillis: int32(config.maxPollInterval.Milliseconds()), SessionTimeoutMillis: int32(sessionTimeout.Milliseconds()),
				Subscription: subscription.AppendTo(nil), Assignment: assignment.AppendTo(nil),
			})
		}
		joined := now.Add(-time.Duration(earlierRounds-round) * cycle)
		l.writeMembers(joined, 2*round+1, new(config.balancers[0].ProtocolName()), &members[0].MemberID, members)
		l.writeMembers(joined.Add(config.maxPollInterval), 2*round+2, nil, nil, nil)
	}
}

// before writes what has changed since the last request. The cluster handles one at a time, so no change is missed,
// and the demo's producer sends one every few milliseconds.
func (l *offsetsLog) before(req kmsg.Request) {
	info := l.kafka.GroupInfo(group)
	if info == nil {
		return
	}
	if settled := info.State == observation.Stable || info.State == observation.Empty; settled && info.Epoch != l.generation {
		l.writeGeneration(info)
	}
	for partition, commit := range info.Commits[topic] {
		if !commit.At.Equal(l.committed[partition]) {
			l.writeCommit(commit.At, partition, commit)
		}
	}
	switch req := req.(type) {
	case *kmsg.JoinGroupRequest:
		if req.Group == group {
			l.joins[req.MemberID] = *req
		}
	case *kmsg.SyncGroupRequest:
		if req.Group == group && req.Generation == info.Epoch && len(req.GroupAssignment) > 0 {
			l.sync = *req
		}
	}
}

func (l *offsetsLog) writeGeneration(info *kfake.GroupInfo) {
	l.generation = info.Epoch
	generation := earlierGenerations + info.Epoch
	if len(info.Members) == 0 {
		clear(l.joins)
		l.writeMembers(time.Now(), generation, nil, nil, nil)
		return
	}
	l.writeMembers(time.Now(), generation, l.sync.Protocol, &l.sync.MemberID, list.Map(info.Members, l.member))
}

func (l *offsetsLog) writeMembers(at time.Time, generation int32, protocol, leader *string, members []kmsg.GroupMetadataValueMember) {
	key := kmsg.GroupMetadataKey{Version: generationKeyVersion, Group: group}
	value := kmsg.GroupMetadataValue{
		Version: valueVersion, ProtocolType: "consumer", Generation: generation, CurrentStateTimestamp: at.UnixMilli(),
		Protocol: protocol, Leader: leader, Members: members,
	}
	l.write(at, key.AppendTo(nil), value.AppendTo(nil))
}

func (l *offsetsLog) member(m kfake.GroupMember) kmsg.GroupMetadataValueMember {
	join := l.joins[m.MemberID]
	host, _, _ := net.SplitHostPort(m.ClientHost) // kfake gives the port too
	member := kmsg.GroupMetadataValueMember{
		MemberID: m.MemberID, InstanceID: m.InstanceID, ClientID: m.ClientID, ClientHost: host,
		RebalanceTimeoutMillis: join.RebalanceTimeoutMillis, SessionTimeoutMillis: join.SessionTimeoutMillis,
	}
	for _, protocol := range join.Protocols {
		if protocol.Name == observation.ValueOf(l.sync.Protocol) {
			member.Subscription = protocol.Metadata
		}
	}
	for _, assigned := range l.sync.GroupAssignment {
		if assigned.MemberID == m.MemberID {
			member.Assignment = assigned.MemberAssignment
		}
	}
	return member
}

func (l *offsetsLog) writeCommit(at time.Time, partition int32, commit kfake.GroupCommit) {
	key := kmsg.OffsetCommitKey{Version: commitKeyVersion, Group: group, Topic: topic, Partition: partition}
	value := kmsg.OffsetCommitValue{
		Version: valueVersion, Offset: commit.Offset, LeaderEpoch: commit.LeaderEpoch, Metadata: commit.Metadata,
		CommitTimestamp: at.UnixMilli(),
	}
	l.committed[partition] = commit.At
	l.write(at, key.AppendTo(nil), value.AppendTo(nil))
}

// write cannot wait for its record, since the cluster is waiting for it.
func (l *offsetsLog) write(at time.Time, key, value []byte) {
	record := &kgo.Record{Partition: offsetslog.PartitionFor(group, offsetsPartitions), Timestamp: at, Key: key, Value: value}
	l.writer.TryProduce(context.Background(), record, nil)
}
