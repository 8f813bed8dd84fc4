package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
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

// listEnds waits for a new leader, which gives no end until its followers have fetched from it.
func (c *client) listEnds(ctx context.Context, isolation int8, ids []partitionID) map[partitionID]answer {
	ends := c.listOffsets(ctx, isolation, askAll(ids, logEnd))
	for range retries {
		var electing []partitionID
		for id, end := range ends {
			if errors.Is(end.err, kerr.OffsetNotAvailable) {
				electing = append(electing, id)
			}
		}
		if len(electing) == 0 {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(electionPause):
		}
		maps.Copy(ends, c.listOffsets(ctx, isolation, askAll(electing, logEnd)))
	}
	return ends
}

// A logReading is the offsets of one partition, or why they could not be read.
type logReading struct {
	log observation.Log
	err error
}

// readLogs reads the high watermark before the last stable offset. The other way
// round, records that arrive in between would seem to be held back by a transaction.
func (c *client) readLogs(ctx context.Context, ids []partitionID) map[partitionID]logReading {
	ends := c.listEnds(ctx, readUncommitted, ids)
	var alive []partitionID
	for _, id := range ids {
		if ends[id].err == nil {
			alive = append(alive, id)
		}
	}
	var stables, starts map[partitionID]answer
	parallel.Run(
		func() { stables = c.listEnds(ctx, readCommitted, alive) },
		func() { starts = c.listOffsets(ctx, readUncommitted, askAll(alive, logStart)) },
	)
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

// groupCommits holds a group's commits, or why none could be read.
type groupCommits struct {
	offsets map[partitionID]answer
	// shareLag is the broker's own count, for a share group.
	shareLag map[partitionID]int64
	err      error
}

// add leaves out the -1 that stands for no commit.
func (g groupCommits) add(id partitionID, offset int64, errorCode int16) {
	if offset >= 0 || errorCode != 0 {
		g.offsets[id] = answer{offset: offset, err: kerr.ErrorForCode(errorCode)}
	}
}

// readPositions reads how far each group has come. It spares a coordinator that has just failed to answer.
func (c *client) readPositions(ctx context.Context, groups []observation.Group) map[string]groupCommits {
	var committing, sharing []string
	all := make(map[string]groupCommits, len(groups))
	for _, g := range groups {
		switch {
		case g.CoordinatorError != "":
			all[g.ID] = groupCommits{err: kerr.CoordinatorNotAvailable}
		case g.Type == observation.Share:
			sharing = append(sharing, g.ID)
		default:
			committing = append(committing, g.ID)
		}
	}
	maps.Copy(all, c.readCommits(ctx, committing))
	maps.Copy(all, c.readShareOffsets(ctx, sharing))
	return all
}

func (c *client) readCommits(ctx context.Context, groups []string) map[string]groupCommits {
	all := make(map[string]groupCommits, len(groups))
	if len(groups) == 0 {
		return all
	}
	req := kmsg.NewPtrOffsetFetchRequest()
	for _, id := range groups {
		g := kmsg.NewOffsetFetchRequestGroup()
		g.Group, all[id] = id, groupCommits{err: errNoAnswer}
		req.Groups = append(req.Groups, g)
	}
	for _, r := range scatter[*kmsg.OffsetFetchResponse](ctx, c, req) {
		if r.err != nil {
			for _, g := range r.req.Groups {
				all[g.Group] = groupCommits{err: r.err}
			}
			continue
		}
		for _, g := range r.resp.Groups {
			all[g.Group] = commitsOf(g)
		}
	}
	return all
}
