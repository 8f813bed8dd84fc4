package kafka

import (
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// On a tiered topic, a look-up by time reads a segment and its indexes from remote storage wherever an uploaded one covers that time.
const (
	// tieredDated is how many of a group's partitions there have their age looked up.
	tieredDated = 3
	// tieredLookups for each partition hold the coarse grid of a diagnosis.
	tieredLookups = 10
)

// partTiered is what was left out to spare remote storage.
const partTiered observation.Part = "tiered-storage"

func tieredGap(topic, consequence string) observation.Gap {
	return observation.Gap{Part: partTiered, Reason: "Topic " + quote.Name(topic) + " uses tiered storage, where a look-up by time can read remote segments, so " + consequence + "."}
}

// spareRemote leaves out all but the first few partitions of tiered topics.
func (c *client) spareRemote(o *observation.Observation, parts []*observation.Partition) []*observation.Partition {
	tiered := 0
	return slices.DeleteFunc(parts, func(p *observation.Partition) bool {
		if !c.configs[p.Topic].tiered() {
			return false
		}
		if tiered++; tiered > tieredDated {
			addGap(o, tieredGap(p.Topic, "the age of the lag is looked up for only "+words.Count(tieredDated, "partition")))
		}
		return tiered > tieredDated
	})
}

// spareRemote thins the times of a round evenly, to what is left of the partition's allowance.
func (s *endSearch) spareRemote(p *inputPartition) {
	if !p.tiered {
		return
	}
	slices.SortFunc(p.times, time.Time.Compare)
	wanted := slices.CompactFunc(p.times, time.Time.Equal)
	count := min(len(wanted), max(0, tieredLookups-len(p.DatedEnds)))
	if p.times = nil; count < len(wanted) {
		addGap(s.o, tieredGap(p.Topic, "its past input is known at only "+words.Count(tieredLookups, "time")))
	}
	for i := range count {
		p.times = append(p.times, wanted[(i+1)*len(wanted)/count-1])
	}
}
