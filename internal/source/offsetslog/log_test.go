package offsetslog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

func TestPartitionFor(t *testing.T) {
	for group, want := range map[string]int32{"orders": 31, "my-group": 12, "console-consumer-12345": 6, "polygenelubricants": 0, "grüppe-😀": 14} {
		if got := PartitionFor(group, 50); got != want {
			t.Errorf("%s: got %d, want %d", group, got, want)
		}
	}
}

// The values are those of Python's xxhash and jump-consistent-hash.
func TestRedpandaPartitionFor(t *testing.T) {
	for group, want := range map[string][2]int32{"billing": {0, 0}, "order_processing_group": {5, 17}, "": {7, 40}, "größe": {14, 30}} {
		if got := [2]int32{RedpandaPartitionFor(group, 16), RedpandaPartitionFor(group, 50)}; got != want {
			t.Errorf("%q: got %d, want %d", group, got, want)
		}
	}
}

// A fakeLog is a partition of the offsets log whose coordinator's clock is ahead by so much.
type fakeLog struct {
	records []*kgo.Record
	end     int64
	ahead   time.Duration
	fetched int
	// attributes holds those of the batches that have any, by offset.
	attributes map[int64]int16
}

var (
	classicGroup = observation.Group{ID: "g", Type: observation.Classic, ProtocolType: "consumer"}
	plenty       = Budget{Bytes: 1 << 30, Time: time.Minute}
	firstPart    = observation.PartitionID{Topic: "t"}
)

func (l *fakeLog) add(ago time.Duration, key, value []byte) {
	l.records = append(l.records, &kgo.Record{Offset: l.end, Timestamp: time.Now().Add(l.ahead - ago), Key: key, Value: value})
	l.end++
}

func (l *fakeLog) commit(ago time.Duration, group string, offset int64) {
	key, value := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "t"}, kmsg.OffsetCommitValue{Version: 4, Offset: offset}
	l.add(ago, key.AppendTo(nil), value.AppendTo(nil))
}

func (l *fakeLog) generation(ago time.Duration, number int32, members ...string) {
	key, value := kmsg.GroupMetadataKey{Version: 2, Group: "g"}, kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Generation: number}
	for _, id := range members {
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{MemberID: id, RebalanceTimeoutMillis: 8000})
	}
	l.add(ago, key.AppendTo(nil), value.AppendTo(nil))
}

// noise is another group's commits, one a second.
func (l *fakeLog) noise(from, until time.Duration) {
	for ago := from; ago > until; ago -= time.Second {
		l.commit(ago, "other", 1)
	}
}

func (l *fakeLog) Bounds(context.Context) (int64, int64, error) { return 0, l.end, nil }

// Fetch gives each record a batch of its own.
func (l *fakeLog) Fetch(ctx context.Context, offset int64, maxBytes int32) ([]Batch, int, error) {
	i, _ := slices.BinarySearchFunc(l.records, offset, func(r *kgo.Record, offset int64) int { return int(r.Offset - offset) })
	records := l.records[i:min(len(l.records), i+int(maxBytes)/CommitBytes)]
	l.fetched += len(records)
	var raw []byte
	for _, r := range records {
		raw = append(raw, encodeBatch(l.attributes[r.Offset], r)...)
	}
	batches, err := SplitBatches(raw, kgo.DefaultDecompressor())
	return batches, len(records) * CommitBytes, cmp.Or(err, ctx.Err())
}

// lastInTransaction makes the last record part of a producer's transaction.
func (l *fakeLog) lastInTransaction(producer int64, attributes int16) {
	if l.attributes == nil {
		l.attributes = map[int64]int16{}
	}
	l.records[len(l.records)-1].ProducerID, l.attributes[l.end-1] = producer, transactionalBit|attributes
}

func (l *fakeLog) marker(ago time.Duration, producer int64, commit byte) {
	l.add(ago, []byte{0, 0, 0, commit}, nil)
	l.lastInTransaction(producer, controlBit)
}

