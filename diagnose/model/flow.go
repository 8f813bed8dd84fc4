package model

import (
	"cmp"
	"math"
	"slices"
)

// A Flow is how records move through a set of partitions. A time that is unknown is zero.
type Flow struct {
	Partitions []*Partition
	// Lag counts the records that can be read, and Waited is the least time for which the oldest of them has been there.
	Lag, Waited float64
	// Interval is the usual time between commits. LongestBatch is the longest that records have waited for one.
	Interval, LongestBatch float64
	// Silence is how long records have now waited, with no commit moving and no rebalance.
	Silence float64

	Trend Trend
	// Demand is the input, averaged over whole cycles where it has them. It is taken from DemandFrom to DemandTo.
	Demand               Rate
	DemandFrom, DemandTo float64
	// Cycles is true where the lag has risen and fallen before.
	Cycles bool
	// Capacity is the rate of commits during the present backlog.
	Capacity Rate
	// Delay is the waiting time of a Delayed flow.
	Delay float64

	t     *Timeline
	in    curve
	steps []step
	// work is the records that were processed, counted back from zero at the last commit. Each step's are spread over its time.
	work curve
	// caughtUp is when nothing last waited, or Never.
	caughtUp float64
	// justTurned is true where the lag or the input changed direction too lately for its present rates to mean anything.
	justTurned bool
	// markers is the lag that may never clear.
	markers float64
	fastest *float64
}

// A step is a moment at which commits went forward.
type step struct {
	// from is the step before, or the start of the history. Of the time between, the last blind seconds were not seen.
	from, at, blind float64
	records         float64
	// left is the lag that remained.
	left float64
	// measured is true where the start and the end of its work are both known. They are not for a partition's
	// first commit, across a rebalance, or in a rewind.
	measured bool
}

// join adds a step of the same moment.
func (s *step) join(other step) {
	s.records, s.blind, s.measured = s.records+other.records, max(s.blind, other.blind), s.measured && other.measured
}

func (s step) seconds() float64 { return s.at - s.from }
func (s step) rate() float64    { return s.records / s.seconds() }

// paceOf is the rate over some steps together, or zero.
func paceOf(steps []step) float64 {
	return Sum(steps, func(s step) float64 { return s.records }) / max(sameMoment, Sum(steps, step.seconds))
}

// sameMoment is how close together the commits of one batch may be, where it is committed partition by partition.
const sameMoment = 0.05

// Flow measures the partitions as one. It leaves out the records that a transaction holds back, and partitions whose lag is unknown.
func (t *Timeline) Flow(parts []*Partition) *Flow {
	f := &Flow{Partitions: parts, t: t, markers: Marker}
	parts = Filter(parts, func(p *Partition) bool { return p.Log != nil && !p.PastEnd() })
	for _, p := range parts {
		if p.Waits() {
			f.Lag, f.Waited = f.Lag+float64(p.Unread()), max(f.Waited, p.WaitedAtLeast())
		} else if p.Unread() == Marker {
			f.markers++
		}
	}
	if f.Lag > 0 {
		f.Lag += f.markers - Marker
	}
	f.in = t.input(parts, true)
	f.addSteps(parts)
	f.measureBatches()
	f.measureTrend()
	return f
}

