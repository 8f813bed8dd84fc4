package client

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

// An ActiveProducer is a producer's state on one partition.
type ActiveProducer = kmsg.DescribeProducersResponseTopicPartitionActiveProducer

// OpenTransactions gives the producers that have one on a partition, oldest first.
func (c *Client) OpenTransactions(ctx context.Context, id PartitionID) ([]ActiveProducer, error) {
	req := &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: id.Topic, Partitions: []int32{id.Index}}}}
	resp, err := req.RequestWith(ctx, c.kafka)
	if err != nil || len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
		return nil, cmp.Or(err, errNoAnswer)
	}
	answer := resp.Topics[0].Partitions[0]
	open := slices.DeleteFunc(answer.ActiveProducers, func(p ActiveProducer) bool { return p.CurrentTxnStartOffset < 0 })
	slices.SortFunc(open, func(a, b ActiveProducer) int { return cmp.Compare(a.CurrentTxnStartOffset, b.CurrentTxnStartOffset) })
	return open, kerr.ErrorForCode(answer.ErrorCode)
}

// TransactionalID is blank, with no error, where no broker lists it to this user.
func (c *Client) TransactionalID(ctx context.Context, producer int64) (string, error) {
	req := kmsg.NewPtrListTransactionsRequest()
	req.ProducerIDFilters = []int64{producer}
	var failure error
	for _, r := range sendSharded[*kmsg.ListTransactionsResponse](ctx, c, req) {
		switch {
		case r.err != nil:
			failure = r.err
		case len(r.resp.TransactionStates) > 0:
			return r.resp.TransactionStates[0].TransactionalID, nil
		default:
			failure = cmp.Or(failure, kerr.ErrorForCode(r.resp.ErrorCode))
		}
	}
	return "", failure
}

// UnstableCommits gives the partitions whose commit is in an open transaction, by asking for stable offsets as a consumer does.
// It names the partitions, since a request for all leaves out one whose first commit is pending. It goes straight to the coordinator,
// since the library may retry the very error that is looked for.
func (c *Client) UnstableCommits(ctx context.Context, g observation.Group, ids []PartitionID) ([]PartitionID, error) {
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
	var held []PartitionID
	note := func(topic string, index int32, errorCode int16) {
		if errorCode == kerr.UnstableOffsetCommit.Code {
			held = append(held, PartitionID{Topic: topic, Index: index})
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
	slices.SortFunc(held, PartitionID.Compare)
	return slices.Compact(held), kerr.ErrorForCode(errorCode)
}
