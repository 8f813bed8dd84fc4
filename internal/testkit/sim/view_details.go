package sim

import "kafkalag/diagnose"

// These repeat the product's own settings.
const (
	mostSampled, keySample    = 8, 1000
	shapesBefore, shapesAfter = 50, 500
)

// readDetails reports whether it changed the observation. No scenario has a quota or a pending commit.
func (v *observer) readDetails(o *diagnose.Observation, needs diagnose.Needs) (changed bool) {
	each := func(ids []diagnose.PartitionID, part diagnose.Part, read func(*diagnose.Details, *diagnose.Partition)) {
		for _, id := range ids[:min(len(ids), mostSampled)] {
			if i, found := find(o, id); found && v.fullACLs {
				read(&o.Details, &o.Partitions[i])
			} else if found {
				addGap(o, part, "Read on the topic")
			}
			changed = true
		}
	}
	each(needs.Keys, diagnose.PartKeys, v.sampleKeys)
	each(needs.Records, diagnose.PartRecords, v.sampleShapes)
	each(needs.Producers, diagnose.PartProducers, v.findProducer)
	if needs.Quotas && !v.fullACLs {
		addGap(o, diagnose.PartQuotas, "DescribeConfigs on the cluster")
		return true
	}
	return changed
}

// sampleKeys puts all that a partition has beyond an even share down to one key.
func (v *observer) sampleKeys(d *diagnose.Details, p *diagnose.Partition) {
	source, records := v.partitionOf(p.PartitionID), min(keySample, p.Log.End)
	excess := 1 - 1/(source.fraction*float64(source.topic.Partitions))
	top := max(min(1, records), int64(excess*float64(records)))
	d.Keys = append(d.Keys, diagnose.KeySample{PartitionID: p.PartitionID, Records: int(records), Top: int(top), TopHash: "5f3a9c"})
}

// sampleShapes shows a poison record as malformed in every other run. In the rest it looks like any record.
func (v *observer) sampleShapes(d *diagnose.Details, p *diagnose.Partition) {
	if p.Committed == nil {
		return
	}
	const usualBytes, byteSpread = 200, 40
	sample, poison := diagnose.RecordSample{PartitionID: p.PartitionID}, v.partitionOf(p.PartitionID).poison
	for offset := max(0, *p.Committed-shapesBefore); offset < min(p.Log.End, *p.Committed+shapesAfter); offset++ {
		shape := diagnose.Shape{Offset: offset, Bytes: usualBytes + int(offset%byteSpread), Framing: "JSON", Codec: "uncompressed"}
		if offset == poison && v.Scenario.Seed%2 == 0 {
			shape.Framing = "text that is not JSON"
		}
		sample.Shapes = append(sample.Shapes, shape)
	}
	d.Records = append(d.Records, sample)
}

func (v *observer) findProducer(d *diagnose.Details, p *diagnose.Partition) {
	if p.Log.LastStable < p.Log.End {
		d.Transactions = append(d.Transactions, diagnose.OpenTransaction{PartitionID: p.PartitionID, ProducerID: 7, TransactionalID: "orders-writer"})
	}
}
