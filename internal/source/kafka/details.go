package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

// mostSampled bounds the partitions from which one kind of sample is taken.
const mostSampled = 8

// AddDetails fetches what the rules asked for, and reports whether that was anything. What fails becomes a gap, and costs the diagnosis nothing else.
func (s *Session) AddDetails(ctx context.Context, o *observation.Observation, needs observation.Needs) bool {
	c := s.client
	ctx, cancel := context.WithTimeout(ctx, c.budget(recordTime, recordTrips))
	defer cancel()
	each := func(ids []partitionID, read func(context.Context, *observation.Observation, *observation.Partition)) {
		for i := range o.Partitions {
			if p := &o.Partitions[i]; p.Log != nil && slices.Contains(ids[:min(len(ids), mostSampled)], p.PartitionID) {
				read(ctx, o, p)
			}
		}
	}
	each(needs.Keys, c.sampleKeys)
	each(needs.Records, c.sampleShapes)
	each(needs.Producers, c.findProducer)
	if needs.Pending {
		c.findPending(ctx, o)
	}
	if needs.Quotas {
		c.readQuotas(ctx, o)
	}
	return len(needs.Keys)+len(needs.Records)+len(needs.Producers) > 0 || needs.Pending || needs.Quotas
}

// findProducer names the transaction at the last stable offset. Describing a transaction would
// create the transaction log on a cluster that has none, so its id is taken from the listing.
func (c *client) findProducer(ctx context.Context, o *observation.Observation, p *observation.Partition) {
	open, err := c.openTransactions(ctx, p.PartitionID)
	if err != nil {
		addGap(o, gap(observation.PartProducers, "The producer of the open transaction is unknown", err, "Read on the topic"))
	}
	for _, producer := range open {
		if producer.CurrentTxnStartOffset == p.Log.LastStable {
			id, err := c.transactionalID(ctx, producer.ProducerID)
			if err != nil {
				const what = "The id of the open transaction is unknown"
				addGap(o, gap(observation.PartProducers, what, err, "Describe on the transactional id"))
			}
			o.Details.Transactions = append(o.Details.Transactions,
				observation.OpenTransaction{PartitionID: p.PartitionID, ProducerID: producer.ProducerID, TransactionalID: id})
		}
	}
}

type activeProducer = kmsg.DescribeProducersResponseTopicPartitionActiveProducer

// openTransactions gives the producers that have one on a partition, oldest first.
func (c *client) openTransactions(ctx context.Context, id partitionID) ([]activeProducer, error) {
	req := &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: id.Topic, Partitions: []int32{id.Index}}}}
	resp, err := req.RequestWith(ctx, c.kafka)
	if err != nil || len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
		return nil, cmp.Or(err, errNoAnswer)
	}
	answer := resp.Topics[0].Partitions[0]
	open := slices.DeleteFunc(answer.ActiveProducers, func(p activeProducer) bool { return p.CurrentTxnStartOffset < 0 })
	slices.SortFunc(open, func(a, b activeProducer) int { return cmp.Compare(a.CurrentTxnStartOffset, b.CurrentTxnStartOffset) })
	return open, kerr.ErrorForCode(answer.ErrorCode)
}

// transactionalID is blank, with no error, where no broker lists it to this user.
func (c *client) transactionalID(ctx context.Context, producer int64) (string, error) {
	req := kmsg.NewPtrListTransactionsRequest()
	req.ProducerIDFilters = []int64{producer}
	var failure error
	for _, r := range scatter[*kmsg.ListTransactionsResponse](ctx, c, req) {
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
