package timeline

import (
	"slices"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// longestLapse is the longest pause in sampling across which commits are still compared. It holds two at the default interval.
const longestLapse = 10 * time.Second

// A Pause is a time in which no sample was taken. What changed during it has the time To, or that of the next reading of commits.
type Pause struct {
	From, To float64
	// Epochs is by how much the epoch rose, in a group that shows one.
	Epochs int
}

func (c *Clock) addPauses(h observation.History) {
	for _, p := range h.Pauses {
		if p.To.Sub(p.From) > longestLapse {
			c.Pauses = append(c.Pauses, Pause{c.Point(p.From), c.Point(p.To), p.Epochs})
		}
	}
}

// PauseAt gives the pause that a time lies in or ends, if there is one. What has such a time may have happened anywhere in it.
func (c Clock) PauseAt(at float64) (Pause, bool) {
	i := slices.IndexFunc(c.Pauses, func(p Pause) bool { return p.From < at && at <= p.To+ClockSlack })
	if i < 0 {
		return Pause{}, false
	}
	return c.Pauses[i], true
}

// SampledBy is a time, or the start of the pause that it lies in or ends.
func (t *Timeline) SampledBy(at float64) float64 {
	if p, paused := t.PauseAt(at); paused && t.spansPauses {
		return p.From
	}
	return at
}

// SampledFrom is a time or, if that lies in a pause, one by which the commits that were made during the pause have been seen.
func (t *Timeline) SampledFrom(at float64) float64 {
	if p, paused := t.PauseAt(at); paused && t.spansPauses {
		return min(0, p.To+ClockSlack)
	}
	return at
}

// SpansPause reports whether commits may have gone unseen between two times, or the first is only when one was noticed.
func (t *Timeline) SpansPause(from, to float64) bool {
	return t.spansPauses && list.Any(t.Pauses, func(p Pause) bool { return p.From < to && from <= p.To+ClockSlack })
}

// Sampled is for how long the group was sampled, or is known not to have changed.
func (t *Timeline) Sampled() float64 {
	if !t.spansPauses {
		return -t.From
	}
	return -t.From - list.Sum(t.Pauses, func(p Pause) float64 { return p.To - max(p.From, t.From) })
}

// resumption is the end of the last pause during which a commit moved or the members changed, or zero.
// Of a pause in which neither happened, all is known.
func resumption(o *observation.Observation) (at time.Time) {
	h := o.History
	if h.Source != observation.FromWatching {
		return at
	}
	ends := []time.Time{at}
	for _, p := range o.Partitions {
		for i, c := range p.Commits {
			// The first runs may have read only the members.
			if c.Standing && (c.Within > longestLapse || i == 0 && c.At.Sub(h.From) > longestLapse) {
				ends = append(ends, c.At)
			}
		}
	}
	for _, p := range h.Pauses {
		changed := list.Any(h.Rebalances, func(r observation.Rebalance) bool { return r.At.Equal(p.To) }) ||
			list.Any(h.Stays, func(l observation.Lifetime) bool { return l.Joined.Equal(p.To) || l.Left.Equal(p.To) })
		if changed && p.To.Sub(p.From) > longestLapse {
			ends = append(ends, p.To)
		}
	}
	at = slices.MaxFunc(ends, time.Time.Compare)
	// A classic group in a storm or a crash loop is empty most of the time, so two runs that both find it so are not enough.
	quiet := list.Filter(h.Pauses, func(p observation.Pause) bool { return p.To.After(at) && p.To.Sub(p.From) > longestLapse })
	if g := o.Group; len(quiet) == 1 && len(g.Members) == 0 && g.Epoch == nil && g.ProtocolType != "" {
		at = quiet[0].To
	}
	if at.After(h.From) && !at.After(o.At) {
		return at
	}
	return time.Time{}
}

// clockJumped reports whether records that were seen before a pause have timestamps from well into it. The clock was then
// set forward, and the pause is not as long as it seems.
func clockJumped(o *observation.Observation) bool {
	return len(o.History.Pauses) > 0 && list.Any(o.Partitions, func(p observation.Partition) bool {
		i := list.Count(p.SeenEnds, func(m observation.Mark) bool { return m.At.Before(o.History.Unbroken) })
		return i > 0 && !p.Postdated && list.Any(p.DatedEnds, func(dated observation.Mark) bool {
			return dated.At.Sub(p.SeenEnds[i-1].At) > longestLapse && dated.Offset < p.SeenEnds[i-1].Offset
		})
	})
}

// since gives an observation as it would be had the sampling begun at a time.
func since(o observation.Observation, from time.Time) *observation.Observation {
	h := &o.History
	h.From, h.Whole = from, false
	h.Pauses = list.Filter(h.Pauses, func(p observation.Pause) bool { return p.To.After(from) })
	h.Rebalances = list.Filter(h.Rebalances, func(r observation.Rebalance) bool { return r.At.After(from) })
	h.States = list.Filter(h.States, func(s observation.StateChange) bool { return s.At.After(from) })
	h.Stays = list.Filter(h.Stays, func(l observation.Lifetime) bool { return l.Left.IsZero() || l.Left.After(from) })
	for i := range h.Stays {
		l := &h.Stays[i]
		l.ForgetUntil(from)
		l.Rough = l.Rough && list.Any(h.Pauses, func(p observation.Pause) bool { return p.To.Equal(l.Joined) || p.To.Equal(l.Left) })
	}
	o.Partitions = list.Map(o.Partitions, func(p observation.Partition) observation.Partition {
		p.SeenEnds = list.Filter(p.SeenEnds, func(m observation.Mark) bool { return !m.At.Before(from) })
		later := list.Filter(p.Commits, func(c observation.Commit) bool { return c.At.After(from) })
		if earlier := p.Commits[:len(p.Commits)-len(later)]; len(earlier) > 0 {
			found := observation.Commit{Mark: observation.Mark{At: from, Offset: earlier[len(earlier)-1].Offset}, Standing: true}
			p.Commits = append([]observation.Commit{found}, later...)
		}
		return p
	})
	return &o
}

// follow makes a timeline the continuation of one that has the earlier samples too. Members that have the same ids and
// partitions on both sides of a pause have not left during it, since one that joins again gets a new id or raises the epoch.
func (t *Timeline) follow(earlier *Timeline) {
	earlier.spansPauses = true
	for _, p := range earlier.Partitions {
		if len(p.Commits) > 0 && p.Commits[0].At > earlier.From+longestLapse.Seconds() {
			p.Commits[0].Found = false // it may have been made just before it was first seen
		}
	}
	t.Earlier, t.LatestMembers, t.Client = earlier, earlier.LatestMembers, earlier.Client
	changes := slices.Concat(earlier.joins, earlier.leaves, list.Map(earlier.Rebalances, func(r Rebalance) float64 { return r.At }))
	changes = list.Filter(changes, func(at float64) bool { return at <= t.From })
	if t.MembersKnownFor >= -t.From {
		t.MembersKnownFor = max(t.MembersKnownFor, -list.Max(changes, earlier.From, list.Itself))
	}
	if len(t.Members) > 0 { // two samples that show none prove nothing of the time between
		t.StableFor = max(t.StableFor, earlier.StableFor)
	}
}