func (f *Flow) addSteps(parts []*Partition) {
	t := f.t
	// One request commits many partitions, so a wide group has far fewer instants than commits.
	var moves []step
	places := map[float64]int{}
	add := func(m step) {
		if i, found := places[m.at]; found {
			moves[i].join(m)
		} else {
			places[m.at], moves = len(moves), append(moves, m)
		}
	}
	// known is when the last of the partitions was first sampled. The first step has a start only if that was a commit.
	known, started := t.From, t.Snapshots
	for _, p := range parts {
		for i, c := range p.commits {
			switch {
			case c.at < t.From || c.at == t.From && c.undated || i == 0 && c.undated && (t.Snapshots && c.at == t.From || !t.Snapshots):
			case i == 0:
				add(step{at: c.at})
			case c.offset != p.commits[i-1].offset:
				blind := c.within
				if c.undated {
					blind = c.at - p.commits[i-1].at
				}
				records := float64(c.offset - p.commits[i-1].offset)
				add(step{at: c.at, blind: blind, records: max(0, records), measured: records > 0 && (!c.undated || t.Snapshots)})
			}
		}
	}
	slices.SortFunc(moves, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	f.steps = moves[:0]
	for _, m := range moves {
		if n := len(f.steps); n > 0 && m.at-f.steps[n-1].at < sameMoment {
			f.steps[n-1].join(m)
			continue
		}
		m.from, m.measured = known, m.measured && started && m.at > known && !t.RebalancedBetween(known, m.at)
		f.steps, known, started = append(f.steps, m), m.at, true
	}
	f.work = make(curve, len(f.steps)+1)
	f.work[0].at = t.From
	done, thinnedFrom := 0.0, 0.0
	for i := len(f.steps) - 1; i >= 0; i-- {
		s := &f.steps[i]
		if s.blind > t.resolution()+sameMoment { // what one partition lacks, the steps of the others lack too
			thinnedFrom = min(thinnedFrom, s.at-s.blind)
		}
		s.blind = max(s.blind, s.at-thinnedFrom)
		f.work[i+1], s.left = point{s.at, done}, max(0, f.Lag+f.in.at(s.at)-done)
		done -= s.records
	}
	f.work[0].records = done
}

// seen reports whether no commit was left out before a step.
func (f *Flow) seen(s step) bool {
	return s.blind <= f.t.resolution()+sameMoment || s.blind < s.seconds()/2 || f.t.Snapshots
}

// busy reports whether all the records of step i were waiting when it began, so that its rate is a capacity.
func (f *Flow) busy(i int) bool {
	return i > 0 && f.steps[i].measured && f.steps[i].from >= f.in.start() && f.steps[i-1].left >= f.steps[i].records/2 && !f.leavesNoBacklog(f.steps[i-1])
}

func (f *Flow) busySteps() (busy []step) {
	for i, s := range f.steps {
		if f.busy(i) {
			busy = append(busy, s)
		}
	}
	return busy
}

// recentSteps is how many of the latest commits say how the group behaves now.
const recentSteps = 8

func (f *Flow) measureBatches() {
	var gaps []step
	for i, s := range f.steps {
		if i == 0 || f.t.Snapshots || f.t.RebalancedBetween(s.from, s.at) {
			continue
		}
		gaps = append(gaps, s)
		arrived := s.from // where the input is not known, records may have waited throughout
		if next := f.work[i].records - f.Lag + Marker; len(f.in) > 0 && next > f.in[0].records {
			arrived = max(s.from, min(f.in.reaches(next), s.at-sameMoment))
		}
		if f.seen(s) {
			f.LongestBatch = max(f.LongestBatch, s.at-arrived)
		}
	}
	// By time and not by count, since commits may come in bursts.
	gaps = lastOf(gaps, recentSteps)
	if sortBy(gaps, step.seconds); len(gaps) > 1 { // where records are rare, this is the timer on which they are committed
		f.LongestBatch = max(f.LongestBatch, gaps[0].seconds()-gaps[0].blind)
	}
	if n := len(gaps); n > Several && gaps[n-1].seconds() > Several*gaps[n-2].seconds() && gaps[n-1].rate() < gaps[n-2].rate()/Several {
		gaps = gaps[:n-1] // an outage, or one slow record
	}
	for half := Sum(gaps, step.seconds) / 2; len(gaps) > 0 && half > 0; gaps = gaps[1:] {
		f.Interval, half = gaps[0].seconds(), half-gaps[0].seconds()
	}
	if f.Lag > 0 {
		f.Silence = min(f.Waited, -max(f.LastMove(), f.t.From), f.t.Stable())
	}
}

// LastMove is when a commit last went forward, or Never.
func (f *Flow) LastMove() float64 {
	if len(f.steps) == 0 {
		return Never
	}
	return f.steps[len(f.steps)-1].at
}

// Overdue reports whether records have waited longer for a commit than they did before.
func (f *Flow) Overdue() bool {
	return f.Silence > max(Hiccup, 2*cmp.Or(f.LongestBatch, UsualCommitInterval/2))
}

// BatchesOver gives the lengths of the present owner's full batches, if most of them took at least so long.
// Commits on a timer mostly differ in their records. mayBeTimer is true where nothing else tells them from batches.
func (f *Flow) BatchesOver(seconds float64) (lengths []float64, mayBeTimer bool) {
	busy := lastOf(Filter(f.busySteps(), func(s step) bool { return s.from >= f.t.presentSince && f.seen(s) && !f.t.Snapshots }), recentSteps)
	long := Filter(busy, func(s step) bool { return s.seconds() >= seconds })
	full := Most(long, 0, func(s step) float64 { return s.records })
	isFull := func(s step) bool { return s.records == full }
	if 2*len(Filter(long, isFull)) <= max(len(long), len(Filter(busy, isFull))) {
		return nil, false
	}
	// One long gap may be an outage, unless the other batches went at its pace.
	if len(long) == 1 && (paceOf(Filter(busy, func(s step) bool { return s != long[0] })) > ClearlyMore*long[0].rate() || len(busy) == 1 && full < DefaultBatch/Several && !f.steady(long[0])) {
		return nil, false
	}
	// Where it has never committed much sooner, only a gap beyond any common interval is no timer's.
	lengths = Map(Filter(long, isFull), step.seconds)
	sooner := func(s step) bool { return s.measured && s.from >= f.t.Changed && s.seconds() < Median(lengths)/2 }
	return lengths, seconds < LongestCommitInterval && !slices.ContainsFunc(f.steps, sooner)
}

// LatestBacklogWait is the longest that a backlog has lately waited for a commit. It is zero where that stands alone
// among many short waits, as an outage does.
func (f *Flow) LatestBacklogWait() float64 {
	latest := lastOf(f.steps, recentSteps)
	wait := min(f.LongestBatch, Most(latest, 0, step.seconds))
	long := Filter(f.busySteps(), func(s step) bool { return s.from >= latest[0].from && s.seconds() > wait/2 })
	if len(f.steps) > recentSteps && len(long) < 2 || !slices.ContainsFunc(latest, func(s step) bool { return s.left > s.records/2 && s.records > missedRecords }) {
		return 0
	}
	return wait
}

// steady reports whether the commit after a step went at its pace.
func (f *Flow) steady(s step) bool {
	i := slices.Index(f.steps, s) + 1
	return i < len(f.steps) && f.steps[i].rate() < ClearlyMore*s.rate()
}

// Sustained is the rate that the owner is seen to commit: its capacity while it has a backlog, and else its input.
func (f *Flow) Sustained() float64 {
	switch f.Trend {
	case Grows, Drains:
		return f.Capacity.Value
	case KeepsUp:
		return f.t.inputRate(f.in, max(f.DemandFrom, min(f.t.Changed, -Hiccup)), 0).Value
	}
	return min(f.Demand.Value, f.Fastest())
}

// Fastest is the highest rate that the present owner is known to have kept up for several commits. It can do at least that.
func (f *Flow) Fastest() float64 {
	if f.fastest == nil {
		f.fastest = new(f.findFastest())
	}
	return *f.fastest
}

func (f *Flow) findFastest() (fastest float64) {
	since := f.t.presentSince
	for i, j := 0, 0; i < len(f.steps); i++ {
		for j = max(i, j); j < len(f.steps) && f.steps[j].measured && (j-i < Several-1 && !f.t.Snapshots || f.steps[j].at-f.steps[i].from < Hiccup); {
			j++
		}
		if j < len(f.steps) && f.steps[j].measured && f.steps[i].from >= since && f.seen(f.steps[i]) {
			records := f.work[j+1].records - f.work[i].records
			fastest = max(fastest, (records-math.Sqrt(records))/(f.steps[j].at-f.steps[i].from+f.t.resolution())) // less what luck gives
		}
	}
	return fastest
}

// rateOver is the rate of the measured steps between two times, with the variance of their work. One pause that
// stands out from all others is left out: it was an outage or a single slow record, and says nothing of the pace.
func (f *Flow) rateOver(from, to float64) (rate Rate, dispersion float64) {
	steps := Filter(f.steps, func(s step) bool { return s.measured && s.from >= from && s.at <= to })
	if len(steps) == 0 {
		return Rate{}, 0
	}
	around := slices.Concat(lastOf(Filter(f.steps, func(s step) bool { return s.measured && s.from < from }), recentSteps), steps)
	if sortBy(around, step.seconds); len(around) > 1 && !f.t.Snapshots {
		pause, others := around[len(around)-1], around[:len(around)-1]
		if pause.seconds() > Several*others[len(others)-1].seconds() && 2*pause.rate() < paceOf(others) {
			leadUp := len(Filter(steps, func(s step) bool { return s.at < pause.at })) < Several // the trouble may have begun in those
			steps = Filter(steps, func(s step) bool { return s.at > pause.at || s != pause && !leadUp })
		}
	}
	records, seconds := Sum(steps, func(s step) float64 { return s.records }), Sum(steps, step.seconds)
	if seconds < ClockSlack {
		return Rate{}, 0
	}
	if seen := Filter(steps, f.seen); len(seen) > 0 {
		dispersion = Sum(seen, func(s step) float64 { return math.Pow(s.records-s.seconds()*records/seconds, 2) }) / Sum(seen, func(s step) float64 { return s.records })
	}
	doubt := chance(records, dispersion) + f.uncommitted(records, seconds)
	if !f.t.Brief() {
		return rateOf(records, doubt, seconds), dispersion
	}
	// So few commits say little of how they vary, and a timer may have committed just before a batch was done.
	each := records / float64(len(steps))
	rate = rateOf(records, max(doubt, each/2), seconds)
	rate.High = max(rate.High, (records+each)/seconds)
	return rate, dispersion
}

// uncommitted is by how much the records that were committed in a span may differ from those that were processed in it.
func (f *Flow) uncommitted(records, seconds float64) float64 {
	if !f.t.Snapshots {
		return records / seconds * f.t.History.Resolution.Seconds()
	}
	// A snapshot falls anywhere between two commits. They are no further apart than the offset moved.
	if !f.t.Timed {
		return records / 2
	}
	return min(records/2, max(DefaultBatch, records/seconds*UsualCommitInterval/2))
}
