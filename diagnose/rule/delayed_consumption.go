package rule

import (
	"kafkalag/diagnose/model"
	"kafkalag/internal/text/words"
)

var delayedConsumption = Rule{
	Code:     "delayed-consumption",
	Signal:   "Every record waits the same time for its commit, as on a retry topic that is read late by design.",
	Unlike:   "A capacity that is only just short, where the wait keeps growing.",
	Measures: []Measure{waitingTime},
	check:    checkDelayedConsumption,
}

func checkDelayedConsumption(q *inquiry) answer {
	delayed := model.Filter(q.Working(), func(a *model.Assignment) bool { return a.Trend == model.Delayed })
	if len(delayed) == 0 {
		return ruledOut
	}
	delay := model.Median(model.Map(delayed, func(a *model.Assignment) float64 { return a.Delay }))
	f := newFinding(StatusOK, "Each record is committed %s after it was written, and that delay does not grow. The service probably reads late by design.", span(delay))
	f.note("On %s, input is %s and commits stay %s behind it.", nameAll(model.PartitionsIn(delayed)), words.Rate(model.Demand(delayed).Value), span(delay))
	f.number("delay_seconds", delay)
	f.rival("The consumers are exactly as fast as the input, and never gain on an old backlog.", "See whether the code waits for a record's timestamp, as a retry topic's listener does.", "too-few-consumers", "slow-processing")
	f.advise("Change nothing if the delay is meant. Alert when records wait longer than that, not on a record count.", "")
	return holds(f)
}
