package rule

import (
	"fmt"
	"time"

	"kafkalag/diagnose/model"
	"kafkalag/internal/text/words"
)

// An Onset is when the lag began to climb, and what changed then. The summary has the figures.
type Onset struct {
	At     string       `json:"at" jsonschema:"format=date-time"`
	Change model.Change `json:"change" jsonschema:"enum=input,enum=processing,enum=members,enum=none"`
}

// onset fills in the diagnosis, and gives the sentence with a space before it.
func (q *inquiry) onset(d *Diagnosis) string {
	o, found := q.Onset()
	if !found {
		return ""
	}
	d.Onset = &Onset{q.Clock(o.At).UTC().Format(time.RFC3339), o.Change}
	began := " Lag began to climb " + q.when(o.At)
	switch {
	case o.Change == model.InputChanged:
		return began + fmt.Sprintf(", when input rose from %s to %s.", words.Number(o.Before), words.Rate(o.After))
	case o.Change == model.MembersChanged && o.Before == o.After:
		return began + ", when members were replaced."
	case o.Change == model.MembersChanged:
		return began + fmt.Sprintf(", when the group went from %s to %s.", words.Count(int(o.Before), "member"), words.Number(o.After))
	case o.Change == model.ProcessingChanged && o.After == 0:
		return began + fmt.Sprintf(", when commits fell from %s to 0.", words.Rate(o.Before))
	case o.Change == model.ProcessingChanged:
		return began + fmt.Sprintf(", when time per record rose from at most %s ms to %s ms.", words.Number(1000/o.Before), words.Number(1000/o.After))
	}
	return began + ", with no change in input, time per record or members."
}

// DescribeArchive says when Prometheus shows the present backlog to begin, after a space. It is blank where it does not.
func DescribeArchive(t *model.Timeline) string {
	onset, found := t.ArchiveOnset()
	if !found {
		return ""
	}
	source := " Prometheus"
	if t.Archive.Doubtful {
		source += ", whose series may be of another cluster,"
	}
	if onset.Calm == nil {
		return fmt.Sprintf("%s shows a backlog throughout the %s that were read.", source, span(-onset.By))
	}
	calm := t.At.Sub(onset.Calm.At).Seconds()
	when := fmt.Sprintf("%s ago, at %s", span(calm), onset.Calm.At.UTC().Format("2006-01-02 15:04 UTC"))
	switch {
	case !onset.Sharp && onset.By == 0:
		when = "after its last sample, " + span(calm) + " ago"
	case !onset.Sharp:
		when = fmt.Sprintf("between %s and %s ago, a time of which it has no samples", span(calm), span(-onset.By))
	}
	text := fmt.Sprintf("%s shows that the lag began %s.", source, when)
	// If their going caused the lag, the members went first.
	if before, since := t.ArchivedMembers(-calm-2*model.Restart), t.ArchivedMembers(0); before != nil && since != nil && *before != *since {
		text += fmt.Sprintf(" The group had %s before that, and %d at the last sample.", words.Count(*before, "member"), *since)
	}
	return text
}
