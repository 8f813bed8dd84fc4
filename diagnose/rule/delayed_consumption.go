package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/text/words"
)

var delayedConsumption = Rule{
	Code:   "delayed-consumption",
	Signal: "Every record waits the same time for its commit, as on a retry topic that is read late by design.",
	Unlike: "A capacity that is only just short, where the wait keeps growing.",
	Rivals: []Rival{{
		Cause: "The consumers are exactly as fast as the input, and never gain on an old backlog.",
		Check: "See whether the code waits for a record's timestamp, as a retry topic's listener does.",
		Codes: codes("too-few-consumers", "slow-processing"),
	}},
	Check: checkDelayedConsumption,
}

func checkDelayedConsumption(g Group) Answer {
	delayed := measure.WithTrend(g.Working, measure.Delayed)
	if len(delayed) == 0 {
		return ruledOut
	}
	delay := list.Median(delayed, func(a *measure.Assignment) float64 { return a.Delay })
	f := newFinding(StatusOK, "Each record is committed %s after it was written, and that delay does not grow. "+
		"The service probably reads late by design.", Span(delay))
	f.note("On %s, input is %s and commits stay %s behind it.", Partitions(measure.PartitionsIn(delayed)),
		words.Rate(measure.Demand(delayed).Value), Span(delay))
	f.number("delay_seconds", delay)
	f.advise("Change nothing if the delay is meant. Alert when records wait longer than that, not on a record count.", "")
	return holds(f)
}
