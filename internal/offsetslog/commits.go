package offsetslog

import "slices"

const (
	// thinning is the share of its age by which a commit may lie from the next one kept: an hour of commits every
	// 100 ms comes to under 200 for a partition. A group of over manyPartitions gets coarseThinning, and under 50.
	thinning, coarseThinning, manyPartitions = 16, 2, 2000
	// wholeCommits is how many of the latest are never thinned, since they give the cadence.
	wholeCommits = 9
	// A step of leapRecords or more, leapRatio times as fast as the one beside it, may be a reset. Its ends are kept.
	leapRecords, leapRatio = 100, 20
	// commitsPerShare times the thinning is the length at which a series stops making exceptions, so that erratic commits cannot fill the memory.
	commitsPerShare = 25
)

// A commit is an offset at a time in milliseconds. It is half the size of a Mark, and a large group has many.
type commit struct{ at, offset int64 }

// A series is one partition's commits, newest first, thinned out as they are read.
type series struct {
	commits []commit
	// closed is true once older commits no longer matter: they were deleted, or one before the look-back is known.
	closed bool
}

// addOlder keeps the ends of every silence, rewind and leap, and the commit that first reached the present offset.
func (s *series) addOlder(older commit, partitions int) {
	share := thinning
	if partitions > manyPartitions {
		share = coarseThinning
	}
	if n := len(s.commits); n > wholeCommits {
		newest, newer, middle := s.commits[0], s.commits[n-2], s.commits[n-1]
		dense := newer.at-older.at <= (newest.at-newer.at)/int64(share)
		forward := older.offset <= middle.offset && middle.offset <= newer.offset
		arrival := middle.offset == newest.offset && older.offset != middle.offset
		plain := forward && !leaps(older, middle, middle, newer) && !leaps(middle, newer, older, middle)
		if dense && !arrival && (plain || n >= commitsPerShare*share) {
			s.commits = s.commits[:n-1]
		}
	}
	s.commits = append(s.commits, older)
}

// leaps reports whether the step from a to b is far faster than the one from c to d.
func leaps(a, b, c, d commit) bool {
	step, other := float64(b.offset-a.offset), float64(d.offset-c.offset)
	return step >= leapRecords && step*float64(d.at-c.at) > leapRatio*other*float64(b.at-a.at)
}

// addNewer puts commits that were made since, newest first, in front.
func (s *series) addNewer(newer series) {
	if newer.closed {
		*s = newer
		return
	}
	s.commits = slices.Concat(newer.commits, s.commits)
}
