package timeline

import (
	"slices"
	"sync"
	"time"

	"kafkalag/diagnose"
)

const (
	// maxPause is the longest time between two looks that still counts as watching.
	maxPause = 3 * time.Second
	// keptEvents bounds the stays, rebalances and states kept for a group: hours of a fast storm.
	keptEvents = 1000
	// keptMarks bounds the commits, and the log ends, kept for a group. Each partition gets its share,
	// which is at least enough for a cadence and at most a few minutes of watching.
	keptMarks, fewestMarks, mostMarks = 30_000, 6, 200
)

// A Recorder keeps the looks that this process took at one group, across calls and in bounded memory.
type Recorder struct {
	mu      sync.Mutex
	members Builder
	states  []diagnose.StateChange
	group   diagnose.Group
	// first and last are the times of those looks; unbroken is the first since the last pause.
	first, unbroken, last time.Time

	marks      map[diagnose.PartitionID]marks
	lastOffset time.Time
	topics     map[string]Topic
}

type marks struct {
	commits []diagnose.Commit
	ends    []diagnose.Mark
}

// Look records the group as it was at a time.
func (r *Recorder) Look(at time.Time, g diagnose.Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at.Before(r.last) {
		return // a concurrent call got here first
	}
	paused := at.Sub(r.last) > maxPause
	when := at
	if r.first.IsZero() {
		r.first, when = at, time.Time{} // what the first look finds happened nobody knows when
	}
	if paused {
		r.unbroken = at
	} else if g.State != r.group.State {
		r.states = lastOf(append(r.states, diagnose.StateChange{At: at, State: g.State}), keptEvents)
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

// follow notes who came, went and was handed partitions. It reports whether a rebalance has ended since the last look.
func (r *Recorder) follow(at time.Time, g diagnose.Group) bool {
	changed := r.members.Roster(at, g.Members)
	classic := g.Epoch == nil
	if classic && g.State != diagnose.Stable {
		return g.State == diagnose.Empty && r.group.State != diagnose.Empty
	}
	settled := classic && r.group.State != diagnose.Stable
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

// Offsets records the commits of all the group's partitions, and the ends of those whose log was read.
func (r *Recorder) Offsets(at time.Time, parts []diagnose.Partition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !at.After(r.lastOffset) {
		return
	}
	if r.marks == nil {
		r.marks = map[diagnose.PartitionID]marks{}
	}
	paused := at.Sub(r.lastOffset) > maxPause
	keep := min(max(keptMarks/max(1, len(parts)), fewestMarks), mostMarks)
	for _, p := range parts {
		m := r.marks[p.PartitionID]
		if p.Committed != nil && (len(m.commits) == 0 || m.commits[len(m.commits)-1].Offset != *p.Committed) {
			commit := diagnose.Commit{Mark: diagnose.Mark{At: at, Offset: *p.Committed}, Standing: paused}
			m.commits = lastOf(append(m.commits, commit), keep)
		}
		if p.Log != nil {
			if len(m.ends) > 0 && p.Log.End < m.ends[len(m.ends)-1].Offset {
				m = marks{commits: lastOf(m.commits, 1)} // the topic was made anew
			}
			m.ends = lastOf(append(m.ends, diagnose.Mark{At: at, Offset: p.Log.End}), keep)
		}
		r.marks[p.PartitionID] = m
	}
	r.lastOffset = at
}

// History gives what was seen since from, and the last assignor that the group named.
func (r *Recorder) History(from time.Time) (diagnose.History, string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from.Before(r.first) {
		from = r.first
	}
	h := r.members.History(from)
	h.Source = diagnose.FromWatching
	if r.unbroken.After(from) {
		h.Unbroken = r.unbroken
	}
	h.States = slices.DeleteFunc(slices.Clone(r.states), func(s diagnose.StateChange) bool { return s.At.Before(from) })
	return h, r.group.Assignor
}

// Marks gives the commits and the ends of a partition that were seen from one time until another.
func (r *Recorder) Marks(id diagnose.PartitionID, from, until time.Time) ([]diagnose.Commit, []diagnose.Mark) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.marks[id]
	commits := slices.DeleteFunc(slices.Clone(m.commits), func(c diagnose.Commit) bool { return c.At.After(until) })
	for len(commits) > 1 && commits[1].At.Before(from) {
		commits = commits[1:]
	}
	return commits, slices.DeleteFunc(slices.Clone(m.ends), func(e diagnose.Mark) bool { return e.At.Before(from) || !e.At.Before(until) })
}

func lastOf[T any](values []T, n int) []T {
	return values[max(0, len(values)-n):]
}
