package diagnose

var commitPastEnd = rule{
	code:   "commit-past-end",
	signal: "A commit is beyond the end of its log, also on a second read.",
	unlike: "A race between reading the commit and reading the end.",
	check:  checkCommitPastEnd,
}

func checkCommitPastEnd(f *facts, _ *Needs) *Finding {
	past := only(f.read, func(p *Partition) bool { return p.Log != nil && p.Committed != nil && *p.Committed > p.Log.End })
	if len(past) == 0 {
		return nil
	}
	finding := newFinding(StatusError, true, "The commit on %s is past the end of the log, so its lag means nothing, and records can be skipped.", nameAll(past))
	for _, p := range firstFew(past) {
		finding.note("On %s the commit is %d and the log ends at %d.", p.name(), *p.Committed, p.Log.End)
	}
	if f.pasted() {
		finding.Confidence = likely
		finding.Alternative = &Alternative{"A leader had just changed, and gave an end that was out of date.", "Paste again: the lag will no longer be negative."}
	}
	finding.number("partitions", float64(len(past)))
	finding.Remedies = []Remedy{{
		Action: "Find how it came about: the topic was made anew or lost its tail, offsets were copied from another cluster, or the code commits " +
			"wrong ones. Then, with the consumers stopped, move those commits back to the first record that was not processed.",
		Cost: "Records after that point are processed again.",
	}}
	finding.Avoid = []string{"Do not move them to the end, or restart a consumer that falls back to the end: it would skip what the log holds."}
	return finding
}
