package reader

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/text/quote"
)

const (
	// keySample is enough records to give a key's share to within a few per cent.
	keySample = 1000
	// shapesBefore shows what is usual. shapesAfter is a default batch: the record at fault is in the one that failed.
	shapesBefore, shapesAfter = 50, 500
	// sampleBytes bounds each sample.
	sampleBytes = 2 << 20
	// hashBytes tells the few keys of one answer apart.
	hashBytes = 3
)

// hashSecret never leaves the process, so nobody can confirm a guess at a key by hashing it.
var hashSecret = sync.OnceValue(rand.Text)

// hashOf is the same for equal keys as long as the process runs.
func hashOf(key []byte) string {
	mac := hmac.New(sha256.New, []byte(hashSecret()))
	mac.Write(key)
	return hex.EncodeToString(mac.Sum(nil)[:hashBytes])
}

// sample gives the records in [from, to) that one fetch returns.
func (r *Reader) sample(ctx context.Context, p *observation.Partition, from, to int64) ([]*kgo.Record, error) {
	from = max(from, p.Log.Start)
	f := r.client.FetchOne(ctx, p.PartitionID, from, sampleBytes)
	return slices.DeleteFunc(f.Records, func(rec *kgo.Record) bool {
		return rec.Offset < from || rec.Offset >= to || rec.Attrs.IsControl()
	}), f.Err
}

func (r *Reader) sampleKeys(ctx context.Context, o *observation.Observation, p *observation.Partition) {
	records, err := r.sample(ctx, p, p.Log.End-keySample, p.Log.End)
	if err != nil {
		gap.Add(o, gap.Of(observation.PartKeys, "The keys of "+quote.Name(p.Topic)+" were not sampled", err, "Read on the topic"))
		return
	}
	sample, counts := observation.KeySample{PartitionID: p.PartitionID, Records: len(records)}, map[string]int{}
	var top []byte
	for _, rec := range records {
		if counts[string(rec.Key)]++; counts[string(rec.Key)] > sample.Top {
			sample.Top, top = counts[string(rec.Key)], rec.Key
		}
	}
	if len(top) > 0 {
		sample.TopHash = hashOf(top)
	}
	o.Details.Keys = append(o.Details.Keys, sample)
}

func (r *Reader) sampleShapes(ctx context.Context, o *observation.Observation, p *observation.Partition) {
	if p.Committed == nil {
		return // there is no "before" to compare with
	}
	records, err := r.sample(ctx, p, *p.Committed-shapesBefore, *p.Committed+shapesAfter)
	if err != nil {
		gap.Add(o, gap.Of(observation.PartRecords,
			"The records at the stuck offset on "+quote.Name(p.Topic)+" were not compared with earlier ones", err, "Read on the topic"))
		return
	}
	sample := observation.RecordSample{PartitionID: p.PartitionID}
	for _, rec := range records {
		sample.Shapes = append(sample.Shapes, observation.Shape{
			Offset: rec.Offset, Bytes: len(rec.Value), Framing: framing(rec.Value), Codec: codecs[rec.Attrs.CompressionType()],
		})
	}
	o.Details.Records = append(o.Details.Records, sample)
}

var codecs = map[uint8]string{0: "uncompressed", 1: "gzip-compressed", 2: "snappy-compressed", 3: "lz4-compressed", 4: "zstd-compressed"}

// framing says what kind of bytes a value is.
func framing(value []byte) string {
	// A schema registry's frame is a zero byte and a small id. A larger number would be four bytes of some other payload.
	const frame, largestSchemaID = 5, 1 << 20
	switch {
	case value == nil:
		return "null"
	case len(value) == 0:
		return "empty"
	case len(value) > frame && value[0] == 0 && binary.BigEndian.Uint32(value[1:])-1 < largestSchemaID:
		return fmt.Sprintf("framed with schema id %d", binary.BigEndian.Uint32(value[1:]))
	case (value[0] == '{' || value[0] == '[') && json.Valid(value):
		return "JSON"
	case utf8.Valid(value):
		return "text that is not JSON"
	}
	return "binary"
}
