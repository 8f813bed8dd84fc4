package offsetslog

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The layout of a record batch: where its length, its magic byte and the part under its CRC begin, and the bits of its attributes.
const (
	lengthAt, lengthEnd, magicAt, checkedFrom = 8, 12, 16, 21
	batchMagic                                = 2

	codecBits, appendTimeBit, transactionalBit, controlBit = 0x07, 0x08, 0x10, 0x20
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("a record batch is damaged")
)

// A Batch is one record batch of the offsets log. A large group has millions of commits in it, and the
// library takes several times as long to build a value for each as it takes to read them where they lie.
type Batch struct {
	// plain has its records still encoded. Those of a compressed batch, or of an older format, are in decoded.
	plain   kmsg.RecordBatch
	decoded []*kgo.Record
	// first is its base offset, and Next the offset after it.
	first, Next int64
}

// A record shares the memory of its batch. Its time is in milliseconds.
type record struct {
	offset, at, producer   int64
	key, value             []byte
	control, transactional bool
}

// SplitBatches gives the whole batches of a fetch: a broker may cut the last one short.
func SplitBatches(raw []byte, decompressor kgo.Decompressor) ([]Batch, error) {
	var batches []Batch
	for len(raw) > magicAt {
		size := lengthEnd + int64(binary.BigEndian.Uint32(raw[lengthAt:]))
		if size > int64(len(raw)) {
			break
		}
		b, err := readBatch(raw[:size], decompressor)
		if errors.As(err, new(*kgo.ErrDecompressTooLarge)) && len(batches) > 0 {
			break // the next fetch begins with it
		}
		if err != nil {
			return nil, err
		}
		batches, raw = append(batches, b), raw[size:]
	}
	return batches, nil
}

func readBatch(raw []byte, decompressor kgo.Decompressor) (Batch, error) {
	if len(raw) <= checkedFrom {
		return Batch{}, errDamaged
	}
	b := Batch{first: int64(binary.BigEndian.Uint64(raw))}
	if raw[magicAt] == batchMagic {
		var err error
		if b.plain, err = checkedBatch(raw); err != nil {
			return Batch{}, err
		}
		if b.Next = b.first + int64(b.plain.LastOffsetDelta) + 1; b.plain.Attributes&codecBits == 0 {
			return b, nil
		}
	}
	opts := kgo.ProcessFetchPartitionOpts{KeepControlRecords: true}
	part, next := kgo.ProcessFetchPartition(opts, &kmsg.FetchResponseTopicPartition{RecordBatches: raw}, decompressor, nil)
	if len(part.Records) > 0 {
		b.first = min(b.first, part.Records[0].Offset) // an older format gives its last offset
	}
	return Batch{decoded: part.Records, first: b.first, Next: next}, part.Err
}

// checkedBatch leaves the records encoded.
func checkedBatch(raw []byte) (batch kmsg.RecordBatch, err error) {
	if batch.ReadFrom(raw) != nil || int32(crc32.Checksum(raw[checkedFrom:], castagnoli)) != batch.CRC {
		return batch, errDamaged
	}
	return batch, nil
}

func (b *Batch) count() int { return max(0, int(b.plain.NumRecords)) + len(b.decoded) }

func countRecords(batches []Batch) int {
	count := 0
	for i := range batches {
		count += batches[i].count()
	}
	return count
}

// appendRecords adds the records, oldest first.
func (b *Batch) appendRecords(records []record) ([]record, error) {
	for _, r := range b.decoded {
		records = append(records, record{r.Offset, r.Timestamp.UnixMilli(), r.ProducerID, r.Key, r.Value, r.Attrs.IsControl(), r.Attrs.IsTransactional()})
	}
	attributes, rest := b.plain.Attributes, b.plain.Records
	for range b.plain.NumRecords {
		records = append(records, record{})
		r := &records[len(records)-1]
		if rest = r.decode(rest); rest == nil {
			return nil, errDamaged
		}
		r.offset, r.at, r.producer = r.offset+b.first, r.at+b.plain.FirstTimestamp, b.plain.ProducerID
		r.control, r.transactional = attributes&controlBit != 0, attributes&transactionalBit != 0
		if attributes&appendTimeBit != 0 {
			r.at = b.plain.MaxTimestamp
		}
	}
	return records, nil
}

// decode reads one record, whose offset and time are then relative to its batch. It gives what follows, or nil if it is damaged.
func (r *record) decode(raw []byte) (rest []byte) {
	fields, rest := varintBytes(raw)
	if len(fields) == 0 {
		return nil
	}
	r.at, fields = varint(fields[1:]) // after the unused attributes
	r.offset, fields = varint(fields)
	r.key, fields = varintBytes(fields)
	if r.value, fields = varintBytes(fields); fields == nil {
		return nil
	}
	return rest
}

// varint gives a nil rest for damaged bytes, and so does every read that follows.
func varint(raw []byte) (_ int64, rest []byte) {
	value, size := binary.Varint(raw)
	if size <= 0 {
		return 0, nil
	}
	return value, raw[size:]
}

func varintBytes(raw []byte) (bytes, rest []byte) {
	switch size, rest := varint(raw); {
	case size < 0:
		return nil, rest
	case size > int64(len(rest)):
		return nil, nil
	default:
		return rest[:size], rest[size:]
	}
}
