package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/quote"
)

const (
	// futureSlack is how far ahead a producer's clock may be before its timestamps say nothing of the input rate.
	futureSlack = 5 * time.Second
	// inputTime bounds the look-ups, which search the brokers' disks.
	inputTime = 5 * time.Second
)

// readPastEnds finds where each log ended at past times, given oldest first, by looking up record timestamps.
func (c *client) readPastEnds(ctx context.Context, o *diagnose.Observation, times []time.Time, ahead time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, inputTime)
	defer cancel()
	// next holds each partition's first record after the time last asked. It answers for every time up to its own.
	next := map[partitionID]answer{}
	var parts []*diagnose.Partition
	for _, list := range [][]diagnose.Partition{o.Partitions, o.DeadLetters} {
		for i := range list {
			if list[i].Log != nil {
				parts = append(parts, &list[i])
			}
		}
	}
	future := o.At.Add(futureSlack)
	for _, t := range append(slices.Clip(times), future) {
		timestamp := t.Add(ahead).UnixMilli()
		asks := map[partitionID]int64{}
		for _, p := range parts {
			found, asked := next[p.PartitionID]
			if p.Log.End > p.Log.Start && (!asked || found.err == nil && found.offset >= 0 && found.timestamp < timestamp) {
				asks[p.PartitionID] = timestamp
			}
		}
		maps.Copy(next, c.listOffsets(ctx, readUncommitted, asks))
		for _, p := range parts {
			markPastEnd(o, p, t, next, t.Equal(future))
		}
	}
}

func markPastEnd(o *diagnose.Observation, p *diagnose.Partition, t time.Time, next map[partitionID]answer, inFuture bool) {
	found, asked := next[p.PartitionID]
	end := p.Log.End
	if asked {
		end = found.endOf(p)
	}
	switch {
	case found.err != nil:
		addGap(o, gap(diagnose.PartInput, "Past offsets of "+quote.Name(p.Topic)+" could not be looked up", found.err, "Describe on the topic"))
	case !inFuture:
		p.DatedEnds = append(p.DatedEnds, diagnose.Mark{At: t, Offset: end})
	case end < p.Log.End:
		p.DatedEnds = nil
		addGap(o, diagnose.Gap{
			Part:   diagnose.PartInput,
			Reason: "Records of " + quote.Name(p.Topic) + " have timestamps in the future, so its input rate is known only from watching.",
			Remedy: "Check the clocks of the producers and of this machine.",
		})
	}
}
