package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/source/offsetslog"
)

// A fetched holds the whole batches that one partition returned, transaction markers included. The first may begin before the offset asked for.
// Its records must not outlive the package's own use of them: they hold other people's data.
type fetched struct {
	records []*kgo.Record
	next    int64
	size    int
	err     error
}

// A rawFetch is one partition's answer, not yet decoded.
type rawFetch struct {
	batches []byte
	err     error
}

// fetch is fetchRaw with the records decoded.
func (c *client) fetch(ctx context.Context, offsets map[partitionID]int64, each, total int32, use func(partitionID, fetched)) {
	c.fetchRaw(ctx, offsets, each, total, func(id partitionID, raw rawFetch) { use(id, c.decode(raw, offsets[id])) })
}

func (c *client) fetchOne(ctx context.Context, id partitionID, offset int64, maxBytes int32) fetched {
	return c.decode(c.fetchOneRaw(ctx, id, offset, maxBytes), offset)
}

// fetchRaw reads from the given offsets, with no session and no wait. A broker sends at most each bytes of a
// partition and total bytes in all, except that the first batch of its answer always comes whole.
func (c *client) fetchRaw(ctx context.Context, offsets map[partitionID]int64, each, total int32, use func(partitionID, rawFetch)) {
	byLeader := map[int32]map[string][]kmsg.FetchRequestTopicPartition{}
	for id, offset := range offsets {
		leader, known := c.topics[id.Topic].leaders[id.Index]
		if !known || leader < 0 {
			use(id, rawFetch{err: kerr.LeaderNotAvailable})
			continue
		}
		if byLeader[leader] == nil {
			byLeader[leader] = map[string][]kmsg.FetchRequestTopicPartition{}
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = id.Index, offset, each
		byLeader[leader][id.Topic] = append(byLeader[leader][id.Topic], p)
	}
	type exchange struct {
		req  *kmsg.FetchRequest
		resp *kmsg.FetchResponse
		err  error
	}
	done := make(chan exchange, len(byLeader))
	for leader, topics := range byLeader {
		req := kmsg.NewPtrFetchRequest()
		req.MaxBytes = max(each, total/int32(len(byLeader)))
		for topic, partitions := range topics {
			req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: topic, Partitions: partitions})
		}
		go func() {
			resp, err := req.RequestWith(ctx, c.broker(leader))
			done <- exchange{req, resp, err}
		}()
	}
	// Records are decoded on the caller's goroutine, where a fault ends one call and not the server.
	for range byLeader {
		e := <-done
		c.deliver(e.req, e.resp, e.err, offsets, use)
	}
}

// fetchOneRaw follows a partition whose leader has changed since the metadata was read.
func (c *client) fetchOneRaw(ctx context.Context, id partitionID, offset int64, maxBytes int32) rawFetch {
	for {
		result, leader := rawFetch{err: errNoAnswer}, c.topics[id.Topic].leaders[id.Index]
		c.fetchRaw(ctx, map[partitionID]int64{id: offset}, maxBytes, maxBytes, func(_ partitionID, f rawFetch) { result = f })
		if result.err == nil || denied(result.err) || c.readTopics(ctx, []string{id.Topic}) != nil || c.topics[id.Topic].leaders[id.Index] == leader {
			return result
		}
	}
}

func (c *client) deliver(req *kmsg.FetchRequest, resp *kmsg.FetchResponse, err error, offsets map[partitionID]int64, use func(partitionID, rawFetch)) {
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		for _, t := range req.Topics {
			for _, p := range t.Partitions {
				use(partitionID{Topic: t.Topic, Index: p.Partition}, rawFetch{err: err})
			}
		}
		return
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			id := partitionID{Topic: t.Topic, Index: p.Partition}
			if _, asked := offsets[id]; asked {
				use(id, rawFetch{p.RecordBatches, kerr.ErrorForCode(p.ErrorCode)})
			}
		}
	}
}

// A batch that is compressed well is hundreds of times as large once read. Decoding stops at one that is
// larger than largestInflated, and after enoughInflated of one partition.
const largestInflated, enoughInflated = 16 << 20, 4 << 20

func (c *client) decode(raw rawFetch, asked int64) fetched {
	if raw.err != nil {
		return fetched{err: raw.err}
	}
	opts := kgo.ProcessFetchPartitionOpts{KeepControlRecords: true}
	batches, next := kgo.ProcessFetchPartition(opts, &kmsg.FetchResponseTopicPartition{RecordBatches: raw.batches}, c.newInflater(), nil)
	return fetched{batches.Records, max(next, asked), len(raw.batches), batches.Err}
}

// splitBatches is for the offsets log, which reads its records where they lie.
func (c *client) splitBatches(raw rawFetch) ([]offsetslog.Batch, error) {
	if raw.err != nil {
		return nil, raw.err
	}
	return offsetslog.SplitBatches(raw.batches, c.newInflater())
}

func (c *client) newInflater() *inflater {
	return &inflater{Decompressor: c.kafka.OptValue(kgo.WithDecompressor).(kgo.Decompressor)}
}

type inflater struct {
	kgo.Decompressor
	bytes int
}

func (i *inflater) Decompress(batch []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if i.bytes > enoughInflated {
		return nil, kgo.ErrMaxDecompress // which keeps the batches before this one
	}
	records, err := i.Decompressor.Decompress(batch, codec)
	i.bytes += len(records)
	return records, err
}
