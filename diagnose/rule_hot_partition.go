package diagnose

import (
	"fmt"

	"kafkalag/internal/words"
)

var hotPartition = rule{
	code:   "hot-partition",
	signal: "Input is concentrated on the lagging partition, and is more than its owner can do.",
	unlike: "A slow member, whose input is like the others'.",
	check:  checkHotPartition,
}

// hotKeyShare is the share of a partition's records from which one key is what makes it hot.
const hotKeyShare = 0.3

func checkHotPartition(f *facts, needs *Needs) *Finding {
	g := f.gauge()
	var short []load
	var hot []*Partition
	for _, s := range g.shortfalls(hotInput, needs) {
		for _, l := range s.short {
			short, hot = append(short, l), append(hot, g.flows().capacity.hotPartitionOf(l))
		}
	}
	if len(hot) == 0 {
		return nil
	}
	needs.Keys = idsOf(firstFew(hot))
	finding := g.shortfallFinding(short, true, "Input is concentrated on %s, and is more than one consumer can do.", nameAll(hot))
	spread := Remedy{Action: "Spread the load at the producer: salt the busiest keys, or choose a finer key.", Cost: "Records of one key are no longer in order."}
	for i, p := range firstFew(hot) {
		keys := ""
		if sample, read := detailOf(f.Details.Keys, p); read && sample.Records > 0 {
			share := float64(sample.Top) / float64(sample.Records)
			keys = fmt.Sprintf(" Its commonest key (hash %s) has %.0f%% of the last %s.", sample.TopHash, 100*share, words.Count(sample.Records, "record"))
			if sample.TopHash == "" {
				keys = fmt.Sprintf(" %.0f%% of its last %s have no key.", 100*share, words.Count(sample.Records, "record"))
			}
			if i == 0 && (sample.TopHash == "" || share < hotKeyShare) {
				spread = Remedy{Action: "No single key is at fault. Fix the producer's partitioner, or the partition that it names."}
			}
		}
		finding.note("%s takes %s, and its siblings %s each.%s", p.name(), g.rate(g.flows().capacity.input[p]), g.rate(g.flows().capacity.siblingInput(p)), keys)
	}
	finding.Remedies = append(finding.Remedies, spread, Remedy{Action: "Or make each record cheaper, for instance by batching the writes to the sink."})
	finding.Avoid = append(finding.Avoid, "Do not add consumers or partitions: one key stays on one partition, and one partition with one consumer.")
	return finding
}
