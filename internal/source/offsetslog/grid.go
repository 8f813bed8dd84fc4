package offsetslog

import (
	"math/bits"
	"slices"
	"time"
)

// A bucket is about a share of its age wide, so each doubling of age has that many. The share falls as
// the group widens, which holds an hour of commits every 100 ms to some 250,000 at any of these sizes.
const (
	fineShare, finePartitions     = 64, 256
	mediumShare, mediumPartitions = 8, 2000
	coarseShare                   = 2
)

// A grid cuts the past into buckets, in milliseconds. They are aligned on absolute time, so partitions that were committed
// together keep the same instants. Their widths are powers of two, so as they age they merge and never shift.
type grid struct {
	now int64
	// shareBits is the share as a power of two.
	shareBits int
}

func newGrid(now int64, partitions int) grid {
	share := uint(coarseShare)
	switch {
	case partitions <= finePartitions:
		share = fineShare
	case partitions <= mediumPartitions:
		share = mediumShare
	}
	return grid{now, bits.TrailingZeros(share)}
}

// width is that of the bucket that holds a time.
func (g grid) width(at int64) int64 {
	ideal := max(1, (g.now-at)>>g.shareBits)
	return 1 << (bits.Len64(uint64(ideal)) - 1)
}

func sameBucket(a, b, width int64) bool { return a&-width == b&-width }

// KeptTimes gives the instants between two times, at least so far apart, at which buckets end. The commit that stood at such an instant is kept.
func KeptTimes(from, to time.Time, apart time.Duration) (times []time.Time) {
	width := int64(1) << bits.Len64(uint64(apart.Milliseconds()))
	for at := to.UnixMilli() & -width; at >= from.UnixMilli(); at -= width {
		times = append(times, time.UnixMilli(at).UTC())
	}
	slices.Reverse(times)
	return slices.DeleteFunc(times, func(at time.Time) bool { return to.Sub(at) < time.Second })
}
