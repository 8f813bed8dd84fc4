package offsetslog

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kafkalag/internal/observation"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

// hourOf is an hour of commits, one a second. advance gives the records that the nth adds, or false to leave it out.
func hourOf(advance func(n int) (int64, bool)) []observation.Mark {
	var marks []observation.Mark
	offset := int64(1000)
	for n := range 3600 {
		if records, made := advance(n); made {
			offset += records
			marks = append(marks, observation.Mark{At: second(n), Offset: offset})
		}
	}
	return marks
}

func second(n int) time.Time { return noon.Add(time.Duration(n-3599) * time.Second) }

// watched thins as a watch does, which takes the commits a few at a time.
func watched(marks []observation.Mark, _ time.Time, partitions int) []observation.Commit {
	var all series
	for few := range slices.Chunk(marks, 3) {
		var tail series
		g := newGrid(few[len(few)-1].At.UnixMilli(), partitions)
		for _, m := range slices.Backward(few) {
			tail.addOlder(m.At.UnixMilli(), m.Offset, false, g)
		}
		all.addNewer(&tail, g)
	}
	return all.since(time.Time{}, 0)
}

func eachThinning(t *testing.T, test func(t *testing.T, thin func([]observation.Mark, time.Time, int) []observation.Commit)) {
	t.Run("read", func(t *testing.T) { test(t, readBack) })
	t.Run("watched", func(t *testing.T) { test(t, watched) })
}

func TestThinningKeepsTheEndsOfEachEvent(t *testing.T) {
	during := func(from, to int, records int64, made bool) func(int) (int64, bool) {
		return func(n int) (int64, bool) {
			if n >= from && n <= to {
				return records, made
			}
			return 2, true
		}
	}
	events := map[string]struct {
		advance func(int) (int64, bool)
		kept    []int
	}{
		"the first and the latest": {during(0, 0, 2, true), []int{0, 3591, 3592, 3593, 3594, 3595, 3596, 3597, 3598, 3599}},
		"a pause":                  {during(1001, 2500, 0, false), []int{1000, 2501}},
		"a run of repeats":         {during(1001, 2500, 0, true), []int{1000, 2500}},
		"the present offset":       {during(3001, 3599, 0, true), []int{3000}},
		"a rewind":                 {during(1001, 1001, -1, true), []int{1000, 1001}},
		"a small jump":             {during(1001, 1001, 8, true), []int{1000, 1001}},
	}
	eachThinning(t, func(t *testing.T, thin func([]observation.Mark, time.Time, int) []observation.Commit) {
		for name, event := range events {
			for _, partitions := range []int{1, 1000, 10_000} {
				commits := thin(hourOf(event.advance), noon, partitions)
				for _, n := range event.kept {
					if !slices.ContainsFunc(commits, func(c observation.Commit) bool { return c.At.Equal(second(n)) }) {
						t.Errorf("%s, %d partitions: commit %d is lost", name, partitions, n)
					}
				}
			}
		}
	})
}

func TestPartitionsCommittedTogetherKeepTheSameInstants(t *testing.T) {
	slow, fast := hourOf(func(int) (int64, bool) { return 1, true }), hourOf(func(n int) (int64, bool) { return int64(900 + n%7), true })
	sameTime := func(a, b observation.Commit) bool { return a.At.Equal(b.At) }
	if a, b := readBack(slow, noon, 500), readBack(fast, noon, 500); len(a) < 50 || len(a) > 100 || !slices.EqualFunc(a, b, sameTime) {
		t.Errorf("kept %d and %d", len(a), len(b))
	}
	if a, b := readBack(slow, noon, 500), watched(slow, noon, 500); !slices.Equal(a, b) {
		t.Errorf("a read keeps %d, and a watch %d", len(a), len(b))
	}
}

func TestErraticCommitsStayBoundedAndSayWhatIsLeftOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	marks := hourOf(func(int) (int64, bool) { return []int64{0, 0, 1, 500, -200}[random.IntN(5)], random.IntN(3) > 0 })
	eachThinning(t, func(t *testing.T, thin func([]observation.Mark, time.Time, int) []observation.Commit) {
		commits := thin(marks, noon, 10_000)
		if len(commits) > 100 {
			t.Errorf("kept %d", len(commits))
		}
		for i, c := range commits[1:] {
			// It must cover every commit that was left out, and no more than the time since the one that was kept.
			next := marks[slices.Index(marks, commits[i].Mark)+1]
			if direct := next == c.Mark; direct != (c.Within == 0) || c.Within < c.At.Sub(next.At) || c.Within > c.At.Sub(commits[i].At) {
				t.Errorf("at %s: within %s, after %s and %s", c.At, c.Within, commits[i].At, next.At)
			}
		}
	})
}

func TestTheCommitAtAKeptTimeIsKnownExactly(t *testing.T) {
	marks := hourOf(func(int) (int64, bool) { return 7, true })
	commits, times := readBack(marks, noon, 100), KeptTimes(marks[0].At, noon, 4*time.Minute)
	if len(times) < 8 {
		t.Fatal(times)
	}
	for _, at := range times {
		kept := slices.IndexFunc(commits, func(c observation.Commit) bool { return !c.At.Before(at) })
		made := slices.IndexFunc(marks, func(m observation.Mark) bool { return !m.At.Before(at) })
		if next := commits[kept]; commits[kept-1].Mark != marks[made-1] || at.Sub(next.At.Add(-next.Within)) > time.Millisecond {
			t.Errorf("at %s: %v and then %v", at, commits[kept-1], next)
		}
	}
}

// readBack gives what a read of the offsets log at now would keep of one partition's commits, in a group of so many partitions. Both lists are oldest first.
func readBack(commits []observation.Mark, now time.Time, partitions int) []observation.Commit {
	var s series
	g := newGrid(now.UnixMilli(), partitions)
	for _, c := range slices.Backward(commits) {
		s.addOlder(c.At.UnixMilli(), c.Offset, false, g)
	}
	return s.since(time.Time{}, 0)
}
