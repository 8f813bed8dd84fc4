package tuning

import (
	"cmp"
	"fmt"
	"math"

	"kafkalag/internal/words"
)

// loadPercent is how busy consumers are planned to be. The rest drains the backlog that a deploy or a burst leaves.
const loadPercent = 80

func (t *tuner) sizeGroup() {
	rate, source := t.TargetRate, "The target of"
	if rate == 0 {
		rate, source = t.pace.InputRate, "Today's input of"
	}
	if t.speed.upperBound {
		t.warn("Consumers and partitions are not sized, since a storm gives only an upper bound on the time for a record. " +
			"Call again once the group is stable, or pass processing_ms_per_record.")
		return
	}
	if rate == 0 || t.speed.ms == 0 {
		return
	}
	const rounding = 1e-9 // a quotient that is whole must not be pushed up by floating point
	needed := max(1, int(math.Ceil(rate*t.speed.ms/1000*100/loadPercent-rounding)))
	partitions := cmp.Or(t.Partitions, t.pace.Partitions)
	t.plan.ConsumersNeeded, t.plan.PartitionsNeeded = needed, max(needed, partitions)
	t.plan.Capacity = fmt.Sprintf("One consumer does 1000 ÷ %s ms = %s. %s %s at %d%% of capacity takes %s.",
		words.Number(t.speed.ms), words.Rate(1000/t.speed.ms), source, words.Rate(rate), loadPercent, words.Count(needed, "consumer"))
	if partitions > 0 && needed > partitions {
		t.warn("%s cannot keep %s busy. Adding partitions cannot be undone, and it moves keys, which breaks their order. "+
			"If the consumers wait for a sink rather than compute, batch the writes or scale the sink first.", words.Count(partitions, "partition"), words.Count(needed, "consumer"))
	}
}
