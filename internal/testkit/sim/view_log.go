package sim

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/source/offsetslog"
)

const (
	subscriptionVersion = 3
	// commitBytes is a commit's version and offset, which is all of it that is read.
	commitBytes = 10
)

// readOffsetsLog writes the log in Kafka's format and has the product read it, so that its replay and thinning are scored too.
func (r *Run) readOffsetsLog(now time.Duration) *offsetslog.Log {
	var all []record
	for _, p := range r.partitions {
		if p.early.offset != noCommit {
			all = append(all, p.early)
		}
	}
	all = append(all, r.log...)
	// Another group's records show where the unbroken part begins, and that the coordinator is alive.
	other := func(at time.Duration) kgo.Record {
		return kgo.Record{Timestamp: clock(at), Key: kbin.AppendString(kbin.AppendInt16(nil, epochRecord), "another-group")}
	}
	compactedAt := r.Scenario.Operators.CompactAt
	unbroken := max(compactedAt, r.detailFrom)
	records, values := make([]kgo.Record, 0, len(all)+2), make([]byte, 0, commitBytes*len(all))
	keys := make([][]byte, len(r.partitions))
	for i, p := range r.partitions {
		keys[i] = kbin.AppendInt32(kbin.AppendString(keyOf(commitRecord), p.Topic), p.Index)
	}
	encode := func(from, to time.Duration) {
		for _, rec := range all {
			switch {
			case rec.at < from || rec.at >= to:
			case rec.membership != nil:
				key, value := r.encodeMembership(rec.membership)
				records = append(records, kgo.Record{Timestamp: clock(rec.at), Key: key, Value: value})
			default:
				values = kbin.AppendInt64(kbin.AppendInt16(values, 0), rec.offset)
				records = append(records, kgo.Record{Timestamp: clock(rec.at), Key: keys[rec.partition], Value: values[len(values)-commitBytes:]})
			}
		}
	}
	if encode(0, unbroken); compactedAt > 0 {
		records = compact(records)
	}
	old := len(records)
	records = append(records, other(unbroken))
	encode(unbroken, now+1)
	records = append(records, other(now))
	tail := make([]*kgo.Record, len(records))
	for i := range records {
		if tail[i], records[i].Offset = &records[i], int64(i); i >= old && unbroken > 0 {
			records[i].Offset++ // the gap that compaction leaves
		}
	}
	return offsetslog.FromTail(tail, tail[len(tail)-1].Offset+1, groupID, lookBack)
}

// compact keeps the last record of each key.
func compact(records []kgo.Record) []kgo.Record {
	seen, kept := map[string]bool{}, len(records)
	for i := range slices.Backward(records) {
		if !seen[string(records[i].Key)] {
			seen[string(records[i].Key)] = true
			kept--
			records[kept] = records[i]
		}
	}
	return append(records[:0], records[kept:]...)
}
