package paste

import (
	"cmp"
	"maps"
	"slices"

	"kafkalag/internal/observation"
)

// A look is the pieces that show one state of a group, at most one table of each mode.
type look struct {
	tables map[mode]*piece
	// state is stated unless inferred is true: the tool warns on standard error, which a pipe or a file loses.
	state    string
	inferred bool
	// moments is that of the table of offsets, if there is one.
	moments int
	moment
	// servers is the --bootstrap-server of the command, if that was pasted.
	servers string
}

// looksOf joins each warning to its table, and tables of different modes that agree.
func looksOf(pieces []*piece) []*look {
	var looks []*look
	for i := 0; i < len(pieces); i++ {
		next := lookOf(pieces[i])
		if p := pieces[i]; p.mode == warning && i+1 < len(pieces) && pieces[i+1].mode != warning && pieces[i+1].run == p.run {
			if table := lookOf(pieces[i+1]); next.agrees(table) {
				next.take(table)
				i++
			}
		}
		if n := len(looks); n > 0 && looks[n-1].agrees(next) {
			looks[n-1].take(next)
		} else {
			looks = append(looks, next)
		}
	}
	return looks
}

func lookOf(p *piece) *look {
	l := &look{tables: map[mode]*piece{}, state: p.state, inferred: p.state == "", moments: p.moments, servers: p.servers}
	if p.mode != warning {
		l.tables[p.mode] = p
	}
	switch {
	case p.mode == members && slices.ContainsFunc(p.members, func(m memberRow) bool { return m.partitions == nil || *m.partitions > 0 }):
		l.state = observation.Stable
	case p.mode == members:
		l.state = rebalancing
	case p.mode == offsets && l.ownersKnown() && len(l.members()) > 0:
		l.state = observation.Stable
	case p.mode == offsets && l.ownersKnown():
		l.state = observation.Empty
	}
	return l
}

func (l *look) rows() map[observation.PartitionID]offsetRow {
	if p := l.tables[offsets]; p != nil {
		return p.offsets
	}
	return nil
}

func (l *look) holed(m mode) bool { return l.tables[m] != nil && l.tables[m].holed }

func (l *look) ownersKnown() bool {
	for _, row := range l.rows() {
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

func (l *look) agrees(other *look) bool {
	for m := range other.tables {
		if l.tables[m] != nil {
			return false
		}
	}
	if !sameServers(l.servers, other.servers) {
		return false
	}
	a, b := l, other
	if a.inferred {
		a, b = b, a
	}
	// A table alone does not show a rebalance: a classic group then seems to have no owners, and a KIP-848 group to be settled.
	if a.state != "" && b.state != "" && phase(a.state) != phase(b.state) && (!b.inferred || phase(a.state) != rebalancing) {
		return false
	}
	return l.listsOwnersOf(other) && other.listsOwnersOf(l)
}

func (l *look) listsOwnersOf(other *look) bool {
	if l.tables[members] == nil || l.holed(members) {
		return true
	}
	listed := map[string]bool{"": true}
	for _, m := range l.tables[members].members {
		listed[m.ID] = true
	}
	for _, row := range other.rows() {
		if !listed[row.owner.ID] {
			return false
		}
	}
	return true
}

func (l *look) take(other *look) {
	maps.Copy(l.tables, other.tables)
	l.servers = cmp.Or(l.servers, other.servers)
	if other.tables[offsets] != nil {
		l.moments = other.moments
	}
	if other.state != "" && (l.state == "" || l.inferred && (!other.inferred || other.state == rebalancing) || other.tables[state] != nil) {
		l.state, l.inferred = other.state, other.inferred
	}
}

// members gives all that the look shows, by id, with the partitions that its table of offsets gives them.
func (l *look) members() []memberRow {
	byID := map[string]memberRow{}
	for _, m := range []mode{offsets, members} {
		if p := l.tables[m]; p != nil {
			for _, row := range p.members {
				byID[row.ID] = row
			}
		}
	}
	rows, known := l.rows(), l.ownersKnown()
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

func (l *look) paste() observation.Paste {
	p := observation.Paste{At: l.at, Zoned: l.zoned && !l.at.IsZero(), State: phase(l.state)}
	shown, working, shares := l.members(), 0, false
	for _, m := range shown {
		p.Members = append(p.Members, m.ID)
		if m.partitions != nil && *m.partitions == 0 && len(m.Assigned) == 0 {
			p.Idle++
		} else {
			working++
		}
		shares = shares || slices.ContainsFunc(m.Assigned, func(a observation.Assignment) bool { return len(a.Partitions) > 1 })
	}
	switch told := l.tables[state]; {
	case l.holed(members), l.holed(offsets) && l.tables[members] == nil:
		// The rows that are missing may name more.
	case l.tables[members] == nil && told != nil && told.count != nil:
		if p.MemberCount = told.count; working > 0 {
			p.Idle = max(0, *told.count-working)
		}
	// No assignor leaves a member idle while another has two partitions of its topic.
	case l.tables[members] != nil, l.state == observation.Empty, l.state == observation.Stable && shares:
		p.MemberCount = new(len(shown))
	}
	rows, known := l.rows(), l.ownersKnown()
	for _, id := range slices.SortedFunc(maps.Keys(rows), observation.PartitionID.Compare) {
		row := observation.PastedOffset{PartitionID: id, Committed: rows[id].committed, End: rows[id].end}
		if known {
			row.Owner = rows[id].owner.ID
		}
		p.Offsets = append(p.Offsets, row)
	}
	return p
}

// precedes reports whether l must be the older, since logs only grow. One that was made anew has left a commit past its end.
func (l *look) precedes(other *look) bool {
	grew := false
	for id, a := range l.rows() {
		b := other.rows()[id]
		if a.end == nil || b.end == nil {
			continue
		}
		remade := a.committed != nil && *a.committed > *a.end
		if *a.end > *b.end || remade {
			return false
		}
		grew = grew || *a.end < *b.end
	}
	return grew
}
