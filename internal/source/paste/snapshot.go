package paste

import (
	"cmp"
	"maps"
	"slices"

	"kafkalag/internal/observation"
)

// A snapshot is the pieces that show one state of a group, at most one table of each mode.
type snapshot struct {
	tables map[mode]*piece
	// state is stated unless inferred is true: the tool warns on standard error, which a pipe or a file loses.
	state    string
	inferred bool
	// timestamps is that of the table of offsets, if there is one.
	timestamps int
	timestamp
	// servers is the --bootstrap-server of the command, if that was pasted.
	servers string
}

// snapshotsOf joins each warning to its table, and tables of different modes that agree.
func snapshotsOf(pieces []*piece) []*snapshot {
	var snapshots []*snapshot
	for i := 0; i < len(pieces); i++ {
		next := snapshotOf(pieces[i])
		if p := pieces[i]; p.mode == warning && i+1 < len(pieces) && pieces[i+1].mode != warning && pieces[i+1].run == p.run {
			if table := snapshotOf(pieces[i+1]); next.agrees(table) {
				next.take(table)
				i++
			}
		}
		if n := len(snapshots); n > 0 && snapshots[n-1].agrees(next) {
			snapshots[n-1].take(next)
		} else {
			snapshots = append(snapshots, next)
		}
	}
	return snapshots
}

func snapshotOf(p *piece) *snapshot {
	s := &snapshot{tables: map[mode]*piece{}, state: p.state, inferred: p.state == "", timestamps: p.timestamps, servers: p.servers}
	if p.mode != warning {
		s.tables[p.mode] = p
	}
	switch {
	case p.mode == members && slices.ContainsFunc(p.members, func(m memberRow) bool { return m.partitions == nil || *m.partitions > 0 }):
		s.state = observation.Stable
	case p.mode == members:
		s.state = rebalancing
	case p.mode == offsets && s.ownersKnown() && len(s.members()) > 0:
		s.state = observation.Stable
	case p.mode == offsets && s.ownersKnown():
		s.state = observation.Empty
	}
	return s
}

func (s *snapshot) rows() map[observation.PartitionID]offsetRow {
	if p := s.tables[offsets]; p != nil {
		return p.offsets
	}
	return nil
}

func (s *snapshot) incomplete(m mode) bool { return s.tables[m] != nil && s.tables[m].incomplete }

func (s *snapshot) ownersKnown() bool {
	for _, row := range s.rows() {
		if row.cut {
			return false
		}
	}
	return true
}

// phase makes one of all the steps of a rebalance.
func phase(state string) string {
	if state == "" || state == observation.Stable || state == observation.Empty {
		return state
	}
	return rebalancing
}

func (s *snapshot) agrees(other *snapshot) bool {
	for m := range other.tables {
		if s.tables[m] != nil {
			return false
		}
	}
	if !sameServers(s.servers, other.servers) {
		return false
	}
	a, b := s, other
	if a.inferred {
		a, b = b, a
	}
	// A table alone does not show a rebalance: a classic group then seems to have no owners, and a KIP-848 group to be settled.
	if a.state != "" && b.state != "" && phase(a.state) != phase(b.state) && (!b.inferred || phase(a.state) != rebalancing) {
		return false
	}
	return s.listsOwnersOf(other) && other.listsOwnersOf(s)
}

func (s *snapshot) listsOwnersOf(other *snapshot) bool {
	if s.tables[members] == nil || s.incomplete(members) {
		return true
	}
	listed := map[string]bool{"": true}
	for _, m := range s.tables[members].members {
		listed[m.ID] = true
	}
	for _, row := range other.rows() {
		if !listed[row.owner.ID] {
			return false
		}
	}
	return true
}

func (s *snapshot) take(other *snapshot) {
	maps.Copy(s.tables, other.tables)
	s.servers = cmp.Or(s.servers, other.servers)
	if other.tables[offsets] != nil {
		s.timestamps = other.timestamps
	}
	if other.state != "" && (s.state == "" || s.inferred && (!other.inferred || other.state == rebalancing) || other.tables[state] != nil) {
		s.state, s.inferred = other.state, other.inferred
	}
}

// members gives all that the snapshot shows, by id, with the partitions that its table of offsets gives them.
func (s *snapshot) members() []memberRow {
	byID := map[string]memberRow{}
	for _, m := range []mode{offsets, members} {
		if p := s.tables[m]; p != nil {
			for _, row := range p.members {
				byID[row.ID] = row
			}
		}
	}
	rows, known := s.rows(), s.ownersKnown()
	for _, id := range slices.SortedFunc(maps.Keys(rows), observation.PartitionID.Compare) {
		owner := rows[id].owner
		if owner.ID == "" || !known {
			continue
		}
		m, listed := byID[owner.ID]
		if !listed {
			m.Member = owner
		}
		if n := len(m.Assigned); n == 0 || m.Assigned[n-1].Topic != id.Topic {
			m.Assigned = append(m.Assigned, observation.Assignment{Topic: id.Topic})
		}
		last := &m.Assigned[len(m.Assigned)-1]
		last.Partitions = append(last.Partitions, id.Index)
		byID[owner.ID] = m
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b memberRow) int { return cmp.Compare(a.ID, b.ID) })
}

func (s *snapshot) paste() observation.Paste {
	p := observation.Paste{At: s.at, Zoned: s.zoned && !s.at.IsZero(), State: phase(s.state)}
	shown, working, shares := s.members(), 0, false
	for _, m := range shown {
		p.Members = append(p.Members, m.ID)
		if m.partitions != nil && *m.partitions == 0 && len(m.Assigned) == 0 {
			p.Idle++
		} else {
			working++
		}
		shares = shares || slices.ContainsFunc(m.Assigned, func(a observation.Assignment) bool { return len(a.Partitions) > 1 })
	}
	switch stated := s.tables[state]; {
	case s.incomplete(members), s.incomplete(offsets) && s.tables[members] == nil:
		// The rows that are missing may name more.
	case s.tables[members] == nil && stated != nil && stated.count != nil:
		if p.MemberCount = stated.count; working > 0 {
			p.Idle = max(0, *stated.count-working)
		}
	// No assignor leaves a member idle while another has two partitions of its topic.
	case s.tables[members] != nil, s.state == observation.Empty, s.state == observation.Stable && shares:
		p.MemberCount = new(len(shown))
	}
	rows, known := s.rows(), s.ownersKnown()
	for _, id := range slices.SortedFunc(maps.Keys(rows), observation.PartitionID.Compare) {
		row := observation.PastedOffset{PartitionID: id, Committed: rows[id].committed, End: rows[id].end, Lag: rows[id].lag}
		if known {
			row.Owner = rows[id].owner.ID
		}
		p.Offsets = append(p.Offsets, row)
	}
	return p
}

// precedes reports whether s must be the older, since logs only grow. One that was recreated has left a commit past its end.
func (s *snapshot) precedes(other *snapshot) bool {
	grew := false
	for id, a := range s.rows() {
		b := other.rows()[id]
		if a.end == nil || b.end == nil {
			continue
		}
		recreated := a.committed != nil && *a.committed > *a.end
		if *a.end > *b.end || recreated {
			return false
		}
		grew = grew || *a.end < *b.end
	}
	return grew
}
