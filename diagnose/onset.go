package diagnose

import (
	"fmt"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/clients"
	"kafkalag/internal/text/words"
)

// An Onset is when the lag began to climb, and what changed then. The summary has the figures.
type Onset struct {
	At     string         `json:"at" jsonschema:"format=date-time"`
	Change measure.Change `json:"change" jsonschema:"enum=input,enum=processing,enum=members,enum=none"`
}

// describeOnset fills in the verdict, and gives the sentence with a space before it.
func (v *Verdict) describeOnset(g rule.Group) string {
	o := g.Onset
	if o == nil {
		return ""
	}
	v.Onset = &Onset{g.Time(o.At).UTC().Format(time.RFC3339), o.Change}
	began := " Lag began to climb " + g.When(o.At)
	switch {
	case o.Change == measure.InputChanged:
		return began + fmt.Sprintf(", when input rose from %s to %s.", words.Number(o.Before), words.Rate(o.After))
	case o.Change == measure.MembersChanged && o.Before == o.After:
		return began + ", when members were replaced."
	case o.Change == measure.MembersChanged:
		return began + fmt.Sprintf(", when the group went from %s to %s.", words.Count(int(o.Before), "member"), words.Number(o.After))
	case o.Change == measure.ProcessingChanged && (o.After == 0 || g.SlowLeader != nil || g.Kind.Live.Reads != clients.InTurn):
		where := ""
		if len(o.Partitions) > 0 {
			where = " on " + rule.Partitions(o.Partitions)
		}
		return began + fmt.Sprintf(", when commits%s fell from %s to %s.", where, words.Rate(o.Before), words.Number(o.After))
	case o.Change == measure.ProcessingChanged:
		return began + fmt.Sprintf(", when time per record rose from at most %s ms to %s ms.",
			words.Number(1000/o.Before), words.Number(1000/o.After))
	}
	return began + ", with no change in input, time per record or members."
}

// DescribeArchive says when Prometheus shows the present backlog to begin, after a space. It is blank where it does not.
func DescribeArchive(g *measure.Group) string {
	onset, found := g.ArchiveOnset()
	if !found {
		return ""
	}
	source := " Prometheus"
	if g.Archive.Doubtful {
		source += ", whose series may be of another cluster,"
	}
	if onset.Before == nil {
		return fmt.Sprintf("%s shows a backlog throughout the %s that were read.", source, rule.Span(-onset.By))
	}
	age := g.Now.Sub(onset.Before.At).Seconds()
	when := fmt.Sprintf("%s ago, at %s", rule.Span(age), onset.Before.At.UTC().Format("2006-01-02 15:04 UTC"))
	switch {
	case !onset.Sharp && onset.By == 0:
		when = "after its last sample, " + rule.Span(age) + " ago"
	case !onset.Sharp:
		when = fmt.Sprintf("between %s and %s ago, a time of which it has no samples", rule.Span(age), rule.Span(-onset.By))
	}
	text := fmt.Sprintf("%s shows that the lag began %s.", source, when)
	// If their going caused the lag, the members went first, by up to so many seconds.
	const membersLead = 120
	if before, since := g.ArchivedMembers(-age-membersLead), g.ArchivedMembers(0); before != nil && since != nil && *before != *since {
		text += fmt.Sprintf(" The group had %s before that, and %d at the last sample.", words.Count(*before, "member"), *since)
	}
	return text
}
