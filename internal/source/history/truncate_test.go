package history

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kafkalag/internal/observation"
)

func TestAPastMomentHasTheMembersAndAssignmentsOfThen(t *testing.T) {
	second := func(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }
	owning := func(id string, partitions ...int32) observation.Member {
		return observation.Member{ID: id, Assigned: []observation.Assignment{{Topic: "t", Partitions: partitions}}}
	}
	rosters := [][]observation.Member{{owning("a", 0, 1, 2)}, {owning("a", 0, 1), owning("b", 2)}, {owning("b", 0, 1, 2)}}
	var r Recorder
	for i, members := range rosters {
		r.Members(second(i), observation.Group{State: observation.Stable, Members: members})
	}
	for i, want := range rosters {
		h, complete := r.HistoryAt(epoch, second(i))
		var got []observation.Member
		for _, l := range h.Stays {
			if l.Left.IsZero() && !l.LastAssigned.After(second(i)) {
				got = append(got, l.Member)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || !complete || len(h.Rebalances) != i {
			t.Errorf("at %d s: %+v\n%s", i, h, diff)
		}
	}
	for i := range keptEvents {
		r.Members(second(3+i), observation.Group{State: observation.Stable, Members: []observation.Member{owning("b", int32(i))}})
	}
	if _, complete := r.HistoryAt(epoch, second(1)); complete || len(r.replaced) > keptEvents {
		t.Errorf("%d assignments are kept, and a later one must not pass for that of then", len(r.replaced))
	}
}

func TestSamplesReachAMomentUntilTheyPause(t *testing.T) {
	var r Recorder
	last := time.Unix(1000, 0)
	r.Offsets(last, nil)
	for after, want := range map[time.Duration]bool{-time.Minute: true, time.Second: true, time.Minute: false} {
		if until, reaches := r.Reaches(last.Add(after)); reaches != want || !until.Equal(last.Add(min(0, after))) {
			t.Errorf("%s after the last sample: %s, %t", after, until, reaches)
		}
	}
}
