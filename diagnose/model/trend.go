package model

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A Trend is what the floor of a flow's lag does: the least lag in each cycle of input and commits.
type Trend int

// The trends.
const (
	// Unknown is a backlog of which too little was seen.
	Unknown Trend = iota
	// KeepsUp has no more lag than the time between commits accounts for.
	KeepsUp
	// Recurs has a backlog like earlier ones, all of which cleared.
	Recurs
	// Delayed keeps every record waiting for the same time.
	Delayed
	// Drains has a floor that falls, and Grows one that climbs, whatever the lag does just now.
	Drains
	Grows
)

// Healthy reports whether the flow copes with its input.
func (t Trend) Healthy() bool { return t != Unknown && t != Grows }

func (f *Flow) measureTrend() {
	f.findCaughtUp()
	f.DemandFrom = max(f.in.start(), min(-Restart, -Several*f.Interval))
	f.Demand = f.t.inputRate(f.in, f.DemandFrom, 0)
	switch last := f.LastMove(); {
	case f.Lag == 0 && (!f.t.Snapshots || f.t.From < 0):
		f.Trend = KeepsUp
	case f.caughtUp >= last || f.Overdue() && !f.t.Snapshots:
		if f.fresh() {
			f.Trend = KeepsUp
		}
	default:
		f.Trend = f.backlogTrend()
	}
	if f.Trend == Unknown && f.waitedAsBefore() {
		f.Trend = Recurs
	}
	if f.Trend == KeepsUp && len(f.in) > 0 { // the last minute may be a burst or a lull
		f.DemandFrom = max(-Deploy, min(f.DemandFrom, f.in.flatUntil()))
		f.Demand = f.t.inputRate(f.in, f.DemandFrom, 0)
	}
}

// waitedAsBefore reports whether the flow caught up a moment ago, and no record has since waited longer than one did before that.
func (f *Flow) waitedAsBefore() bool {
	return !f.t.Brief() && !f.t.Snapshots && f.LastMove() > f.caughtUp && -f.caughtUp <= max(Restart, 2*f.LongestBatch) && f.Waited <= max(Hiccup, f.LongestBatch)
}

// findCaughtUp takes a commit that leaves less than half of what it covers for one that found no backlog.
func (f *Flow) findCaughtUp() {
	f.caughtUp = Never
	for _, s := range slices.Backward(f.steps) {
		if f.leavesNoBacklog(s) {
			f.caughtUp = s.at
			break
		}
	}
	for _, p := range slices.Backward(f.in) {
		if p.at <= max(f.caughtUp, f.t.From) && p.at != f.t.From {
			break
		}
		if f.Lag+p.records-f.committedAt(p.at) <= f.markers {
			f.caughtUp = max(f.caughtUp, p.at)
			break
		}
	}
}

func (f *Flow) leavesNoBacklog(s step) bool {
	if f.t.Snapshots {
		return s.measured && s.left <= max(f.markers, min(s.records/Several, 2*f.uncommitted(s.records, s.seconds())))
	}
	return s.at >= f.in.start() && s.left <= max(f.markers, s.records/2, f.in.at(s.at)-f.in.at(s.at-ClockSlack-f.t.History.Resolution.Seconds())) &&
		(s.left <= s.records || s.left <= float64(len(f.Partitions)) || s.records == 0 || s.seconds() < ClockSlack)
}

// committedAt is counted as work is, and moves only at commits.
func (f *Flow) committedAt(at float64) float64 {
	return f.work[max(0, sort.Search(len(f.work), func(i int) bool { return f.work[i].at > at })-1)].records
}

// fresh reports whether all that waits can be expected to go with the next commit or two.
func (f *Flow) fresh() bool {
	waited := Most(Filter(f.Partitions, (*Partition).Waits), 0, func(p *Partition) float64 { _, atMost := p.Waited(); return atMost })
	if len(f.steps) == 0 {
		return waited <= Hiccup && !f.t.Snapshots
	}
	if f.t.Snapshots {
		return f.caughtUp == 0 && !f.waitsUnlikeBefore()
	}
	if min(f.Waited, -f.LastMove()) > ShortestFault+2*max(f.LongestBatch, f.Interval) { // rebalances restart the silence, and not the wait
		return false
	}
	latest := lastOf(f.steps, 2)
	left := latest[len(latest)-1].left
	return !f.Overdue() && (f.caughtUp >= f.LastMove() || left <= 2*Most(latest, 0, func(s step) float64 { return s.records }) && waited <= f.Silence+Hiccup+2*f.LongestBatch)
}

