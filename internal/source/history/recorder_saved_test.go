package history

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kafkalag/internal/observation"
)

func restore(t *testing.T, into, from *Recorder, now time.Time) error {
	t.Helper()
	data, err := from.Save(from.Latest())
	if err != nil {
		t.Fatal(err)
	}
	return into.Restore(bytes.NewReader(data), func() time.Time { return now })
}

func TestEverySampleIsRestored(t *testing.T) {
	var r, restored Recorder
	r.Topics(epoch, map[string][16]byte{"t": {1}, "old": {2}})
	r.Topics(epoch, map[string][16]byte{"t": {3}})
	call(&r, 0, "a", 5)
	r.GroupDeleted(r.Latest())
	call(&r, time.Minute, "b", 7)
	r.Members(r.Latest().Add(time.Second), observation.Group{State: "Reconciling", Assignor: "uniform", Epoch: new(int32(0))})
	if err := restore(t, &restored, &r, r.Latest()); err != nil {
		t.Fatal(err)
	}
	all := cmp.AllowUnexported(samples{}, Builder{}, offsets{}, mark{}, Topic{})
	if diff := cmp.Diff(r.samples, restored.samples, all, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("add what is lost to the saved type:\n%s", diff)
	}
}

func TestSamplesFromTheFutureOrFromLongAgoAreRefused(t *testing.T) {
	var r Recorder
	call(&r, 0, "a", 5)
	for later, usable := range map[time.Duration]bool{-time.Millisecond: false, 0: true, KeptFor: true, KeptFor + time.Second: false} {
		var restored Recorder
		if err := restore(t, &restored, &r, r.Latest().Add(later)); usable != (err == nil) || usable == restored.Latest().IsZero() {
			t.Errorf("%s later: %v", later, err)
		}
	}
	if r.CheckClock(r.Latest().Add(-time.Second)); r.Latest().IsZero() {
		t.Error("a concurrent call may be a moment ahead")
	}
	if r.CheckClock(r.Latest().Add(-time.Minute)); !r.Latest().IsZero() {
		t.Error("the clock was set back")
	}
}

func TestOlderSamplesDoNotReplaceNewerOnes(t *testing.T) {
	var older, newer Recorder
	call(&older, 0, "a", 5)
	latest := call(&newer, time.Minute, "b", 7).At
	if err := restore(t, &newer, &older, latest); err != nil || !newer.Latest().Equal(latest) {
		t.Errorf("got %s, %v", newer.Latest(), err)
	}
}

func TestAGroupThatIsAskedAboutEveryHourKeepsADay(t *testing.T) {
	r := new(Recorder)
	for hour := range 60 {
		next := new(Recorder)
		if at := epoch.Add(time.Duration(hour) * time.Hour); hour > 0 && restore(t, next, r, at) != nil {
			t.Fatal("refused at hour", hour)
		}
		r = next
		call(r, time.Duration(hour)*time.Hour, fmt.Sprint("member", hour), int64(hour))
	}
	h, _ := r.History(time.Time{})
	commits, ends := r.Marks(partition, time.Time{}, r.Latest())
	oldest := r.Latest().Add(-KeptFor - time.Minute)
	if h.From.Before(oldest) || len(h.Stays) != 25 || len(h.Pauses) != 24 || len(commits) != 25 || ends[0].At.Before(oldest) {
		t.Errorf("from %s: %d members, %d pauses, %d commits", h.From, len(h.Stays), len(h.Pauses), len(commits))
	}
}

func TestAnotherGroupOrTopicOfTheSameNameStartsOver(t *testing.T) {
	later := epoch.Add(5 * time.Minute)
	for name, c := range map[string]struct {
		epoch       int32
		topic       byte
		uncommitted []observation.PartitionID
	}{
		"the same": {9, 1, nil}, "a lower epoch": {2, 1, nil}, "another topic id": {9, 2, nil},
		"the commit is gone": {9, 1, []observation.PartitionID{partition}},
	} {
		var r Recorder
		r.Members(epoch, observation.Group{Epoch: new(int32(7)), Members: []observation.Member{{ID: "old"}}})
		r.Topics(epoch, map[string][16]byte{"t": {1}})
		r.Offsets(epoch, []observation.Partition{{PartitionID: partition, Committed: new(int64(5))}})
		r.Members(later, observation.Group{Epoch: &c.epoch, Members: []observation.Member{{ID: "new"}}})
		r.Topics(later, map[string][16]byte{"t": {c.topic}})
		r.Uncommitted(c.uncommitted)
		h, _ := r.History(epoch)
		commits, _ := r.Marks(partition, epoch, later)
		startsOver := h.From.Equal(later) && len(h.Stays) == 1 && h.Stays[0].Joined.IsZero() &&
			len(h.Rebalances)+len(h.Pauses)+len(commits) == 0
		if startsOver == (name == "the same") {
			t.Errorf("%s: %+v, %+v", name, h, commits)
		}
	}
}

func TestAMomentBeforeAPauseHasTheSamplesOfThen(t *testing.T) {
	var r Recorder
	for run := range time.Duration(3) {
		call(&r, run*time.Minute, "a", int64(run))
	}
	moment := epoch.Add(time.Minute + 5*time.Second)
	if h, _ := r.HistoryAt(epoch, moment); !h.Unbroken.Equal(epoch.Add(time.Minute)) || len(h.Pauses) != 1 || h.Resolution != time.Second {
		t.Errorf("got %+v", h)
	}
	if _, reaches := r.Reaches(moment); !reaches {
		t.Error("that moment was sampled")
	}
	if _, reaches := r.Reaches(moment.Add(30 * time.Second)); reaches {
		t.Error("that moment lies in a pause")
	}
}
