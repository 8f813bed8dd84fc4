package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var inputStopped = Rule{
	Code:   "input-stopped",
	Signal: "A topic's input ran without a pause and then ceased, so a lag of zero is not health.",
	Unlike: "An idle topic; a periodic one, which has had such a pause before.",
	Cure:   "Find why the producers stopped.",
	Rivals: []Rival{{
		Cause: "The producers stop by design, for example between batch jobs or outside working hours.",
		Check: "Ask the topic's owners, or compare the same hour yesterday.",
		Codes: codes(Healthy),
	}},
	Check: checkInputStopped,
}

func checkInputStopped(g Group) Answer {
	if g.Input.MayHaveStopped {
		return undecided("Input may have stopped. Look again. If the log end offsets have not risen, "+
			"ask the topic's owners whether it is meant to be idle.", 0)
	}
	stops := g.Input.Stops
	if len(stops) == 0 || len(g.Working) == 0 || len(g.Behind) > 0 && g.Total.Trend != measure.KeepsUp {
		return ruledOut
	}
	topics := series(stops, func(s measure.Stop) string { return quote.Text(s.Topic) })
	f := newFinding(StatusWarn, "No record has been written to %s for %s, so the low lag does not show that all is well.",
		topics, Span(stops[0].Since))
	for _, s := range firstFew(stops) {
		f.note("%s took %s for at least %s before that, with no such pause.", quote.Text(s.Topic), words.Rate(s.Rate), Span(s.Ran))
	}
	f.number("stopped_seconds", stops[0].Since)
	f.number("in_per_second_before", stops[0].Rate)
	f.advise("Look at the producers: whether they run, and what errors they log.", "")
	f.avoid("Do not restart or tune the consumers: they have read all there is.")
	return holds(f).watching(stops[0].Unconfirmed)
}