func read(t *testing.T, source *fakeLog, budget Budget) (*Log, Past) {
	t.Helper()
	log, err := Read(t.Context(), source, classicGroup, time.Hour, budget)
	if err != nil {
		t.Fatal(err)
	}
	return log, log.Past(time.Now(), Names{})
}

func minutesAgo(at time.Time) int { return int(time.Since(at).Round(time.Minute) / time.Minute) }

func TestReadsPastTheLookBackOnlyForTheLatestRecord(t *testing.T) {
	var source fakeLog
	source.noise(48*time.Hour, 5*time.Hour)
	source.generation(5*time.Hour, 7, "old")
	source.noise(5*time.Hour, 10*time.Minute)
	source.generation(10*time.Minute, 8, "new")
	source.generation(5*time.Minute, 8, "restarted")
	_, past := read(t, &source, plenty)
	h := past.History
	if len(h.Stays) != 3 || !h.Stays[0].Joined.IsZero() || minutesAgo(h.Stays[0].Left) != 10 || h.Stays[2].Member.RebalanceTimeout != 8*time.Second {
		t.Errorf("stays: %+v", h.Stays)
	}
	if h.RebalancesSince(h.From) != 1 || minutesAgo(h.From) != 60 || source.fetched > len(source.records)/2 {
		t.Errorf("a static restart is no rebalance, and old records are not read: %+v, %d records", h, source.fetched)
	}
}

func TestHistoryIsCompleteOnlySinceCompaction(t *testing.T) {
	var source fakeLog
	source.generation(50*time.Minute, 5, "a")
	source.commit(40*time.Minute, "g", 10)
	source.end += 1_000_000
	source.noise(7*time.Minute, 0)
	log, past := read(t, &source, plenty)
	if h := past.History; minutesAgo(h.From) != 7 || h.Whole || log.Cut || len(h.Stays) != 1 || minutesAgo(log.Commits(firstPart, h.From)[0].At) != 40 {
		t.Errorf("what survives compaction is kept, and is no history: %+v", past)
	}
}

func TestCompactionLeavesCommitsOut(t *testing.T) {
	var source fakeLog
	source.commit(40*time.Minute, "g", 10)
	source.end += 1000
	source.generation(7*time.Minute, 1, "a")
	source.commit(5*time.Minute, "g", 20)
	source.commit(4*time.Minute, "g", 30)
	log, past := read(t, &source, plenty)
	if c := log.Commits(firstPart, past.History.From); len(c) != 3 || c[1].Within < 34*time.Minute || c[1].Within.Round(time.Minute) > 35*time.Minute || c[2].Within != 0 {
		t.Errorf("got %+v", c)
	}
}

func TestALongWatchHoldsBoundedGroupRecords(t *testing.T) {
	var source fakeLog
	source.generation(time.Hour, 1, "a")
	log, _ := read(t, &source, plenty)
	for ago := 50; ago > 0; ago-- {
		source.add(time.Duration(ago)*time.Minute, keyOf(classicRecord), make([]byte, 1<<20))
		if err := log.CatchUp(t.Context(), plenty); err != nil {
			t.Fatal(err)
		}
	}
	if h := log.Past(time.Now(), Names{}).History; log.membershipBytes > maxWatchedBytes || !log.Cut || h.Whole || minutesAgo(h.From) > 31 {
		t.Errorf("%d bytes, from %d min ago", log.membershipBytes, minutesAgo(h.From))
	}
}

func TestOnlyCommittedTransactionsCount(t *testing.T) {
	var source fakeLog
	for producer := range int64(3) {
		source.commit(time.Minute, "g", producer)
		source.lastInTransaction(producer, 0)
	}
	source.marker(0, 0, 1)
	source.marker(0, 1, 0)
	log, _ := read(t, &source, plenty)
	if c := log.Commits(firstPart, time.Time{}); len(c) != 1 || c[0].Offset != 0 {
		t.Errorf("an aborted and an open transaction are no commits: %+v", c)
	}
}

