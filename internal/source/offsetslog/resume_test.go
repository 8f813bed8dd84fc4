package offsetslog

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"
)

func suspended(t *testing.T) (*fakeLog, *Log) {
	source := new(fakeLog)
	source.generation(50*time.Minute, 1, "a")
	source.commit(50*time.Minute, "g", 1)
	source.noise(50*time.Minute, 10*time.Minute)
	log, _ := read(t, source, plenty)
	if log.Suspend() == 0 {
		t.Error("it holds records, and counts no bytes")
	}
	source.commit(0, "g", 2)
	source.generation(0, 2, "a", "b")
	source.commit(0, "g", 3)
	return source, log
}

func TestResumeReadsOnlyTheNewPartAndKnowsTheSame(t *testing.T) {
	source, log := suspended(t)
	source.fetched = 0
	if err := log.Resume(t.Context(), source, plenty); err != nil || source.fetched != 3 {
		t.Fatalf("fetched %d records: %v", source.fetched, err)
	}
	anew, _ := read(t, source, plenty)
	now := time.Now()
	if diff := cmp.Diff(anew.Past(now, Names{}), log.Past(now, Names{})) + cmp.Diff(anew.Commits(firstPart, time.Time{}), log.Commits(firstPart, time.Time{})); diff != "" {
		t.Error(diff)
	}
}

func TestResumeRefusesALogThatNoLongerJoinsUp(t *testing.T) {
	for name, change := range map[string]func(*fakeLog){
		"compacted": func(l *fakeLog) {
			l.records = slices.DeleteFunc(l.records, func(r *kgo.Record) bool { return r.Offset == l.end-3 })
		},
		"truncated": func(l *fakeLog) { l.records, l.end = l.records[:10], 10 },
	} {
		source, log := suspended(t)
		if change(source); !errors.Is(log.Resume(t.Context(), source, plenty), ErrBroken) {
			t.Errorf("a %s log was joined to what was read before", name)
		}
	}
}

func TestAClockThatIsSecondsBehindIsNotCorrectedByTheMinutesBetweenCalls(t *testing.T) {
	source := new(fakeLog)
	source.commit(10*time.Minute, "g", 1)
	log, _ := read(t, source, plenty)
	log.readAt = log.readAt.Add(-5 * time.Minute)
	source.commit(5*time.Minute+3*time.Second, "g", 2)
	if err := log.Resume(t.Context(), source, plenty); err != nil || log.Ahead() > -2*time.Second || log.Ahead() < -5*time.Second {
		t.Errorf("the coordinator is taken to be %s ahead: %v", log.Ahead(), err)
	}
}

func TestALogThatGrowsFasterThanItIsReadIsGivenUp(t *testing.T) {
	const read = 1000
	for written, want := range map[int64]bool{0: false, read / 2: false, 2 * read: true} {
		log := &Log{source: &fakeLog{end: read + written}}
		if err := log.checkPace(t.Context(), time.Now().Add(-time.Minute), 0, read); errors.As(err, new(*OutrunError)) != want {
			t.Errorf("%d records were written while %d were read: %v", written, read, err)
		}
	}
}

func TestATransactionThatEndsBetweenTwoReadsCountsAsInOne(t *testing.T) {
	const abort, commit = 0, 1
	for marker, want := range map[byte]int{abort: 1, commit: 2} {
		source := new(fakeLog)
		source.commit(3*time.Minute, "g", 1)
		source.commit(2*time.Minute, "g", 2)
		source.lastInTransaction(7, 0)
		log, _ := read(t, source, plenty)
		for _, write := range []func(){func() { source.commit(time.Minute, "other", 9) }, func() { source.marker(0, 7, marker) }} {
			log.Suspend()
			write()
			if err := log.Resume(t.Context(), source, plenty); err != nil {
				t.Fatal(err)
			}
		}
		anew, _ := read(t, source, plenty)
		got := log.Commits(firstPart, time.Time{})
		if diff := cmp.Diff(anew.Commits(firstPart, time.Time{}), got, cmpopts.EquateApproxTime(clockTolerance)); diff != "" || len(got) != want {
			t.Errorf("want %d commits: %+v\n%s", want, got, diff)
		}
	}
}
