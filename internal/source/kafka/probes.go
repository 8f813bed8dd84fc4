package kafka

import (
	"context"
	"slices"

	"kafkalag/internal/source/parallel"
)

// probesInFlight bounds the memory of the requests that are sent together. It is about a second of a broker's work.
const probesInFlight = 20_000

// A probe is the timestamps to look up in one partition, and then their answers.
type probe struct {
	timestamps []int64
	answers    []answer
}

// probes are the look-ups of one round. Groups that read the same partition share its probe.
type probes map[partitionID]*probe

func (ps probes) add(id partitionID, timestamp int64) {
	p := ps[id]
	if p == nil {
		p = new(probe)
		ps[id] = p
	}
	if i, found := slices.BinarySearch(p.timestamps, timestamp); !found {
		p.timestamps = slices.Insert(p.timestamps, i, timestamp)
	}
}

// answer is for a timestamp that was added.
func (ps probes) answer(id partitionID, timestamp int64) answer {
	i, _ := slices.BinarySearch(ps[id].timestamps, timestamp)
	return ps[id].answers[i]
}

// runProbes sends its requests together. One may name a partition only once, so the nth holds the nth timestamp of each.
func (c *client) runProbes(ctx context.Context, ps probes) {
	var askers [][]partitionID
	for id, p := range ps {
		p.answers = make([]answer, len(p.timestamps))
		for n := range p.timestamps {
			if n == len(askers) {
				askers = append(askers, nil)
			}
			askers[n] = append(askers[n], id)
		}
	}
	var jobs []func()
	inFlight, room := 0, probesInFlight
	for n, ids := range askers {
		if room -= len(ids); room >= 0 {
			inFlight++
		}
		jobs = append(jobs, func() {
			asks := make(map[partitionID]int64, len(ids))
			for _, id := range ids {
				asks[id] = ps[id].timestamps[n]
			}
			answers := c.listOffsets(ctx, readUncommitted, asks)
			for _, id := range ids {
				ps[id].answers[n] = answers[id]
			}
		})
	}
	parallel.RunAtMost(max(1, inFlight), jobs...)
}
