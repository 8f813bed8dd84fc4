package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

var sinkFailing = Rule{
	Code:     "sink-failing",
	Signal:   "A log shows, again and again, that the handler cannot reach what it writes to, or is refused by it.",
	Unlike:   "A record that the sink rejects; a few failures while the group goes on; an exporter of metrics or traces that fails.",
	Explains: slices.Concat(codes("scheduled-consumer", "poison-record"), ofBrokenConsumer),
	Cure:     "Restore what the handler writes to.",
	Rivals: []Rival{{
		Cause: "Only some calls fail, or they are not the handler's.", Check: "See whether the committed offsets move.",
		Codes: codes(Healthy, "slow-processing"),
		RuledOut: func(g Group) bool {
			return g.Known.History && (len(g.Stalls) > 0 || g.HaltedFor > 0 || g.State == observation.Empty)
		},
	}},
	Check: checkSinkFailing,
}

func checkSinkFailing(g Group) Answer {
	all := g.Troubles(measure.LongestBackOff, observation.LogSinkFailed)
	if len(all) == 0 {
		return ruledOut
	}
	t := all[0]
	atSameLine := func(kinds ...observation.LogKind) int {
		return list.Count(g.Logged.Of(kinds...), func(e measure.Event) bool {
			return list.Any(t.Events, func(failure measure.Event) bool { return failure.LogPlace == e.LogPlace })
		})
	}
	// Failures at one offset would otherwise be blamed on its record, however brief they are.
	blocks := atSameLine(observation.LogBadRecord, observation.LogRetried, observation.LogBatchRetried) > 0 && len(failingRecords(g)) > 0
	lasts := t.Recurs && len(t.Events) >= repeatedFailures && (t.Lasted >= measure.ShortestFault || !t.Last().Timed())
	dropped := atSameLine(observation.LogSkipped)
	goesOn := t.Consumed && len(g.Stalls) == 0 && g.HaltedFor == 0 && measure.LastCommit(g.Read) > -measure.ShortestFault
	if !blocks && (!lasts || goesOn && dropped == 0) {
		return ruledOut
	}
	f := newFinding(slices.MaxFunc([]Status{StatusError, brokenStatus(g)}, Status.Compare),
		"The consumer retries without success, because its sink is down or refuses writes. No record is at fault.")
	f.noteTrouble(t)
	f.advise("Read that line for the database or the downstream service, and restore it: see that it runs, takes writes, "+
		"and accepts the service's credentials. The consumer then goes on by itself.", "")
	if dropped > 0 {
		f.Message = "The consumer gives up record after record, because its sink is down or refuses writes. No record is at fault."
		f.note("The log shows at least %s given up, which must be replayed.", records(int64(dropped)))
		f.Remedies = slices.Insert(f.Remedies, 0, Remedy{Action: "Stop the consumers until the sink is back, so that no more are given up."})
	}
	f.avoid("Do not add a dead-letter topic or skip a record: every record would go that way.",
		"Do not add consumers: they only add load to the sink.", neverReset)
	return holds(f)
}
