package history

import (
	"testing"
	"time"

	"kafkalag/internal/observation"
)

func TestTruncateForgetsWhatCameAfter(t *testing.T) {
	minute := func(n int64) time.Time { return time.Unix(60*n, 0) }
	owned := []observation.Assignment{{Topic: "t", Partitions: []int32{0}}}
	var b Builder
	b.Arrive(minute(1), observation.Member{ID: "a"})
	b.Assign(minute(1), "a", owned)
	b.Rebalanced(minute(1), nil, 1)
	b.Roster(minute(5), []observation.Member{{ID: "b"}})
	b.Assign(minute(5), "b", owned)
	b.Rebalanced(minute(5), nil, 1)
	b.Assign(minute(9), "b", owned)

	h, complete := Truncate(b.History(minute(0)), minute(3))
	if !complete || len(h.Stays) != 1 || !h.Stays[0].Left.IsZero() || h.Stays[0].Member.PartitionCount() != 1 || len(h.Rebalances) != 1 {
		t.Errorf("got %+v", h)
	}
	if h, complete = Truncate(b.History(minute(0)), minute(7)); complete || h.Stays[1].Member.Assigned != nil {
		t.Errorf("a later assignment must not pass for that of then: %+v", h)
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