// waitsUnlikeBefore reports whether the lag on a partition is, in seconds of its input, several times that on the owner's
// others or at any earlier snapshot. Those show what the time between two commits accounts for.
func (f *Flow) waitsUnlikeBefore() bool {
	seconds := func(p *Partition, lag float64) float64 { return lag / max(trickle, p.ends.rate(f.t.From, 0)) }
	others := Map(f.Partitions, func(p *Partition) float64 { return seconds(p, p.lagAt(0)) })
	slices.Sort(others)
	return slices.ContainsFunc(Filter(f.Partitions, (*Partition).Waits), func(p *Partition) bool {
		earlier := Most(p.ends[:len(p.ends)-1], 0, func(e point) float64 { return seconds(p, p.lagAt(e.at)) })
		return seconds(p, p.lagAt(0)-missedRecords) > max(Hiccup, Several*min(earlier, others[(len(others)-1)/2]))
	})
}

// backlogTrend compares the demand with the capacity. The turns of the lag say over which span.
func (f *Flow) backlogTrend() Trend {
	since := max(f.caughtUp, f.t.From)
	var dispersion float64
	f.Capacity, dispersion = f.capacitySince(since)
	pace := cmp.Or(f.Capacity.Value, paceOf(f.busySteps()))
	if pace == 0 || !f.Demand.Known {
		return f.unlessFresh(Unknown)
	}
	if f.Delay = f.constantWait(); f.Delay > 0 {
		return Delayed
	}
	lag := f.lagCurve(pace)
	turns := f.turnsOf(lag, pace, dispersion)
	phase := max(f.in.flatUntil(), f.caughtUp)
	if len(turns) > 0 {
		phase = max(phase, turns[len(turns)-1].at)
	}
	// The later half of a phase has the rates of now, and the whole of it says whether they differ beyond chance.
	if f.DemandFrom = phase; !f.t.Snapshots {
		f.DemandFrom = max(phase, f.in.pointNear(min(phase/2, lastOf(f.steps, Several)[0].from), phase))
	}
	// Input from before the first known commit stands for today's only if it was no lower.
	if known := min(f.t.From, -Restart); f.DemandFrom < known && f.t.inputRate(f.in, known, 0).Low > ClearlyMore*f.t.inputRate(f.in, f.DemandFrom, known).High {
		f.DemandFrom, phase = known, known
	}
	trend := f.compare(max(since, f.DemandFrom), -phase)
	// Producers whose clocks run late seem to have written nothing in the last seconds.
	f.justTurned = f.t.Timed && len(turns) > 1 && -phase < ClearlyMore*Hiccup || trend != Grows && f.inLull(turns)
	if f.justTurned || f.t.Timed && trend == Grows && -phase < min(ShortestFault, max(Hiccup, -lag[0].at)) {
		trend = Unknown
	}
	if rises := rises(turns, lag[len(lag)-1]); alike(rises) {
		trend = f.overCycles(rises, trend)
	}
	if trend == Grows && !f.t.Snapshots && !f.hasLasted(since) {
		trend = Unknown
	}
	// One watch cannot tell a delay from a shortfall, unless the records that it saw committed were written faster than that.
	if written := f.t.inputRate(f.in, f.t.From-f.Waited, -f.Waited); trend == Grows && f.t.Brief() && written.Known && written.Value > 0 && written.Value < f.Capacity.High && written.High > f.Capacity.Low {
		trend = Unknown
	}
	if trend == Drains && f.restsOnALull() {
		trend, f.justTurned = Unknown, true
	}
	if f.t.Snapshots {
		trend = f.betweenSnapshots(trend, lag[0].records)
	}
	return f.unlessFresh(trend)
}

// hasLasted reports whether the backlog that began at a time has outlived two commits, and every earlier one that cleared by itself.
// So that one long episode does not hide the next, none counts for more than a default poll interval.
func (f *Flow) hasLasted(since float64) bool {
	calm, behind, longest := Never, 0, ShortestFault
	for _, s := range f.steps {
		if !f.leavesNoBacklog(s) {
			behind++
			continue
		}
		if calm != Never && behind > 0 && !f.t.RebalancedBetween(calm, s.at) {
			longest = max(longest, s.at-calm)
		}
		calm, behind = s.at, 0
	}
	commits := Filter(f.steps, func(s step) bool { return s.from >= since && (s.measured || s.from == f.t.From) })
	return len(commits) >= 2 && f.GrownFor() >= min(longest, DefaultPollInterval)
}

// inLull reports whether the lag rose on more input than the capacity, and has fallen for only a small part of that time.
// A producer that pauses for a moment drains any backlog.
func (f *Flow) inLull(turns []turn) bool {
	if len(turns) < 2 || f.t.Snapshots {
		return false
	}
	trough, peak := turns[len(turns)-2], turns[len(turns)-1]
	return peak.peak && -peak.at < min(Restart, (peak.at-trough.at)/2) && f.t.inputRate(f.in, trough.at, peak.at).Low > f.Capacity.High
}

