package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

const (
	// mostConsumers is far beyond any real group. A need above it comes from a wrong unit.
	mostConsumers = 100_000
	// longestDrain is the longest time to drain that is worth stating: a year.
	longestDrain = 365 * 24 * time.Hour
)

// AddPartitions is a change to the cluster, for a person to review.
type AddPartitions struct {
	Command     string   `json:"command"`
	Costs       []string `json:"costs"`
	Alternative string   `json:"alternative"`
}

func (t *tuner) sizeGroup() error {
	rate, source := t.TargetRate, "The target of"
	if rate == 0 {
		rate, source = t.profile.InputRate, "The current input of"
	}
	if t.speed.upperBound {
		t.warn("The number of consumers needed is unknown, because a rebalance storm gives only an upper bound on the time per record. "+
			"Run this again once the group is stable, or pass %s.", ref.MsPerRecord)
		return nil
	}
	if t.Live != nil && t.MsPerRecord == 0 && t.Live.BeyondScaling() != nil {
		t.plan.Capacity = fmt.Sprintf("The number of consumers is not sized: the diagnosis is %s, which more of them would not cure.",
			t.Live.BeyondScaling().Code)
		return nil
	}
	if rate == 0 || t.speed.ms == 0 {
		t.sizeByHeadroom()
		return nil
	}
	const rounding = 1e-9 // a quotient that is whole must not be pushed up by floating point
	needed := max(1, int(math.Ceil(rate*t.speed.ms/1000/measure.PlannedLoad-rounding)))
	fewest, handles := needed, fmt.Sprintf("At %s ms per record, one consumer handles %s.", words.Number(t.speed.ms), words.Rate(1000/t.speed.ms))
	// The measured time is the slowest member's, and members that own different topics cannot share their work.
	if t.speed.measured && t.profile.InputRate > 0 {
		n := t.Live.Group.Needed(rate / t.profile.InputRate)
		if fewest = n.Low; n.Value != needed {
			needed, handles = n.Value, "Each topic's consumers are sized from their own commit rate."
		}
	}
	if needed > mostConsumers {
		return fmt.Errorf("%s at %s ms per record would need %s; check the units of both numbers",
			words.Rate(rate), words.Number(t.speed.ms), words.Count(needed, "consumer"))
	}
	partitions := cmp.Or(t.Partitions, t.livePartitions)
	t.plan.ConsumersNeeded, t.plan.PartitionsNeeded = needed, max(needed, partitions)
	t.plan.Capacity = fmt.Sprintf("%s %s %s needs %s at %d%% load.",
		handles, source, words.Rate(rate), words.Count(needed, "consumer"), int(100*measure.PlannedLoad))
	t.timeDrain(max(rate, t.profile.InputRate))
	if partitions > 0 && fewest > partitions {
		t.addPartitions(partitions)
	}
	return nil
}

// sizeByHeadroom answers for a group that keeps up. Its past bursts bound its capacity from below, which is never a reason to add partitions.
func (t *tuner) sizeByHeadroom() {
	if t.Live == nil || t.TargetRate == 0 || t.profile.InputRate == 0 {
		return
	}
	headroom := measure.Headroom(t.Live.Group.Working)
	if headroom == 0 {
		return
	}
	needed := t.Live.Group.Needed(t.TargetRate / t.profile.InputRate)
	t.plan.Capacity = fmt.Sprintf("Past bursts and catch-ups show that the group can handle at least %s times its input of %s.", words.Number(headroom), words.Rate(t.profile.InputRate))
	if partitions := cmp.Or(t.Partitions, t.livePartitions); needed.High <= max(partitions, needed.Low) {
		t.plan.ConsumersNeeded, t.plan.PartitionsNeeded = needed.High, partitions
		t.plan.Capacity += fmt.Sprintf(" So the target of %s needs at most %s.", words.Rate(t.TargetRate), words.Count(needed.High, "consumer"))
		return
	}
	t.plan.Capacity += t.Sprintf(" To learn whether it has enough partitions for the target of %s, pass %s.", words.Rate(t.TargetRate), ref.MsPerRecord)
}

// timeDrain allows for a backlog that stays where it is: one consumer reads the worst partition, however many there are.
func (t *tuner) timeDrain(rate float64) {
	if t.Live == nil {
		return
	}
	lag, worst := t.Live.Group.Lag, int64(0)
	if lag.Total == nil || *lag.Total == 0 {
		return
	}
	for _, row := range lag.Partitions {
		if row.Lag != nil {
			worst = max(worst, *row.Lag)
		}
	}
	each := 1000 / t.speed.ms
	spare := each*float64(t.plan.ConsumersNeeded) - rate
	seconds := max(float64(*lag.Total)/spare, float64(worst)/(each-rate/float64(t.plan.PartitionsNeeded)))
	if spare <= 0 || seconds > longestDrain.Seconds() {
		t.plan.Capacity += fmt.Sprintf(" That would not drain the backlog while input stays at %s.", words.Rate(rate))
		return
	}
	t.plan.DrainSeconds = int64(math.Ceil(seconds))
	t.plan.Capacity += fmt.Sprintf(" With %s to spare, the backlog of %s drains in %s if input is evenly spread.",
		words.Rate(spare), words.Count(*lag.Total, "record"), words.Duration(time.Duration(t.plan.DrainSeconds)*time.Second))
}

func (t *tuner) addPartitions(present int) {
	needed, topic := t.plan.PartitionsNeeded, "TOPIC"
	count := needed
	if name, has := t.busiestTopic(); has > 0 {
		if topic = quote.Shell(name); has < t.livePartitions {
			count = has + needed - present // the group's other topics keep theirs
		}
	}
	t.warn("The group needs %s but has only %s. Adding partitions cannot be undone, and it moves keys, which breaks their order. "+
		"If the consumers mostly wait for a database or another sink, batch the writes or scale that first.", words.Count(needed, "consumer"), words.Count(present, "partition"))
	t.plan.AddPartitions = &AddPartitions{
		Command: fmt.Sprintf(`kafka-topics.sh --bootstrap-server "$KAFKA_BOOTSTRAP_SERVERS" --alter --topic %s --partitions %d`, topic, count),
		Costs: []string{
			"It is irreversible: a topic's partition count can never be lowered.",
			"It moves keys: a key's new records may be read before its old ones, and joins and state that rely on the partitioning break. The backlog stays where it is.",
			fmt.Sprintf("It adds %s, each with its replicas: check your cluster's limit on partitions per broker.", words.Count(needed-present, "partition")),
			"A group with auto.offset.reset=latest can skip the first records of a new partition.",
		},
		Alternative: fmt.Sprintf("Create a new topic with %s, move the producers to it, and let the consumers finish the old one first. That keeps each key's order, and can be undone.",
			words.Count(count, "partition")),
	}
}

// busiestTopic is the one with the most lag, and its partition count. That is zero without a live group.
func (t *tuner) busiestTopic() (string, int) {
	if t.Live == nil {
		return "", 0
	}
	lags, counts := map[string]int64{}, map[string]int{}
	for _, row := range t.Live.Group.Lag.Partitions {
		if counts[row.Topic]++; row.Lag != nil {
			lags[row.Topic] += *row.Lag
		}
	}
	busiest := ""
	for _, topic := range slices.Sorted(maps.Keys(counts)) {
		if busiest == "" || lags[topic] > lags[busiest] {
			busiest = topic
		}
	}
	return busiest, counts[busiest]
}
