package client

import (
	"context"
	"slices"

	"kafkalag/internal/source/parallel"
)

// probesInFlight bounds the memory of the requests that are sent together. It is about a second of a broker's work.
const probesInFlight = 20_000

// A Probe is the timestamps to look up in one partition, and then their answers.
type Probe struct {
	Timestamps []int64
	Answers    []OffsetAnswer
}

// Probes are the look-ups of one round. Groups that read the same partition share its probe.
type Probes map[PartitionID]*Probe

// Add asks for one timestamp of a partition, unless that has been asked for.
func (ps Probes) Add(id PartitionID, timestamp int64) {
	p := ps[id]
	if p == nil {
		p = new(Probe)
		ps[id] = p
	}
	if i, found := slices.BinarySearch(p.Timestamps, timestamp); !found {
		p.Timestamps = slices.Insert(p.Timestamps, i, timestamp)
	}
}

// Answer is for a timestamp that was added.
func (ps Probes) Answer(id PartitionID, timestamp int64) OffsetAnswer {
	i, _ := slices.BinarySearch(ps[id].Timestamps, timestamp)
	return ps[id].Answers[i]
}

// RunProbes sends its ListOffsets requests together. A request may name a partition only once, so the nth request holds the nth timestamp
// of each partition.
func (c *Client) RunProbes(ctx context.Context, ps Probes) {
	var askers [][]PartitionID
	for id, p := range ps {
		p.Answers = make([]OffsetAnswer, len(p.Timestamps))
		for n := range p.Timestamps {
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
			asks := make(map[PartitionID]int64, len(ids))
			for _, id := range ids {
				asks[id] = ps[id].Timestamps[n]
			}
			answers := c.LookUp(ctx, asks)
			for _, id := range ids {
				ps[id].Answers[n] = answers[id]
			}
		})
	}
	parallel.RunAtMost(max(1, inFlight), jobs...)
}
