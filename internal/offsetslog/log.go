package offsetslog

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/diagnose"
)

const (
	// The first chunk is small, so that a short history costs one round trip. Chunks then grow to
	// about 2 MB of commits, which bounds the memory.
	firstChunk, chunkGrowth, largestChunk = 512, 4, 32_768
	// CommitBytes sizes a first fetch: a commit takes 60 to 100 bytes.
	CommitBytes                 = 100
	smallestFetch, largestFetch = 64 << 10, 2 << 20
	// maxMembershipBytes bounds the group records that are held, which are large in a large group.
	maxMembershipBytes = 16 << 20
	// maxWatchedBytes leaves a watch as much again.
	maxWatchedBytes = 2 * maxMembershipBytes
	// clockTolerance is the disagreement between clocks that is not worth correcting.
	clockTolerance = time.Second
)

// A Source reads the group's partition of the offsets log.
type Source interface {
	// Bounds gives the first offset and the high watermark.
	Bounds(ctx context.Context) (start, end int64, err error)
	// Fetch gives whole batches from the one that holds an offset on, transaction markers included, with the offset to ask for next and the bytes moved.
	Fetch(ctx context.Context, offset int64, maxBytes int32) (records []*kgo.Record, next int64, size int, err error)
}

// A Budget bounds one read. What it cuts off is the oldest part.
type Budget struct {
	Bytes int
	Time  time.Duration
}

// ErrNoTrace means that the log was read and does not mention the group, as on brokers that place groups by another hash.
var ErrNoTrace = errors.New("the part of it that was read holds no record of this group")

// Log is what the offsets log holds on one group. Its times are on the coordinator's clock.
type Log struct {
	source Source
	group  string
	stretch
	// end is the offset up to which the log was read, at readAt on the local clock.
	end    int64
	readAt time.Time
	// ahead is how far the coordinator's clock is ahead of the local one.
	ahead time.Duration
	// recordBytes is the mean size of the records last fetched, so that the next fetch moves few that are not wanted.
	recordBytes float64
	// Cut is true where the budget ended the read.
	Cut bool
}

// A stretch is a range of the log, taken in newest first.
type stretch struct {
	membership      []entry
	membershipBytes int
	commits         map[diagnose.PartitionID]*series
	// committed holds, for each producer, how the transaction being read ended.
	committed map[int64]bool
	// newest is the time of the latest record of any group. The records are unbroken
	// from the one at offset oldest and time since; whole says that none came before.
	newest, since time.Time
	oldest        int64
	broken, whole bool
	// reached is the time of the oldest record read.
	reached time.Time
	// lookBack is how far before newest commits are wanted.
	lookBack time.Duration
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
	return stretch{commits: map[diagnose.PartitionID]*series{}, committed: map[int64]bool{}, oldest: end, lookBack: lookBack}
}

// Read goes backwards from the end of the log through the look-back, and on until
// it knows who the members were then: a stable group wrote that long ago.
func Read(ctx context.Context, source Source, live diagnose.Group, lookBack time.Duration, budget Budget) (*Log, error) {
	readAt := time.Now()
	start, end, err := source.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	l := &Log{source: source, group: live.ID, stretch: newStretch(end, lookBack), end: end, readAt: readAt}
	l.Cut, err = l.readBack(ctx, &l.stretch, start, end, budget, func() bool { return l.reachesPast(live) })
	if err != nil {
		return nil, err
	}
	if l.empty() {
		return nil, ErrNoTrace
	}
	l.setClock(time.Time{}, time.Time{})
	return l, nil
}

// FromTail is what the last records before end hold on a group, or nil if they do not mention it. It cannot catch up.
func FromTail(records []*kgo.Record, end int64, group string, lookBack time.Duration) *Log {
	l := &Log{group: group, stretch: newStretch(end, lookBack), end: end}
	if l.addAll(records, group); l.empty() {
		return nil
	}
	l.setClock(time.Time{}, time.Time{})
	return l
}

func (s *stretch) empty() bool { return len(s.membership) == 0 && len(s.commits) == 0 }

// CatchUp adds what was written since the last read.
func (l *Log) CatchUp(ctx context.Context, budget Budget) error {
	readAt := time.Now()
	_, end, err := l.source.Bounds(ctx)
	if err != nil {
		return err
	}
	if end > l.end {
		tail := newStretch(end, l.lookBack)
		cut, err := l.readBack(ctx, &tail, l.end, end, budget, func() bool { return false })
		if err != nil {
			return err
		}
		if cut || tail.oldest > l.end {
			l.stretch, l.Cut = tail, cut // what was read before no longer joins up
		} else {
			l.prepend(tail)
			l.Cut = l.shed() || l.Cut
		}
		l.setClock(l.readAt, tail.reached)
	}
	l.end, l.readAt = end, readAt
	return nil
}

func (s *stretch) prepend(newer stretch) {
	s.membership, s.newest = slices.Concat(newer.membership, s.membership), newer.newest
	for id, commits := range newer.commits {
		s.seriesOf(id).addNewer(commits, s.grid())
	}
	s.membershipBytes += newer.membershipBytes
}

func (s *stretch) grid() grid { return newGrid(s.newest.UnixMilli(), len(s.commits)) }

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

// setClock corrects for a local clock that the records prove wrong. No record can be from the
// future, and one that appeared at some time was not written before the read that missed it.
func (l *Log) setClock(missedAt, appeared time.Time) {
	if atLeast := time.Until(l.newest); atLeast > l.ahead+clockTolerance {
		l.ahead = atLeast
	}
	if atMost := appeared.Sub(missedAt); !missedAt.IsZero() && atMost < l.ahead-clockTolerance {
		l.ahead = time.Until(l.newest)
	}
}

