package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

var unownedPartitions = Rule{
	Code:   "unowned-partitions",
	Signal: "The group is Stable, yet a partition of a subscribed topic has no owner.",
	Unlike: "Blank assignments in the middle of a rebalance, or between the two rounds of a cooperative one.",
	Cure:   "Find why the assignor leaves them out.",
	Rivals: []Rival{{
		Cause: "A cooperative rebalance is between its two rounds.",
		Check: "See whether they have an owner in a few minutes.",
		Codes: codes(Healthy, "rebalance-storm"),
		RuledOut: func(g Group) bool {
			return g.Known.EachCommit && (!g.Known.WatchOnly && !g.Known.Scraped || g.Changed == measure.Never)
		},
	}},
	Check: checkUnownedPartitions,
}

func checkUnownedPartitions(g Group) Answer {
	if g.State != observation.Stable || !g.Consumes() || !observation.ShowSubscriptions(g.Members) || len(g.Unowned()) == 0 {
		return ruledOut
	}
	// The second round of a cooperative rebalance begins once the batches in hand are done.
	batch := func(a *measure.Assignment) float64 {
		if a.Lag > 0 && a.Trend == measure.Unknown && a.LastMove < -g.StableFor {
			return g.SilenceLimit(a)
		}
		return 2 * a.Interval
	}
	stable := min(g.StableFor, g.Known.MembersFor)
	if rest := list.Max(g.Working, measure.ShortPause, batch) - stable; rest > 0 {
		return undecided("Partitions have no owner between the two rounds of a cooperative rebalance. See whether they get one.",
			rest).watching(g.shortLook())
	}
	unowned := g.Unowned()
	f := newFinding(StatusWarn, "No member owns %s, so nothing there is read.", Partitions(unowned))
	if measure.Backlog(unowned) > 0 {
		f.Status = StatusError
	}
	f.note("The group has not rebalanced %s, and %s wait there.", g.Lasting(stable), records(measure.Backlog(unowned)))
	f.number("partitions", float64(len(unowned)))
	f.advise("If the partitions are new, the members notice them within metadata.max.age.ms, "+
		"five minutes by default; restarting the group's leader is quicker. "+
		"If they are not new, check the assignor and the members' Describe ACL on the topic.",
		"Set auto.offset.reset=earliest first. With latest, records already in a new partition are skipped.")
	f.avoid(neverReset)
	return holds(f)
}
