package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
)

const (
	// Every commit of a healthy transactional consumer is pending for a moment. One that counts is so in each of these readings.
	pendingReadings, pendingPause = 4, 250 * time.Millisecond
	// firstBatch is a size of fetch for which a broker sends one batch, whole.
	firstBatch = 1
)

// findPending names the partitions whose commit an open transaction holds, and that transaction as far as the ACLs allow.
func (c *client) findPending(ctx context.Context, o *observation.Observation) {
	if o.Group.Coordinator == nil || o.Group.Type == observation.Share {
		return
	}
	var held []partitionID
	for _, p := range o.Partitions {
		held = append(held, p.PartitionID)
	}
	for reading := 0; reading < pendingReadings && len(held) > 0; reading++ {
		if reading > 0 {
			sleep(ctx, pendingPause)
		}
		var err error
		if held, err = c.unstable(ctx, o.Group, held); err != nil {
			addGap(o, gap(observation.PartProducers, "Whether an open transaction holds the group's commits is unknown", err, "Describe on the group"))
			return
		}
	}
	if len(held) > 0 {
		o.Details.Pending = &observation.PendingCommit{Partitions: held}
		c.namePending(ctx, o)
	}
}

// unstable asks as a new owner does. It names the partitions, since a request for all leaves out one whose first commit is
// pending, and goes straight to the coordinator, since the library may retry the very error that is looked for.
func (c *client) unstable(ctx context.Context, g observation.Group, ids []partitionID) ([]partitionID, error) {
	byTopic := map[string][]int32{}
	for _, id := range ids {
		byTopic[id.Topic] = append(byTopic[id.Topic], id.Index)
	}
	// Brokers before 3.0 take one group, and later ones a list. The request has both forms, and the answer one.
	req, batched := kmsg.NewPtrOffsetFetchRequest(), kmsg.NewOffsetFetchRequestGroup()
	for topic, indexes := range byTopic {
		req.Topics = append(req.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: indexes})
		batched.Topics = append(batched.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: topic, Partitions: indexes})
	}
	batched.Group = g.ID
	req.Group, req.Groups, req.RequireStable = g.ID, []kmsg.OffsetFetchRequestGroup{batched}, true
	resp, err := req.RequestWith(ctx, c.broker(g.Coordinator.ID))
	if err != nil {
		return nil, err
	}
	var held []partitionID
	note := func(topic string, index int32, errorCode int16) {
		if errorCode == kerr.UnstableOffsetCommit.Code {
			held = append(held, partitionID{Topic: topic, Index: index})
		}
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			note(t.Topic, p.Partition, p.ErrorCode)
		}
	}
	errorCode := resp.ErrorCode
	for _, group := range resp.Groups {
		errorCode = group.ErrorCode
		for _, t := range group.Topics {
			for _, p := range t.Partitions {
				note(t.Topic, p.Partition, p.ErrorCode)
			}
		}
	}
	slices.SortFunc(held, partitionID.Compare)
	return slices.Compact(held), kerr.ErrorForCode(errorCode)
}

func (c *client) namePending(ctx context.Context, o *observation.Observation) {
	const unnamed = "The transaction that holds the group's offsets is unknown"
	pending := o.Details.Pending
	producer, err := c.pendingProducer(ctx, o.Group.ID, pending.Partitions)
	switch {
	case err != nil:
		addGap(o, gap(observation.PartProducers, unnamed, err, "Read on the topic "+offsetslog.Topic+", and Describe on the transactional id"))
	case producer == nil:
		addGap(o, observation.Gap{Part: observation.PartProducers, Reason: unnamed + ": none of the oldest open ones in " + offsetslog.Topic + " begins with a commit of this group."})
	default:
		pending.ProducerID = producer
		if pending.TransactionalID, err = c.transactionalID(ctx, *producer); err != nil {
			addGap(o, gap(observation.PartProducers, unnamed, err, "Describe on the transactional id"))
		} else if pending.TransactionalID == "" {
			addGap(o, observation.Gap{
				Part: observation.PartProducers, Reason: unnamed + ": no broker lists its transactional id to this user.",
				Remedy: "Grant this user Describe on the transactional id.",
			})
		}
	}
}

// pendingProducer reads the first batch of each open transaction, oldest first, since other groups share the partition of the offsets log.
func (c *client) pendingProducer(ctx context.Context, group string, held []partitionID) (*int64, error) {
	log, found := c.offsetsPartition(group)
	if !found {
		return nil, cmp.Or[error](c.topics[offsetslog.Topic].err, kerr.UnknownTopicOrPartition)
	}
	open, err := c.openTransactions(ctx, log)
	if err != nil {
		return nil, err
	}
	for _, transaction := range open[:min(len(open), mostSampled)] {
		f := c.fetchOne(ctx, log, transaction.CurrentTxnStartOffset, firstBatch)
		if f.err != nil {
			return nil, f.err
		}
		if slices.ContainsFunc(f.records, func(r *kgo.Record) bool { return r.ProducerID == transaction.ProducerID && commitsOn(r, group, held) }) {
			return &transaction.ProducerID, nil
		}
	}
	return nil, nil
}

func commitsOn(r *kgo.Record, group string, partitions []partitionID) bool {
	var key kmsg.OffsetCommitKey
	return key.ReadFrom(r.Key) == nil && key.Group == group && slices.Contains(partitions, partitionID{Topic: key.Topic, Index: key.Partition})
}
