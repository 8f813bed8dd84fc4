package timeline

import (
	"fmt"
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// nominalGap is how far apart pastes and log lines without times are put. Only their order means anything.
const nominalGap = 60.0

// addPastes adds each paste as a sample. It shows where commits stood and who was there, and not since when.
func (t *Timeline) addPastes(pastes []observation.Paste) {
	t.foreign, t.nominal, t.nominalSpan = true, t.Now.IsZero(), float64(len(pastes)-1)*nominalGap
	times := make([]float64, len(pastes))
	for i, paste := range pastes {
		if times[i] = min(0, t.Point(paste.At)); t.nominal {
			times[i] = float64(i+1-len(pastes)) * nominalGap
		}
	}
	// The time beside a paste is when somebody started a tool that takes seconds, or looked at a clock afterwards.
	t.Coverage = Coverage{Exists: true, From: times[0], Resolution: sparseSamples}
	for i, paste := range pastes {
		gap := times[i] - times[max(0, i-1)]
		if t.Resolution = max(t.Resolution, gap); i > 0 && changedSince(paste, pastes[i-1]) {
			t.Rebalances = append(t.Rebalances, Rebalance{At: times[i]})
		}
		for _, row := range paste.Offsets {
			t.addRow(row, times[i], gap)
		}
	}
	for _, p := range t.Partitions {
		if p.setEnds(p.Ends); p.Log != nil && len(p.Ends) == 0 {
			p.Ends = Curve{{0, float64(p.Log.End)}}
		}
	}
	t.addPastedMembers(pastes, times)
	t.indexMembers(t.From)
	if listsAll(pastes[0]) {
		t.Looked = t.AtLeast(-t.From)
	}
	last := pastes[len(pastes)-1]
	t.IdleMembers, t.MembersHidden, t.NoTrend = last.Idle, last.MemberCount == nil, t.whyNoTrend(pastes)
}

func (t *Timeline) addRow(row observation.PastedOffset, at, within float64) {
	p := t.Partition(row.PartitionID)
	if p == nil {
		return
	}
	if row.End != nil {
		p.Ends = append(p.Ends, Point{at, float64(*row.End)})
	}
	if row.Committed != nil {
		isFirst := len(p.Commits) == 0 && len(p.Ends) > 1 // an earlier paste showed none
		p.Commits = append(p.Commits, Commit{At: at, Offset: *row.Committed, Within: within, Found: !isFirst})
	}
}

// addPastedMembers follows each member from the first paste that shows it to the first that shows it to be gone.
func (t *Timeline) addPastedMembers(pastes []observation.Paste, times []float64) {
	lastShown := map[string]int{}
	for i, paste := range pastes {
		for _, id := range paste.Members {
			lastShown[id] = i
		}
	}
	present, arrivalsShow := map[string]int{}, false
	for i, paste := range pastes {
		for id, index := range present {
			// The table of offsets leaves out idle members, so there one is gone only if it never shows again.
			if lacks(paste, id) || len(paste.Members) > 0 && lastShown[id] < i {
				t.Lifetimes[index].Left, t.Lifetimes[index].Gone = times[i], true
				delete(present, id)
			}
		}
		for _, id := range paste.Members {
			if _, known := present[id]; known {
				continue
			}
			l := Lifetime{Member: observation.Member{ID: id}, Joined: Never, FirstAssigned: Never, LastAssigned: Never, Rough: true}
			if arrivalsShow {
				l.Joined = times[i]
			}
			present[id], t.Lifetimes = len(t.Lifetimes), append(t.Lifetimes, l)
		}
		arrivalsShow = arrivalsShow || listsAll(paste) || len(paste.Members) > 0 && len(paste.Offsets) > 0
	}
}

func listsAll(p observation.Paste) bool {
	return p.MemberCount != nil && *p.MemberCount == len(p.Members)
}

func lacks(p observation.Paste, member string) bool {
	_, listed := slices.BinarySearch(p.Members, member)
	return listsAll(p) && !listed
}

// changedSince reports whether a paste shows signs of a rebalance since an earlier one.
func changedSince(p, earlier observation.Paste) bool {
	if p.State == "" || earlier.State == "" {
		return false
	}
	gone := func(from, in observation.Paste) bool {
		return list.Any(from.Members, func(id string) bool { return lacks(in, id) })
	}
	return p.State != earlier.State || gone(earlier, p) || gone(p, earlier) || list.Any(p.Offsets, func(row observation.PastedOffset) bool {
		i, found := slices.BinarySearchFunc(earlier.Offsets, row.PartitionID, observation.PastedOffset.Compare)
		return found && earlier.Offsets[i].Owner != row.Owner
	})
}

func (t *Timeline) whyNoTrend(pastes []observation.Paste) string {
	const (
		// Pastes that are closer together than shortestTrend may fall between the same two commits.
		shortestTrend = 10
		// The lag of one partition is worth naming from a full batch on.
		notableLag = 500
		one        = "One paste shows no trend: the lag may be growing, draining, or only the records since the last commit."
	)
	rows := t.Lag.Partitions
	still := !list.Any(t.Partitions, func(p *Partition) bool { return p.Advance(t.From, 0) > 0 })
	switch {
	case list.Any(pastes[len(pastes)-1].Offsets, func(row observation.PastedOffset) bool { return row.Lag != nil }):
		return "A table with no offsets does not show whether the group consumes."
	case t.From < 0 && (-t.From < shortestTrend || t.nominal && still):
		return "Too little changed between the pastes to show a trend."
	case t.From < 0:
		return ""
	case len(rows) == 0:
		return "No table of offsets was pasted."
	case pastes[0].Apart != "":
		return pastes[0].Apart + " The one that remains shows no trend."
	case len(rows) > 2 && rows[0].Lag != nil && *rows[0].Lag > max(notableLag, *t.Lag.Total/2):
		return fmt.Sprintf("%s Most of it, %s, is on %s-%d.", one, words.Count(*rows[0].Lag, "record"), quote.Text(rows[0].Topic), rows[0].Index)
	}
	return one
}
