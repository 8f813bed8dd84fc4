package offsetslog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// randomBatch spans five offsets, of which compaction may have left any or none.
func randomBatch(t *testing.T, random *rand.Rand, base int64) []byte {
	if random.IntN(8) == 0 {
		message := kmsg.MessageV1{Offset: base, Magic: 1, Timestamp: random.Int64N(9000), Value: []byte("value")}
		raw := message.AppendTo(nil)
		message.MessageSize, message.CRC = int32(len(raw)-lengthEnd), int32(crc32.ChecksumIEEE(raw[magicAt:]))
		return message.AppendTo(nil)
	}
	batch := kmsg.RecordBatch{
		FirstOffset: base, Magic: batchMagic, LastOffsetDelta: 4, FirstTimestamp: random.Int64N(9000) - 1, MaxTimestamp: 9999,
		Attributes: []int16{0, 0, appendTimeBit, transactionalBit, transactionalBit | controlBit}[random.IntN(5)],
	}
	for delta := range int32(5) {
		if random.IntN(3) > 0 {
			r := kmsg.Record{OffsetDelta: delta, TimestampDelta64: random.Int64N(200) - 100, Value: []byte("value")}
			r.Length = int32(len(r.AppendTo(nil)) - 1)
			batch.Records, batch.NumRecords = r.AppendTo(batch.Records), batch.NumRecords+1
		}
	}
	codecs := []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	if i := random.IntN(2 * len(codecs)); i < len(codecs) && batch.NumRecords > 0 {
		compressor, err := kgo.DefaultCompressor(codecs[i])
		if err != nil {
			t.Fatal(err)
		}
		packed, codec := compressor.Compress(new(bytes.Buffer), batch.Records)
		batch.Records, batch.Attributes = packed, batch.Attributes|int16(codec)
	}
	raw := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[lengthAt:], uint32(len(raw)-lengthEnd))
	binary.BigEndian.PutUint32(raw[magicAt+1:], crc32.Checksum(raw[checkedFrom:], castagnoli))
	return raw
}

func TestTheFirstRecordIsTheOneThatTheLibraryFinds(t *testing.T) {
	random, decompressor := rand.New(rand.NewPCG(1, 2)), kgo.DefaultDecompressor()
	for range 150 {
		raw := slices.Concat(randomBatch(t, random, 0), randomBatch(t, random, 5), randomBatch(t, random, 10))
		raw = raw[:len(raw)-random.IntN(2)*random.IntN(30)] // a broker may cut the last batch short
		all, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{KeepControlRecords: true},
			&kmsg.FetchResponseTopicPartition{RecordBatches: raw}, decompressor, nil)
		for from := range int64(16) {
			want := First{Offset: max(from, next)}
			if i := slices.IndexFunc(all.Records, func(r *kgo.Record) bool { return r.Offset >= from && !r.Attrs.IsControl() }); i >= 0 {
				want = First{Offset: all.Records[i].Offset, Found: true, At: all.Records[i].Timestamp}
			}
			got, err := FindFirst(raw, from, decompressor)
			if err != nil || all.Err != nil || got.Offset != want.Offset || got.Found != want.Found || !got.At.Equal(want.At) {
				t.Fatalf("from %d in %x: got %+v, %v; want %+v, %v", from, raw, got, err, want, all.Err)
			}
		}
		raw[checkedFrom+1]++
		if got, err := FindFirst(raw, 0, decompressor); err == nil {
			t.Fatalf("a damaged batch gave %+v", got)
		}
	}
}