// restsOnALull reports whether the demand is from too short a time to stand for the input that made the backlog.
func (f *Flow) restsOnALull() bool {
	// Timestamps that could be corrected would have shown the input to be steady.
	if slices.ContainsFunc(f.Partitions, func(p *Partition) bool { return !p.dated && len(p.DatedEnds) > 0 }) {
		return f.Waited > -f.in.start()/2 || f.Demand.Value == 0
	}
	writtenFaster := f.Lag > f.Capacity.High*f.Waited
	madeUnseen := f.Waited > -ClearlyMore*f.in.start()
	return !f.t.Snapshots && !f.Cycles && writtenFaster && (madeUnseen || -f.DemandFrom < min(Deploy, f.Waited/Several))
}

// betweenSnapshots allows for how little a few snapshots show. first is the lag at the first of them.
func (f *Flow) betweenSnapshots(trend Trend, first float64) Trend {
	since := Filter(f.steps, func(s step) bool { return s.at > f.caughtUp })
	last := since[len(since)-1]
	switch before := last.left + last.records - (f.in.at(last.at) - f.in.at(last.from)); {
	case trend == Grows && len(since) == 1 && before < last.records/2:
		return Unknown // it kept up at the one before, so this may be a burst or a stall
	case trend == Drains && (f.Lag > first && f.caughtUp == Never || len(since) == 1 && last.records <= DefaultBatch):
		return Unknown // the fall after a burst, or one batch that may have taken far longer
	case trend == Unknown && f.t.Timed && -f.t.From >= LongestCommitInterval && f.Capacity.Known && f.Lag <= min(first, f.Demand.Value*Restart) && last.at == 0 && !f.waitsUnlikeBefore():
		return KeepsUp // a commit once a minute leaves as much
	}
	return trend
}

// overCycles judges a lag that has risen and fallen before by its troughs, and not by what it does just now.
func (f *Flow) overCycles(rises []rise, now Trend) Trend {
	since := max(f.caughtUp, f.t.From)
	present, whole := rises[len(rises)-1], rises[:len(rises)-1]
	uncleared := Filter(whole, func(r rise) bool { return r.by > f.caughtUp })
	if len(uncleared) == 1 && len(whole) > 1 && !alike(whole) {
		whole = uncleared // it is of another order than the cycles before it
	}
	f.Cycles, f.DemandFrom, f.DemandTo = true, lastOf(whole, max(2, len(uncleared)/2))[0].from, present.from
	trend := f.compare(max(since, f.DemandFrom), f.DemandTo-min(f.DemandFrom, max(since, whole[0].from)))
	cleared := f.caughtUp != Never && len(uncleared) < len(whole)
	switch {
	case cleared && (len(uncleared) == 0 || len(uncleared) == 1 && trend != Grows):
		return Recurs
	case len(uncleared) == 1 && (cleared || whole[0].from < f.t.From && trend != now):
		return Unknown // one cycle may be chance, or a backlog from before the group
	}
	return trend
}

// unlessFresh lets a flow whose lag is no more than its last batches keep up, as long as that does not grow.
func (f *Flow) unlessFresh(trend Trend) Trend {
	if trend != Grows && f.fresh() && (f.Capacity.Known || f.Lag <= DefaultBatch) {
		return KeepsUp
	}
	return trend
}

// capacitySince prefers the commits since the last rebalance. Earlier ones count if there were as many members then.
func (f *Flow) capacitySince(from float64) (Rate, float64) {
	recent := max(from, f.t.Changed)
	if count := len(Filter(f.steps, func(s step) bool { return s.measured && s.from >= recent })); count < Several {
		recent = max(from, f.t.sameCountSince())
	}
	return f.rateOver(recent, 0)
}

// compare measures both rates afresh. They have differed for span seconds, and must do so by more than chance would in that time.
func (f *Flow) compare(workFrom, span float64) Trend {
	capacity, dispersion := f.capacitySince(workFrom)
	if capacity.Known {
		f.Capacity = capacity
	}
	if f.Demand = f.t.inputRate(f.in, f.DemandFrom, f.DemandTo); !f.Demand.Known || !f.Capacity.Known {
		return Unknown
	}
	gain := f.Capacity.Value - f.Demand.Value
	records := span * max(f.Capacity.Value, f.Demand.Value)
	// The capacity may have been measured over less than the span.
	doubt := max(chance(records, dispersion)/span, f.Capacity.High-f.Capacity.Value)
	switch {
	case math.Abs(gain) <= math.Hypot(doubt, sigmas*math.Sqrt(f.t.scatter(f.in)*f.Demand.Value/span)):
		return Unknown
	case gain > 0:
		return Drains
	}
	return Grows
}

