package timeline

import (
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// addHistory adds what the offsets log holds, or what sampling saw.
func (t *Timeline) addHistory(o *observation.Observation) {
	h := o.History
	t.Coverage = Coverage{Exists: h.Source != "", Whole: h.Whole}
	if !h.From.IsZero() {
		t.From = min(0, t.Point(h.From))
	}
	t.addOffsets()
	for _, r := range h.Rebalances {
		t.Rebalances = append(t.Rebalances, Rebalance{t.Point(r.At), r.Members == 0})
	}
	for _, s := range h.Stays {
		t.Lifetimes = append(t.Lifetimes, Lifetime{
			Member: s.Member, Joined: t.Point(s.Joined), Left: t.Point(s.Left), Gone: !s.Left.IsZero(),
			FirstAssigned: t.Point(s.FirstAssigned), LastAssigned: t.Point(s.LastAssigned), Rough: s.Rough,
		})
	}
	t.Changed = list.Max(h.States, Never, func(s observation.StateChange) float64 { return t.Point(s.At) })
	t.indexMembers(t.From)
	if from := min(0, t.Point(h.CommitsFrom)); from > t.From {
		if t.MembersRecordedFor = -t.From; t.Whole {
			t.MembersRecordedFor, t.MembersKnownFor = -Never, -Never
		}
		t.From, t.Whole = from, false
	}
	if t.Looked = o.Watched.Seconds(); h.Source == observation.FromWatching {
		t.allowForPauses(h)
	}
	t.Unbroken = min(0, max(t.From, t.Point(h.Unbroken)))
	if o.At.IsZero() {
		t.NoTrend = "The input shows no fault that goes on, and without the lag it cannot show that a group is healthy."
	}
}

// allowForPauses says how far back the samples show the members and the state.
func (t *Timeline) allowForPauses(h observation.History) {
	resumed := max(t.From, t.Point(h.Unbroken))
	t.Resolution, t.Looked = max(1, h.Resolution.Seconds()), max(t.Looked, -resumed)
	// If the same members are there after a pause, none has left.
	for _, l := range t.Lifetimes {
		if l.Rough {
			t.MembersKnownFor = min(t.MembersKnownFor, -min(max(l.Joined, l.Left), resumed))
		}
	}
}

func (t *Timeline) addOffsets() {
	for parts := range byTopic(t.Partitions) {
		t.addEnds(parts)
		if len(t.Partitions) > WidePartitions {
			estimateUndated(parts)
		}
	}
	for parts := range byTopic(t.DeadLetters) {
		t.addEnds(parts)
	}
	for _, p := range t.Partitions {
		p.Commits = list.Map(p.observed.Commits, func(c observation.Commit) Commit {
			return Commit{At: min(0, t.Point(c.At)), Offset: c.Offset, Within: c.Within.Seconds(), Found: c.Standing}
		})
		if d := p.observed.Deletion; d != nil {
			p.addDeletion(t.Point(d.At), d.Offset)
		}
	}
}

// addDeletion puts a deleted commit before those made since, so that the step from it shows as any other does.
func (p *Partition) addDeletion(at float64, offset *int64) {
	// A topic that was created again loses its commits too, and its log then was empty.
	if p.Ends.At(at) < float64(max(1, observation.ValueOf(offset))) {
		return
	}
	if p.Deleted, p.DeletedOffset = at, offset; offset != nil && len(p.Commits) > 0 && p.Commits[0].At > at {
		p.Commits = slices.Insert(p.Commits, 0, Commit{At: at, Offset: *offset, Found: true})
	}
}

// LastDeletion is when commits of the group were last deleted, with their topic or without, or Never.
func (t *Timeline) LastDeletion() float64 {
	return list.Max(t.Partitions, Never, func(p *Partition) float64 { return t.Point(observation.ValueOf(p.observed.Deletion).At) })
}
