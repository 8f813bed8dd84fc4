package client

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const (
	// PartitionsAtOnce bounds the memory of the calls in flight, at up to 7 MB for each thousand. One call may have more, alone.
	PartitionsAtOnce = 20_000
	// A call of up to smallCall partitions never waits: it takes little, and a watch could hold it up for long.
	smallCall = 500
	// UsualPartitions is assumed for a group that has no assignments to count.
	UsualPartitions = 10
	// longestWait ends the wait early enough that a call which gets its turn can still finish before its deadline.
	longestWait = 35 * time.Second
)

// Reserve waits until the calls in flight leave room for so many partitions, unless this call has reserved some already.
// Closing the client frees them.
func (c *Client) Reserve(ctx context.Context, partitions int) (waited bool, err error) {
	if c.reserved > 0 || partitions <= smallCall {
		return false, nil
	}
	room := int64(min(partitions, PartitionsAtOnce))
	if waited = !c.pool.queue.TryAcquire(room); waited {
		waiting, cancel := context.WithTimeout(ctx, longestWait)
		defer cancel()
		if c.pool.queue.Acquire(waiting, room) != nil {
			return true, cmp.Or(ctx.Err(),
				fmt.Errorf("this server reads at most %s partitions at once, and other calls have held them for %s; "+
					"call again when those have answered", words.Number(PartitionsAtOnce), words.Duration(longestWait)))
		}
	}
	c.reserved = room
	return waited, nil
}

// PartitionCount counts the partitions that are assigned to a group's members, or else gives UsualPartitions.
func PartitionCount(g observation.Group) int {
	partitions := 0
	for _, m := range g.Members {
		for _, a := range m.Assigned {
			partitions += len(a.Partitions)
		}
	}
	return cmp.Or(partitions, UsualPartitions)
}
