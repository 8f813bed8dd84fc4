package offsetslog

import (
	"encoding/binary"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A First is the first record at or after some offset that is no transaction marker.
type First struct {
	// Offset is the record's. Where none was Found, it is the offset after all that was read.
	Offset int64
	Found  bool
	// At is before 1970 for a record that has no timestamp.
	At time.Time
}

// FindFirst looks in the batches of a fetch from any topic. It decodes nothing after the record, where the library would
// build a value for each of the thousands in a fetch.
func FindFirst(raw []byte, from int64, decompressor kgo.Decompressor) (First, error) {
	first := First{Offset: from}
	for !first.Found && len(raw) > magicAt {
		size := lengthEnd + int64(binary.BigEndian.Uint32(raw[lengthAt:]))
		if size > int64(len(raw)) {
			break
		}
		var err error
		if first, err = firstInBatch(raw[:size], first.Offset, decompressor); err != nil {
			return First{}, err
		}
		raw = raw[size:]
	}
	return first, nil
}

func firstInBatch(raw []byte, from int64, decompressor kgo.Decompressor) (First, error) {
	if len(raw) > magicAt && raw[magicAt] != batchMagic {
		return firstInMessages(raw, from, decompressor)
	}
	header, err := checkedBatch(raw)
	if err != nil {
		return First{}, err
	}
	next := header.FirstOffset + int64(header.LastOffsetDelta) + 1
	if next <= from || header.Attributes&controlBit != 0 {
		return First{Offset: max(from, next)}, nil
	}
	rest := header.Records
	if codec := kgo.CompressionCodecType(header.Attributes & codecBits); codec != kgo.CodecNone && header.NumRecords > 0 {
		if rest, err = decompressor.Decompress(rest, codec); err != nil {
			return First{}, err
		}
	}
	for range header.NumRecords {
		var r record
		if rest = r.decode(rest); rest == nil {
			return First{}, errDamaged
		}
		if offset := header.FirstOffset + r.offset; offset >= from {
			at := header.FirstTimestamp + r.at
			if header.Attributes&appendTimeBit != 0 {
				at = header.MaxTimestamp
			}
			return First{Offset: offset, Found: true, At: time.UnixMilli(at)}, nil
		}
	}
	return First{Offset: next}, nil // compaction took the rest
}

// firstInMessages leaves the formats from before Kafka 0.11 to the library.
func firstInMessages(raw []byte, from int64, decompressor kgo.Decompressor) (First, error) {
	b, err := readBatch(raw, decompressor)
	for _, r := range b.decoded {
		if r.Offset >= from {
			return First{Offset: r.Offset, Found: true, At: r.Timestamp}, nil
		}
	}
	return First{Offset: max(from, b.Next)}, err
}
