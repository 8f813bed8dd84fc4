package offsetslog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const gzipCodec = 1

func encodeBatch(attributes int16, records ...*kgo.Record) []byte {
	first, last := records[0], records[len(records)-1]
	b := kmsg.RecordBatch{
		FirstOffset: first.Offset, Magic: batchMagic, Attributes: attributes, LastOffsetDelta: int32(last.Offset - first.Offset),
		FirstTimestamp: first.Timestamp.UnixMilli(), MaxTimestamp: last.Timestamp.UnixMilli(), ProducerID: first.ProducerID, NumRecords: int32(len(records)),
	}
	for _, r := range records {
		fields := kmsg.Record{TimestampDelta64: r.Timestamp.UnixMilli() - b.FirstTimestamp, OffsetDelta: int32(r.Offset - b.FirstOffset), Key: r.Key, Value: r.Value}
		fields.Length = int32(len(fields.AppendTo(nil)) - 1)
		b.Records = fields.AppendTo(b.Records)
	}
	if attributes&codecBits == gzipCodec {
		compressor, _ := kgo.DefaultCompressor(kgo.GzipCompression())
		b.Records, _ = compressor.Compress(new(bytes.Buffer), b.Records)
	}
	return sealed(b.AppendTo(nil))
}

// sealed sets a batch's length and CRC.
func sealed(raw []byte) []byte {
	if len(raw) > checkedFrom {
		binary.BigEndian.PutUint32(raw[lengthAt:], uint32(len(raw)-lengthEnd))
		binary.BigEndian.PutUint32(raw[magicAt+1:], crc32.Checksum(raw[checkedFrom:], castagnoli))
	}
	return raw
}

func recordsOf(raw []byte) ([]record, error) {
	batches, err := SplitBatches(raw, kgo.DefaultDecompressor())
	var records []record
	for i := 0; err == nil && i < len(batches); i++ {
		records, err = batches[i].appendRecords(records)
	}
	return records, err
}

func someRecords() []*kgo.Record {
	return []*kgo.Record{
		{Offset: 7, Timestamp: noon, Key: []byte("a"), Value: []byte("value"), ProducerID: 5},
		{Offset: 9, Timestamp: noon.Add(time.Second), Key: []byte("tombstone"), ProducerID: 5},
		{Offset: 10, Timestamp: noon.Add(time.Minute), Key: []byte("empty"), Value: []byte{}, ProducerID: 5},
	}
}

func TestPlainBatchesReadAsTheLibraryReadsThem(t *testing.T) {
	for _, attributes := range []int16{0, appendTimeBit, transactionalBit, transactionalBit | controlBit} {
		own, ownErr := recordsOf(encodeBatch(attributes, someRecords()...))
		library, err := recordsOf(encodeBatch(attributes|gzipCodec, someRecords()...))
		if ownErr != nil || err != nil || len(own) != 3 || !reflect.DeepEqual(own, library) {
			t.Errorf("attributes %#x:\n%v, %v\n%v, %v", attributes, own, ownErr, library, err)
		}
	}
}

func TestTheFormatBeforeBatchesIsRead(t *testing.T) {
	raw := (&kmsg.MessageV1{Offset: 7, Magic: 1, Timestamp: 1000, Key: []byte("k"), Value: []byte("v")}).AppendTo(nil)
	binary.BigEndian.PutUint32(raw[lengthAt:], uint32(len(raw)-lengthEnd))
	binary.BigEndian.PutUint32(raw[lengthEnd:], crc32.ChecksumIEEE(raw[magicAt:]))
	if records, err := recordsOf(raw); err != nil || len(records) != 1 || records[0].offset != 7 || records[0].at != 1000 {
		t.Errorf("got %v, %v", records, err)
	}
}

func TestABatchThatIsCutShortIsLeftAndADamagedOneIsAnError(t *testing.T) {
	whole := encodeBatch(0, someRecords()...)
	for i := range whole {
		if records, err := recordsOf(slices.Concat(whole, whole[:i])); err != nil || len(records) != 3 {
			t.Errorf("cut at %d: %d records, %v", i, len(records), err)
		}
		damaged := slices.Clone(whole)
		damaged[i] ^= 0x40
		if _, err := recordsOf(damaged); err == nil && i >= magicAt {
			t.Errorf("damage at %d went unnoticed", i)
		}
	}
}

// Each input is tried as it is and with a right CRC, which a fuzzer would never find.
func FuzzBatches(f *testing.F) {
	var sound fakeLog
	sound.commit(0, "g", 1)
	sound.generation(0, 2, "m")
	f.Add(encodeBatch(0, sound.records...))
	f.Add(encodeBatch(gzipCodec, sound.records...))
	f.Fuzz(func(_ *testing.T, raw []byte) {
		for _, raw := range [][]byte{raw, sealed(slices.Clone(raw))} {
			batches, _ := SplitBatches(raw, kgo.DefaultDecompressor())
			if log := FromBatches(batches, 2, "g", time.Hour); log != nil {
				log.Commits(firstPart, log.Past(noon, Names{}).History.From)
			}
		}
	})
}

// BenchmarkWideGroup reads 100 rounds of commits on 10,000 partitions.
func BenchmarkWideGroup(b *testing.B) {
	var raw []byte
	end := int64(0)
	for round := range int64(100) {
		for topic := range 10 {
			var records []*kgo.Record
			for index := range int32(1000) {
				key, value := kmsg.OffsetCommitKey{Version: 1, Group: "g", Topic: "orders-" + string(rune('0'+topic)), Partition: index}, kmsg.OffsetCommitValue{Version: 3, Offset: round}
				records = append(records, &kgo.Record{Offset: end, Timestamp: second(5 * int(round)), Key: key.AppendTo(nil), Value: value.AppendTo(nil)})
				end++
			}
			raw = append(raw, encodeBatch(0, records...)...)
		}
	}
	b.SetBytes(int64(len(raw)))
	for b.Loop() {
		if batches, err := SplitBatches(raw, nil); err != nil || FromBatches(batches, end, "g", time.Hour) == nil {
			b.Fatal(err)
		}
	}
}
