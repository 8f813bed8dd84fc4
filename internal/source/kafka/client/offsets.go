package client

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/parallel"
)

// PartitionID shortens the many signatures that name a partition.
type PartitionID = observation.PartitionID

// The special timestamps of ListOffsets, and its isolation levels.
const (
	logEnd, logStart               = -1, -2
	readUncommitted, readCommitted = 0, 1
)

// An OffsetAnswer is an offset of one partition. For a look-up by time it has that record's timestamp, and is -1 if there is none.
type OffsetAnswer struct {
	Offset, Timestamp int64
	Err               error
}

// EndOf is where p's log ended at the time that was looked up.
func (a OffsetAnswer) EndOf(p *observation.Partition) int64 {
	if a.Offset < 0 {
		return p.Log.End
	}
	return min(a.Offset, p.Log.End)
}

// listOffsets asks each partition for its own timestamp, in one request to each broker.
func (c *Client) listOffsets(ctx context.Context, isolation int8, asks map[PartitionID]int64) map[PartitionID]OffsetAnswer {
	answers := make(map[PartitionID]OffsetAnswer, len(asks))
	byTopic := map[string][]kmsg.ListOffsetsRequestTopicPartition{}
	for id, timestamp := range asks {
		if leader, known := c.Topic(id.Topic).Leaders[id.Index]; known && leader < 0 {
			answers[id] = OffsetAnswer{Err: kerr.LeaderNotAvailable} // asking would only wait for the retries
			continue
		}
		answers[id] = OffsetAnswer{Err: errNoAnswer}
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = id.Index, timestamp
		byTopic[id.Topic] = append(byTopic[id.Topic], p)
	}
	if len(byTopic) == 0 {
		return answers
	}
	req := kmsg.NewPtrListOffsetsRequest()
	req.IsolationLevel, req.TimeoutMillis = isolation, int32(dialTimeout.Milliseconds())
	for topic, partitions := range byTopic {
		req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: topic, Partitions: partitions})
	}
	for _, r := range sendSharded[*kmsg.ListOffsetsResponse](ctx, c, req) {
		if r.err != nil {
			for _, t := range r.req.Topics {
				for _, p := range t.Partitions {
					answers[PartitionID{Topic: t.Topic, Index: p.Partition}] = OffsetAnswer{Err: r.err}
				}
			}
			continue
		}
		for _, t := range r.resp.Topics {
			for _, p := range t.Partitions {
				id := PartitionID{Topic: t.Topic, Index: p.Partition}
				answers[id] = OffsetAnswer{p.Offset, p.Timestamp, kerr.ErrorForCode(p.ErrorCode)}
			}
		}
	}
	return answers
}

func askAll(ids []PartitionID, timestamp int64) map[PartitionID]int64 {
	asks := make(map[PartitionID]int64, len(ids))
	for _, id := range ids {
		asks[id] = timestamp
	}
	return asks
}

// listBounds gives logStart or logEnd, and waits for a leader election to end.
func (c *Client) listBounds(ctx context.Context, isolation int8, ids []PartitionID, bound int64) map[PartitionID]OffsetAnswer {
	answers := c.listOffsets(ctx, isolation, askAll(ids, bound))
	electing := func() []PartitionID {
		return slices.DeleteFunc(slices.Clone(ids), func(id PartitionID) bool { return !inElection(answers[id].Err) })
	}
	retry(ctx, electionPause, func() bool { return len(electing()) > 0 }, func() {
		maps.Copy(answers, c.listOffsets(ctx, isolation, askAll(electing(), bound)))
	})
	return answers
}

// LookUp gives, for each partition, the first record that is at least as new as its timestamp.
func (c *Client) LookUp(ctx context.Context, timestamps map[PartitionID]int64) map[PartitionID]OffsetAnswer {
	return c.listOffsets(ctx, readUncommitted, timestamps)
}

// ReadEnds gives the high watermarks. It does not wait for a leader election.
func (c *Client) ReadEnds(ctx context.Context, ids []PartitionID) map[PartitionID]OffsetAnswer {
	return c.listOffsets(ctx, readUncommitted, askAll(ids, logEnd))
}

// LogOffsets holds the log start offset, last stable offset and high watermark of one partition, or why they could not be read.
type LogOffsets struct {
	Log observation.Log
	Err error
}

// A request that should reach the broker after another is sent later by the round-trip time divided by staggerDivisor.
const staggerDivisor = 10

// ReadLogOffsets asks for the three offsets together. Records that arrive between the reads of the last stable offset and the high
// watermark would look like an open transaction, so a last stable offset that is behind is read again.
func (c *Client) ReadLogOffsets(ctx context.Context, ids []PartitionID) map[PartitionID]LogOffsets {
	var ends, stables, starts map[PartitionID]OffsetAnswer
	parallel.Run(
		func() { ends = c.listBounds(ctx, readUncommitted, ids, logEnd) },
		func() { starts = c.listBounds(ctx, readUncommitted, ids, logStart) },
		func() {
			if len(ids) > 0 {
				time.Sleep(c.RoundTrip() / staggerDivisor)
			}
			stables = c.listBounds(ctx, readCommitted, ids, logEnd)
		},
	)
	trailing := slices.DeleteFunc(slices.Clone(ids), func(id PartitionID) bool {
		return ends[id].Err != nil || stables[id].Offset >= ends[id].Offset
	})
	maps.Copy(stables, c.listBounds(ctx, readCommitted, trailing, logEnd))
	logs := make(map[PartitionID]LogOffsets, len(ids))
	for _, id := range ids {
		end := ends[id].Offset
		logs[id] = LogOffsets{
			observation.Log{Start: min(starts[id].Offset, end), LastStable: min(stables[id].Offset, end), End: end},
			cmp.Or(ends[id].Err, stables[id].Err, starts[id].Err),
		}
	}
	return logs
}
