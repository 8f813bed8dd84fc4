package diagnose

import "kafkalag/internal/words"

var neverCommitted = rule{
	code:   "never-committed",
	signal: "Assigned partitions hold data and have no commit, long after their owner got them.",
	unlike: "An empty topic; a member that has just started, or is still busy with its other partitions.",
	check:  checkNeverCommitted,
}

const noCommit = "The group has no commit on %s, so its lag there is unknown, and a restart would skip or replay the data."

func checkNeverCommitted(f *facts, needs *Needs) *Finding {
	if f.pasted() {
		return f.movement().neverCommitted()
	}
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
	finding := newFinding(StatusWarn, proven && fed, noCommit, nameAll(bare))
	finding.note("They retain %s, and have had the same owners for at least %s.", words.Count(backlog(bare), "record"), words.Duration(f.quiet))
	finding.number("partitions", float64(len(bare)))
	if !fed {
		finding.Alternative = &Alternative{"The consumers began at the end of the log, and no record has come since.", "See whether a commit follows the next record."}
	} else if !proven {
		finding.Alternative = &Alternative{"It commits very rarely, or is stuck in its first batch.", "See whether the service's output shows recent records."}
	}
	return adviseCommitting(finding)
}

// neverCommitted takes times: without them, nothing tells a member that has just started.
func (m *movement) neverCommitted() *Finding {
	var bare []*Partition
	for _, l := range only(m.lagging(), func(l load) bool { return l.owner != nil && !m.inTurns(l) }) {
		bare = append(bare, only(l.behind, func(p *Partition) bool {
			before, now := m.pastes[0].offset(p.PartitionID), m.pastes[len(m.pastes)-1].offset(p.PartitionID)
			return p.Committed == nil && before.End != nil && valueOf(now.End) > *before.End
		})...)
	}
	if len(bare) == 0 || m.span < frozenWithoutCadence {
		return nil
	}
	finding := newFinding(StatusWarn, false, noCommit, nameAll(bare))
	finding.note("They took records and had the same owners in the %s between the pastes.", words.Duration(m.span))
	finding.Alternative = &Alternative{"It commits very rarely, or is stuck in its first batch.", "See whether the service's output shows recent records."}
	return adviseCommitting(finding)
}

func adviseCommitting(finding *Finding) *Finding {
	finding.Remedies = []Remedy{{Action: "If auto commit is off, make the code commit after each batch is processed. If the service keeps its offsets elsewhere, nothing is wrong, but Kafka cannot show its lag."}}
	finding.Avoid = []string{"Do not restart it before you know what auto.offset.reset will do."}
	return finding
}
