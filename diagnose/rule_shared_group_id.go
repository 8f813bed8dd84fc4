package diagnose

import (
	"slices"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var sharedGroupID = rule{
	code:   "shared-group-id",
	signal: "Members subscribe to different topics. It is information, unless one subscription's churn rebalances the others.",
	unlike: "Several listeners in one service, which is normal and stays information.",
	check:  checkSharedGroupID,
}

func checkSharedGroupID(f *facts, _ *Needs) *Finding {
	members, s := slices.Clone(f.LatestMembers()), f.ragingStorm()
	churning := map[string]bool{}
	if s != nil {
		for _, stay := range s.stays {
			members, churning[subscriptionOf(stay.Member)] = append(members, stay.Member), true
		}
	}
	var subscriptions []string
	for _, m := range only(members, func(m Member) bool { return len(m.Topics) > 0 }) {
		subscriptions = append(subscriptions, subscriptionOf(m))
	}
	if subscriptions = slices.Compact(slices.Sorted(slices.Values(subscriptions))); len(subscriptions) < 2 {
		return nil
	}
	finding := newFinding(StatusOK, true, "Members read different topics under one group id. That is normal for the listeners of one service.")
	calm := only(subscriptions, func(topics string) bool { return !churning[topics] })
	// Under KIP-848 a member whose partitions stay does not notice the others.
	if f.Group.Type == Classic && len(calm) > 0 && len(calm) < len(subscriptions) {
		finding = newFinding(StatusWarn, true, "The storm of one subscription's members also rebalances those that read %s, because they share the group id.", calm[0])
		finding.Remedies = []Remedy{{
			Action: "Give each service a group id of its own. Stop it and copy its offsets to the new id first.",
			Cost:   "Without the copy, the new group replays or skips its topics.",
		}}
	}
	finding.note("%s: %s.", words.Count(len(subscriptions), "subscription"), series(subscriptions, func(topics string) string { return "[" + topics + "]" }))
	return finding
}

func subscriptionOf(m Member) string {
	return series(slices.Sorted(slices.Values(m.Topics)), quote.Text)
}
