package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/text/words"
)

var poisonRecord = Rule{
	Code: "poison-record",
	Signal: "Each member that gets a partition dies at the same offset, well inside the poll interval and without working through another backlog. " +
		"Or a log shows failure after failure at one offset.",
	Unlike:   "Members that outlast the poll interval; members that die at varying offsets; partitions that a busy member never reaches.",
	Measures: []Measure{memberLifetime},
	Explains: slices.Concat([]string{"rebalance-storm", "no-consumers", "rebalance-blocked", "unowned-partitions", "idle-members", "stale-offsets"}, symptoms),
	Cure:     "The code must survive that record, or send it to a dead-letter topic.",
	check:    checkPoisonRecord,
}

const (
	// listedCommits is how many frozen commits are given. partition_lag has the rest.
	listedCommits = 12

	crashLogCheck = "See whether the last lines that a consumer logged before it died name the same offset each time."
)

func checkPoisonRecord(q *inquiry) answer {
	if f := q.loggedPoison(); f != nil {
		return holds(f)
	}
	storm, ongoing := q.Storm()
	if !ongoing || storm.End == model.PollTimeout {
		return ruledOut
	}
	frozen, dead, common := q.FatalPartitions(storm)
	if len(frozen) == 0 {
		return ruledOut
	}
	notes, odd := q.oddRecords(frozen)
	lasted := model.Median(model.Map(dead, func(l model.Lifetime) float64 { return l.Held }))
	worked := model.Median(model.Map(dead, model.Lifetime.Worked))
	carriesOn := len(frozen) < len(model.Filter(q.Read, func(p *model.Partition) bool { return p.Log != nil && p.Log.End > 0 }))
	// Members that work through a backlog may never reach some partitions: they last long, or the group has never been otherwise.
	lived := model.Median(model.Map(dead, func(l model.Lifetime) float64 { return l.Length() - l.Held }))
	unreached := 2*len(frozen) > len(q.Read) && (lived > model.Restart || !q.BeganInCalm(storm)) || q.History.Whole && !q.BeganInCalm(storm)
	// So may those that commit a part of another backlog round after round, unless the group had kept up until the first died.
	keptUp := q.BeganInCalm(storm) && model.Most(frozen, 0, (*model.Partition).WaitedAtLeast) <= 2*model.Restart-storm.Start
	unreached = unreached || !keptUp && !q.BacksOff(storm) && slices.ContainsFunc(q.Read, func(p *model.Partition) bool {
		return !slices.Contains(frozen, p) && p.LastMove() > -storm.Calm && p.WaitedAtLeast() > model.Several*storm.Cycle
	})
	busy := 2*len(model.Filter(dead, func(l model.Lifetime) bool { return l.Progressed && !q.CommittedOnlyOnArrival(l) })) > len(dead) && (unreached || q.shortAnyway(storm) || worked > model.Restart)
	diedOnSeveralHosts := slices.ContainsFunc(dead, func(l model.Lifetime) bool { return l.Member.Host != dead[0].Member.Host })
	// Kafka allows any poll interval. Where the ends leave one open, only other partitions that carry on rule it out, and only
	// if the deaths take different times, or neither one partition nor one host has more to do than the rest.
	mayOutlastPoll := !q.Died(storm, dead) && (!carriesOn || lasted >= model.ShortestTimeout-1 && !q.LastedUnalike(dead) && (!q.fewAndOrdinary(frozen) || !diedOnSeveralHosts)) || q.LivedOn(dead)
	if !odd && (!common || busy || mayOutlastPoll) {
		return ruledOut
	}

	f := newFinding(StatusError, "A record at or after the committed offset on %s kills whichever member reads it.", nameAll(frozen))
	f.note("%s died in %s, each after about %s with that partition.", words.Count(len(dead), "member"), span(-storm.Start), span(lasted))
	if carriesOn {
		f.note("The other partitions did not stall.")
	}
	f.note("Committed offsets: %s.", words.Series(model.Map(frozen, func(p *model.Partition) string { return fmt.Sprintf("%d on %s", p.Position(), nameOf(p)) }), listedCommits))
	f.Evidence = append(f.Evidence, notes...)
	f.number("deaths", float64(len(dead)))
	f.number("frozen_partitions", float64(len(frozen)))
	if !odd || !common || !storm.Sure || mayOutlastPoll {
		f.rival("The members die of something else, such as a sink that is down, before they can commit.", crashLogCheck, "rebalance-storm")
	}
	f.Remedies = []Remedy{{Action: "Find the exception in the log of a member that died, and make the service handle that record."}, deadLetter}
	f.avoid("Do not change timeouts or add consumers: each new owner dies too.", neverReset)
	return holds(f)
}

// fewAndOrdinary reports whether the partitions are at most half of all, and none is hot.
func (q *inquiry) fewAndOrdinary(parts []*model.Partition) bool {
	each := func(parts []*model.Partition) float64 {
		return q.InputRate(parts, -model.Deploy, 0).Value / float64(len(parts))
	}
	return 2*len(parts) <= len(q.Read) && each(parts) < model.ClearlyMore*model.ClearlyMore*each(q.Read)
}
