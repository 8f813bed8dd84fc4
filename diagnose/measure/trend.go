package measure

import (
	"cmp"
	"math"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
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

// A Balance is a flow's input against its output.
type Balance struct {
	Trend Trend
	// Demand is the input, averaged over whole cycles where it has them. It is taken from DemandFrom to DemandTo.
	Demand               Rate
	DemandFrom, DemandTo float64
	// Capacity is the rate of commits during the present backlog.
	Capacity Rate
	// Cycles is true where the lag has risen and fallen before.
	Cycles bool
	// Delay is the waiting time of a Delayed flow.
	Delay float64

	// justTurned is true where the lag or the input changed direction too lately for its present rates to mean anything.
	justTurned bool
}

const (
	// recentInput is the least time over which the demand of now is taken.
	recentInput = 60.0
	// usualInput is the time over which that of a flow that keeps up is taken, since the last minute may be a burst or a pause.
	usualInput = 600.0
)

func (f *Flow) weigh() Balance {
	b := Balance{DemandFrom: max(f.in.Start(), min(-recentInput, -fewestSteps*f.Interval))}
	b.Demand = f.inputRate(b.DemandFrom, 0)
	committedOnBacklog := f.Lag > 0 && f.caughtUp < f.LastMove && (!f.Overdue || !f.g.Known.EachCommit)
	if committedOnBacklog {
		b = f.weighBacklog(b)
	}
	switch {
	case b.Trend == Grows || b.Trend == Delayed:
	case f.Lag == 0 || f.fresh() && (!committedOnBacklog || b.Capacity.Known || f.Lag <= DefaultBatch) || b.Trend == Unknown && f.level(b):
		b.Trend, b.DemandFrom = KeepsUp, max(-usualInput, min(b.DemandFrom, f.in.FlatUntil()))
		b.Demand = f.inputRate(b.DemandFrom, 0)
	case b.Trend == Unknown && f.waitedAsBefore():
		b.Trend = Recurs
	}
	return b
}

// fresh reports whether all that waits can be expected to go with the next commit or two.
func (f *Flow) fresh() bool {
	waited := list.Max(Waiting(f.Partitions), 0, func(p *Partition) float64 { return p.Waited.High })
	switch {
	case !f.g.Known.EachCommit:
		return len(f.steps) > 0 && f.caughtUp == 0 && !f.hidesOldRecords()
	case len(f.steps) == 0:
		return waited <= ShortPause+f.g.Kind.Live.CommitInterval.Seconds()
	case f.Overdue, min(f.Waited, -f.LastMove) > ShortestFault+2*max(f.LongestBatch, f.Interval): // a rebalance does not restart this wait
		return false
	case f.g.Known.Scraped && min(f.Waited, -f.LastMove) > ShortPause+f.LongestBatch: // which holds the time between two scrapes already
		return false
	}
	latest := list.Last(f.steps, 2)
	oneBatchLeft := latest[len(latest)-1].left <= 2*list.Max(latest, 0, step.size)
	return f.caughtUp >= f.LastMove || oneBatchLeft && waited <= f.Silence+ShortPause+2*f.LongestBatch
}

// level reports whether sparse samples show a lag that has not grown, and is no more than a commit once a minute leaves.
func (f *Flow) level(b Balance) bool {
	const minute = 60
	if f.g.Known.EachCommit || f.g.AtLeast(-f.g.Known.From) < LongestCommitInterval || !b.Capacity.Known || f.LastMove < 0 {
		return false
	}
	return f.Lag <= min(f.firstLag(), b.Demand.Value*minute) && !f.hidesOldRecords()
}

// firstLag is the lag where the input is first known.
func (f *Flow) firstLag() float64 { return f.Lag + f.in.At(f.in.Start()) - f.work.At(f.in.Start()) }

// hidesOldRecords reports whether the lag on a partition is, in seconds of its input, several times that on the owner's
// others or at any earlier sample. Those show what the time between two commits accounts for.
func (f *Flow) hidesOldRecords() bool {
	const olderFactor = 3
	seconds := func(p *Partition, lag float64) float64 {
		return lag / max(trickle, p.line.Ends.Rate(f.g.Known.From, 0))
	}
	others := list.Map(f.Partitions, func(p *Partition) float64 { return seconds(p, p.line.LagAt(0)) })
	slices.Sort(others)
	return list.Any(Waiting(f.Partitions), func(p *Partition) bool {
		ends := p.line.Ends
		earlier := list.Max(ends[:len(ends)-1], 0, func(e timeline.Point) float64 { return seconds(p, p.line.LagAt(e.At)) })
		return seconds(p, p.line.LagAt(0)-missedRecords) > max(ShortPause, olderFactor*min(earlier, others[(len(others)-1)/2]))
	})
}

// waitedAsBefore reports whether the flow caught up a moment ago, and no record has since waited longer than one did before that.
func (f *Flow) waitedAsBefore() bool {
	const moment = 60.0
	return !f.g.Known.WatchOnly && f.g.Known.EachCommit && f.LastMove > f.caughtUp &&
		-f.caughtUp <= max(moment, 2*f.LongestBatch) && f.Waited <= max(ShortPause, f.LongestBatch)
}

// weighBacklog compares the demand with the capacity. The turns of the lag say over which span.
func (f *Flow) weighBacklog(b Balance) Balance {
	var dispersion float64
	b.Capacity, dispersion = f.capacitySince(f.backlogStart())
	pace := cmp.Or(b.Capacity.Value, paceOf(f.busySteps()))
	if pace == 0 || !b.Demand.Known {
		return b
	}
	if b.Delay = f.constantWait(); b.Delay > 0 {
		b.Trend = Delayed
		return b
	}
	lag := f.lagCurve(pace)
	turns := f.turnsOf(lag, pace, dispersion)
	b = f.sinceLastTurn(b, turns)
	if rises := risesOf(turns, lag[len(lag)-1]); alike(rises) {
		b = f.overCycles(b, rises)
	}
	switch {
	case b.Trend == Grows && !f.growthHolds(b):
		b.Trend = Unknown
	case b.Trend == Drains && !f.drainHolds(b):
		b.Trend, b.justTurned = Unknown, true
	}
	return b
}

// sinceLastTurn compares the rates of the present phase. Its later half has the rates of now, and the whole of it says
// whether they differ beyond chance.
func (f *Flow) sinceLastTurn(b Balance, turns []turn) Balance {
	// Producers whose clocks run late seem to have written nothing in the last seconds.
	const shortestPhase = 12.0
	phase := max(f.in.FlatUntil(), f.caughtUp)
	if len(turns) > 0 {
		phase = max(phase, turns[len(turns)-1].At)
	}
	if b.DemandFrom = phase; f.g.Known.EachCommit {
		b.DemandFrom = max(phase, f.knownEndNear(min(phase/2, list.Last(f.steps, fewestSteps)[0].from), phase))
	}
	// Input from before the first known commit stands for today's only if it was no lower.
	known := min(f.g.Known.From, -recentInput)
	if b.DemandFrom < known && f.inputRate(known, 0).Low > ClearlyMore*f.inputRate(b.DemandFrom, known).High {
		b.DemandFrom, phase = known, known
	}
	b = f.compare(b, -phase)
	b.justTurned = len(turns) > 1 && -phase < shortestPhase || b.Trend != Grows && f.inputJustPaused(b, turns)
	if b.justTurned || b.Trend == Grows && -phase < min(ShortestFault, max(ShortPause, -f.in.Start())) {
		b.Trend = Unknown
	}
	return b
}

// knownEndNear is the time of the last known end of the logs by a time, or of the first after it if that is no later than a limit.
func (f *Flow) knownEndNear(at, limit float64) float64 {
	i := f.in.IndexAfter(at)
	if i > 0 && f.in[i-1].At > limit || i >= len(f.in)-1 {
		return f.in[max(0, i-1)].At
	}
	return f.in[i].At
}

// compare measures both rates over the span of the demand. They have differed for so many seconds, and must do so by more than chance.
func (f *Flow) compare(b Balance, seconds float64) Balance {
	capacity, dispersion := f.capacitySince(max(f.backlogStart(), b.DemandFrom))
	if capacity.Known {
		b.Capacity = capacity
	}
	if b.Trend, b.Demand = Unknown, f.inputRate(b.DemandFrom, b.DemandTo); !b.Demand.Known || !b.Capacity.Known {
		return b
	}
	// The capacity may have been measured over less than the span.
	records := seconds * max(b.Capacity.Value, b.Demand.Value)
	ofCapacity := max(timeline.Chance(records, dispersion)/seconds, b.Capacity.High-b.Capacity.Value)
	doubt := math.Hypot(ofCapacity, timeline.Sigmas*math.Sqrt(f.g.input.scatter(f.in)*b.Demand.Value/seconds))
	if gain := b.Capacity.Value - b.Demand.Value; gain > doubt {
		b.Trend = Drains
	} else if gain < -doubt {
		b.Trend = Grows
	}
	return b
}

// inputJustPaused reports whether the lag rose on more input than the capacity, and has fallen for only a small part of that time.
// A producer that pauses for a moment drains any backlog.
func (f *Flow) inputJustPaused(b Balance, turns []turn) bool {
	if len(turns) < 2 || !f.g.Known.EachCommit {
		return false
	}
	trough, peak := turns[len(turns)-2], turns[len(turns)-1]
	return peak.peak && -peak.At < min(recentInput, (peak.At-trough.At)/2) && f.inputRate(trough.At, peak.At).Low > b.Capacity.High
}

// growthHolds reports whether a backlog has grown for long enough to be no burst, no passing stall and no delay by design.
func (f *Flow) growthHolds(b Balance) bool {
	if !f.g.Known.EachCommit {
		last := f.steps[len(f.steps)-1]
		lagBefore := last.left + last.records - (f.in.At(last.at) - f.in.At(last.from))
		return f.stepsOnBacklog() > 1 || lagBefore >= last.records/2
	}
	// Where the members do not show, commits that pause for long may be those of a storm.
	if f.g.Known.MembersUnseen && f.LongestBatch > UsualCommitInterval+f.g.Known.Resolution {
		return false
	}
	// One watch cannot tell a delay from a shortfall, unless the records that it saw committed were written faster than that.
	written := f.inputRate(f.g.Known.From-f.Waited, -f.Waited)
	mayBeDelay := f.g.Known.WatchOnly && written.Value > 0 && written.Value < b.Capacity.High && written.High > b.Capacity.Low
	commits := list.Count(f.steps, func(s step) bool { return s.from >= f.backlogStart() && (s.measured || s.from == f.g.Known.From) })
	// So that one long episode does not hide the next, none counts for more than a default poll interval.
	return !mayBeDelay && commits >= 2 && f.BehindFor >= min(f.longestClearedBacklog(), DefaultPollInterval)
}

func (f *Flow) stepsOnBacklog() int {
	return list.Count(f.steps, func(s step) bool { return s.at > f.caughtUp })
}

// longestClearedBacklog is how long an earlier backlog lasted that cleared by itself, and at least the shortest fault.
func (f *Flow) longestClearedBacklog() float64 {
	caughtUp, behind, longest := Never, false, ShortestFault
	for _, s := range f.steps {
		if !f.leavesNoBacklog(s) {
			behind = true
			continue
		}
		if caughtUp != Never && behind && !f.g.line.RebalancedBetween(caughtUp, s.at) {
			longest = max(longest, s.at-caughtUp)
		}
		caughtUp, behind = s.at, false
	}
	return longest
}

// drainHolds reports whether the demand is from a long enough time to stand for the input that made the backlog.
func (f *Flow) drainHolds(b Balance) bool {
	const shareOfWait = 1.0 / 3
	if !f.g.Known.EachCommit {
		afterBurst := f.Lag > f.firstLag() && f.caughtUp == Never
		oneBatch := f.stepsOnBacklog() == 1 && f.steps[len(f.steps)-1].records <= DefaultBatch // which may have taken far longer
		return !afterBurst && !oneBatch
	}
	// Timestamps that could be corrected would have shown the input to be steady.
	if list.Any(f.Partitions, func(p *Partition) bool { return p.line.Misdated && !p.line.Dated }) {
		return f.Waited <= -f.in.Start()/2 && b.Demand.Value > 0
	}
	writtenFaster := f.Lag > b.Capacity.High*f.Waited
	madeUnseen := f.Waited > -ClearlyMore*f.in.Start()
	return b.Cycles || !writtenFaster || !madeUnseen && -b.DemandFrom >= min(usualInput, f.Waited*shareOfWait)
}

// constantWait is the time from a record's arrival to its commit, if that was the same for all of late, or zero.
func (f *Flow) constantWait() float64 {
	const (
		// Waits are compared over the later half of the history, or over comparedSpan if that is longer.
		comparedSpan = 1200.0
		// A delay is intervalsInDelay commit intervals at least. Over the span it may drift by no more than mostDrift of that.
		intervalsInDelay, mostDrift = 3, 0.06
		// Bounds that lie so many times apart are of a backlog that began in between.
		boundsApart = 3
	)
	var arrivals []float64
	wait := Bounds{0, math.Inf(1)}
	for _, p := range f.in {
		// The last record by then, and the first after it, bound the wait.
		written := f.Lag + p.Records
		if done := f.work.Reaches(written); done > max(f.work[1].At, min(f.g.Known.From/2, -comparedSpan)) && written+1 <= 0 {
			wait, arrivals = Bounds{max(wait.Low, done-p.At), min(wait.High, f.work.Reaches(written+1)-p.At)}, append(arrivals, p.At)
		}
	}
	if len(arrivals) < fewestSteps || f.caughtUp > arrivals[0] && wait.Low > boundsApart*wait.High {
		return 0
	}
	// A capacity that is only just short must show as a drift.
	span := arrivals[len(arrivals)-1] - arrivals[0]
	interval, unnoticed := f.Interval, f.g.Known.Resolution
	if f.g.Known.Scraped { // a scrape shows a commit with the end of the log, so only the time between commits blurs a wait
		interval, unnoticed = min(interval, f.unnoticed), f.unnoticed
	}
	drift := max(timeline.RateError*span, clockSlack+unnoticed+interval/intervalsInDelay)
	if wait.Low-wait.High > drift || drift > mostDrift*span ||
		wait.Low < max(ShortPause, intervalsInDelay*interval) || f.Waited > 2*wait.Low {
		return 0
	}
	return wait.Low
}
