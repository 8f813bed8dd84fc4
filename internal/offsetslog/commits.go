package offsetslog

import (
	"slices"

	"kafkalag/diagnose"
)

// thinning is the share of its age by which a commit may lie from the next one kept. The latest
// dozen stay whole, and an hour of commits every 100 ms comes to under 200 for a partition.
const thinning = 16

const (
	// A step of leapRecords or more, leapRatio times as fast as the one beside it, may be a reset. Its ends are kept.
	leapRecords, leapRatio = 100, 20
	// mostCommits is where a series stops making exceptions, so that erratic commits cannot fill the memory.
	mostCommits = 400
)

// A series is one partition's commits, newest first, thinned out as they are read.
type series struct {
	commits []diagnose.Mark
	// closed is true once older commits no longer matter: they were deleted, or one before the look-back is known.
	closed bool
}

// addOlder keeps the ends of every silence, rewind and leap, and the commit that first reached the present offset.
func (s *series) addOlder(older diagnose.Mark) {
	if n := len(s.commits); n >= 2 {
		newest, newer, middle := s.commits[0], s.commits[n-2], s.commits[n-1]
		dense := newer.At.Sub(older.At) <= newest.At.Sub(newer.At)/thinning
		forward := older.Offset <= middle.Offset && middle.Offset <= newer.Offset
		arrival := middle.Offset == newest.Offset && older.Offset != middle.Offset
		plain := forward && !leaps(older, middle, middle, newer) && !leaps(middle, newer, older, middle)
		if dense && !arrival && (plain || n >= mostCommits) {
			s.commits = s.commits[:n-1]
		}
	}
	s.commits = append(s.commits, older)
}

// leaps reports whether the step from a to b is far faster than the one from c to d.
func leaps(a, b, c, d diagnose.Mark) bool {
	step, other := float64(b.Offset-a.Offset), float64(d.Offset-c.Offset)
	return step >= leapRecords && step*d.At.Sub(c.At).Seconds() > leapRatio*other*b.At.Sub(a.At).Seconds()
}

// addNewer puts commits that were made since, newest first, in front.
func (s *series) addNewer(newer series) {
	if newer.closed {
		*s = newer
		return
	}
	s.commits = slices.Concat(newer.commits, s.commits)
}
