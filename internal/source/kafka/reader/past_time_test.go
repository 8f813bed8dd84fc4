package reader

import (
	"errors"
	"testing"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
)

func TestEndAt(t *testing.T) {
	const moment, present, todaysEnd = 1_000_000, 2_000_000, 900
	for name, c := range map[string]struct {
		start, committed int64
		next             client.OffsetAnswer
		want             int64
		err              error
	}{
		"a backlog":                     {0, 100, client.OffsetAnswer{Offset: 300, Timestamp: moment + 1}, 300, nil},
		"no record since":               {0, 100, client.OffsetAnswer{Offset: -1}, todaysEnd, nil},
		"part of the backlog deleted":   {200, 100, client.OffsetAnswer{Offset: 300, Timestamp: moment + 1}, 300, nil},
		"all of then deleted":           {500, 100, client.OffsetAnswer{Offset: 500, Timestamp: present}, 0, errDeletedSince},
		"all of then deleted, and read": {500, 500, client.OffsetAnswer{Offset: 500, Timestamp: present}, 500, nil},
		"a clock a little ahead":        {0, 310, client.OffsetAnswer{Offset: 300, Timestamp: moment + 900}, 310, nil},
		"a record from the future":      {0, 100, client.OffsetAnswer{Offset: 300, Timestamp: 2 * present}, 0, errMisdated},
		"recreated since":               {0, 100, client.OffsetAnswer{Offset: 0, Timestamp: present}, 0, errMisdated},
	} {
		p := &observation.Partition{Committed: &c.committed, Log: &observation.Log{Start: c.start, End: todaysEnd}}
		if got, err := endAt(p, c.next, moment, present); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: %d, %v", name, got, err)
		}
	}
}
