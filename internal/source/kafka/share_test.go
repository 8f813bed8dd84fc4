package kafka

import (
	"testing"

	"kafkalag/internal/observation"
)

func TestALaterAcknowledgementIsNoRewind(t *testing.T) {
	var logged []observation.Commit
	for _, offset := range []int64{900, 868, 876, 878, 881} {
		logged = append(logged, observation.Commit{Mark: observation.Mark{Offset: offset}})
	}
	if kept := upTo(logged, new(int64(876))); len(kept) != 3 {
		t.Errorf("it must end at the present offset, and keep the reset before it: %v", kept)
	}
}
