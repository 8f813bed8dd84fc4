package rule

import (
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/text/words"
)

var shortLivedConsumers = Rule{
	Code:     "short-lived-consumers",
	Signal:   "Member after member joins from one host, commits, and leaves within seconds, and the number in Java's default client id only rises.",
	Unlike:   "A process that restarts, whose numbers begin again; members that fail before they commit.",
	Measures: []Measure{memberLifetime},
	Explains: slices.Concat([]string{"rebalance-storm"}, rebalanceStorm.Explains),
	Cure:     "The code must keep one consumer open.",
	check:    checkShortLivedConsumers,
}

func checkShortLivedConsumers(q *inquiry) answer {
	storm, ongoing := q.Storm()
	fresh := q.FreshConsumers(storm)
	if !ongoing || len(fresh) == 0 {
		return ruledOut
	}
	lasted := model.Median(model.Map(fresh, model.Lifetime.Length))
	f := newFinding(q.stormStatus(storm), "The service makes a new consumer for each request or task. Each one rebalances the group as it joins and as it leaves.")
	f.note("%s lasted about %s each, from %s to %s.", words.Count(len(fresh), "member"), span(lasted), memberName(fresh[len(fresh)-1].Member), memberName(fresh[0].Member))
	f.number("member_lasted_seconds", lasted)
	f.rival("An error closes the consumer, and the process makes another.", "See whether its log has an exception before each new member.", "rebalance-storm")
	f.advise("Make one consumer when the service starts, and keep it polling. For a single read, use assign() with no group.", "")
	f.avoid("Do not change timeouts or add consumers: neither ends these members.", neverReset)
	return holds(f)
}
