package history

import (
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// Clear forgets every sample.
func (r *Recorder) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.samples = samples{}
}

// CheckClock forgets every sample if the clock has been set back, since no earlier one can then be placed in time.
func (r *Recorder) CheckClock(now time.Time) {
	if r.Latest().Sub(now) > overtaking {
		r.Clear()
	}
}

// Uncommitted records that partitions were found to have no commit. Call it before Offsets.
func (r *Recorder) Uncommitted(ids []observation.PartitionID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(ids, func(id observation.PartitionID) bool { return r.offsets[id] != nil && len(r.offsets[id].commits) > 0 }) {
		r.startOver()
	}
}

// startOver is for a sign that the group or a topic is no longer the one that was sampled. If the sign is the first thing seen
// after a pause, nothing shows what else happened meanwhile, so all from before the pause goes.
func (r *Recorder) startOver() {
	if len(r.pauses) > 0 && r.lastOffset.Before(r.unbroken) {
		r.forgetUntil(r.unbroken)
		r.offsets, r.lastOffset = nil, time.Time{}
	}
}

// forgetUntil leaves the samples as if the first had been taken at a time. Each partition keeps the commit that stood then.
func (r *Recorder) forgetUntil(t time.Time) {
	if !t.After(r.first) {
		return
	}
	r.first = t
	r.members.forgetUntil(t)
	r.replaced = slices.DeleteFunc(r.replaced, func(a replacedAssignment) bool { return !a.Until.After(t) })
	r.states = slices.DeleteFunc(r.states, func(s observation.StateChange) bool { return !s.At.After(t) })
	r.pauses = slices.DeleteFunc(r.pauses, func(p observation.Pause) bool { return !p.To.After(t) })
	for _, o := range r.offsets {
		o.ends = slices.DeleteFunc(o.ends, func(m mark) bool { return m.at < t.UnixMilli() })
		for len(o.commits) > 1 && o.commits[1].at <= t.UnixMilli() {
			o.commits = o.commits[1:]
		}
	}
}

func (b *Builder) forgetUntil(t time.Time) {
	b.rebalances = slices.DeleteFunc(b.rebalances, func(r observation.Rebalance) bool { return !r.At.After(t) })
	b.lifetimes = slices.DeleteFunc(b.lifetimes, func(l *observation.Lifetime) bool { return !l.Left.IsZero() && !l.Left.After(t) })
	for _, l := range b.lifetimes {
		l.ForgetUntil(t)
	}
}
