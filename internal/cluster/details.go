package cluster

import (
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/diagnose"
	"kafkalag/internal/quote"
)

// mostSampled bounds the partitions from which one kind of sample is taken.
const mostSampled = 8

// readDetails fetches what the rules asked for. What fails becomes a gap, and costs the diagnosis nothing else.
func (c *client) readDetails(ctx context.Context, o *diagnose.Observation, needs diagnose.Needs) {
	ctx, cancel := context.WithTimeout(ctx, recordTime)
	defer cancel()
	each := func(ids []partitionID, read func(context.Context, *diagnose.Observation, *diagnose.Partition)) {
		for i := range o.Partitions {
			if p := &o.Partitions[i]; p.Log != nil && slices.Contains(ids[:min(len(ids), mostSampled)], p.PartitionID) {
				read(ctx, o, p)
			}
		}
	}
	each(needs.Keys, c.sampleKeys)
	each(needs.Records, c.sampleShapes)
	each(needs.Producers, c.findProducer)
	if needs.Quotas {
		c.readQuotas(ctx, o)
	}
}

// findProducer names the transaction at the last stable offset. Describing a transaction would
// create the transaction log on a cluster that has none, so its id is taken from the listing.
func (c *client) findProducer(ctx context.Context, o *diagnose.Observation, p *diagnose.Partition) {
	req := &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: p.Topic, Partitions: []int32{p.Index}}}}
	resp, err := req.RequestWith(ctx, c.kafka)
	var producers []kmsg.DescribeProducersResponseTopicPartitionActiveProducer
	if err == nil && len(resp.Topics) > 0 && len(resp.Topics[0].Partitions) > 0 {
		producers, err = resp.Topics[0].Partitions[0].ActiveProducers, kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
	}
	if err != nil {
		addGap(o, gap(diagnose.PartProducers, "The transaction's producer is not named", err, "Read on the topic"))
	}
	for _, producer := range producers {
		if producer.CurrentTxnStartOffset == p.Log.LastStable {
			o.Details.Transactions = append(o.Details.Transactions,
				diagnose.OpenTransaction{PartitionID: p.PartitionID, ProducerID: producer.ProducerID, TransactionalID: c.transactionalID(ctx, producer.ProducerID)})
		}
	}
}

func (c *client) transactionalID(ctx context.Context, producer int64) string {
	req := kmsg.NewPtrListTransactionsRequest()
	req.ProducerIDFilters = []int64{producer}
	for _, r := range scatter[*kmsg.ListTransactionsResponse](ctx, c, req) {
		if r.err == nil && len(r.resp.TransactionStates) > 0 {
			return r.resp.TransactionStates[0].TransactionalID
		}
	}
	return ""
}

// readQuotas keeps the fetch quotas that name a member's client id, and the defaults. The
// broker does not say as which user a member signed in, so a named user's quota cannot be matched.
func (c *client) readQuotas(ctx context.Context, o *diagnose.Observation) {
	resp, err := kmsg.NewPtrDescribeClientQuotasRequest().RequestWith(ctx, c.kafka)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		addGap(o, gap(diagnose.PartQuotas, "Whether a fetch quota throttles the members is unknown", err, "DescribeConfigs on the cluster"))
		return
	}
	for _, entry := range resp.Entries {
		var names []string
		applies := true
		for _, entity := range entry.Entity {
			if entity.Name == nil {
				names = append(names, "any "+quote.Text(entity.Type))
				continue
			}
			names = append(names, quote.Text(entity.Type)+" "+quote.Name(*entity.Name))
			applies = applies && entity.Type == "client-id" && slices.ContainsFunc(o.Group.Members, func(m diagnose.Member) bool { return m.ClientID == *entity.Name })
		}
		for _, value := range entry.Values {
			if applies && value.Key == "consumer_byte_rate" {
				o.Details.Quotas = append(o.Details.Quotas, diagnose.Quota{Entity: strings.Join(names, " and "), BytesPerSecond: value.Value})
			}
		}
	}
}
