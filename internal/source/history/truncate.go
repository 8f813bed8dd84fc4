package history

import (
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// truncate leaves out all that came after a moment.
func truncate(h observation.History, moment time.Time) observation.History {
	if i := slices.IndexFunc(h.Pauses, func(p observation.Pause) bool { return p.To.After(moment) }); i >= 0 {
		h.Unbroken, h.Resolution, h.Pauses = h.From, h.Pauses[i].Resolution, h.Pauses[:i]
		if i > 0 {
			h.Unbroken = h.Pauses[i-1].To
		}
	}
	h.Rebalances = slices.DeleteFunc(slices.Clone(h.Rebalances), func(r observation.Rebalance) bool { return r.At.After(moment) })
	h.States = slices.DeleteFunc(slices.Clone(h.States), func(s observation.StateChange) bool { return s.At.After(moment) })
	h.Stays = slices.DeleteFunc(slices.Clone(h.Stays), func(s observation.Lifetime) bool { return s.Joined.After(moment) })
	for i := range h.Stays {
		s := &h.Stays[i]
		if s.Left.After(moment) {
			s.Left = time.Time{}
		}
		if s.FirstAssigned.After(moment) {
			s.FirstAssigned = time.Time{}
		}
	}
	return h
}

// Reaches gives the latest time up to a moment until which commits were sampled. It is false where the sampling had paused by then.
func (r *Recorder) Reaches(moment time.Time) (time.Time, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := slices.MinFunc([]time.Time{moment, r.lastOffset}, time.Time.Compare)
	for _, p := range r.pauses {
		if p.From.Before(last) && p.To.After(moment) {
			last = p.From
		}
	}
	return last, !r.isPause(moment.Sub(last))
}