// lagCurve is the lag at each known end of the logs, without the sawtooth of commits. Before the first commit that is
// known, it is what that pace would have left of the input, give or take a constant.
func (f *Flow) lagCurve(pace float64) []point {
	first := f.work[0]
	if !f.steps[0].measured {
		first = f.work[1]
	}
	before := pace
	if f.caughtUp != Never { // it has coped with that input, so it was no slower
		before = max(pace, f.in.rate(f.in.flatUntil(), first.at))
	}
	return Map(f.in, func(p point) point {
		work := f.work.at(p.at)
		switch last := f.LastMove(); {
		case p.at < first.at:
			work = first.records - before*(first.at-p.at)
		case p.at > last:
			work = min(p.at-last, f.LongestBatch) * pace
		}
		return point{p.at, f.Lag + p.records - work}
	})
}

// A turn is a trough or a peak of the lag.
type turn struct {
	point
	peak bool
}

// turnsOf finds where the lag turned by more than chance.
func (f *Flow) turnsOf(lag []point, pace, dispersion float64) (turns []turn) {
	dispersion += f.t.scatter(f.in)
	apart := func(a, b point) bool {
		records := max(f.in.at(b.at)-f.in.at(a.at), pace*(b.at-a.at))
		return math.Abs(b.records-a.records) > chance(records, dispersion)+pace*ClockSlack+f.uncommitted(records, b.at-a.at)
	}
	low, high := lag[0], lag[0]
	for _, p := range lag[1:] {
		rising, falling := len(turns) > 0 && !turns[len(turns)-1].peak, len(turns) > 0 && turns[len(turns)-1].peak
		if p.records >= high.records {
			high = p
		}
		// A level stretch at the bottom ends where the rise begins.
		if p.records <= low.records || p.at <= f.caughtUp && !rising && !apart(low, p) {
			low = p
		}
		switch {
		case !rising && p.records > low.records && apart(low, p):
			turns, high = append(turns, turn{low, false}), p
		case !falling && p.records < high.records && apart(high, p):
			turns, low = append(turns, turn{high, true}), p
		}
	}
	return turns
}

// A rise is the lag's way from one trough, up by a height, and down to the next.
type rise struct{ from, by, height float64 }

func rises(turns []turn, present point) (all []rise) {
	for i, t := range turns {
		if t.peak {
			continue
		}
		r := rise{from: t.at, height: present.records - t.records}
		if i+1 < len(turns) {
			r.height = turns[i+1].records - t.records
		}
		if i+2 < len(turns) {
			r.by = turns[i+2].at
		}
		all = append(all, r)
	}
	return all
}

// alike reports whether the last rise is one more of those before it: not much higher, and not much longer.
func alike(rises []rise) bool {
	if len(rises) < 2 {
		return false
	}
	present, earlier := rises[len(rises)-1], rises[:len(rises)-1]
	return present.height <= 2*Most(earlier, 0, func(r rise) float64 { return r.height }) &&
		present.by-present.from <= ClearlyMore*ClearlyMore*Most(earlier, 0, func(r rise) float64 { return r.by - r.from })
}

// constantWait is the time from a record's arrival to its commit, if that was the same for all of late, or zero.
func (f *Flow) constantWait() float64 {
	var arrivals []float64
	atLeast, atMost := 0.0, -Never
	for _, p := range f.in {
		// The last record by then, and the first after it, bound the wait.
		written := f.Lag + p.records
		if done := f.work.reaches(written); done > max(f.work[1].at, min(f.t.From/2, -2*Deploy)) && written+1 <= 0 {
			atLeast, atMost, arrivals = max(atLeast, done-p.at), min(atMost, f.work.reaches(written+1)-p.at), append(arrivals, p.at)
		}
	}
	if len(arrivals) < Several || f.caughtUp > arrivals[0] && atLeast > Several*atMost {
		return 0
	}
	span := arrivals[len(arrivals)-1] - arrivals[0]
	slack := ClockSlack + f.t.History.Resolution.Seconds() + f.Interval/Several
	// A capacity that is only just short must show as a drift.
	if drift := max(rateError*span, slack); atLeast-atMost > drift || drift > Several*rateError*span || atLeast < max(Hiccup, Several*f.Interval) || f.Waited > 2*atLeast {
		return 0
	}
	return atLeast
}

// began bounds when the present backlog began. It is false where that was before the history.
func (f *Flow) began() (after, by float64, known bool) {
	if f.caughtUp == Never || f.Trend == KeepsUp {
		return 0, 0, false
	}
	for _, p := range f.in {
		if p.at > f.caughtUp {
			return after, p.at, true
		}
		after = p.at
	}
	return 0, 0, false
}

// DrainSeconds is how long the backlog lasts at the present rates.
func (f *Flow) DrainSeconds() float64 { return f.Lag / (f.Capacity.Value - f.Demand.Value) }

// GrownFor is how long the flow has had its present backlog, as far as is known.
func (f *Flow) GrownFor() float64 { return max(f.Waited, -max(f.caughtUp, f.t.From)) }
