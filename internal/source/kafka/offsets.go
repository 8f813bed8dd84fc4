package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/parallel"
)

type partitionID = observation.PartitionID

// The special timestamps of ListOffsets, and its isolation levels.
const (
	logEnd, logStart               = -1, -2
	readUncommitted, readCommitted = 0, 1
)

// An answer is an offset of one partition. For a look-up by time it has that record's timestamp, and is -1 if there is none.
type answer struct {
	offset, timestamp int64
	err               error
}

// endOf is where p's log ended at the time that was looked up.
func (a answer) endOf(p *observation.Partition) int64 {
	if a.offset < 0 {
		return p.Log.End
	}
	return min(a.offset, p.Log.End)
}

var errNoAnswer = errors.New("the broker left it out of its answer")

// listOffsets asks each partition for its own timestamp, in one request to each broker.
func (c *client) listOffsets(ctx context.Context, isolation int8, asks map[partitionID]int64) map[partitionID]answer {
	answers := make(map[partitionID]answer, len(asks))
	byTopic := map[string][]kmsg.ListOffsetsRequestTopicPartition{}
	for id, timestamp := range asks {
		if leader, known := c.topics[id.Topic].leaders[id.Index]; known && leader < 0 {
			answers[id] = answer{err: kerr.LeaderNotAvailable} // asking would only wait for the retries
			continue
		}
		answers[id] = answer{err: errNoAnswer}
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
	for _, r := range scatter[*kmsg.ListOffsetsResponse](ctx, c, req) {
		if r.err != nil {
			for _, t := range r.req.Topics {
				for _, p := range t.Partitions {
					answers[partitionID{Topic: t.Topic, Index: p.Partition}] = answer{err: r.err}
				}
			}
			continue
		}
		for _, t := range r.resp.Topics {
			for _, p := range t.Partitions {
				answers[partitionID{Topic: t.Topic, Index: p.Partition}] = answer{p.Offset, p.Timestamp, kerr.ErrorForCode(p.ErrorCode)}
			}
		}
	}
	return answers
}

func askAll(ids []partitionID, timestamp int64) map[partitionID]int64 {
	asks := make(map[partitionID]int64, len(ids))
	for _, id := range ids {
		asks[id] = timestamp
	}
	return asks
}

// electionPause is how long a follower may wait before it fetches again.
const electionPause = 500 * time.Millisecond

// inElection reports whether the brokers do not yet agree on a new leader, or its followers have not yet fetched from it.
func inElection(err error) bool {
	return errors.Is(err, kerr.NotLeaderForPartition) || errors.Is(err, kerr.OffsetNotAvailable)
}

// listBounds gives logStart or logEnd, and waits for an election to end.
func (c *client) listBounds(ctx context.Context, isolation int8, ids []partitionID, bound int64) map[partitionID]answer {
	answers := c.listOffsets(ctx, isolation, askAll(ids, bound))
	for range retries {
		var electing []partitionID
		for id, a := range answers {
			if inElection(a.err) {
				electing = append(electing, id)
			}
		}
		if len(electing) == 0 {
			break
		}
		sleep(ctx, electionPause)
		maps.Copy(answers, c.listOffsets(ctx, isolation, askAll(electing, bound)))
	}
	return answers
}

// A logReading is the offsets of one partition, or why they could not be read.
type logReading struct {
	log observation.Log
	err error
}

// headStart is the share of a round trip by which one request precedes another that should reach the broker after it.
const headStart = 10

// readLogs asks for the three offsets together. Records that arrive after the last stable offset is read and before the high
// watermark is would seem to be held back by a transaction, so a last stable offset that trails is read again.
func (c *client) readLogs(ctx context.Context, ids []partitionID) map[partitionID]logReading {
	var ends, stables, starts map[partitionID]answer
	parallel.Run(
		func() { ends = c.listBounds(ctx, readUncommitted, ids, logEnd) },
		func() { starts = c.listBounds(ctx, readUncommitted, ids, logStart) },
		func() {
			if len(ids) > 0 {
				time.Sleep(c.roundTrip() / headStart)
			}
			stables = c.listBounds(ctx, readCommitted, ids, logEnd)
		},
	)
	trailing := slices.DeleteFunc(slices.Clone(ids), func(id partitionID) bool { return ends[id].err != nil || stables[id].offset >= ends[id].offset })
	maps.Copy(stables, c.listBounds(ctx, readCommitted, trailing, logEnd))
	logs := make(map[partitionID]logReading, len(ids))
	for _, id := range ids {
		end := ends[id].offset
		logs[id] = logReading{
			observation.Log{Start: min(starts[id].offset, end), LastStable: min(stables[id].offset, end), End: end},
			cmp.Or(ends[id].err, stables[id].err, starts[id].err),
		}
	}
	return logs
}
