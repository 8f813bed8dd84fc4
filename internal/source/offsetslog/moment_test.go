package offsetslog

import (
	"errors"
	"testing"
	"time"
)

func readAt(t *testing.T, source *fakeLog, ago time.Duration, budget Budget) (*Log, error) {
	return ReadAt(t.Context(), source, classicGroup, time.Now().Add(-ago), time.Hour, budget)
}

func TestAPastMomentIgnoresWhatCameAfter(t *testing.T) {
	for _, ahead := range []time.Duration{0, 10 * time.Minute} {
		source := fakeLog{ahead: ahead}
		source.commit(5*time.Hour, "g", 10)
		source.noise(5*time.Hour, 3*time.Hour)
		source.generation(3*time.Hour, 1, "then")
		source.noise(3*time.Hour, 21*time.Minute)
		source.commit(21*time.Minute, "g", 15)
		source.lastInTransaction(1, 0)
		source.marker(19*time.Minute, 1, 1)
		source.generation(10*time.Minute, 2, "now")
		source.commit(0, "g", 20)
		log, err := readAt(t, &source, 20*time.Minute, plenty)
		if err != nil {
			t.Fatal(err)
		}
		h := log.Past(time.Now().Add(-20*time.Minute), Names{}).History
		if len(h.Stays) != 1 || h.Stays[0].Member.ID != "then" || !h.Stays[0].Left.IsZero() || minutesAgo(h.From) != 80 || minutesAgo(h.LastRecord) != 21 {
			t.Errorf("ahead by %s: %+v", ahead, h)
		}
		if p := log.Positions()[firstPart]; p.Offset == nil || *p.Offset != 10 {
			t.Errorf("the commit of then is sought however old, and a transaction counts from its marker: %+v", p)
		}
	}
}

func TestALaterFirstCommitIsNoneOrUnknown(t *testing.T) {
	var source fakeLog
	source.noise(2*time.Hour, 3*time.Minute)
	source.generation(3*time.Minute, 1, "a")
	source.commit(time.Minute, "g", 20)
	for budget, want := range map[Budget]Position{plenty: {}, {Bytes: 1, Time: time.Minute}: {Unknown: true}} {
		log, err := readAt(t, &source, 2*time.Minute, budget)
		if err != nil {
			t.Fatal(err)
		}
		if got, mentioned := log.Positions()[firstPart]; !mentioned || got != want {
			t.Errorf("%d bytes: %+v", budget.Bytes, got)
		}
	}
}

func TestAMomentBeforeTheHistoryGivesTheEarliest(t *testing.T) {
	var compacted, young, long fakeLog
	compacted.generation(time.Hour, 5, "a")
	compacted.end += 1000
	compacted.noise(10*time.Minute, 0)
	young.noise(time.Hour, 10*time.Minute)
	young.generation(10*time.Minute, 1, "a")
	long.generation(2*time.Hour, 1, "a")
	long.noise(2*time.Hour, 0)
	for name, c := range map[string]struct {
		source   *fakeLog
		budget   Budget
		earliest int
	}{"compacted": {&compacted, plenty, 10}, "young": {&young, plenty, 10}, "over budget": {&long, Budget{Bytes: 1, Time: time.Minute}, 9}} {
		_, err := readAt(t, c.source, 30*time.Minute, c.budget)
		if early, found := errors.AsType[*TooEarlyError](err); !found || minutesAgo(early.Earliest) != c.earliest {
			t.Errorf("%s: %#v", name, err)
		}
	}
}
