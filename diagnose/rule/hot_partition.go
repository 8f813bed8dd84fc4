package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var hotPartition = Rule{
	Code:     "hot-partition",
	Signal:   "Input is concentrated on the lagging partition, and is more than its owner can do.",
	Unlike:   "A slow member, whose input is like the others'.",
	Measures: []Measure{lagFloor, demand, capacity},
	Cure:     "One partition has one consumer, however many there are: salt or change the key.",
	check:    checkHotPartition,
}

// hotKeyShare is the share of a partition's records from which one key is what makes it hot.
const hotKeyShare = 0.3

func checkHotPartition(q *inquiry) answer {
	return q.judgeShortfalls("hot-partition", func(all []shortfall) *Finding {
		s := all[0]
		hot := model.Map(s.short, s.hotPartitionOf)
		q.needs.Keys = model.IDs(firstFew(hot))
		f := newFinding(StatusError, "Input is concentrated on %s, and one consumer cannot keep up with it.", nameAll(hot))
		spread := Remedy{Action: "Spread the load at the producer: salt the busiest keys, or choose a finer key.", Cost: "Records of one key are no longer in order."}
		for i, p := range firstFew(hot) {
			keys := ""
			if j := slices.IndexFunc(q.Details.Keys, func(k observation.KeySample) bool { return k.PartitionID == p.PartitionID && k.Records > 0 }); j >= 0 {
				sample := q.Details.Keys[j]
				share := float64(sample.Top) / float64(sample.Records)
				keys = fmt.Sprintf(" Its most frequent key (hash %s) has %.0f%% of the last %s.", sample.TopHash, 100*share, words.Count(sample.Records, "record"))
				if sample.TopHash == "" {
					keys = fmt.Sprintf(" %.0f%% of its last %s have no key.", 100*share, words.Count(sample.Records, "record"))
				}
				if i == 0 && (sample.TopHash == "" || share < hotKeyShare) {
					spread = Remedy{Action: "No single key is at fault. Fix the producer's partitioner, or the partition that it names."}
				}
			}
			siblings, _ := s.siblingInput(p)
			f.note("%s receives %s, and the topic's other partitions %s each.%s", nameOf(p), q.rate(s.input[p].Value), q.rate(siblings), keys)
		}
		f.Remedies = []Remedy{spread, {Action: "Or make each record cheaper, for instance by batching the writes to the sink."}}
		f.avoid("Do not add consumers: a partition has only one. More partitions do not split one busy key either.")
		return f
	})
}
