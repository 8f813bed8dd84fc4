package history

import (
	"cmp"
	"math"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

const (
	// A step is notable if its pause, or its rate, is notableRatio times the median. Noisy work stays below that.
	notableRatio = 4
	// shortestPause stands in for the median pause of a group that commits between every two samples.
	shortestPause = 2 * time.Second
	// notableFor is the look-back of a diagnosis. Older steps must not crowd out those that it reads.
	notableFor = time.Hour
	// recent is the age up to which marks are thinned about evenly. Beyond it their spacing grows with their age.
	recent = 30 * time.Second
)

// A mark is a commit or a log end, with its times in milliseconds. It is half the size of a Commit.
type mark struct {
	at, offset int64
	within     int32
	standing   bool
}

// millis saturates at 24 days.
func millis(ms int64) int32 { return int32(min(ms, math.MaxInt32)) }

// previousStood is the last time at which the offset before this one is known to have stood.
func (m mark) previousStood() int64 { return m.at - int64(m.within) }

func (m mark) commit() observation.Commit {
	return observation.Commit{
		Mark:     observation.Mark{At: time.UnixMilli(m.at).UTC(), Offset: m.offset},
		Standing: m.standing, Within: time.Duration(m.within) * time.Millisecond,
	}
}

// A series is the marks of one partition, oldest first. A step is the way from one mark to the next.
type series []mark

// add keeps at most limit marks. It thins a quarter out at once, so that most samples cost nothing.
func (s series) add(m mark, limit int, protected func(series, int) map[int64]bool) series {
	if len(s) >= limit {
		s = s.thin(limit*3/4, protected(s, limit))
	}
	if len(s) == cap(s) || cap(s) > limit { // append would round the capacity up past the limit
		s = append(make(series, 0, min(2*len(s)+1, limit)), s...)
	}
	return append(s, m)
}

// thin drops the marks that leave the least time uncovered for their age. The first, the last and those at protected times stay.
func (s series) thin(size int, protected map[int64]bool) series {
	newest := s[len(s)-1].at
	for len(s) > size {
		cheapest, least := 0, math.Inf(1)
		for i := 1; i < len(s)-1; i++ {
			cost := float64(s[i+1].at-s[i-1].at) / float64(newest-s[i].at+recent.Milliseconds())
			if cost < least && !protected[s[i].at] {
				cheapest, least = i, cost
			}
		}
		if cheapest == 0 {
			break
		}
		next := &s[cheapest+1]
		next.within = millis(next.at - s[cheapest].previousStood())
		next.standing = next.standing || s[cheapest].standing
		s = slices.Delete(s, cheapest, cheapest+1)
	}
	return s
}

// noSteps protects nothing. It is for log ends, which timestamp look-ups can give again.
func noSteps(series, int) map[int64]bool { return nil }

// notableSteps gives the times at both ends of the rewinds, and of the greatest pauses and jumps.
// They take at most half of the limit, so that erratic commits cannot fill the memory.
func notableSteps(s series, limit int) map[int64]bool {
	pauses, rates := make([]float64, len(s)-1), make([]float64, len(s)-1)
	for i, to := range s[1:] {
		pauses[i] = float64(to.previousStood() - s[i].at)
		if to.standing {
			pauses[i] = float64(to.at - s[i].at) // a pause in the sampling
		}
		rates[i] = float64(to.offset-s[i].offset) / float64(max(1, to.at-s[i].at))
	}
	usualPause, usualRate := max(median(pauses), float64(shortestPause.Milliseconds())), math.Abs(median(rates))
	var notable []int
	ratios := make([]float64, len(rates))
	for i := len(rates) - 1; i >= 0 && s[len(s)-1].at-s[i+1].at <= notableFor.Milliseconds(); i-- {
		if ratios[i] = max(pauses[i]/usualPause, rates[i]/usualRate); rates[i] < 0 {
			ratios[i] = math.Inf(1)
		}
		if ratios[i] >= notableRatio {
			notable = append(notable, i)
		}
	}
	slices.SortStableFunc(notable, func(a, b int) int { return cmp.Compare(ratios[b], ratios[a]) })
	times := map[int64]bool{}
	for _, i := range notable[:min(len(notable), limit/4)] {
		times[s[i].at], times[s[i+1].at] = true, true
	}
	return times
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
