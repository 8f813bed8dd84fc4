package history

import (
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// keptAssigned bounds the partitions in all of a group's replaced assignments.
const keptAssigned = 20_000

// A replacedAssignment is what a member owned Until it was handed other partitions. A Lifetime has only its last.
type replacedAssignment struct {
	MemberID     string
	Since, Until time.Time
	Assigned     []observation.Assignment
}

func (a replacedAssignment) size() int {
	return observation.Member{Assigned: a.Assigned}.PartitionCount()
}

// reassign is Builder.Assign, and keeps what that replaces.
func (r *Recorder) reassign(at time.Time, m observation.Member) {
	if old := r.members.present[m.ID]; !at.IsZero() {
		r.replaced = append(r.replaced, replacedAssignment{m.ID, old.LastAssigned, at, old.Member.Assigned})
	}
	r.members.Assign(at, m.ID, m.Assigned)
}

// trimReplaced drops the oldest that there is no room for.
func (r *Recorder) trimReplaced() {
	room := keptAssigned
	for i, a := range slices.Backward(r.replaced) {
		if room -= max(a.size(), keptAssigned/keptEvents); room < 0 {
			r.replaced, r.assignedFrom = slices.Delete(r.replaced, 0, i+1), a.Until
			return
		}
	}
}

// HistoryAt is History as it stood at a moment. complete is false where the members' assignments of then are no longer known.
func (r *Recorder) HistoryAt(from, moment time.Time) (_ observation.History, complete bool) {
	h, _ := r.History(from)
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range h.Stays {
		l := &h.Stays[i]
		// Under KIP-848 a member keeps its id when it joins again.
		next := slices.IndexFunc(r.replaced, func(a replacedAssignment) bool {
			return a.MemberID == l.Member.ID && a.Until.After(moment) && (l.Left.IsZero() || !a.Until.After(l.Left))
		})
		if next >= 0 {
			l.Member.Assigned, l.LastAssigned = r.replaced[next].Assigned, r.replaced[next].Since
		}
	}
	return truncate(h, moment), !moment.Before(r.assignedFrom)
}
