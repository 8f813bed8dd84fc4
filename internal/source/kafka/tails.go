package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/source/offsetslog"
)

const (
	// A survey reads the newest tailBytes of the offsets log, and at most largestTail of one partition.
	tailBytes, largestTail = 16 << 20, 4 << 20
	// tailRounds allows for records that are larger than commits.
	tailRounds = 2
)

// readTails reads the end of each group's partition of the offsets log, with one request to each broker in a round.
// It leaves out a group whose partition could not be read up to its end, or does not mention it there.
func (c *client) readTails(ctx context.Context, groups []listedGroup, lookBack time.Duration) map[string]*offsetslog.Log {
	residents := map[partitionID][]string{}
	for _, g := range groups {
		if id, found := c.offsetsPartition(g.ID); found {
			residents[id] = append(residents[id], g.ID)
		}
	}
	each := int32(min(largestTail, tailBytes/max(1, len(residents))))
	bounds, next := c.readLogs(ctx, slices.Collect(maps.Keys(residents))), map[partitionID]int64{}
	for id, b := range bounds {
		if b.err == nil {
			next[id] = max(b.log.Start, b.log.End-int64(each)/offsetslog.CommitBytes)
		}
	}
	logs, tails := map[string]*offsetslog.Log{}, map[partitionID][]offsetslog.Batch{}
	for range tailRounds {
		asked := next
		next = map[partitionID]int64{}
		c.fetchRaw(ctx, asked, each, tailBytes, func(id partitionID, raw rawFetch) {
			batches, err := c.splitBatches(raw)
			if err != nil {
				return
			}
			tail, reached := slices.Concat(tails[id], batches), asked[id]
			if len(batches) > 0 {
				reached = batches[len(batches)-1].Next
			}
			if reached < bounds[id].log.End {
				next[id], tails[id] = reached, tail
				return
			}
			for _, group := range residents[id] {
				logs[group] = offsetslog.FromBatches(tail, reached, group, lookBack)
			}
		})
	}
	return logs
}
