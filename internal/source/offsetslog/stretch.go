package offsetslog

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/observation"
)

const (
	// maxMembershipBytes bounds the group records that are held, which are large in a large group.
	maxMembershipBytes = 16 << 20
	// maxWatchedBytes leaves a watch as much again.
	maxWatchedBytes = 2 * maxMembershipBytes
)

// A stretch is a range of the log, taken in newest first.
type stretch struct {
	membership      []entry
	membershipBytes int
	commits         commitTable
	// openDeletions counts the tombstones whose commits have not been read yet.
	openDeletions int
	// endings holds, for each producer, how the transaction being read ended.
	endings map[int64]ending
	// pending are the commits, newest first, of transactions that were open at the end.
	pending []pendingCommit
	// newest is the time of the latest record of any group. The records are unbroken
	// from the one at offset oldest and time since; whole says that none came before.
	newest, since time.Time
	oldest        int64
	broken, whole bool
	// reached is the time of the oldest record read.
	reached time.Time
	// lookBack is how far before newest commits are wanted.
	lookBack time.Duration
	// until, if set, is a past moment. The records after it are passed over, and do not count
	// for newest. firstLater is the time of the group's first among them.
	until, firstLater time.Time
	// scratch is reused for each batch's records.
	scratch []record
}

// An ending is a transaction's marker. later is true where it came after until.
type ending struct{ committed, later bool }

type pendingCommit struct {
	partition            observation.PartitionID
	producer, at, offset int64
}

type entry struct {
	key
	at    time.Time
	value []byte
}

func (e entry) size() int {
	const overhead = 100 // the entry itself
	return overhead + len(e.member) + len(e.value)
}

func newStretch(end int64, lookBack time.Duration) stretch {
	return stretch{commits: commitTable{topics: map[string]*topicCommits{}}, endings: map[int64]ending{}, oldest: end, lookBack: lookBack}
}

func (s *stretch) empty() bool { return len(s.membership) == 0 && s.commits.partitions == 0 }

func (s *stretch) prepend(newer stretch) {
	newer.settle(s.pending)
	s.membership, s.newest, s.pending = slices.Concat(newer.membership, s.membership), newer.newest, newer.pending
	for id, commits := range newer.commits.all() {
		s.commits.findOrAdd(id).addNewer(commits, s.grid())
	}
	s.membershipBytes += newer.membershipBytes
}

// settle takes the commits that were pending where it begins.
func (s *stretch) settle(pending []pendingCommit) {
	for _, c := range pending {
		if end, ended := s.endings[c.producer]; !ended {
			s.hold(c)
		} else if end.committed {
			if commits := s.commits.findOrAdd(c.partition); !commits.closed {
				commits.addOlder(c.at, c.offset, false, s.grid())
			}
		}
	}
}

// hold keeps a pending commit, unless a later one has superseded it.
func (s *stretch) hold(c pendingCommit) {
	if s.commits.find(c.partition) == nil {
		c.partition.Topic = strings.Clone(c.partition.Topic) // or it would hold a fetch in memory
		s.pending = append(s.pending, c)
	}
}

func (s *stretch) grid() grid { return newGrid(s.newest.UnixMilli(), s.commits.partitions) }

// shed drops the oldest group records once a long watch has gathered too many, and reports whether it did.
func (s *stretch) shed() bool {
	held := len(s.membership)
	for n := held; s.membershipBytes > maxWatchedBytes && n > 1; n-- {
		s.membershipBytes -= s.membership[n-1].size()
		s.membership, s.whole = slices.Delete(s.membership, n-1, n), false
		if first := s.membership[n-2].at; first.After(s.since) {
			s.since = first
		}
	}
	return len(s.membership) < held
}

// addAll takes batches, given oldest first, that came before those already taken.
func (s *stretch) addAll(batches []Batch, group string) (err error) {
	records := s.scratch
	defer func() { s.scratch = records[:0]; clear(records[:cap(records)]) }() // or it would hold a fetch in memory
	for i := range slices.Backward(batches) {
		if records, err = batches[i].appendRecords(records[:0]); err != nil {
			return err
		}
		var now instant
		for j := range slices.Backward(records) {
			r := &records[j]
			if now.time.IsZero() || r.at != now.millis {
				now = s.reach(r.at)
			}
			s.addOlder(r, &now, group)
		}
	}
	s.whole = s.oldest == 0
	return nil
}

