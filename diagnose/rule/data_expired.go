package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var dataExpired = Rule{
	Code:     "data-expired",
	Signal:   "A commit is below the start of its log: records were deleted unread.",
	Unlike:   "A gap of one offset, which is a transaction marker or a commit of the last offset instead of the next.",
	Explains: codes("retention-risk"),
	Cure:     "Deleted records can come back only from their source; more capacity only stops further loss.",
	Check:    checkDataExpired,
}

var positionExpired = Rule{
	Code: dataExpired.Code, Explains: dataExpired.Explains,
	Signal: "Or a consumer logged that its position was.",
	Rivals: []Rival{{
		Cause: "The position was past the end: the topic was recreated, or lost its tail.",
		Check: "Compare that offset with the partition's first and last.", Codes: codes("commit-past-end"),
		RuledOut: func(g Group) bool {
			return list.Any(outOfRange(g), func(e measure.Event) bool { return e.ResetTo != nil })
		},
	}},
	Check: checkPositionExpired,
}

func checkDataExpired(g Group) Answer {
	hit := list.Filter(g.Read, func(p *measure.Partition) bool { return p.Expired > measure.Marker })
	if len(hit) == 0 {
		return ruledOut
	}
	lost := list.Sum(hit, func(p *measure.Partition) int64 { return p.Expired })
	f := newFinding(StatusError, "%s were deleted from %s before the group committed them.", records(lost), Partitions(hit))
	for _, p := range firstFew(hit) {
		f.note("On %s the committed offset is %d and the log start offset is %d.", nameOf(p), *p.Committed, p.Log.Start)
	}
	f.number("expired_records", float64(lost))
	return adviseOnExpiry(f, hit[0].Topic)
}

// outOfRange leaves out a position that was moved backwards, since that had been past the end.
func outOfRange(g Group) []measure.Event {
	all := g.Logged.Of(observation.LogOutOfRange)
	// One that names no partition is all that some clients log. It adds nothing to one that does, or to the cluster's own offsets.
	unnamedTell := len(g.Read) == 0 && !list.Any(all, func(e measure.Event) bool { return e.Topic != "" })
	return list.Filter(all, func(e measure.Event) bool {
		p := g.Partition(e.PartitionID)
		pastEnd := e.ResetTo != nil && *e.ResetTo <= e.Offset+measure.Marker || p != nil && p.Log != nil && e.Offset > p.Log.End
		return (e.Topic != "" || unnamedTell) && !pastEnd && (!e.Timed() || e.BeforeEnd <= measure.LookBack)
	})
}

func checkPositionExpired(g Group) Answer {
	events := outOfRange(g)
	if len(events) == 0 {
		return ruledOut
	}
	if last := events[len(events)-1]; last.Topic == "" {
		f := newFinding(StatusError, "A consumer's position was out of range, so records may have been deleted unread.")
		f.note("The log shows that at %s, and names no partition.", LogLine(last.LogPlace))
		return adviseOnExpiry(f, "TOPIC")
	}
	f := newFinding(StatusError, "A consumer's position on %s was out of range, so records may have been deleted unread.",
		quote.Text(events[0].Topic))
	for _, e := range events {
		note := fmt.Sprintf("The log shows that offset %d of %s was out of range.", e.Offset, partitionName(e.PartitionID))
		if e.ResetTo != nil {
			f.Message = fmt.Sprintf("Records were deleted from %s before the group had read them.", quote.Text(e.Topic))
			note += fmt.Sprintf(" The consumer went on from %d, and so skipped %s.", *e.ResetTo, records(*e.ResetTo-e.Offset))
		}
		if len(f.Evidence) < fewNames && !slices.Contains(f.Evidence, note) {
			f.note("%s", note)
		}
	}
	return adviseOnExpiry(f, events[0].Topic)
}

func adviseOnExpiry(f *Finding, topic string) Answer {
	f.Remedies = []Remedy{
		{Action: "Set auto.offset.reset=earliest. A consumer applies it when it starts, or once its position is out of range. " +
			"Most clients default to latest, which also skips the records still retained."},
		extendRetention(topic),
		{Action: "Tell the data's owners, and replay the lost range from its source if they can."},
	}
	f.avoid(neverReset)
	return holds(f)
}
