package offsetslog

import (
	"math/bits"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

const (
	// latestCommits is how many are never thinned, since they give the commit interval.
	latestCommits = 9
	// A step that is jumpRatio times as fast as one beside it may be an offset reset. Noise seldom reaches that.
	jumpRatio = 4
)

// A commit is an offset at a time in milliseconds. It is half the size of the public type, and a large group has many.
type commit struct {
	at, offset int64
	// index counts the partition's later commits, those left out too.
	index int32
	// jumps is true where the step to the next commit was found to be a jump, which thinning may since have blurred.
	jumps bool
	// bucketBits is the width, as a power of two, of the bucket whose last commit it is, or zero.
	bucketBits uint8
}

// stoodUntil is the latest time at which it is known to have been the last commit.
func (c commit) stoodUntil() int64 { return c.at | (1<<c.bucketBits - 1) }

// A step is the move from one commit to a later one.
type step struct{ from, to commit }

func (s *step) records() int64 { return s.to.offset - s.from.offset }
func (s *step) millis() int64  { return s.to.at - s.from.at }

// direct is false where commits were left out in between.
func (s *step) direct() bool { return s.from.index == s.to.index+1 }

// outruns counts a step that stood still as one record, or every record of a quiet partition would be a jump.
func (s *step) outruns(other *step) bool {
	return s.records() > 0 && s.direct() && float64(s.records())*float64(max(1, other.millis())) >= jumpRatio*float64(max(1, other.records()))*float64(max(1, s.millis()))
}

// A series is one partition's commits, taken in newest first and thinned out on the way. Of each bucket of
// the grid it keeps the last commit, and the ends of a pause, of a run of repeats, of the largest rewind
// and of the largest jump. So however erratic the commits are, a bucket holds only a few.
type series struct {
	// closed is true once older commits no longer matter: they were deleted, or one before the look-back is known.
	closed bool
	// deletion is set where a tombstone closed it.
	deletion *observation.Deletion
	// count is how many commits were taken in, and oldest is the step from the last of them.
	count  int32
	oldest step
	// kept is newest first.
	kept []commit
	// lastRepeat is the newest commit of the run of one offset that is being read.
	lastRepeat commit
	// rewind and jump are the largest so far in the bucket that is being read.
	rewind, jump step
}

// skip notes that commits before those already taken may be missing, as after compaction.
func (s *series) skip() {
	if s.count > 0 {
		s.count++
	}
}

// addOlder takes the commit before those already taken.
func (s *series) addOlder(at, offset int64, jumps bool, g grid) {
	next, this := s.oldest, &s.oldest
	this.to = this.from
	c := &this.from
	*c = commit{at: at, offset: offset, index: s.count, jumps: jumps}
	s.count++
	if c.index == 0 {
		s.kept, s.lastRepeat = append(s.kept, *c), *c
		return
	}
	width := g.width(c.at)
	if next.outruns(this) {
		s.noteJump(next)
	}
	if !sameBucket(c.at, this.to.at, width) {
		c.bucketBits = uint8(bits.TrailingZeros64(uint64(width)))
	}
	if c.index < latestCommits || c.bucketBits > 0 || width == 1 {
		s.closeBucket()
		s.keep(*c)
	}
	if this.direct() && this.millis() > width {
		s.keep(this.to)
	}
	if this.records() == 0 {
		return
	}
	if arrival := s.lastRepeat.index == 0; arrival || s.lastRepeat.at-this.to.at > width {
		s.keep(s.lastRepeat)
		s.keep(this.to)
	}
	s.lastRepeat = *c
	if this.records() < s.rewind.records() {
		s.rewind = *this
	}
	if c.jumps || this.to.index > 0 && this.outruns(&next) {
		s.noteJump(*this)
	}
}

func (s *series) noteJump(jump step) {
	if jump.records() > s.jump.records() {
		s.jump, s.jump.from.jumps = jump, true
	}
}

func (s *series) closeBucket() {
	for _, largest := range [...]step{s.rewind, s.jump} {
		if largest.records() != 0 {
			s.keep(largest.to)
			s.keep(largest.from)
		}
	}
	s.rewind, s.jump = step{}, step{}
}

// keep puts a commit in its place, which is at the end or near it.
func (s *series) keep(c commit) {
	i := len(s.kept)
	for i > 0 && s.kept[i-1].index >= c.index {
		i--
	}
	if i < len(s.kept) && s.kept[i].index == c.index {
		s.kept[i].jumps = s.kept[i].jumps || c.jumps
		return
	}
	s.kept = slices.Insert(s.kept, i, c)
}

// finish gives the commits, newest first, with the oldest one that was taken. It is for when no older one will come.
func (s *series) finish() []commit {
	if s.count > 0 {
		s.closeBucket()
		s.keep(s.oldest.from)
	}
	return s.kept
}

// addNewer puts commits that were made since in front, and thins the older ones for their present age.
func (s *series) addNewer(newer *series, g grid) {
	older, shift := s.finish(), newer.count
	closed, deletion := s.closed, s.deletion
	if *s = *newer; newer.closed {
		if s.lacksDeletedOffset() && len(older) > 0 {
			s.deletion.Offset = new(older[0].offset)
		}
		return
	}
	for _, c := range older {
		s.count = shift + c.index
		s.addOlder(c.at, c.offset, c.jumps, g)
	}
	s.closed, s.deletion = closed, deletion
}

// lacksDeletedOffset reports whether a tombstone was read, and the commit before it not yet.
func (s *series) lacksDeletedOffset() bool { return s.deletion != nil && s.deletion.Offset == nil }

// since gives the commits from a time on and the one before, oldest first. Their own clock is ahead by so much.
func (s *series) since(from time.Time, ahead time.Duration) []observation.Commit {
	if kept := s.finish(); cap(kept) > len(kept)*5/4 {
		s.kept = slices.Clone(kept) // the room that appending left is a third of a wide group's series
	}
	kept, first := s.kept, from.Add(ahead)
	if i := slices.IndexFunc(kept, func(c commit) bool { return time.UnixMilli(c.at).Before(first) }); i >= 0 {
		kept = kept[:i+1]
	}
	commits := slices.Grow([]observation.Commit(nil), len(kept))
	for i, c := range slices.Backward(kept) {
		public := observation.Commit{Mark: observation.Mark{At: time.UnixMilli(c.at).UTC().Add(-ahead), Offset: c.offset}}
		if i+1 < len(s.kept) {
			if arriving := (step{s.kept[i+1], c}); !arriving.direct() {
				public.Within = time.Duration(max(1, c.at-arriving.from.stoodUntil())) * time.Millisecond
			}
		}
		commits = append(commits, public)
	}
	return commits
}
