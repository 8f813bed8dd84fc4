package tuning

import (
	"fmt"
	"slices"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// planRollout puts a stable group before a larger one, since each added consumer causes a rebalance.
func (t *tuner) planRollout() {
	var steps []string
	if len(t.plan.Settings)+len(t.plan.Remove) > 0 {
		steps = append(steps,
			"Review the change, then run the service's own lint and tests.",
			t.deployStep(),
			t.Sprintf("Check that %s. Run %s until it passes.", t.expected(), ref.VerifyFix),
			t.rollback())
	}
	steps = append(steps, t.later...)
	if t.plan.AddPartitions != nil {
		steps = append(steps, "Once the group is stable, review and run the command that adds partitions, or take its alternative. The command cannot be undone.")
	}
	if needed := t.plan.ConsumersNeeded; needed > 0 && (t.Live == nil || needed > len(t.Live.Group.LatestMembers)) {
		step := fmt.Sprintf("With the group stable, run %s. ", words.Count(needed, "consumer"))
		if t.plan.AddPartitions == nil && slices.ContainsFunc(t.plan.Settings, func(s Setting) bool { return s.fault == tooFewConsumers }) {
			step = ""
		}
		steps = append(steps, step+"Watch each member's rate: if it falls as you add consumers, a shared sink is the bottleneck, so scale back.")
	}
	t.plan.Rollout = append(t.plan.Rollout, steps...)
}

func (t *tuner) deployStep() string {
	switch {
	case len(t.plan.Remove) == 0 && list.Count(t.plan.Settings, isInstances) == len(t.plan.Settings):
		return "Deploy it. Only the number of instances changes, and the group rebalances as members join or leave."
	case t.found(rebalanceStorm) != nil:
		return "Deploy it to every member. A rolling deploy is safe, but the rebalance storm continues until the last old member is gone."
	}
	return "Deploy it to every member. A rolling deploy is safe."
}

// expected is what this change should be seen to do.
func (t *tuner) expected() string {
	mends := func(fault string) bool {
		return slices.ContainsFunc(slices.Concat(t.plan.Settings, t.plan.Remove), func(s Setting) bool { return s.fault == fault })
	}
	signs := []string{"each new member starts and joins"}
	if mends(tooFewConsumers) {
		signs = []string{t.Sprintf("the added consumers get partitions (%s)", ref.DescribeGroup)}
	}
	if t.found(rebalanceStorm, DuplicateInstanceID) != nil {
		signs = append(signs, t.Sprintf("that rebalances stop (%s)", ref.GroupHistory))
	}
	if mends(unevenAssignment) {
		signs = append(signs, t.Sprintf("that the partitions are spread evenly (%s)", ref.DescribeGroup))
	}
	if t.plan.Finding != "" {
		signs = append(signs, t.Sprintf("that lag falls (%s)", ref.PartitionLag))
	}
	return words.Series(signs, len(signs))
}

func (t *tuner) rollback() string {
	const revert = "To roll back, revert the change and deploy again."
	if slices.ContainsFunc(t.plan.Settings, func(s Setting) bool { return s.PlainKey == clients.Strategy }) {
		return revert + " Undo assignor changes one deploy at a time: the broker refuses a member that shares no assignor with the group."
	}
	return revert
}
