package history

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"kafkalag/internal/observation"
)

const interval = 2 * time.Second

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

// record takes a sample of a group in which every partition has the same commit.
func record(r *Recorder, at time.Time, member string, partitions int, committed int64) {
	r.Members(at, observation.Group{State: observation.Stable, Members: []observation.Member{{ID: member}}})
	parts := make([]observation.Partition, partitions)
	for i := range parts {
		parts[i] = observation.Partition{PartitionID: observation.PartitionID{Topic: "t", Index: int32(i)}, Committed: &committed}
		if at.Second()%30 == 0 {
			parts[i].Log = &observation.Log{End: at.Unix()}
		}
	}
	r.Offsets(at, parts)
}

// eventful gives the commit at a second: 10 records/s, with a pause from 300 to 600, a rewind at 1000 and a jump at 1500.
func eventful(s int) int64 {
	offset := 10 * (min(s, 300) + max(0, s-600))
	if s >= 1000 {
		offset -= 2000
	}
	if s >= 1500 {
		offset += 500
	}
	return int64(offset)
}

func TestAnHourIsThinnedAndKeepsItsEvents(t *testing.T) {
	for _, c := range []struct{ partitions, step int }{{1, 1}, {1, 2}, {100, 2}, {1000, 2}} { // a watch samples every second
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			var r Recorder
			r.Expect(interval)
			for s := 0; s <= 3600; s += c.step {
				record(&r, second(s), "member", c.partitions, eventful(s))
			}
			commits, ends := r.Marks(partition, epoch, second(3601))
			if h, _ := r.History(epoch); !h.Unbroken.Equal(epoch) || !ends[0].At.Equal(epoch) || len(commits) > mostCommits {
				t.Fatalf("unbroken since %s, ends since %s, %d commits", h.Unbroken, ends[0].At, len(commits))
			}
			for _, s := range []int{0, 300, 600 + c.step, 1000 - c.step, 1000, 1500 - c.step, 1500, 3600} {
				if !slices.ContainsFunc(commits, func(c observation.Commit) bool { return c.At.Equal(second(s)) && c.Offset == eventful(s) }) {
					t.Errorf("the commit of second %d is gone", s)
				}
			}
			for i, commit := range commits[1:] {
				stood := int(commit.At.Add(-commit.Within).Sub(epoch).Seconds())
				if commit.Standing || eventful(stood) != commits[i].Offset || eventful(stood+c.step) == commits[i].Offset {
					t.Errorf("%+v does not say until when %+v stood", commit, commits[i])
				}
			}
		})
	}
}

func TestOnlyARealPauseInSamplingIsOne(t *testing.T) {
	var r Recorder
	r.Expect(interval)
	sample := func(s int) (observation.History, observation.Commit) {
		record(&r, second(s), fmt.Sprint(s), 1, int64(s))
		h, _ := r.History(epoch)
		commits, _ := r.Marks(partition, epoch, second(s))
		return h, commits[len(commits)-1]
	}
	sample(0)
	for _, want := range []struct {
		at, unbroken       int
		within, resolution time.Duration
		paused             bool
	}{
		{2, 0, interval, interval, false},
		{6, 0, 2 * interval, 2 * interval, false},
		{16, 16, 10 * time.Second, 0, true},
		{18, 16, interval, interval, false},
	} {
		h, commit := sample(want.at)
		if !h.Unbroken.Equal(second(want.unbroken)) || h.Resolution != want.resolution || h.Stays[len(h.Stays)-1].Rough != want.paused ||
			commit.Within != want.within || commit.Standing != want.paused {
			t.Errorf("want %+v, got %+v and %+v", want, commit, h)
		}
	}
}

func TestAnOvertakenReadingIsNoRewind(t *testing.T) {
	var r Recorder
	read := func(s int, offset int64) ([]observation.Commit, []observation.Mark) {
		r.Offsets(second(s), []observation.Partition{{PartitionID: partition, Committed: &offset, Log: &observation.Log{End: offset}}})
		return r.Marks(partition, epoch, second(s+1))
	}
	read(0, 100)
	read(2, 120)
	if commits, ends := read(3, 119); len(commits) != 2 || len(ends) != 2 {
		t.Errorf("got %v and %v", commits, ends)
	}
	if commits, ends := read(8, 119); len(commits) != 1 || len(ends) != 1 {
		t.Errorf("a log that stays shorter was recreated: %v and %v", commits, ends)
	}
}

func TestAGroupTakesUnderAMegabyte(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, partitions := range []int{6, 100, 1000} {
		before, r := heap(), new(Recorder)
		for s := 0; s <= 3600; s += 2 {
			record(r, second(s), fmt.Sprint("member-", s/10), partitions, int64(s))
		}
		size := heap() - before
		if t.Logf("%d partitions: %d kB", partitions, size/1000); size > 700_000 {
			t.Error("that is too much")
		}
		runtime.KeepAlive(r)
	}
}
