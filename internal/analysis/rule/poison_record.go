package rule

import (
	"fmt"
	"maps"
	"slices"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/observation"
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
	// repeatedFailures is more mentions than one failure leaves: a message, an exception and its cause.
	repeatedFailures = 4

	crashLogCheck = "See whether the last lines that a consumer logged before it died name the same offset each time."
)

func checkPoisonRecord(q *inquiry) answer {
	if f := q.loggedPoison(); f != nil {
		return holds(f)
	}
	storm, rages := q.Storm()
	if !rages || storm.End == model.PollTimeout {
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
	busy := 2*len(model.Filter(dead, func(l model.Lifetime) bool { return l.Progressed && !q.CommittedOnlyOnArrival(l) })) > len(dead) && (unreached || q.shortAnyway(storm) || worked > model.Restart)
	diedOnSeveralHosts := slices.ContainsFunc(dead, func(l model.Lifetime) bool { return l.Member.Host != dead[0].Member.Host })
	// Where the timeouts are unknown, the poll interval is ruled out by quick deaths. So it is by other partitions that
	// carry on, if the deaths take different times, or neither one partition nor one host has more to do than the rest.
	mayOutlastPoll := storm.End != model.Closed && storm.End != model.SessionTimeout && lasted >= model.ShortestTimeout-1 &&
		(!carriesOn || !q.LastedUnalike(dead) && (!q.fewAndOrdinary(frozen) || !diedOnSeveralHosts))
	if !odd && (!common || busy || mayOutlastPoll) {
		return ruledOut
	}

	f := newFinding(StatusError, "A record at or after the commit on %s kills whichever member reads it.", nameAll(frozen))
	f.note("%s died there in %s, each after about %s.", words.Count(len(dead), "member"), span(-storm.Start), span(lasted))
	if carriesOn {
		f.note("The other partitions kept up or carried on.")
	}
	f.note("The commits stand at %s.", words.Series(model.Map(frozen, func(p *model.Partition) string { return fmt.Sprintf("%d on %s", p.Position(), nameOf(p)) }), listedCommits))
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

// loggedPoison finds the records on which a log shows a consumer to fail, and which no commit has passed.
func (q *inquiry) loggedPoison() *Finding {
	failures := map[observation.PartitionID][]observation.LogEvent{}
	for _, e := range model.Filter(q.Logged(observation.LogBadRecord), func(e observation.LogEvent) bool { return e.Topic != "" }) {
		// A consumer that fails at another offset has got past this one.
		if earlier := failures[e.PartitionID]; len(earlier) > 0 && earlier[0].Offset != e.Offset {
			delete(failures, e.PartitionID)
		}
		failures[e.PartitionID] = append(failures[e.PartitionID], e)
	}
	var places, evidence []string
	proven := false
	for _, id := range slices.SortedFunc(maps.Keys(failures), observation.PartitionID.Compare) {
		events := failures[id]
		last, p := events[len(events)-1], q.Partition(id)
		waits := p != nil && p.Committed != nil && p.Log != nil && *p.Committed <= last.Offset && last.Offset < p.Log.End
		repeats := len(events) >= repeatedFailures && (last.At.IsZero() || q.Logs.ClientsEnd.Sub(last.At).Seconds() <= model.Deploy)
		switch {
		case waits && (repeats || last.Offset-*p.Committed <= model.DefaultBatch && p.WaitedAtLeast() >= model.ShortestFault && q.Live()):
			proven = true
			evidence = append(evidence, fmt.Sprintf("The commit on %s stands at %d, with %s waiting.", nameOf(p), *p.Committed, records(p.Unread())))
		case !repeats || p != nil && p.Committed != nil && !waits || p == nil && !q.LagIsPartial():
			continue
		}
		places = append(places, fmt.Sprintf("offset %d of %s", last.Offset, partitionName(id)))
		evidence = append(evidence, fmt.Sprintf("The log shows at least %s at %s.", words.Count(len(events), "failure"), places[len(places)-1]))
	}
	if len(places) == 0 {
		return nil
	}
	f := newFinding(StatusError, "The consumer cannot get past the record at %s: it fails on it each time.", words.Series(places, fewNames))
	f.Evidence = evidence[:min(len(evidence), 2*fewNames)]
	f.number("frozen_partitions", float64(len(places)))
	// Where other partitions are behind too, whatever fails may fail for every record.
	if !proven || len(places) > 1 || slices.ContainsFunc(q.Read, func(p *model.Partition) bool {
		return p.Unread() > model.DefaultBatch && failures[p.PartitionID] == nil
	}) {
		f.rival("Every record would fail, because a sink or a schema registry is down, or the deserializer is the wrong one.", "Read the exception in the log.", "group-stalled")
	}
	f.Remedies = []Remedy{{Action: "Read the exception in the log, and make the service handle that record. In Spring, a failure to deserialize takes an ErrorHandlingDeserializer."}, deadLetter}
	f.avoid("Do not change timeouts or add consumers: each new owner fails too.", neverReset)
	return f
}
