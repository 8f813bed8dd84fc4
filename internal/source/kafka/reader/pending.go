package reader

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/offsetslog"
)

const (
	// Every commit of a healthy transactional consumer is pending for a moment, so only one that is pending in all these readings counts.
	pendingReadings, pendingPause = 4, 250 * time.Millisecond
	// firstBatch is a size of fetch for which a broker sends one batch, whole.
	firstBatch = 1
)

// findPending names the partitions whose commit an open transaction holds, and that transaction as far as the ACLs allow.
func (r *Reader) findPending(ctx context.Context, o *observation.Observation) {
	if o.Group.Coordinator == nil || o.Group.Type == observation.Share {
		return
	}
	var held []partitionID
	for _, p := range o.Partitions {
		held = append(held, p.PartitionID)
	}
	for reading := 0; reading < pendingReadings && len(held) > 0; reading++ {
		if reading > 0 {
			client.Sleep(ctx, pendingPause)
		}
		var err error
		if held, err = r.client.UnstableCommits(ctx, o.Group, held); err != nil {
			gap.Add(o, gap.Of(observation.PartProducers, "Whether an open transaction holds the group's commits is unknown", err,
				"Describe on the group"))
			return
		}
	}
	if len(held) > 0 {
		o.Details.Pending = &observation.PendingCommit{Partitions: held}
		r.namePending(ctx, o)
	}
}

func (r *Reader) namePending(ctx context.Context, o *observation.Observation) {
	const unnamed = "The transaction that holds the group's offsets is unknown"
	pending := o.Details.Pending
	producer, err := r.pendingProducer(ctx, o.Group.ID, pending.Partitions)
	switch {
	case err != nil:
		gap.Add(o, gap.Of(observation.PartProducers, unnamed, err,
			"Read on the topic "+offsetslog.Topic+", and Describe on the transactional id"))
	case producer == nil:
		gap.Note(o, observation.PartProducers, unnamed+": none of the oldest open ones in "+offsetslog.Topic+
			" begins with a commit of this group.")
	default:
		pending.ProducerID = producer
		if pending.TransactionalID, err = r.client.TransactionalID(ctx, *producer); err != nil {
			gap.Add(o, gap.Of(observation.PartProducers, unnamed, err, "Describe on the transactional id"))
		} else if pending.TransactionalID == "" {
			gap.Add(o, observation.Gap{
				Part: observation.PartProducers, Reason: unnamed + ": no broker lists its transactional id to this user.",
				Remedy: observation.Grant + "Describe on the transactional id.",
			})
		}
	}
}

// pendingProducer reads the first batch of each open transaction, oldest first, since other groups share the partition of the offsets log.
func (r *Reader) pendingProducer(ctx context.Context, group string, held []partitionID) (*int64, error) {
	log, err := r.client.OffsetsPartition(group)
	if err != nil {
		return nil, err
	}
	open, err := r.client.OpenTransactions(ctx, log)
	if err != nil {
		return nil, err
	}
	for _, transaction := range open[:min(len(open), mostSampled)] {
		f := r.client.FetchOne(ctx, log, transaction.CurrentTxnStartOffset, firstBatch)
		if f.Err != nil {
			return nil, f.Err
		}
		holds := func(rec *kgo.Record) bool {
			return rec.ProducerID == transaction.ProducerID && commitsOn(rec, group, held)
		}
		if slices.ContainsFunc(f.Records, holds) {
			return &transaction.ProducerID, nil
		}
	}
	return nil, nil
}

func commitsOn(r *kgo.Record, group string, partitions []partitionID) bool {
	var key kmsg.OffsetCommitKey
	return key.ReadFrom(r.Key) == nil && key.Group == group &&
		slices.Contains(partitions, partitionID{Topic: key.Topic, Index: key.Partition})
}
