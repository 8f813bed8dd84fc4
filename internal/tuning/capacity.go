package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// mostConsumers is far beyond any real group. A need above it comes from a wrong unit.
const mostConsumers = 100_000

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
	if t.Live != nil && t.Live.BeyondScaling() != nil && (t.MsPerRecord == 0 || t.found(sinkSaturated) != nil) {
		t.plan.Capacity = fmt.Sprintf("The number of consumers is not sized: the diagnosis is %s, which more of them would not cure.",
			t.Live.BeyondScaling().Code)
		return nil
	}
	if rate == 0 || t.speed.ms == 0 {
		if t.sizeByHeadroom(); t.DrainWithin > 0 {
			t.warn("%s takes a live group with a backlog, and its time per record.", ref.DrainWithin)
		}
		return nil
	}
	const rounding = 1e-9 // a quotient that is whole must not be pushed up by floating point
	needed := max(1, int(math.Ceil(rate*t.speed.ms/1000/measure.PlannedLoad-rounding)))
	fewest, handles := needed, fmt.Sprintf("At %s ms per record, one consumer handles %s.", words.Number(t.speed.ms), words.Rate(1000/t.speed.ms))
	// The measured time is the slowest member's, and members that own different topics cannot share their work.
	if t.speed.measured && t.profile.InputRate > 0 {
		n := t.Live.Group.Needed(rate / t.profile.InputRate)
		if fewest, t.consumers = n.Low, n.Assigned; n.Value != needed {
			needed, handles = n.Value, "Each topic's consumers are sized from their own commit rate."
		}
	}
	if needed > mostConsumers {
		return fmt.Errorf("%s at %s ms per record would need %s; check the units of both numbers",
			words.Rate(rate), words.Number(t.speed.ms), words.Count(needed, "consumer"))
	}
	partitions := cmp.Or(t.Partitions, t.livePartitions)
	t.plan.ConsumersNeeded, t.plan.PartitionsNeeded = needed, max(t.busy(needed), partitions)
	t.plan.Capacity = fmt.Sprintf("%s %s %s needs %s at %d%% load.",
		handles, source, words.Rate(rate), words.Count(needed, t.client.Live.Member), int(100*measure.PlannedLoad))
	if t.consumers = max(t.consumers, needed); t.client.Live.Member != clients.Unnamed.Live.Member {
		t.plan.Capacity += fmt.Sprintf(" "+t.client.Live.Scale+".", min(t.consumers, t.plan.PartitionsNeeded))
	}
	t.sizeForDrain(max(rate, t.profile.InputRate))
	t.timeDrain(max(rate, t.profile.InputRate))
	if partitions > 0 && t.busy(fewest) > partitions {
		t.addPartitions(partitions)
	}
	return nil
}

// busy is how many partitions it takes to give so many consumers work.
func (t *tuner) busy(consumers int) int {
	if t.client.Live.Reads == clients.Shared {
		return 1
	}
	return consumers
}

// judgeTarget goes by what the live group was seen to do, since a time per record says nothing of what its sink can take.
func (t *tuner) judgeTarget() {
	if t.TargetRate == 0 {
		return
	}
	t.plan.Holds = "unknown"
	if t.Live == nil {
		return
	}
	g, target := t.Live.Group, words.Rate(t.TargetRate)
	group := "the group, with its " + words.Count(measure.Readers(g.Working), g.Kind.Live.Member) + ","
	answer := fmt.Sprintf("It is unknown whether %s can take %s: no backlog or burst shows its capacity well enough. "+
		"To measure that, stop it for a minute and run this again while it catches up.", group, target)
	switch g.Holds(t.TargetRate) {
	case measure.Yes:
		t.plan.Holds, answer = "yes", fmt.Sprintf("Yes: %s has handled %s or more.", group, target)
	case measure.No:
		busy := slices.Concat(measure.WithTrend(g.Working, measure.Grows), measure.WithTrend(g.Working, measure.Drains))
		t.plan.Holds, answer = "no", fmt.Sprintf("No: %s cannot take %s. On a backlog, one handles %s.",
			group, target, words.Rate(measure.CapacityOfEach(busy)))
	default:
		if len(t.faults) > 0 {
			answer = fmt.Sprintf("It is unknown whether the group can take %s while it has %s.", target, t.faults[0].Code)
		}
	}
	t.plan.lead = append(t.plan.lead, answer)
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
		t.plan.ConsumersNeeded, t.plan.PartitionsNeeded, t.consumers = needed.High, partitions, needed.High
		t.plan.Capacity += fmt.Sprintf(" So the target of %s needs at most %s.", words.Rate(t.TargetRate), words.Count(needed.High, "consumer"))
		return
	}
	t.plan.Capacity += t.Sprintf(" To learn whether it has enough partitions for the target of %s, pass %s.", words.Rate(t.TargetRate), ref.MsPerRecord)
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
