package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var sharedGroupID = Rule{
	Code:   "shared-group-id",
	Signal: "Members subscribe to different topics. It is information, unless one subscription's storm rebalances the others.",
	Unlike: "Several listeners in one service, which is normal and stays information.",
	Cure:   "Give each service a group of its own.",
	Check:  checkSharedGroupID,
}

func checkSharedGroupID(g Group) Answer {
	subscriptionOf := func(m observation.Member) string { return series(slices.Sorted(slices.Values(m.Topics)), quote.Text) }
	var storming []string
	if g.Storm != nil {
		storming = list.Map(g.Storm.Departures, func(l measure.Departure) string { return subscriptionOf(l.Member) })
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(list.Map(g.LatestMembers, subscriptionOf), storming...))))
	if all = list.Filter(all, func(topics string) bool { return topics != "" }); len(all) < 2 {
		return ruledOut
	}
	f := newFinding(StatusOK, "Members read different topics under one group id. That is normal for the listeners of one service.")
	// Under KIP-848 a member whose partitions stay does not notice the others.
	others := list.Filter(all, func(topics string) bool { return !slices.Contains(storming, topics) })
	if g.Type == observation.Classic && len(others) > 0 && len(others) < len(all) {
		f = newFinding(StatusWarn, "The members share a group.id, so a rebalance storm in one service also rebalances the members that read %s.",
			others[0])
		f.advise("Give each service its own group.id. First stop the service and copy its committed offsets to the new group.",
			"If the offsets are not copied, the new group replays or skips records.")
	}
	f.note("%s: %s.", words.Count(len(all), "subscription"), series(all, func(topics string) string { return "[" + topics + "]" }))
	return holds(f)
}
