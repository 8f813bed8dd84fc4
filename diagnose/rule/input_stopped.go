package rule

import (
	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var inputStopped = Rule{
	Code:     "input-stopped",
	Signal:   "A topic's input ran without a lull and then ceased, so a lag of zero is not health.",
	Unlike:   "An idle topic; a periodic one, which has had such a lull before.",
	Measures: []Measure{demand},
	Cure:     "Find why the producers stopped.",
	check:    checkInputStopped,
}

func checkInputStopped(q *inquiry) answer {
	if q.InputMayHaveStopped() {
		return open("Input may have stopped. Paste again. If the log end offsets have not risen, ask the topic's owners whether it is meant to be idle.", 0)
	}
	stops := q.Stops()
	if len(stops) == 0 || len(q.Working()) == 0 || len(q.Behind()) > 0 && q.Total().Trend != model.KeepsUp {
		return ruledOut
	}
	q.watch(max(1, min(observation.ShortWatch.Seconds(), model.Several/stops[0].Rate))) // records that keep old timestamps look the same until the end of the log is read again
	f := newFinding(StatusWarn, "No record has been written to %s for %s, so the low lag does not show that all is well.", series(stops, func(s model.Stop) string { return quote.Text(s.Topic) }), span(stops[0].Since))
	for _, s := range firstFew(stops) {
		f.note("%s took %s for at least %s before that, with no such lull.", quote.Text(s.Topic), words.Rate(s.Rate), span(s.Ran))
	}
	f.number("stopped_seconds", stops[0].Since)
	f.number("in_per_second_before", stops[0].Rate)
	f.rival("The producers stop by design, for example between batch jobs or outside working hours.", "Ask the topic's owners, or compare the same hour yesterday.", healthy)
	f.advise("Look at the producers: whether they run, and what errors they log.", "")
	f.avoid("Do not restart or tune the consumers: they have read all there is.")
	return holds(f)
}
