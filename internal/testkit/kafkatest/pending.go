//go:build kafka

package kafkatest

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// CommitInTransaction sends a group's offsets in the transaction id, one for each partition from 0 on, and leaves it open for
// up to 15 minutes. A negative offset is left out. Until end is called, no new owner of those partitions can start.
func (c *Cluster) CommitInTransaction(t testing.TB, id, group, topic string, offsets ...int64) (end func(kgo.TransactionEndTry)) {
	t.Helper()
	// Later versions of the protocol leave the steps below to the library.
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.Plain), kgo.TransactionalID(id), kgo.TransactionTimeout(15*time.Minute), kgo.MaxVersions(kversion.V3_0_0()))
	must(t, err)
	t.Cleanup(producer.Close)
	number, epoch, err := producer.ProducerID(t.Context())
	must(t, err)
	commits := kmsg.TxnOffsetCommitRequestTopic{Topic: topic}
	for partition, offset := range offsets {
		if offset >= 0 {
			commits.Partitions = append(commits.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{Partition: int32(partition), Offset: offset, LeaderEpoch: -1})
		}
	}
	added, err := (&kmsg.AddOffsetsToTxnRequest{TransactionalID: id, ProducerID: number, ProducerEpoch: epoch, Group: group}).RequestWith(t.Context(), producer)
	must(t, err)
	committed, err := (&kmsg.TxnOffsetCommitRequest{
		TransactionalID: id, ProducerID: number, ProducerEpoch: epoch, Group: group, Generation: -1, Topics: []kmsg.TxnOffsetCommitRequestTopic{commits},
	}).RequestWith(t.Context(), producer)
	must(t, err)
	must(t, errors.Join(kerr.ErrorForCode(added.ErrorCode), kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode)))
	return func(how kgo.TransactionEndTry) {
		t.Helper()
		ended, err := (&kmsg.EndTxnRequest{TransactionalID: id, ProducerID: number, ProducerEpoch: epoch, Commit: bool(how)}).RequestWith(t.Context(), producer)
		must(t, err)
		must(t, kerr.ErrorForCode(ended.ErrorCode))
	}
}
