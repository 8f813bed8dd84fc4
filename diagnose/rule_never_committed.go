package diagnose

import "kafkalag/internal/words"

var neverCommitted = rule{
	code:   "never-committed",
	signal: "Assigned partitions hold data and have no commit, long after their owner got them.",
	unlike: "An empty topic; a member that has just started, or is still busy with its other partitions.",
	check:  checkNeverCommitted,
}

func checkNeverCommitted(f *facts, needs *Needs) *Finding {
	var bare []*Partition
	proven := true
	for _, l := range f.working() {
		if l.owner != nil && !f.takesTurns(l) {
			s := f.stallOf(l, only(l.behind, func(p *Partition) bool { return p.Committed == nil }), needs)
			bare, proven = append(bare, s.frozen...), proven && (s.proven || len(s.frozen) == 0)
		}
	}
	if len(bare) == 0 {
		return nil
	}
	// A consumer that began at the end has nothing to commit until a record comes.
	fed := valueOf(inputRate(bare, f.At.Add(-f.quiet), f.At, nil)) > 0
	finding := newFinding(StatusWarn, proven && fed, "The group has no commit on %s, so its lag there is unknown, and a restart would skip or replay the data.", nameAll(bare))
	finding.note("They retain %s, and have had the same owners for at least %s.", words.Count(backlog(bare), "record"), words.Duration(f.quiet))
	finding.number("partitions", float64(len(bare)))
	if !fed {
		finding.Alternative = &Alternative{"The consumers began at the end of the log, and no record has come since.", "See whether a commit follows the next record."}
	} else if !proven {
		finding.Alternative = &Alternative{"It commits very rarely, or is stuck in its first batch.", "See whether the service's output shows recent records."}
	}
	finding.Remedies = []Remedy{{Action: "If auto commit is off, make the code commit after each batch is processed. If the service keeps its offsets elsewhere, nothing is wrong, but Kafka cannot show its lag."}}
	finding.Avoid = []string{"Do not restart it before you know what auto.offset.reset will do."}
	return finding
}