func TestCancellationIsNoBudget(t *testing.T) {
	var source fakeLog
	source.commit(0, "g", 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, &source, classicGroup, time.Hour, plenty); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBudgetKeepsTheNewestPart(t *testing.T) {
	var source fakeLog
	source.generation(2*time.Hour, 1, "a")
	source.noise(2*time.Hour, time.Minute)
	source.generation(time.Minute, 9, "b")
	log, past := read(t, &source, Budget{Bytes: 1, Time: time.Minute})
	if h := past.History; !log.Cut || minutesAgo(h.From) != 10 || len(h.Stays) != 1 || !h.Stays[0].Joined.IsZero() {
		t.Errorf("with no earlier generation read, nobody is known to have joined: %+v", h)
	}
}

func TestALogWithoutTheGroupIsNoHistory(t *testing.T) {
	var source fakeLog
	source.noise(time.Minute, 0)
	if _, err := Read(t.Context(), &source, classicGroup, time.Hour, plenty); !errors.Is(err, ErrNoTrace) {
		t.Errorf("got %v", err)
	}
}

func TestClockIsCorrectedByTheRecords(t *testing.T) {
	for _, ahead := range []time.Duration{10 * time.Minute, -10 * time.Minute} {
		source := fakeLog{ahead: ahead}
		source.generation(3*time.Minute, 1, "a")
		source.commit(0, "g", 1)
		log, _ := read(t, &source, plenty)
		source.commit(0, "g", 2)
		if err := log.CatchUp(t.Context(), plenty); err != nil {
			t.Fatal(err)
		}
		if past := log.Past(time.Now(), Names{}); minutesAgo(past.History.Rebalances[0].At) != 3 || len(log.Commits(firstPart, time.Time{})) != 2 {
			t.Errorf("ahead by %s: %+v", ahead, past)
		}
	}
}

func TestThinningKeepsWhatRulesRead(t *testing.T) {
	var source fakeLog
	source.generation(2*time.Hour, 1, "a")
	offset := int64(0)
	for ago := time.Hour; ago > 0; ago -= 100 * time.Millisecond {
		if ago > 20*time.Minute {
			offset++
		}
		if ago == 40*time.Minute {
			offset -= 5
		}
		source.commit(ago, "g", offset)
	}
	log, past := read(t, &source, plenty)
	commits := log.Commits(firstPart, past.History.From)
	arrival := commits[slices.IndexFunc(commits, func(c observation.Commit) bool { return c.Offset == offset })]
	rising := slices.IsSortedFunc(commits, func(a, b observation.Commit) int { return int(a.Offset - b.Offset) })
	if len(commits) > 700 || minutesAgo(arrival.At) != 20 || rising {
		t.Errorf("%d commits kept; frozen for %d min; rewind lost: %t", len(commits), minutesAgo(arrival.At), rising)
	}
}

func TestADeletedCommitIsFoundHoweverOldItWas(t *testing.T) {
	var source fakeLog
	tombstone := func(ago time.Duration) {
		source.add(ago, (&kmsg.OffsetCommitKey{Version: 1, Group: "g", Topic: "t"}).AppendTo(nil), nil)
	}
	source.commit(9*time.Hour, "g", 7)
	source.noise(9*time.Hour, 20*time.Minute)
	tombstone(20 * time.Minute)
	source.generation(10*time.Minute, 1, "new")
	source.commit(9*time.Minute, "g", 50_007)
	log, past := read(t, &source, plenty)
	if d := log.Deletion(firstPart); d == nil || minutesAgo(d.At) != 20 || observation.ValueOf(d.Offset) != 7 || len(log.Commits(firstPart, past.History.From)) != 1 {
		t.Errorf("got %+v", d)
	}
	tombstone(0)
	if err := log.CatchUp(t.Context(), plenty); err != nil {
		t.Fatal(err)
	}
	if d := log.Deletion(firstPart); d == nil || minutesAgo(d.At) != 0 || observation.ValueOf(d.Offset) != 50_007 {
		t.Errorf("after a second deletion, got %+v", d)
	}
}
