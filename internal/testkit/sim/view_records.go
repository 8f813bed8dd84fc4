package sim

import (
	"cmp"
	"slices"
	"time"

	"kafkalag/diagnose"
)

// These repeat the product's own settings.
const (
	datedPartitions, fewMarkers = 50, 8
	futureSlack                 = 5 * time.Second
	mostSampled, keySample      = 8, 1000
	shapesBefore, shapesAfter   = 50, 500
)

func (r *Run) partitionOf(id diagnose.PartitionID) *partition {
	first := 0
	for _, topic := range r.Scenario.Topics {
		if topic.Name == id.Topic {
			break
		}
		first += topic.Partitions
	}
	return r.partitions[first+int(id.Index)]
}

func position(p *diagnose.Partition) int64 {
	if p.Committed == nil {
		return 0
	}
	return *p.Committed
}

func unread(p *diagnose.Partition) int64 { return p.Log.End - position(p) }

// dateFirstUnread dates the worst partitions, and with Read also those whose lag might be only markers.
func (v *observer) dateFirstUnread(o *diagnose.Observation) {
	var lagging []*diagnose.Partition
	for i := range o.Partitions {
		if unread(&o.Partitions[i]) > 0 {
			lagging = append(lagging, &o.Partitions[i])
		}
	}
	slices.SortStableFunc(lagging, func(a, b *diagnose.Partition) int { return cmp.Compare(unread(b), unread(a)) })
	for rank, p := range lagging {
		small := unread(p) <= fewMarkers
		if rank >= datedPartitions && (!small || !v.fullACLs) {
			continue
		}
		source := v.partitionOf(p.PartitionID)
		stamp := source.writtenAt(position(p), v.now) + source.topic.Producer.ClockError
		p.FirstUnread = &diagnose.Dating{At: clock(stamp), Precision: diagnose.Exact}
		if !v.fullACLs && stamp > v.now { // timestamp look-ups stop at the present
			p.FirstUnread = &diagnose.Dating{At: o.At, Precision: diagnose.Estimated}
		}
		if !v.fullACLs && (small || p.FirstUnread.Precision != diagnose.Exact) {
			addGap(o, diagnose.PartAge, "Read on the topic")
		}
	}
}

// datedEnd is the answer to a timestamp look-up.
func (v *observer) datedEnd(p *partition, t time.Duration) int64 {
	return p.end(min(v.now, t-p.topic.Producer.ClockError))
}

func (v *observer) answerLookups(o *diagnose.Observation) {
	for round := 0; ; round++ {
		asked := lookups(o, round)
		if len(asked) == 0 {
			return
		}
		for _, lookup := range asked {
			if lookup.Partitions == nil {
				for i := range o.Partitions {
					v.lookUp(o, &o.Partitions[i], lookup.Times)
				}
			}
			for _, id := range lookup.Partitions {
				if i, found := find(o, id); found {
					v.lookUp(o, &o.Partitions[i], lookup.Times)
				}
			}
		}
		for i := range o.Partitions {
			ends := o.Partitions[i].DatedEnds
			slices.SortFunc(ends, func(a, b diagnose.Mark) int { return a.At.Compare(b.At) })
			o.Partitions[i].DatedEnds = slices.CompactFunc(ends, func(a, b diagnose.Mark) bool { return a.At.Equal(b.At) })
		}
	}
}

func find(o *diagnose.Observation, id diagnose.PartitionID) (int, bool) {
	return slices.BinarySearchFunc(o.Partitions, id, func(p diagnose.Partition, id diagnose.PartitionID) int { return p.Compare(id) })
}

func (v *observer) lookUp(o *diagnose.Observation, p *diagnose.Partition, at []time.Time) {
	source := v.partitionOf(p.PartitionID)
	if v.datedEnd(source, v.now+futureSlack) != p.Log.End {
		if !o.Lacks(diagnose.PartInput) {
			o.Gaps = append(o.Gaps, diagnose.Gap{Part: diagnose.PartInput, Reason: "Records have timestamps in the future."})
		}
		return
	}
	for _, t := range at {
		p.DatedEnds = append(p.DatedEnds, diagnose.Mark{At: t, Offset: v.datedEnd(source, t.Sub(Start))})
	}
}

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
