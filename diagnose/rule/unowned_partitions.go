package rule

import (
	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
)

var unownedPartitions = Rule{
	Code:     "unowned-partitions",
	Signal:   "The group is Stable, yet a partition of a subscribed topic has no owner.",
	Unlike:   "Blank assignments in the middle of a rebalance, or between the two rounds of a cooperative one.",
	Measures: []Measure{metadata},
	Cure:     "Find why the assignor leaves them out.",
	check:    checkUnownedPartitions,
}

func checkUnownedPartitions(q *inquiry) answer {
	if q.Group.State != observation.Stable || !q.Consumes() || !observation.ShowSubscriptions(q.Group.Members) || len(q.Unowned()) == 0 {
		return ruledOut
	}
	// The second round of a cooperative rebalance begins once the batches in hand are done.
	batch := func(a *model.Assignment) float64 {
		if a.Lag > 0 && a.Trend == model.Unknown && a.LastMove() < -q.Stable() {
			return a.SilenceLimit()
		}
		return 2 * a.Interval
	}
	if rest := model.Most(q.Working(), model.Hiccup, batch) - q.Stable(); rest > 0 {
		q.watch(observation.ShortWatch.Seconds())
		return open("Partitions have no owner between the two rounds of a cooperative rebalance. See whether they get one.", rest)
	}
	unowned := q.Unowned()
	f := newFinding(StatusWarn, "No member owns %s, so nothing there is read.", nameAll(unowned))
	if model.Backlog(unowned) > 0 {
		f.status = StatusError
	}
	f.note("The group has not rebalanced %s, and %s wait there.", q.lasting(q.Stable()), records(model.Backlog(unowned)))
	f.number("partitions", float64(len(unowned)))
	if q.Snapshots || q.Brief() && !q.Snapshots && q.Changed > model.Never {
		f.rival("A cooperative rebalance is between its two rounds.", "See whether they have an owner in a few minutes.", healthy, "rebalance-storm")
	}
	f.advise("If the partitions are new, the members notice them within metadata.max.age.ms, five minutes by default; restarting the group's leader is quicker. "+
		"If they are not new, check the assignor and the members' Describe ACL on the topic.",
		"Set auto.offset.reset=earliest first. With latest, records already in a new partition are skipped.")
	f.avoid(neverReset)
	return holds(f)
}
