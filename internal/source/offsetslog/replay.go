package offsetslog

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
)

// Past is a group's story as its log tells it, on the local clock.
type Past struct {
	History observation.History
	// Generation and Assignor are the latest of a classic group, where known.
	Generation *int32
	Assignor   string
	// Unreadable counts the group's records that could not be decoded.
	Unreadable int
}

// Names resolves what assignments are made of: topic ids, or the tasks of a streams group.
type Names struct {
	Topics   map[[16]byte]string
	Topology observation.Topology
}

// Past replays the log up to now.
func (l *Log) Past(now time.Time, names Names) Past {
	ahead := l.Ahead()
	r := l.replay(names)
	from, whole := l.since.Add(-ahead), l.whole
	if limit := now.Add(-l.lookBack); from.Before(limit) {
		from, whole = limit, false
	}
	h := r.members.History(from)
	h.Source, h.Whole, h.LastRecord = observation.FromOffsetsLog, whole, l.newest.Add(-ahead)
	past := r.past
	past.History = h
	return past
}

// replay uses the last one again unless the log has grown since, or that one lacked a topic's name.
func (l *Log) replay(names Names) *replay {
	if l.replayed != nil && !l.replayed.unnamed {
		return l.replayed
	}
	l.replayed = &replay{names: names, known: map[string]observation.Member{}, rostered: l.whole}
	for _, e := range slices.Backward(l.membership) {
		e.at = e.at.Add(-l.Ahead())
		if l.replayed.apply(e) != nil {
			l.replayed.past.Unreadable++
		}
	}
	return l.replayed
}

// Commits gives a partition's commits since a time and the one before, oldest first, on the local clock.
func (l *Log) Commits(id observation.PartitionID, from time.Time) []observation.Commit {
	if s := l.commits.find(id); s != nil {
		return s.since(from, l.Ahead())
	}
	return nil
}

// Deletion says when a partition's commit was last deleted, on the local clock. It is nil if the part that was read does not show that.
func (l *Log) Deletion(id observation.PartitionID) *observation.Deletion {
	if s := l.commits.find(id); s != nil && s.deletion != nil {
		return &observation.Deletion{At: s.deletion.At.Add(-l.Ahead()), Offset: s.deletion.Offset}
	}
	return nil
}

// Topics names the topics on which the part that was read holds a commit that still stands.
func (l *Log) Topics() []string {
	names := map[string]bool{}
	for id, s := range l.commits.all() {
		if s.count > 0 {
			names[id.Topic] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

type replay struct {
	names   Names
	members history.Builder
	past    Past
	// rostered is true once it is known who the members of a classic group were.
	rostered bool
	// known holds the members that have a record of their own, present or not.
	known map[string]observation.Member
	// unnamed is true where an assignment held a topic whose name was not given.
	unnamed bool
}

func (r *replay) apply(e entry) error {
	switch e.kind {
	case classicRecord:
		return r.applyGeneration(e)
	case epochRecord:
		return r.applyEpoch(e)
	case memberRecord:
		return r.applyMember(e)
	default:
		return r.applyReconciliation(e)
	}
}

func (r *replay) applyGeneration(e entry) error {
	if e.value == nil {
		// The group was deleted, which takes an empty one, or moved to KIP-848 with its members.
		r.past.Generation, r.past.Assignor = nil, ""
		return nil
	}
	g, err := decodeGeneration(e.value)
	if err != nil {
		return err
	}
	joined := e.at
	if !r.rostered && g.number > 1 {
		joined = time.Time{} // with no earlier generation to compare, nobody is known to be new
	}
	r.members.Roster(joined, g.members)
	// A static member's restart repeats the generation, and is no rebalance.
	rebalanced := g.number > 0 && (r.past.Generation == nil || *r.past.Generation != g.number)
	for _, m := range g.members {
		if rebalanced || !r.members.Owns(m.ID, m.Assigned) {
			r.members.Assign(e.at, m.ID, m.Assigned)
		}
	}
	if rebalanced {
		r.members.Rebalanced(e.at, &g.number, len(g.members))
	}
	r.rostered, r.past.Generation, r.past.Assignor = true, &g.number, cmp.Or(g.assignor, r.past.Assignor)
	return nil
}

func (r *replay) applyEpoch(e entry) error {
	if e.value == nil {
		return nil
	}
	epoch, err := decodeEpoch(e.value)
	if err == nil {
		r.members.Rebalanced(e.at, &epoch, r.members.Size())
	}
	return err
}

func (r *replay) applyMember(e entry) error {
	if e.value == nil {
		if _, found := r.known[e.member]; !found {
			r.members.Arrive(time.Time{}, observation.Member{ID: e.member}) // it joined before the part that was read
		}
		r.members.Leave(e.at, e.member)
		delete(r.known, e.member)
		return nil
	}
	m, err := r.decodeMember(e)
	if err == nil {
		r.known[m.ID] = m
		r.members.Arrive(e.at, m)
	}
	return err
}

func (r *replay) decodeMember(e entry) (observation.Member, error) {
	switch e.recordType {
	case shareMemberRecord:
		return decodeShareMember(e.member, e.value)
	case streamsMemberRecord:
		m, err := decodeStreamsMember(e.member, e.value)
		m.Topics = r.names.Topology.Topics()
		return m, err
	}
	return decodeConsumerMember(e.member, e.value)
}

func (r *replay) applyReconciliation(e entry) error {
	if e.value == nil {
		return nil // the member's own tombstone follows
	}
	step, err := decodeReconciliation(e, r.names)
	if err != nil {
		return err
	}
	m, found := r.known[e.member]
	if !found {
		m = observation.Member{ID: e.member}
		r.known[m.ID] = m
		r.members.Arrive(time.Time{}, m)
	}
	if step.epoch == staticLeaveEpoch {
		r.members.Leave(e.at, m.ID)
		return nil
	}
	r.members.Arrive(e.at, m)
	r.unnamed = r.unnamed || slices.ContainsFunc(step.assigned, func(a observation.Assignment) bool { return a.Topic == "" })
	if !r.members.Owns(m.ID, step.assigned) {
		r.members.Assign(e.at, m.ID, step.assigned)
	}
	return nil
}
