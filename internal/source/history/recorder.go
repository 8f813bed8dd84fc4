package history

import (
	"slices"
	"sync"
	"time"

	"kafkalag/internal/observation"
)

const (
	// maxPause is the longest time between two samples that still counts as watching.
	maxPause = 3 * time.Second
	// lateness is how much longer than usual a sample may take on a busy broker.
	lateness = time.Second
	// keptEvents bounds the member lifetimes, rebalances and states kept for a group: hours of a fast storm.
	keptEvents = 1000
)

// A Recorder keeps the samples that this process took of one group, across calls and in bounded memory.
type Recorder struct {
	mu      sync.Mutex
	members Builder
	states  []observation.StateChange
	group   observation.Group
	// first and last are the times of those samples; unbroken is the first since the last pause.
	first, unbroken, last time.Time

	// interval is how often samples are due between calls, and resolution the longest time between two since unbroken.
	interval, resolution time.Duration

	offsets    map[observation.PartitionID]*offsets
	lastOffset time.Time
	topics     map[string]Topic
	lastTopics time.Time
}

// Expect says how often the group is sampled from now on, so that the time between two samples is not taken for a pause.
func (r *Recorder) Expect(interval time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.interval = interval
}

// isPause forgives one lost sample, which the resolution then shows.
func (r *Recorder) isPause(between time.Duration) bool {
	return between > max(maxPause, 2*r.interval+lateness)
}

// Members records the group as it was at a time.
func (r *Recorder) Members(at time.Time, g observation.Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at.Before(r.last) {
		return // a concurrent call got here first
	}
	paused := r.isPause(at.Sub(r.last))
	when := at
	if r.first.IsZero() {
		r.first, when = at, time.Time{} // what the first sample finds happened nobody knows when
	}
	r.resolution = max(r.resolution, at.Sub(r.last))
	if paused {
		r.unbroken, r.resolution = at, 0
	} else if g.State != r.group.State {
		r.states = append(r.states[max(0, len(r.states)+1-keptEvents):], observation.StateChange{At: at, State: g.State})
	}
	r.members.Rough = paused
	if r.follow(when, g) && !when.IsZero() {
		r.members.Rebalanced(at, g.Epoch, len(g.Members))
	}
	if until := r.members.forget(keptEvents); until.After(r.first) {
		r.first = until
	}
	if g.Assignor == "" {
		g.Assignor = r.group.Assignor
	}
	r.group, r.last = g, at
}

// follow notes who came, went and was handed partitions. It reports whether a rebalance has ended since the last sample.
func (r *Recorder) follow(at time.Time, g observation.Group) bool {
	changed := r.members.Roster(at, g.Members)
	classic := g.Epoch == nil
	if classic && g.State != observation.Stable {
		return g.State == observation.Empty && r.group.State != observation.Empty
	}
	settled := classic && r.group.State != observation.Stable
	for _, m := range g.Members {
		if moved := !r.members.Owns(m.ID, m.Assigned); moved || settled {
			r.members.Assign(at, m.ID, m.Assigned)
			changed = true
		}
	}
	if classic {
		return changed
	}
	return r.group.Epoch == nil || *r.group.Epoch != *g.Epoch
}

// History gives what was seen since from, and the last assignor that the group named.
func (r *Recorder) History(from time.Time) (observation.History, string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from.Before(r.first) {
		from = r.first
	}
	h := r.members.History(from)
	h.Source, h.Resolution = observation.FromWatching, r.resolution
	if r.unbroken.After(from) {
		h.Unbroken = r.unbroken
	}
	h.States = slices.DeleteFunc(slices.Clone(r.states), func(s observation.StateChange) bool { return s.At.Before(from) })
	return h, r.group.Assignor
}
