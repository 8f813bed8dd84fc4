package offsetslog

import (
	"slices"

	"kafkalag/diagnose"
)

// thinning is the share of its age by which a commit may lie from the next one kept. The latest
// dozen stay whole, and an hour of commits every 100 ms comes to under 200 for a partition.
const thinning = 16

// A series is one partition's commits, newest first, thinned out as they are read.
type series struct {
	commits []diagnose.Mark
	// closed is true once older commits no longer matter: they were deleted, or one before the look-back is known.
	closed bool
}

// addOlder keeps the ends of every silence and of every rewind, and the commit that first reached the present offset.
func (s *series) addOlder(older diagnose.Mark) {
	if n := len(s.commits); n >= 2 {
		newest, newer, middle := s.commits[0], s.commits[n-2], s.commits[n-1]
		dense := newer.At.Sub(older.At) <= newest.At.Sub(newer.At)/thinning
		forward := older.Offset <= middle.Offset && middle.Offset <= newer.Offset
		arrival := middle.Offset == newest.Offset && older.Offset != middle.Offset
		if dense && forward && !arrival {
			s.commits = s.commits[:n-1]
		}
	}
	s.commits = append(s.commits, older)
}

// addNewer puts commits that were made since, newest first, in front.
func (s *series) addNewer(newer series) {
	if newer.closed {
		*s = newer
		return
	}
	s.commits = slices.Concat(newer.commits, s.commits)
}
