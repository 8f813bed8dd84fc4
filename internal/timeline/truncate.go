package timeline

import (
	"slices"
	"time"

	"kafkalag/diagnose"
)

// Truncate gives a history as it stood at a moment. A History holds only each member's last assignment, so
// one that was reassigned later is left with none, and complete is then false if it was present at the moment.
func Truncate(h diagnose.History, moment time.Time) (_ diagnose.History, complete bool) {
	h.Rebalances = slices.DeleteFunc(slices.Clone(h.Rebalances), func(r diagnose.Rebalance) bool { return r.At.After(moment) })
	h.States = slices.DeleteFunc(slices.Clone(h.States), func(s diagnose.StateChange) bool { return s.At.After(moment) })
	h.Stays = slices.DeleteFunc(slices.Clone(h.Stays), func(s diagnose.Stay) bool { return s.Joined.After(moment) })
	complete = true
	for i := range h.Stays {
		s := &h.Stays[i]
		if s.Left.After(moment) {
			s.Left = time.Time{}
		}
		if s.FirstAssigned.After(moment) {
			s.FirstAssigned = time.Time{}
		}
		if s.LastAssigned.After(moment) {
			s.Member.Assigned, s.LastAssigned, complete = nil, s.FirstAssigned, false
		}
	}
	return h, complete
}
