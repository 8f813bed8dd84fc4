package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/offsetslog"
)

const (
	// A survey reads the newest tailBytes of the offsets log for its live groups and inactiveBytes for the others, and at most
	// largestTail of one partition.
	tailBytes, inactiveBytes, largestTail = 16 << 20, 4 << 20, 4 << 20
	// firstBytes take under half a second at 10 Mbit/s, and show what the network can carry. Less is not worth another round.
	firstBytes = 512 << 10
	// tailRounds lets the reads grow to their limit, and allows for records that are larger than commits.
	tailRounds          = 5
	tailTime, tailTrips = 3 * time.Second, 2 * tailRounds
)

// A tail is the end of one partition of the offsets log. It grows backwards, a piece at a time.
type tail struct {
	id    partitionID
	start int64
	// batches are unbroken from the offset from to the end.
	batches []offsetslog.Batch
	from    int64
	// piece begins at pieceFrom and has reached next. It is unfinished while that is before from.
	piece           []offsetslog.Batch
	pieceFrom, next int64
	// asked counts the bytes that its pieces were sized for.
	asked int
	err   error
}

type tails map[partitionID]*tail

// findTails reads the bounds of the partitions that hold the groups.
func (c call) findTails(ctx context.Context, groups []*observation.Observation) tails {
	all := tails{}
	for _, o := range groups {
		if id, err := c.client.OffsetsPartition(o.Group.ID); err == nil {
			all[id] = nil
		}
	}
	for id, b := range c.client.ReadLogOffsets(ctx, slices.Collect(maps.Keys(all))) {
		all[id] = &tail{id: id, start: b.Log.Start, from: b.Log.End, next: b.Log.End, err: b.Err}
	}
	return all
}

// of gives each tail once.
func (all tails) of(c call, groups []observation.Group) (some []*tail) {
	for _, g := range groups {
		if id, _ := c.client.OffsetsPartition(g.ID); all[id] != nil && !slices.Contains(some, all[id]) {
			some = append(some, all[id])
		}
	}
	return some
}

// logOf is nil for a group that its tail does not mention.
func (all tails) logOf(c call, group string, lookBack time.Duration) *offsetslog.Log {
	id, _ := c.client.OffsetsPartition(group)
	if t := all[id]; t != nil && len(t.batches) > 0 {
		return offsetslog.FromBatches(t.batches, t.batches[len(t.batches)-1].Next, group, lookBack)
	}
	return nil
}

// readTails reads so many bytes in all, with one request to each broker in a round. A round asks for what the network, at its last speed,
// carries in half the time that ctx has left. It reports whether time kept it from reading more.
func (c call) readTails(ctx context.Context, some []*tail, bytes int) (outOfTime bool) {
	deadline, _ := ctx.Deadline()
	affordable := firstBytes
	for range tailRounds {
		wanted := slices.DeleteFunc(slices.Clone(some), func(t *tail) bool {
			return t.err != nil || t.next >= t.from && (t.from <= t.start || t.asked >= largestTail || bytes < firstBytes)
		})
		if len(wanted) == 0 {
			return false
		}
		if ctx.Err() != nil || affordable < firstBytes && time.Until(deadline) < tailTime/2 {
			return true
		}
		each, offsets := min(largestTail, max(firstBytes, min(affordable, bytes))/len(wanted)), map[partitionID]int64{}
		for _, t := range wanted {
			bytes -= t.beginPiece(each)
			offsets[t.id] = t.next
		}
		began, moved := time.Now(), 0
		c.client.FetchRaw(ctx, offsets, int32(each), tailBytes, func(id partitionID, raw client.RawFetch) {
			t := wanted[slices.IndexFunc(wanted, func(t *tail) bool { return t.id == id })]
			batches, err := c.client.SplitBatches(raw)
			if moved += len(raw.Batches); !errors.Is(err, context.DeadlineExceeded) {
				t.take(batches, err)
			}
		})
		affordable = int(min(tailBytes, float64(moved)*time.Until(deadline).Seconds()/2/max(time.Millisecond, time.Since(began)).Seconds()))
	}
	return time.Until(deadline) < tailTime/2
}

// beginPiece gives the bytes that it sized a new piece for, which is none while one is unfinished.
func (t *tail) beginPiece(bytes int) int {
	if t.next < t.from {
		return 0
	}
	records := max(1, min(int64(min(bytes, largestTail-t.asked))/offsetslog.CommitBytes, t.from-t.start))
	t.pieceFrom, t.next = t.from-records, t.from-records
	t.asked += bytes
	return int(records) * offsetslog.CommitBytes
}

func (t *tail) take(batches []offsetslog.Batch, err error) {
	if t.err = err; len(batches) == 0 {
		return
	}
	t.next = batches[len(batches)-1].Next
	held := len(t.batches) > 0
	t.piece = append(t.piece, slices.DeleteFunc(batches, func(b offsetslog.Batch) bool { return held && b.Next > t.from })...)
	if t.next >= t.from {
		t.batches, t.piece, t.from = append(t.piece, t.batches...), nil, t.pieceFrom
	}
}
