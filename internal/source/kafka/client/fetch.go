package client

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/source/offsetslog"
)

// Fetched holds the whole batches that one partition returned, transaction markers included. The first may begin before the offset asked
// for. The records are other people's data: no key or value may reach an Observation.
type Fetched struct {
	Records []*kgo.Record
	Next    int64
	Err     error
}

// A RawFetch is one partition's answer, not yet decoded.
type RawFetch struct {
	Batches []byte
	Err     error
}

// FetchOne is FetchRaw for one partition, whose leader it follows, with the records decoded.
func (c *Client) FetchOne(ctx context.Context, id PartitionID, offset int64, maxBytes int32) Fetched {
	return c.decode(c.fetchOneRaw(ctx, id, offset, maxBytes), offset)
}

// FetchRaw reads from the given offsets, with no session and no wait. A broker sends at most each bytes of a
// partition and total bytes in all, except that the first batch of its answer always comes whole.
func (c *Client) FetchRaw(ctx context.Context, offsets map[PartitionID]int64, each, total int32, use func(PartitionID, RawFetch)) {
	byLeader := map[int32]map[string][]kmsg.FetchRequestTopicPartition{}
	for id, offset := range offsets {
		leader := c.Leader(id)
		if leader < 0 {
			use(id, RawFetch{Err: kerr.LeaderNotAvailable})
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
		deliver(e.req, e.resp, e.err, offsets, use)
	}
}

// fetchOneRaw follows a partition whose leader has changed since the metadata was read.
func (c *Client) fetchOneRaw(ctx context.Context, id PartitionID, offset int64, maxBytes int32) (result RawFetch) {
	var asked int32
	send := func() {
		result, asked = RawFetch{Err: errNoAnswer}, c.Leader(id)
		c.FetchRaw(ctx, map[PartitionID]int64{id: offset}, maxBytes, maxBytes, func(_ PartitionID, f RawFetch) { result = f })
	}
	leaderMoved := func() bool {
		return result.Err != nil && !Denied(result.Err) && c.ReadTopics(ctx, []string{id.Topic}) == nil && c.Leader(id) != asked
	}
	send()
	retry(ctx, 0, leaderMoved, send)
	return result
}

func deliver(req *kmsg.FetchRequest, resp *kmsg.FetchResponse, err error, offsets map[PartitionID]int64, use func(PartitionID, RawFetch)) {
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		for _, t := range req.Topics {
			for _, p := range t.Partitions {
				use(PartitionID{Topic: t.Topic, Index: p.Partition}, RawFetch{Err: err})
			}
		}
		return
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			id := PartitionID{Topic: t.Topic, Index: p.Partition}
			if _, asked := offsets[id]; asked {
				use(id, RawFetch{p.RecordBatches, kerr.ErrorForCode(p.ErrorCode)})
			}
		}
	}
}

// A batch that is compressed well is hundreds of times as large once read. Decoding stops at one that is
// larger than largestInflated, and after enoughInflated of one partition.
const largestInflated, enoughInflated = 16 << 20, 4 << 20

func (c *Client) decode(raw RawFetch, asked int64) Fetched {
	if raw.Err != nil {
		return Fetched{Err: raw.Err}
	}
	opts := kgo.ProcessFetchPartitionOpts{KeepControlRecords: true}
	batches, next := kgo.ProcessFetchPartition(opts, &kmsg.FetchResponseTopicPartition{RecordBatches: raw.Batches}, c.newInflater(), nil)
	return Fetched{batches.Records, max(next, asked), batches.Err}
}

// FindFirst gives the first record of a fetch, from an offset on, that is no transaction marker.
func (c *Client) FindFirst(raw RawFetch, from int64) (offsetslog.First, error) {
	if raw.Err != nil {
		return offsetslog.First{}, raw.Err
	}
	return offsetslog.FindFirst(raw.Batches, from, c.newInflater())
}

// SplitBatches decompresses the batches of a fetch, and leaves their records for package offsetslog to decode.
func (c *Client) SplitBatches(raw RawFetch) ([]offsetslog.Batch, error) {
	if raw.Err != nil {
		return nil, raw.Err
	}
	return offsetslog.SplitBatches(raw.Batches, c.newInflater())
}

func (c *Client) newInflater() *inflater {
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
