package diagnose

import (
	"fmt"
	"slices"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var dataExpired = rule{
	code:     "data-expired",
	signal:   "A commit is below the start of its log, or a consumer logged that its position was: records were deleted unread.",
	unlike:   "A gap of one offset, which is a transaction marker or a commit of the last offset instead of the next.",
	explains: []string{"retention-risk"},
	check:    checkDataExpired,
}

func (p *Partition) expired() int64 {
	if p.Log == nil || p.Committed == nil {
		return 0
	}
	return max(0, p.Log.Start-*p.Committed)
}

func checkDataExpired(f *facts, _ *Needs) *Finding {
	hit := only(f.read, func(p *Partition) bool { return p.expired() > lagThatNeverClears })
	if len(hit) == 0 {
		return f.loggedExpiry()
	}
	var lost int64
	for _, p := range hit {
		lost += p.expired()
	}
	finding := newFinding(StatusError, true, "%s were deleted from %s before the group committed them.", words.Count(lost, "record"), nameAll(hit))
	for _, p := range firstFew(hit) {
		finding.note("On %s the commit is %d and the log starts at %d.", p.name(), *p.Committed, p.Log.Start)
	}
	finding.number("expired_records", float64(lost))
	return adviseOnExpiry(finding, hit[0].Topic)
}

// loggedExpiry finds a consumer whose position had fallen out of the log. One that was moved backwards had been past the end.
func (f *facts) loggedExpiry() *Finding {
	var finding *Finding
	var topic string
	for _, e := range f.logged(LogOutOfRange) {
		p := f.byID[e.PartitionID]
		pastEnd := e.ResetTo != nil && *e.ResetTo <= e.Offset+lagThatNeverClears || p != nil && p.Log != nil && e.Offset > p.Log.End
		if e.Topic == "" || pastEnd || !e.At.IsZero() && f.Logs.ClientsEnd.Sub(e.At) > LogLookBack {
			continue
		}
		if finding == nil {
			finding, topic = newFinding(StatusError, false, "Records were deleted from %s before the group had read them.", quote.Text(e.Topic)), e.Topic
			finding.Alternative = &Alternative{"The position was past the end: the topic was made anew, or lost its tail.", "Compare that offset with the partition's first and last."}
		}
		note := fmt.Sprintf("The log shows that offset %d of %s was out of range.", e.Offset, e.name())
		if e.ResetTo != nil {
			finding.Confidence, finding.Alternative = sure, nil
			note += fmt.Sprintf(" The consumer went on from %d, and so skipped %s.", *e.ResetTo, words.Count(*e.ResetTo-e.Offset, "record"))
		}
		if len(finding.Evidence) < fewNames && !slices.Contains(finding.Evidence, note) {
			finding.note("%s", note)
		}
	}
	if finding == nil {
		return nil
	}
	return adviseOnExpiry(finding, topic)
}

func adviseOnExpiry(finding *Finding, topic string) *Finding {
	finding.Remedies = []Remedy{
		{Action: "Before a consumer next starts, make sure that it falls back to the start of the log (auto.offset.reset=earliest). " +
			"Most clients default to the end, which would skip all that is still retained too."},
		extendRetention(topic),
		{Action: "Tell the data's owners, and replay the lost range from its source if they can."},
	}
	finding.Avoid = []string{neverReset}
	return finding
}
