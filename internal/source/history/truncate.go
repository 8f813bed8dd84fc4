package history

import (
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// Truncate gives a history as it stood at a moment. A History holds only each member's last assignment, so
// one that was reassigned later is left with none, and complete is then false if it was present at the moment.
func Truncate(h observation.History, moment time.Time) (_ observation.History, complete bool) {
	h.Rebalances = slices.DeleteFunc(slices.Clone(h.Rebalances), func(r observation.Rebalance) bool { return r.At.After(moment) })
	h.States = slices.DeleteFunc(slices.Clone(h.States), func(s observation.StateChange) bool { return s.At.After(moment) })
	h.Stays = slices.DeleteFunc(slices.Clone(h.Stays), func(s observation.Lifetime) bool { return s.Joined.After(moment) })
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

// Reaches gives the latest time up to a moment until which commits were sampled. It is false where the sampling had ended by then.
func (r *Recorder) Reaches(moment time.Time) (time.Time, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lastOffset.Before(moment) {
		return r.lastOffset, !r.isPause(moment.Sub(r.lastOffset))
	}
	return moment, true
}