// Ahead is how far the coordinator's clock is known to be ahead of the local one.
func (l *Log) Ahead() time.Duration { return l.ahead.Truncate(time.Millisecond) }

// readBack takes [start, end) into s in growing chunks until enough says so. It reports whether the budget ended first.
func (l *Log) readBack(ctx context.Context, s *stretch, start, end int64, budget Budget, enough func() bool) (cut bool, err error) {
	timed, cancel := context.WithTimeout(ctx, budget.Time)
	defer cancel()
	for span := int64(firstChunk); end > start; {
		from := max(start, end-span)
		records, err := l.fetchRange(timed, from, end, &budget.Bytes)
		overBudget := errors.Is(err, errOverBudget) || err != nil && timed.Err() != nil && ctx.Err() == nil
		switch {
		case overBudget && !s.newest.IsZero():
			return true, nil
		case overBudget:
			return true, fmt.Errorf("its newest records could not be read within %s", budget.Time)
		case err != nil:
			return false, err
		}
		records = slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Offset < start })
		s.addAll(records, l.group)
		if end = from; len(records) > 0 {
			end = min(end, records[0].Offset) // a batch that began earlier is not fetched twice
		}
		if end == start || enough() {
			break
		}
		if s.membershipBytes > maxMembershipBytes {
			return true, nil
		}
		// Offsets are sparse where the log is compacted, so a chunk is sized by the records that it held.
		if len(records)*chunkGrowth <= largestChunk {
			span *= chunkGrowth
		}
	}
	return false, nil
}

var errOverBudget = errors.New("over budget")

func (l *Log) fetchRange(ctx context.Context, from, to int64, bytesLeft *int) ([]*kgo.Record, error) {
	var all []*kgo.Record
	for from < to {
		if *bytesLeft <= 0 {
			return nil, errOverBudget
		}
		want := min(float64(to-from)*cmp.Or(l.recordBytes, CommitBytes)+smallestFetch, largestFetch)
		records, next, size, err := l.source.Fetch(ctx, from, int32(want))
		if err != nil {
			return nil, err
		}
		if *bytesLeft -= size; len(records) > 0 {
			l.recordBytes = float64(size) / float64(len(records))
		}
		all = append(all, slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Offset >= to })...)
		if next <= from {
			break
		}
		from = next
	}
	return all, nil
}

// addAll takes records, given oldest first, that came before those already taken.
func (s *stretch) addAll(records []*kgo.Record, group string) {
	for _, r := range slices.Backward(records) {
		s.addOlder(r, group)
	}
	s.whole = s.oldest == 0
}

// addOlder takes the record before those already taken.
func (s *stretch) addOlder(r *kgo.Record, group string) {
	at := r.Timestamp.UTC()
	if s.newest.IsZero() {
		s.newest, s.since = at, at
	}
	s.reached = at
	// A missing offset means compaction, which keeps only the last record for each key.
	if s.broken = s.broken || r.Offset != s.oldest-1; !s.broken {
		s.oldest, s.since = r.Offset, at
	}
	if r.Attrs.IsControl() {
		const commitMarker = 1
		s.committed[r.ProducerID] = len(r.Key) >= 4 && binary.BigEndian.Uint16(r.Key[2:]) == commitMarker
		return
	}
	k, wanted := decodeKey(r.Key, group)
	if !wanted || r.Attrs.IsTransactional() && !s.committed[r.ProducerID] {
		return
	}
	if k.kind != commitRecord {
		e := entry{k, at, slices.Clone(r.Value)}
		s.membership, s.membershipBytes = append(s.membership, e), s.membershipBytes+e.size()
		return
	}
	commits := s.seriesOf(k.partition)
	offset, err := decodeOffset(r.Value)
	if err == nil && !commits.closed {
		if s.broken {
			commits.skip()
		}
		commits.addOlder(at.UnixMilli(), offset, s.grid())
	}
	commits.closed = commits.closed || r.Value == nil || s.broken || s.newest.Sub(at) > s.lookBack
}

func (s *stretch) seriesOf(id diagnose.PartitionID) *series {
	found := s.commits[id]
	if found == nil {
		id.Topic, found = strings.Clone(id.Topic), new(series) // or it would hold a whole fetch in memory
		s.commits[id] = found
	}
	return found
}

// reachesPast reports whether the look-back was read, with the records that say how the group stood when it began.
func (s *stretch) reachesPast(live diagnose.Group) bool {
	begin := s.newest.Add(-s.lookBack)
	if s.reached.After(begin) && !s.broken {
		return false
	}
	if live.Type == diagnose.Classic && live.ProtocolType == "" {
		return len(s.commits) > 0 // it has never had members
	}
	described := map[string]bool{}
	settled, peopled := false, false
	for _, e := range s.membership {
		switch e.kind {
		case classicRecord:
			g, _ := decodeGeneration(e.value)
			settled = settled || !e.at.After(begin) || g.number <= 1
			peopled = peopled || len(g.members) > 0 || g.number == 0
			if settled && peopled && live.Type == diagnose.Classic {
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
	return live.Type == diagnose.Consumer && settled && peopled &&
		!slices.ContainsFunc(live.Members, func(m diagnose.Member) bool { return !described[m.ID] })
}
