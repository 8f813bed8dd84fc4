package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var dataExpired = Rule{
	Code:     "data-expired",
	Signal:   "A commit is below the start of its log, or a consumer logged that its position was: records were deleted unread.",
	Unlike:   "A gap of one offset, which is a transaction marker or a commit of the last offset instead of the next.",
	Measures: []Measure{offsets},
	Explains: []string{"retention-risk"},
	Cure:     "Deleted records can come back only from their source; more capacity only stops further loss.",
	check:    checkDataExpired,
}

func checkDataExpired(q *inquiry) answer {
	hit := model.Filter(q.Read, func(p *model.Partition) bool { return p.Expired() > model.Marker })
	if len(hit) == 0 {
		return q.loggedExpiry()
	}
	lost := model.Sum(hit, (*model.Partition).Expired)
	f := newFinding(StatusError, "%s were deleted from %s before the group committed them.", records(lost), nameAll(hit))
	for _, p := range firstFew(hit) {
		f.note("On %s the committed offset is %d and the log start offset is %d.", nameOf(p), *p.Committed, p.Log.Start)
	}
	f.number("expired_records", float64(lost))
	return adviseOnExpiry(f, hit[0].Topic)
}

// loggedExpiry finds a consumer whose position had fallen out of the log. One that was moved backwards had been past the end.
func (q *inquiry) loggedExpiry() answer {
	events := model.Filter(q.Logged(observation.LogOutOfRange), func(e observation.LogEvent) bool {
		p := q.Partition(e.PartitionID)
		pastEnd := e.ResetTo != nil && *e.ResetTo <= e.Offset+model.Marker || p != nil && p.Log != nil && e.Offset > p.Log.End
		return e.Topic != "" && !pastEnd && (e.At.IsZero() || q.Logs.ClientsEnd.Sub(e.At) <= observation.LogLookBack)
	})
	if len(events) == 0 {
		return ruledOut
	}
	f := newFinding(StatusError, "Records were deleted from %s before the group had read them.", quote.Text(events[0].Topic))
	for _, e := range events {
		note := fmt.Sprintf("The log shows that offset %d of %s was out of range.", e.Offset, partitionName(e.PartitionID))
		if e.ResetTo != nil {
			note += fmt.Sprintf(" The consumer went on from %d, and so skipped %s.", *e.ResetTo, records(*e.ResetTo-e.Offset))
		}
		if len(f.Evidence) < fewNames && !slices.Contains(f.Evidence, note) {
			f.note("%s", note)
		}
	}
	if !slices.ContainsFunc(events, func(e observation.LogEvent) bool { return e.ResetTo != nil }) {
		f.rival("The position was past the end: the topic was recreated, or lost its tail.", "Compare that offset with the partition's first and last.", "commit-past-end")
	}
	return adviseOnExpiry(f, events[0].Topic)
}

func adviseOnExpiry(f *Finding, topic string) answer {
	f.Remedies = []Remedy{
		{Action: "Set auto.offset.reset=earliest. A consumer applies it when it starts, or once its position is out of range. " +
			"Most clients default to latest, which also skips the records still retained."},
		extendRetention(topic),
		{Action: "Tell the data's owners, and replay the lost range from its source if they can."},
	}
	f.avoid(neverReset)
	return holds(f)
}
