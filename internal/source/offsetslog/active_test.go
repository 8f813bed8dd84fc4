package offsetslog

import (
	"slices"
	"testing"
	"time"
)

func TestAGroupIsActiveIfItRebalancedOrKeptCommitting(t *testing.T) {
	var source fakeLog
	source.commit(3*time.Hour, "long gone", 1)
	source.commit(2*time.Hour, "long gone", 2)
	source.commit(2*time.Hour, "reset", 1)
	source.commit(20*time.Minute, "job", 1)
	source.commit(10*time.Minute, "job", 2)
	source.generation(5*time.Minute, 3)
	source.commit(time.Minute, "reset", 2)
	source.commit(time.Minute, "reset", 2) // another partition of the same request
	source.marker(0, 7, 1)
	batches, _, err := source.Fetch(t.Context(), 0, 1<<20)
	if got := ActiveGroups(batches, time.Now().Add(-time.Hour)); err != nil || !slices.Equal(got, []string{"job", "g"}) {
		t.Errorf("got %q and %v", got, err)
	}
}
