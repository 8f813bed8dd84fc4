package kafka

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
	"kafkalag/internal/text/quote"
)

const (
	// keySample gives a share to within a few per cent.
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
func (c *client) sample(ctx context.Context, p *observation.Partition, from, to int64) ([]*kgo.Record, error) {
	from = max(from, p.Log.Start)
	f := c.fetchOne(ctx, p.PartitionID, from, sampleBytes)
	return slices.DeleteFunc(f.records, func(r *kgo.Record) bool { return r.Offset < from || r.Offset >= to || r.Attrs.IsControl() }), f.err
}

func (c *client) sampleKeys(ctx context.Context, o *observation.Observation, p *observation.Partition) {
	records, err := c.sample(ctx, p, p.Log.End-keySample, p.Log.End)
	if err != nil {
		addGap(o, gap(observation.PartKeys, "The keys of "+quote.Name(p.Topic)+" were not sampled", err, "Read on the topic"))
		return
	}
	sample, counts := observation.KeySample{PartitionID: p.PartitionID, Records: len(records)}, map[string]int{}
	var top []byte
	for _, r := range records {
		if counts[string(r.Key)]++; counts[string(r.Key)] > sample.Top {
			sample.Top, top = counts[string(r.Key)], r.Key
		}
	}
	if len(top) > 0 {
		sample.TopHash = hashOf(top)
	}
	o.Details.Keys = append(o.Details.Keys, sample)
}

func (c *client) sampleShapes(ctx context.Context, o *observation.Observation, p *observation.Partition) {
	if p.Committed == nil {
		return // there is no "before" to compare with
	}
	records, err := c.sample(ctx, p, *p.Committed-shapesBefore, *p.Committed+shapesAfter)
	if err != nil {
		addGap(o, gap(observation.PartRecords, "The records at the stuck offset on "+quote.Name(p.Topic)+" were not compared with earlier ones", err, "Read on the topic"))
		return
	}
	sample := observation.RecordSample{PartitionID: p.PartitionID}
	for _, r := range records {
		sample.Shapes = append(sample.Shapes, observation.Shape{Offset: r.Offset, Bytes: len(r.Value), Framing: framing(r.Value), Codec: codecs[r.Attrs.CompressionType()]})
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
