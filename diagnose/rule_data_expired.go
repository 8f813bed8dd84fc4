package diagnose

import "kafkalag/internal/words"

var dataExpired = rule{
	code:     "data-expired",
	signal:   "A commit is below the start of its log: records were deleted unread.",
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
		return nil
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
	finding.Remedies = []Remedy{
		{Action: "Before a consumer next starts, make sure that it falls back to the start of the log (auto.offset.reset=earliest). " +
			"Most clients default to the end, which would skip all that is still retained too."},
		extendRetention(hit[0].Topic),
		{Action: "Tell the data's owners, and replay the lost range from its source if they can."},
	}
	finding.Avoid = []string{neverReset}
	return finding
}
