package cluster

import (
	"context"
	"errors"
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
	// inputRounds is above the times that one group asks for. Groups that share a partition may want more between them.
	inputRounds = 32
)

var errNotAsked = errors.New("too many look-ups were needed")

// A probe is the timestamps to look up in one partition, oldest first, and the answers so far.
type probe struct {
	timestamps []int64
	answers    []answer
}

// take uses a record for every timestamp up to its own.
func (p *probe) take(found answer) {
	p.answers = append(p.answers, found)
	for len(p.answers) < len(p.timestamps) && (found.err != nil || found.offset < 0 || found.timestamp >= p.timestamps[len(p.answers)]) {
		p.answers = append(p.answers, found)
	}
}

func (p *probe) answer(timestamp int64) answer {
	if p == nil {
		return answer{offset: -1} // the log is empty
	}
	if i, _ := slices.BinarySearch(p.timestamps, timestamp); i < len(p.answers) {
		return p.answers[i]
	}
	return answer{err: errNotAsked}
}

// readPastEnds finds where each log ended at the past times that timesOf gives, oldest first, by looking up record timestamps.
func (c *client) readPastEnds(ctx context.Context, observations []*diagnose.Observation, timesOf func(*diagnose.Observation) []time.Time, ahead time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, inputTime)
	defer cancel()
	probes, times := map[partitionID]*probe{}, make([][]time.Time, len(observations))
	for i, o := range observations {
		times[i] = append(slices.Clip(timesOf(o)), o.At.Add(futureSlack))
		var timestamps []int64
		for _, t := range times[i] {
			timestamps = append(timestamps, t.Add(ahead).UnixMilli())
		}
		for _, p := range readable(o) {
			if shared := probes[p.PartitionID]; shared != nil {
				shared.timestamps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(shared.timestamps, timestamps))))
			} else if p.Log.End > p.Log.Start {
				probes[p.PartitionID] = &probe{timestamps, make([]answer, 0, len(timestamps))}
			}
		}
	}
	c.runProbes(ctx, probes)
	for i, o := range observations {
		for _, p := range readable(o) {
			markPastEnds(o, p, times[i], func(t time.Time) answer { return probes[p.PartitionID].answer(t.Add(ahead).UnixMilli()) })
		}
	}
}

func readable(o *diagnose.Observation) []*diagnose.Partition {
	var parts []*diagnose.Partition
	for _, list := range [][]diagnose.Partition{o.Partitions, o.DeadLetters} {
		for i := range list {
			if list[i].Log != nil {
				parts = append(parts, &list[i])
			}
		}
	}
	return parts
}

func (c *client) runProbes(ctx context.Context, probes map[partitionID]*probe) {
	for range inputRounds {
		asks := map[partitionID]int64{}
		for id, p := range probes {
			if len(p.answers) < len(p.timestamps) {
				asks[id] = p.timestamps[len(p.answers)]
			}
		}
		if len(asks) == 0 {
			return
		}
		for id, found := range c.listOffsets(ctx, readUncommitted, asks) {
			if p := probes[id]; p != nil {
				p.take(found)
			}
		}
	}
}

// markPastEnds takes the last of the times to lie in the future. It keeps no end unless all are known: old ones alone would pass for today's input.
func markPastEnds(o *diagnose.Observation, p *diagnose.Partition, times []time.Time, lookUp func(time.Time) answer) {
	ends := make([]diagnose.Mark, len(times))
	for i, t := range times {
		found := lookUp(t)
		if found.err != nil {
			addGap(o, gap(diagnose.PartInput, "Past offsets of "+quote.Name(p.Topic)+" could not be looked up", found.err, "Describe on the topic"))
			return
		}
		ends[i] = diagnose.Mark{At: t, Offset: found.endOf(p)}
	}
	if past := len(ends) - 1; ends[past].Offset == p.Log.End {
		p.DatedEnds = ends[:past]
		return
	}
	addGap(o, diagnose.Gap{
		Part:   diagnose.PartInput,
		Reason: "Records of " + quote.Name(p.Topic) + " have timestamps in the future, so its input rate is known only from watching.",
		Remedy: "Check the clocks of the producers and of this machine.",
	})
}
