package model

import (
	"slices"

	"kafkalag/internal/observation"
)

// nominalPause is how far apart pastes without times are put. Only their order means anything.
const nominalPause = Restart

// addPastes adds each paste as a sample. It shows where commits stood and who was there, and not since when.
func (t *Timeline) addPastes() {
	t.Snapshots, t.Timed = true, !t.At.IsZero()
	for _, p := range t.Read {
		p.firstUnread = Never
	}
	present := map[string]int{}
	var before float64
	for i, paste := range t.Pastes {
		at := float64(i+1-len(t.Pastes)) * nominalPause
		if t.Timed {
			at = min(0, t.ago(paste.At))
		}
		if i == 0 {
			t.From, before = at, at
		} else if changedSince(paste, t.Pastes[i-1]) {
			t.rebalances = append(t.rebalances, at)
		}
		for _, row := range paste.Offsets {
			t.addRow(row, at, at-before)
		}
		t.addRoster(present, paste, at, slices.ContainsFunc(t.Pastes[:i], listsAll))
		before = at
	}
	for _, p := range t.Read {
		if p.setEnds(p.ends); p.Log != nil && len(p.ends) == 0 {
			p.ends = curve{{0, float64(p.Log.End)}}
		}
	}
}

func (t *Timeline) addRow(row observation.PastedOffset, at, within float64) {
	p := t.byID[row.PartitionID]
	if p == nil {
		return
	}
	if row.End != nil {
		p.ends = append(p.ends, point{at, float64(*row.End)})
	}
	if row.Committed != nil {
		isFirst := len(p.commits) == 0 && len(p.ends) > 1 // an earlier paste showed none
		p.commits = append(p.commits, commit{at: at, offset: *row.Committed, within: within, undated: !isFirst})
	}
}

// addRoster takes a member for new only if an earlier paste listed all, since the table of offsets leaves out idle ones.
func (t *Timeline) addRoster(present map[string]int, paste observation.Paste, at float64, arrivalsShow bool) {
	if listsAll(paste) {
		for id, i := range present {
			if lacks(paste, id) {
				t.lifetimes[i].Left, t.lifetimes[i].Gone = at, true
				delete(present, id)
			}
		}
	}
	for _, id := range paste.Members {
		if _, known := present[id]; !known {
			l := Lifetime{Member: observation.Member{ID: id}, Joined: Never, Rough: true, firstAssigned: Never, lastAssigned: Never}
			if arrivalsShow {
				l.Joined = at
			}
			present[id], t.lifetimes = len(t.lifetimes), append(t.lifetimes, l)
		}
	}
}

func listsAll(p observation.Paste) bool {
	return p.MemberCount != nil && *p.MemberCount == len(p.Members)
}

func lacks(p observation.Paste, member string) bool {
	if !listsAll(p) {
		return false
	}
	_, listed := slices.BinarySearch(p.Members, member)
	return !listed
}

// changedSince reports whether a paste shows signs of a rebalance since an earlier one.
func changedSince(p, earlier observation.Paste) bool {
	if p.State == "" || earlier.State == "" {
		return false
	}
	gone := func(from, in observation.Paste) bool {
		return slices.ContainsFunc(from.Members, func(id string) bool { return lacks(in, id) })
	}
	return p.State != earlier.State || gone(earlier, p) || gone(p, earlier) || slices.ContainsFunc(p.Offsets, func(row observation.PastedOffset) bool {
		i, found := slices.BinarySearchFunc(earlier.Offsets, row.PartitionID, observation.PastedOffset.Compare)
		return found && earlier.Offsets[i].Owner != row.Owner
	})
}

// SameMembersFor is how long the group is known to have had its present state and members. A classic group does not
// record when a rebalance begins, so that is known only from looking.
func (t *Timeline) SameMembersFor() float64 {
	switch {
	case t.Snapshots && !listsAll(t.Pastes[0]):
		return 0
	case t.Sampled:
		return min(t.Stable(), -t.ago(t.History.Unbroken))
	case t.Snapshots || t.Group.Type == observation.Consumer:
		return t.Stable()
	}
	return min(t.Stable(), t.Watched.Seconds())
}

// IdleMembers counts those that own no partition. It is false where some may not show.
func (t *Timeline) IdleMembers() (idle int, all bool) {
	if t.Snapshots {
		last := t.Pastes[len(t.Pastes)-1]
		return last.Idle, last.MemberCount != nil
	}
	if !observation.ShowSubscriptions(t.Group.Members) {
		return 0, true
	}
	return len(Filter(t.Group.Members, func(m observation.Member) bool { return m.PartitionCount() == 0 })), true
}
