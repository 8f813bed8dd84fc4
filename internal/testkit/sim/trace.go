package sim

import (
	"sort"
	"time"
)

// A record of the offsets log is a commit, unless it has a membership.
type record struct {
	at         time.Duration
	partition  int
	offset     int64
	membership *membership
}

// The record types of the offsets log, as Kafka numbers them. The last three belong to KIP-848.
const (
	commitRecord     = 1
	generationRecord = 2
	epochRecord      = 3
	memberRecord     = 5
	assignmentRecord = 8
)

// A membership is a record of the group, or of the one member in its seats.
type membership struct {
	kind      int16
	epoch     int32
	seats     []seat
	tombstone bool
}

// A seat is a member at one moment.
type seat struct {
	*identity
	assigned []*partition
	revoking bool
}

// A roster is the group from one change until the next.
type roster struct {
	at    time.Duration
	state string
	epoch int32
	seats []seat
}

func (m *member) seat() seat { return seat{m.identity, m.assigned, m.mustRevoke()} }

func (g *group) seats() []seat {
	seats := make([]seat, len(g.members))
	for i, m := range g.members {
		seats[i] = m.seat()
	}
	return seats
}

func (g *group) write(m *membership) { g.log = append(g.log, record{at: g.now, membership: m}) }

// publish notes what describing the group gives from now on.
func (g *group) publish() {
	if n := len(g.rosters); n > 0 && (g.now < g.detailFrom || g.rosters[n-1].at == g.now) {
		g.rosters = g.rosters[:n-1]
	}
	g.rosters = append(g.rosters, roster{g.now, g.state, g.epoch, g.seats()})
}

func (w *world) storeCommit(p *partition, offset int64) {
	p.committed = offset
	if commit := (record{at: w.now, partition: p.number, offset: offset}); w.now < w.detailFrom {
		p.early = commit
	} else {
		w.log = append(w.log, commit)
	}
}

func (r *Run) rosterAt(t time.Duration) *roster {
	after := sort.Search(len(r.rosters), func(i int) bool { return r.rosters[i].at > t })
	return &r.rosters[max(0, after-1)]
}

// A playback gives the commits of a finished run, at times that never go back.
type playback struct {
	rest      []record
	committed []int64
}

func (r *Run) playback() *playback {
	p := &playback{rest: r.log}
	for _, part := range r.partitions {
		p.committed = append(p.committed, part.early.offset)
	}
	return p
}

// commitsAt gives each partition's commit, or noCommit. The next call overwrites them.
func (p *playback) commitsAt(t time.Duration) []int64 {
	for ; len(p.rest) > 0 && p.rest[0].at <= t; p.rest = p.rest[1:] {
		if r := p.rest[0]; r.membership == nil {
			p.committed[r.partition] = r.offset
		}
	}
	return p.committed
}
