package diagnose

import (
	"fmt"

	"kafkalag/internal/words"
)

var tooFewConsumers = rule{
	code:   "too-few-consumers",
	signal: "Members commit steadily, slower than their input, and are fewer than the partitions.",
	unlike: "A saturated shared sink, where each member's rate fell: more consumers make that worse.",
	check:  checkTooFewConsumers,
}

func checkTooFewConsumers(f *facts, needs *Needs) *Finding {
	g := f.gauge()
	all := g.shortfalls(fewConsumers, needs)
	if len(all) == 0 {
		return nil
	}
	s := all[0]
	needed, partitions := max(s.consumersNeeded(), len(s.members)+1), len(partitionsIn(s.loads))
	finding := g.shortfallFinding(s.short, false, "%s cannot keep up with the input, which takes %d.", words.Count(len(s.members), "consumer"), needed)
	finding.note("They share %s, and each does about %s. The count leaves a fifth of their capacity spare.",
		words.Count(partitions, "partition"), g.rate(*sumFlows(s.short).out/float64(len(s.short))))
	finding.number("consumers_needed", float64(needed))
	finding.Alternative = &Alternative{"A sink that they share is saturated.", "Add one consumer, and call again: the total committed must rise with it."}
	finding.Remedies = append(finding.Remedies, Remedy{Action: fmt.Sprintf("Scale the service to %d consumers.", min(needed, partitions)), Cost: "A rebalance, and more load on the sink."})
	if needed > partitions {
		finding.Remedies = append(finding.Remedies, Remedy{Action: "That is all the partitions allow. Beyond it, make each record cheaper, or add partitions.", Cost: partitionCost})
	}
	f.noteQuotas(finding, needs)
	finding.Avoid = append(finding.Avoid, "Do not hand records to a thread pool behind the poll loop unless commits wait for them: a crash would lose them.")
	return finding
}
