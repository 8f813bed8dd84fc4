package sim

import (
	"context"

	"kafkalag/internal/observation"
)

// These repeat the product's own settings.
const (
	mostSampled, keySample    = 8, 1000
	shapesBefore, shapesAfter = 50, 500
)

// AddDetails has no quota and no pending commit to add, since no scenario has one.
func (v *observer) AddDetails(_ context.Context, o *observation.Observation, needs observation.Needs) (changed bool) {
	each := func(ids []observation.PartitionID, part observation.Part, read func(*observation.Details, *observation.Partition)) {
		for _, id := range ids[:min(len(ids), mostSampled)] {
			if i, found := find(o, id); found && v.fullACLs {
				read(&o.Details, &o.Partitions[i])
			} else if found {
				addGap(o, part, "Read on the topic")
			}
			changed = true
		}
	}
	each(needs.Keys, observation.PartKeys, v.sampleKeys)
	each(needs.Records, observation.PartRecords, v.sampleShapes)
	each(needs.Producers, observation.PartProducers, v.findProducer)
	if needs.Quotas && !v.fullACLs {
		addGap(o, observation.PartQuotas, "DescribeConfigs on the cluster")
		return true
	}
	return changed
}

// sampleKeys puts all that a partition has beyond an even share down to one key.
func (v *observer) sampleKeys(d *observation.Details, p *observation.Partition) {
	source, records := v.partitionOf(p.PartitionID), min(keySample, p.Log.End)
	excess := 1 - 1/(source.fraction*float64(source.topic.Partitions))
	top := max(min(1, records), int64(excess*float64(records)))
	d.Keys = append(d.Keys, observation.KeySample{PartitionID: p.PartitionID, Records: int(records), Top: int(top), TopHash: "5f3a9c"})
}

// sampleShapes shows a poison record as malformed in every other run. In the rest it looks like any record.
func (v *observer) sampleShapes(d *observation.Details, p *observation.Partition) {
	if p.Committed == nil {
		return
	}
	const usualBytes, byteSpread = 200, 40
	sample, poison := observation.RecordSample{PartitionID: p.PartitionID}, v.partitionOf(p.PartitionID).poison
	for offset := max(0, *p.Committed-shapesBefore); offset < min(p.Log.End, *p.Committed+shapesAfter); offset++ {
		shape := observation.Shape{Offset: offset, Bytes: usualBytes + int(offset%byteSpread), Framing: "JSON", Codec: "uncompressed"}
		if offset == poison && v.Scenario.Seed%2 == 0 {
			shape.Framing = "text that is not JSON"
		}
		sample.Shapes = append(sample.Shapes, shape)
	}
	d.Records = append(d.Records, sample)
}

func (v *observer) findProducer(d *observation.Details, p *observation.Partition) {
	if p.Log.LastStable < p.Log.End {
		d.Transactions = append(d.Transactions, observation.OpenTransaction{PartitionID: p.PartitionID, ProducerID: 7, TransactionalID: "orders-writer"})
	}
}