// An instant is what follows from a record's time. All the records of one request share it.
type instant struct {
	millis int64
	time   time.Time
	// old is true before the look-back, and later after until.
	old, later bool
	grid       grid
}

func (s *stretch) reach(millis int64) instant {
	at := time.UnixMilli(millis).UTC()
	if s.reached.IsZero() {
		s.since = at
		if ahead := time.Until(at); !s.until.IsZero() && ahead > clockTolerance {
			s.until = s.until.Add(ahead) // to the coordinator's clock
		}
	}
	if s.reached = at; s.newest.IsZero() && (s.until.IsZero() || !at.After(s.until)) {
		s.newest = at
	}
	return instant{millis, at, s.newest.Sub(at) > s.lookBack, s.newest.IsZero(), s.grid()}
}

// addOlder takes the record before those already taken.
func (s *stretch) addOlder(r *record, now *instant, group string) {
	// A missing offset means compaction, which keeps only the last record for each key.
	if s.broken = s.broken || r.offset != s.oldest-1; !s.broken {
		s.oldest, s.since = r.offset, now.time
	}
	if r.control {
		const commitMarker = 1
		s.endings[r.producer] = ending{len(r.key) >= 4 && binary.BigEndian.Uint16(r.key[2:]) == commitMarker, now.later}
		return
	}
	var k key
	if !k.decode(r.key, group) {
		return
	}
	effect, ended := ending{true, now.later}, true
	if r.transactional {
		effect, ended = s.endings[r.producer]
	}
	if !effect.committed {
		if offset, err := decodeOffset(r.value); !ended && err == nil {
			s.hold(pendingCommit{k.partition, r.producer, r.at, offset})
		}
		return
	}
	if effect.later {
		if now.later {
			s.firstLater = now.time
		}
		if k.kind == commitRecord {
			s.commits.findOrAdd(k.partition) // today's commit is not that of then
		}
		return
	}
	if k.kind != commitRecord {
		e := entry{k, now.time, slices.Clone(r.value)}
		s.membership, s.membershipBytes = append(s.membership, e), s.membershipBytes+e.size()
		return
	}
	s.addOlderCommit(s.commits.findOrAdd(k.partition), r, now)
}

func (s *stretch) addOlderCommit(commits *series, r *record, now *instant) {
	if commits.closed && !commits.lacksDeletedOffset() {
		return
	}
	offset, err := decodeOffset(r.value)
	switch {
	case commits.closed && err == nil:
		commits.deletion.Offset = new(offset)
		s.openDeletions--
	case !commits.closed && r.value == nil:
		commits.deletion = &observation.Deletion{At: now.time}
		s.openDeletions++
	case err == nil:
		if s.broken {
			commits.skip()
		}
		commits.addOlder(r.at, offset, false, now.grid)
	}
	commits.closed = commits.deletion != nil || s.broken || now.old
}

// reachesPast reports whether the look-back was read, with the records that say how the group stood when it began.
func (s *stretch) reachesPast(live observation.Group) bool {
	begin := s.newest.Add(-s.lookBack)
	if s.reached.After(begin) && !s.broken || s.openDeletions > 0 {
		return false
	}
	if live.Type == observation.Classic && live.ProtocolType == "" {
		return s.commits.partitions > 0 // it has never had members
	}
	described := map[string]bool{}
	settled, peopled := false, false
	for _, e := range s.membership {
		switch e.kind {
		case classicRecord:
			g, _ := decodeGeneration(e.value)
			settled = settled || !e.at.After(begin) || g.number <= 1
			peopled = peopled || len(g.members) > 0 || g.number == 0
			if settled && peopled && live.Type == observation.Classic {
				return true
			}
		case epochRecord:
			const firstEpoch = 2 // 1 before Kafka 4.3
			epoch, _ := decodeEpoch(e.value)
			settled = settled || !e.at.After(begin) || epoch <= firstEpoch
		case memberRecord:
			described[e.member] = described[e.member] || e.value != nil
			peopled = peopled || e.value != nil
		}
	}
	return live.Type != observation.Classic && settled && peopled &&
		!slices.ContainsFunc(live.Members, func(m observation.Member) bool { return !described[m.ID] })
}
