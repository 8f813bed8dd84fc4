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
	// keptEvents bounds the member lifetimes, rebalances, states and pauses kept for a group: hours of a fast storm.
	keptEvents = 1000
)

// A Recorder keeps the samples of one group, across calls and in bounded memory.
type Recorder struct {
	mu sync.Mutex
	// interval is how often samples are due between calls.
	interval time.Duration
	samples
}

type samples struct {
	members Builder
	states  []observation.StateChange
	group   observation.Group
	// first and last are the times of those samples; unbroken is the first since the last pause.
	first, unbroken, last time.Time
	// resolution is the longest time between two of them since unbroken.
	resolution time.Duration
	pauses     []observation.Pause
	// replaced are oldest first, and complete since assignedFrom.
	replaced     []replacedAssignment
	assignedFrom time.Time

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
	when, epochs := at, 0
	if g.Epoch != nil && r.group.Epoch != nil {
		epochs = int(*g.Epoch) - int(*r.group.Epoch)
	}
	if r.first.IsZero() {
		r.first, when = at, time.Time{} // what the first sample finds happened nobody knows when
	} else if paused {
		r.pauses = append(r.pauses, observation.Pause{From: r.last, To: at, Epochs: epochs, Resolution: r.resolution})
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
	if len(r.pauses) > keptEvents {
		r.forgetUntil(r.pauses[0].To)
	}
	if epochs < 0 { // the group was deleted and created again
		r.startOver()
	}
	if g.Assignor == "" {
		g.Assignor = r.group.Assignor
	}
	r.group, r.last = g, at
}

// follow notes who came, went and was handed partitions. It reports whether a rebalance has ended since the last sample.
func (r *Recorder) follow(at time.Time, g observation.Group) bool {
	rejoined := slices.ContainsFunc(g.Members, r.members.Rejoined) // in a rebalance that began and ended between two samples
	changed := r.members.Roster(at, g.Members)
	classic := g.Epoch == nil
	if classic && g.State != observation.Stable {
		return g.State == observation.Empty && r.group.State != observation.Empty
	}
	settled := classic && (r.group.State != observation.Stable || rejoined)
	for _, m := range g.Members {
		if moved := !r.members.Owns(m.ID, m.Assigned); moved || settled {
			r.reassign(at, m)
			changed = true
		}
	}
	if changed {
		r.trimReplaced()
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
	h.Pauses = slices.DeleteFunc(slices.Clone(r.pauses), func(p observation.Pause) bool { return !p.To.After(from) })
	return h, r.group.Assignor
}
