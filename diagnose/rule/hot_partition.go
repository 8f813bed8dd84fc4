package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const hot growthCause = "hot-partition"

var hotPartition = Rule{
	Code:   string(hot),
	Signal: "Input is concentrated on the lagging partition, and is more than its owner can do.",
	Unlike: "A slow member, whose input is like the others'.",
	Cure:   "One partition has one consumer, however many there are: salt or change the key.",
	Rivals: hot.withCommonRivals(),
	Check:  checkHotPartition,
}

// hotKeyShare is the share of a partition's records from which one key is what makes it hot.
const hotKeyShare = 0.3

func checkHotPartition(g Group) Answer {
	parts := list.Map(hot.in(g), func(s measure.Shortfall) *measure.Partition { return s.Hot })
	return hot.checkGrowingLag(g, func(all []measure.Shortfall) *Finding {
		f := newFinding(StatusError, "Input is concentrated on %s, and one consumer cannot keep up with it.", Partitions(parts))
		spread := Remedy{
			Action: "Spread the load at the producer: salt the busiest keys, or choose a finer key.",
			Cost:   "Records of one key are no longer in order.",
		}
		for i, s := range firstFew(all) {
			keys, oneKey := describeKeys(g, s.Hot)
			if i == 0 && keys != "" && !oneKey {
				spread = Remedy{Action: "No single key is at fault. Fix the producer's partitioner, or the partition that it names."}
			}
			f.note("%s receives %s, and the topic's other partitions %s each.%s", nameOf(s.Hot),
				g.Rate(s.Input[s.Hot].Value), g.Rate(s.Siblings), keys)
		}
		f.Remedies = []Remedy{spread, {Action: "Or make each record cheaper, for instance by batching the writes to the sink."}}
		f.avoid("Do not add consumers: a partition has only one. More partitions do not split one busy key either.")
		return f
	}).needing(observation.Needs{Keys: measure.IDs(firstFew(parts))})
}

// describeKeys is blank where none were read. oneKey is true where one of them makes the partition hot.
func describeKeys(g Group, p *measure.Partition) (text string, oneKey bool) {
	for _, sample := range g.Details.Keys {
		share, count := float64(sample.Top)/float64(sample.Records), words.Count(sample.Records, "record")
		switch {
		case sample.PartitionID != p.PartitionID || sample.Records == 0:
		case sample.TopHash == "":
			return fmt.Sprintf(" %.0f%% of its last %s have no key.", 100*share, count), false
		default:
			return fmt.Sprintf(" Its most frequent key (hash %s) has %.0f%% of the last %s.", sample.TopHash, 100*share, count), share >= hotKeyShare
		}
	}
	return "", false
}
