package diagnose

import (
	"slices"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var dlqGrowing = rule{
	code:   "dlq-growing",
	signal: "A topic named as the dead-letter topic of one that the group reads takes over 1% of the input. It is only likely: another group may be writing it.",
	unlike: "Old dead letters.",
	check:  checkDLQGrowing,
}

const (
	deadLetterShare = 0.01
	// fewDeadLetters keeps the odd failure on a quiet topic from being a finding.
	fewDeadLetters = 5
)

func checkDLQGrowing(f *facts, _ *Needs) *Finding {
	var dead []*Partition
	var topics []string
	from := f.At.Add(-minRateSpan)
	for i := range f.DeadLetters {
		if p := &f.DeadLetters[i]; valueOf(inputRate([]*Partition{p}, from, f.At, nil)) > 0 {
			dead, topics = append(dead, p), append(topics, p.Topic)
		}
	}
	failed := valueOf(inputRate(dead, from, f.At, nil))
	handled := max(valueOf(sumFlows(f.loads).in), valueOf(sumFlows(f.loads).out))
	if handled == 0 || failed <= deadLetterShare*handled || failed*minRateSpan.Seconds() < fewDeadLetters || len(f.working()) == 0 {
		return nil
	}
	names := series(slices.Compact(slices.Sorted(slices.Values(topics))), quote.Text)
	finding := newFinding(StatusWarn, false, "Records are failing into %s, so a low lag does not mean that they were processed.", names)
	finding.note("It takes %s, against %s through the group.", words.Rate(failed), words.Rate(handled))
	finding.number("dead_letter_share", failed/handled)
	finding.Alternative = &Alternative{"Another group writes that topic.", "Read the headers of a dead letter, or search the service's log for failures."}
	finding.Remedies = []Remedy{{Action: "Find the error in the dead letters' headers or the service's log, fix it, then replay them.", Cost: "They are processed out of order."}}
	return finding
}
