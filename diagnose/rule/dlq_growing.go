package rule

import (
	"maps"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var dlqGrowing = Rule{
	Code:   "dlq-growing",
	Signal: "A topic named as the dead-letter topic of one that the group reads takes over 1% of the input.",
	Unlike: "Old dead letters.",
	Cure:   "Find why the records fail.",
	Rivals: []Rival{{
		Cause: "Another group writes that topic.",
		Check: "Read the headers of a dead letter, or search the service's log for failures.",
		Codes: codes(Healthy),
	}},
	Check: checkDLQGrowing,
}

const (
	deadLetterShare = 0.01
	// fewDeadLetters in a minute keeps the odd failure on a quiet topic from being a finding.
	fewDeadLetters = 5
)

func checkDLQGrowing(g Group) Answer {
	rates := g.Input.DeadLetters
	topics := slices.Sorted(maps.Keys(rates))
	failed := list.Sum(topics, func(topic string) float64 { return rates[topic] })
	handled := max(measure.Demand(g.Working).Value, measure.Capacity(g.Working).Value)
	if handled == 0 || failed <= deadLetterShare*handled || failed*measure.DeadLetterSpan < fewDeadLetters {
		return ruledOut
	}
	f := newFinding(StatusWarn, "Records are failing into %s, so a low lag does not mean that they were processed.",
		series(topics, quote.Text))
	f.note("Dead letters arrive at %s, and the group consumes %s.", words.Rate(failed), words.Rate(handled))
	f.number("dead_letter_share", failed/handled)
	f.advise("Find the error in the dead letters' headers or the service's log, fix it, then replay them.", "They are processed out of order.")
	return holds(f)
}
