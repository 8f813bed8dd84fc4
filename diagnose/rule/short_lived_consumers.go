package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var shortLivedConsumers = Rule{
	Code: "short-lived-consumers",
	Signal: "Member after member joins from one host, commits, and leaves within seconds, " +
		"and the number in Java's default client id only rises.",
	Unlike:   "A process that restarts, whose numbers begin again; members that fail before they commit.",
	Explains: slices.Concat(codes("rebalance-storm"), rebalanceStorm.Explains),
	Cure:     "The code must keep one consumer open.",
	Rivals: []Rival{{
		Cause: "An error closes the consumer, and the process makes another.",
		Check: "See whether its log has an exception before each new member.",
		Codes: codes("rebalance-storm"),
	}},
	Check: checkShortLivedConsumers,
}

func checkShortLivedConsumers(g Group) Answer {
	fresh := observation.ValueOf(g.Storm).FreshConsumers
	if len(fresh) == 0 {
		return ruledOut
	}
	lasted := list.Median(fresh, measure.Departure.Length)
	f := newFinding(stormStatus(g),
		"The service makes a new consumer for each request or task. Each one rebalances the group as it joins and as it leaves.")
	f.note("%s lasted about %s each, from %s to %s.", words.Count(len(fresh), "member"), Span(lasted),
		memberName(fresh[len(fresh)-1].Member), memberName(fresh[0].Member))
	f.number("member_lasted_seconds", lasted)
	f.advise("Make one consumer when the service starts, and keep it polling. For a single read, use assign() with no group.", "")
	f.avoid("Do not change timeouts or add consumers: neither ends these members.", neverReset)
	return holds(f)
}
