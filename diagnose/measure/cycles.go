package measure

import (
	"math"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
)

// lagCurve is the lag at each known end of the logs, without the sawtooth of commits. Before the first commit that is
// known, it is what that pace would have left of the input, give or take a constant.
func (f *Flow) lagCurve(pace float64) []timeline.Point {
	first := f.work[0]
	if !f.steps[0].measured {
		first = f.work[1]
	}
	before := pace
	if f.caughtUp != Never { // it has coped with that input, so it was no slower
		before = max(pace, f.in.Rate(f.in.FlatUntil(), first.At))
	}
	return list.Map(f.in, func(p timeline.Point) timeline.Point {
		work := f.work.At(p.At)
		switch {
		case p.At < first.At:
			work = first.Records - before*(first.At-p.At)
		case p.At > f.LastMove:
			work = min(p.At-f.LastMove, f.LongestBatch) * pace
		}
		return timeline.Point{At: p.At, Records: f.Lag + p.Records - work}
	})
}

// A turn is a trough or a peak of the lag.
type turn struct {
	timeline.Point
	peak bool
}

// turnsOf finds where the lag turned by more than chance.
func (f *Flow) turnsOf(lag []timeline.Point, pace, dispersion float64) (turns []turn) {
	dispersion += f.g.input.scatter(f.in)
	apart := func(a, b timeline.Point) bool {
		records := max(f.in.At(b.At)-f.in.At(a.At), pace*(b.At-a.At))
		return math.Abs(b.Records-a.Records) > timeline.Chance(records, dispersion)+pace*clockSlack+f.uncommitted(records, b.At-a.At)
	}
	low, high := lag[0], lag[0]
	rising, falling := false, false
	for _, p := range lag[1:] {
		if p.Records >= high.Records {
			high = p
		}
		// A level stretch at the bottom ends where the rise begins.
		if p.Records <= low.Records || p.At <= f.caughtUp && !rising && !apart(low, p) {
			low = p
		}
		switch {
		case !rising && p.Records > low.Records && apart(low, p):
			turns, high = append(turns, turn{low, false}), p
			rising, falling = true, false
		case !falling && p.Records < high.Records && apart(high, p):
			turns, low = append(turns, turn{high, true}), p
			rising, falling = false, true
		}
	}
	return turns
}

// A rise is the lag's way from one trough, up by a height, and down to the next.
type rise struct{ from, by, height float64 }

func risesOf(turns []turn, present timeline.Point) (rises []rise) {
	for i, t := range turns {
		if t.peak {
			continue
		}
		r := rise{from: t.At, height: present.Records - t.Records}
		if i+1 < len(turns) {
			r.height = turns[i+1].Records - t.Records
		}
		if i+2 < len(turns) {
			r.by = turns[i+2].At
		}
		rises = append(rises, r)
	}
	return rises
}

// alike reports whether the last rise is one more of those before it.
func alike(rises []rise) bool {
	const higher, longer = 2, 1.44
	if len(rises) < 2 {
		return false
	}
	present, earlier := rises[len(rises)-1], rises[:len(rises)-1]
	return present.height <= higher*list.Max(earlier, 0, func(r rise) float64 { return r.height }) &&
		present.by-present.from <= longer*list.Max(earlier, 0, func(r rise) float64 { return r.by - r.from })
}

// overCycles judges a lag that has risen and fallen before by its troughs, and not by what it does just now.
func (f *Flow) overCycles(now Balance, rises []rise) Balance {
	present, whole := rises[len(rises)-1], rises[:len(rises)-1]
	uncleared := list.Filter(whole, func(r rise) bool { return r.by > f.caughtUp })
	if len(uncleared) == 1 && len(whole) > 1 && !alike(whole) {
		whole = uncleared // it is of another order than the cycles before it
	}
	b := now
	b.Cycles, b.DemandFrom, b.DemandTo = true, list.Last(whole, max(2, len(uncleared)/2))[0].from, present.from
	b = f.compare(b, b.DemandTo-min(b.DemandFrom, max(f.backlogStart(), whole[0].from)))
	cleared := f.caughtUp != Never && len(uncleared) < len(whole)
	switch {
	case cleared && (len(uncleared) == 0 || len(uncleared) == 1 && b.Trend != Grows):
		b.Trend = Recurs
	case len(uncleared) == 1 && (cleared || whole[0].from < f.g.Known.From && b.Trend != now.Trend):
		b.Trend = Unknown // one cycle may be chance, or a backlog from before the group
	}
	return b
}
