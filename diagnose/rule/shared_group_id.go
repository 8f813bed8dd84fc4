package rule

import (
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var sharedGroupID = Rule{
	Code:     "shared-group-id",
	Signal:   "Members subscribe to different topics. It is information, unless one subscription's storm rebalances the others.",
	Unlike:   "Several listeners in one service, which is normal and stays information.",
	Measures: []Measure{metadata, memberLifetime},
	Cure:     "Give each service a group of its own.",
	check:    checkSharedGroupID,
}

func checkSharedGroupID(q *inquiry) answer {
	subscriptionOf := func(m observation.Member) string { return series(slices.Sorted(slices.Values(m.Topics)), quote.Text) }
	var storming []string
	if storm, ongoing := q.Storm(); ongoing {
		storming = model.Map(storm.Lifetimes, func(l model.Lifetime) string { return subscriptionOf(l.Member) })
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(model.Map(q.LatestMembers(), subscriptionOf), storming...))))
	if all = model.Filter(all, func(topics string) bool { return topics != "" }); len(all) < 2 {
		return ruledOut
	}
	f := newFinding(StatusOK, "Members read different topics under one group id. That is normal for the listeners of one service.")
	// Under KIP-848 a member whose partitions stay does not notice the others.
	if calm := model.Filter(all, func(topics string) bool { return !slices.Contains(storming, topics) }); q.Group.Type == observation.Classic && len(calm) > 0 && len(calm) < len(all) {
		f = newFinding(StatusWarn, "The members share a group.id, so a rebalance storm in one service also rebalances the members that read %s.", calm[0])
		f.advise("Give each service its own group.id. First stop the service and copy its committed offsets to the new group.", "If the offsets are not copied, the new group replays or skips records.")
	}
	f.note("%s: %s.", words.Count(len(all), "subscription"), series(all, func(topics string) string { return "[" + topics + "]" }))
	return holds(f)
}
