package reader

import (
	"context"
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/gap"
)

// mostSampled bounds the partitions from which one kind of sample is taken.
const mostSampled = 8

// AddDetails fetches what the rules asked for, and reports whether that was anything. What fails becomes a gap.
func (r *Reader) AddDetails(ctx context.Context, o *observation.Observation, needs observation.Needs) bool {
	ctx, cancel := context.WithTimeout(ctx, r.client.Budget(recordTime, recordTrips))
	defer cancel()
	each := func(ids []partitionID, read func(context.Context, *observation.Observation, *observation.Partition)) {
		for i := range o.Partitions {
			if p := &o.Partitions[i]; p.Log != nil && slices.Contains(ids[:min(len(ids), mostSampled)], p.PartitionID) {
				read(ctx, o, p)
			}
		}
	}
	each(needs.Keys, r.sampleKeys)
	each(needs.Records, r.sampleShapes)
	each(needs.Producers, r.findProducer)
	if needs.Pending {
		r.findPending(ctx, o)
	}
	if needs.Quotas {
		r.readQuotas(ctx, o)
	}
	if needs.Changelogs {
		r.readChangelogs(ctx, o)
	}
	return len(needs.Keys)+len(needs.Records)+len(needs.Producers) > 0 || needs.Pending || needs.Quotas || needs.Changelogs
}

// findProducer names the transaction at the last stable offset. Describing a transaction would
// create the transaction log on a cluster that has none, so its id is taken from the listing.
func (r *Reader) findProducer(ctx context.Context, o *observation.Observation, p *observation.Partition) {
	open, err := r.client.OpenTransactions(ctx, p.PartitionID)
	if err != nil {
		gap.Add(o, gap.Of(observation.PartProducers, "The producer of the open transaction is unknown", err, "Read on the topic"))
	}
	for _, producer := range open {
		if producer.CurrentTxnStartOffset == p.Log.LastStable {
			id, err := r.client.TransactionalID(ctx, producer.ProducerID)
			if err != nil {
				const what = "The id of the open transaction is unknown"
				gap.Add(o, gap.Of(observation.PartProducers, what, err, "Describe on the transactional id"))
			}
			o.Details.Transactions = append(o.Details.Transactions,
				observation.OpenTransaction{PartitionID: p.PartitionID, ProducerID: producer.ProducerID, TransactionalID: id})
		}
	}
}
