package diagnose

import "kafkalag/internal/words"

var manualAssignment = rule{
	code:     "manual-assignment",
	signal:   "The group has no members and yet commits: its consumers assign partitions themselves, as Flink and Spark do.",
	unlike:   "A group with no consumers.",
	explains: []string{"eager-rebalancing"},
	check:    checkManualAssignment,
}

func checkManualAssignment(f *facts, _ *Needs) *Finding {
	if !f.manual && !f.commitsBetweenEmptyPastes() {
		return nil
	}
	finding := newFinding(StatusOK, cadenceOf(f.History, f.read) > 0, "The consumers assign partitions themselves and use the group only for offsets, so Empty is its normal state.")
	if f.pasted() {
		finding.note("No paste shows a member. %s", f.movement().describe(f.read))
		finding.Alternative = &Alternative{"Members came and went between the pastes, or an operator moved the offsets.", "See whether a job that assigns partitions itself uses this group id."}
	} else {
		finding.note("It has no members, and last committed %s ago.", words.Duration(f.At.Sub(lastCommit(f.read))))
	}
	finding.Avoid = []string{"Do not delete the group or reset its offsets: Kafka allows both while it is Empty."}
	return finding
}

// commitsBetweenEmptyPastes reports whether commits went forward although no paste shows a member.
func (f *facts) commitsBetweenEmptyPastes() bool {
	return f.pasted() && f.Group.State == Empty && len(f.unchanged()) == len(f.Pastes) && f.movement().total(f.read).out > 0
}

// commitsSteadily tells a job from an operator's reset, or from a member that came and went once.
func (m *movement) commitsSteadily() bool {
	moves := 0
	for i := 1; i < len(m.pastes); i++ {
		if m.movementOver(m.pastes[i-1:i+1]).total(m.read).out > 0 {
			moves++
		}
	}
	return moves >= 2
}
