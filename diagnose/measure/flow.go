package measure

import (
	"cmp"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Flow is how records move through a set of partitions. A time that is unknown is zero.
type Flow struct {
	// Owner is nil where the partitions have none. In a rebalance it is the last one.
	Owner      *observation.Member
	Partitions []*Partition
	// Readers is 1, but for the members of a share group.
	Readers int
	// Lag counts the records that can be read, and Waited is the least time for which the oldest of them has been there.
	Lag, Waited float64
	// LastMove is when a commit last went forward, or Never.
	LastMove float64
	// Interval is the usual time between commits. LongestBatch is the longest that records have waited for one.
	Interval, LongestBatch float64
	// Silence is how long records have now waited, with no commit moving and no rebalance. Overdue is true where that is unlike before.
	Silence float64
	Overdue bool
	// BehindFor is how long the flow has had its present backlog, as far as is known.
	BehindFor float64

	g     *Group
	in    timeline.Curve
	steps []step
	// work is the records that were processed, counted back from zero at the last commit. Each step's are spread over its time.
	work timeline.Curve
	// caughtUp is when nothing last waited, or Never.
	caughtUp float64
	// unnoticed is how long a commit may have stood before a scrape saw it.
	unnoticed float64
	// markers counts the partitions with a lag of one, which may never clear.
	markers int
	// working is true where somebody should be committing.
	working bool
	// own is what the flow shows by itself, without its peers.
	own Balance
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
func (s step) size() float64    { return s.records }
func (s step) rate() float64    { return s.records / s.seconds() }

// paceOf is the rate over some steps together, or zero.
func paceOf(steps []step) float64 {
	return list.Sum(steps, step.size) / max(sameMoment, list.Sum(steps, step.seconds))
}

// recentSteps is how many of the latest commits say how the group behaves now, and fewestSteps how many show a pace.
const recentSteps, fewestSteps = 8, 3

// flowsOf gives one for each member, and one for each partition that has no owner. The largest backlog is first.
func flowsOf(g *Group) (flows []*Flow) {
	if g.Type == observation.Share && len(g.Read) > 0 { // its members all read every partition
		f := newFlow(g, g.Read)
		f.Readers, f.working = max(1, len(g.Members)), len(g.Members) > 0
		return []*Flow{f}
	}
	free := make(map[*Partition]bool, len(g.Read))
	for _, p := range g.Read {
		free[p] = true
	}
	for i, m := range g.Owners {
		parts := list.Filter(g.PartitionsOf(m), func(p *Partition) bool { return free[p] })
		for _, p := range parts {
			free[p] = false
		}
		if len(parts) > 0 {
			f := newFlow(g, parts)
			f.Owner, f.working, flows = &g.Owners[i], g.Consumes(), append(flows, f)
		}
	}
	ownersUnnamed := g.Manual || g.State == "" && len(g.Members) == 0 // a table may be cut off before its owners
	for i, p := range g.Read {
		if free[p] {
			f := newFlow(g, g.Read[i:i+1:i+1])
			f.working, flows = g.Consumes() && ownersUnnamed, append(flows, f)
		}
	}
	slices.SortFunc(flows, func(a, b *Flow) int {
		return cmp.Or(cmp.Compare(b.Lag, a.Lag), a.Partitions[0].Compare(b.Partitions[0].PartitionID))
	})
	return flows
}

// newFlow leaves out the records that a transaction holds back, and partitions whose lag is unknown.
func newFlow(g *Group, parts []*Partition) *Flow {
	f := &Flow{Partitions: parts, Readers: 1, g: g}
	parts = list.Filter(parts, func(p *Partition) bool { return p.Log != nil && !p.PastEnd })
	f.markers = list.Count(parts, func(p *Partition) bool { return !p.Waits && p.Unread == Marker })
	if waiting := Waiting(parts); len(waiting) > 0 {
		f.Lag, f.Waited = float64(Backlog(waiting))+float64(f.markers), LongestWait(waiting)
	}
	f.in = g.input.readable(parts)
	f.addCommits(parts)
	f.caughtUp = f.lastCaughtUp()
	f.BehindFor = max(f.Waited, -f.backlogStart())
	f.own = f.weigh()
	return f
}

// addCommits fills in all that follows from the commits and the input alone.
func (f *Flow) addCommits(parts []*Partition) {
	f.steps, f.LastMove = stepsOf(f.g.line, parts), Never
	if f.g.Type == observation.Share {
		f.steps = joinBunches(f.steps)
	}
	f.unnoticed = f.longestUnnoticed()
	f.work = make(timeline.Curve, len(f.steps)+1)
	done, thinnedFrom := 0.0, 0.0
	for i := range slices.Backward(f.steps) {
		s := &f.steps[i]
		if s.blind > f.g.Known.Resolution+sameMoment { // what one partition lacks, the steps of the others lack too
			thinnedFrom = min(thinnedFrom, s.at-s.blind)
		}
		s.blind, s.left = max(s.blind, s.at-thinnedFrom), max(0, f.Lag+f.in.At(s.at)-done)
		f.work[i+1], f.LastMove = timeline.Point{At: s.at, Records: done}, max(f.LastMove, s.at)
		done -= s.records
	}
	f.work[0] = timeline.Point{At: f.g.Known.From, Records: done}
	if f.Interval, f.LongestBatch = f.batchTimes(); f.Lag > 0 {
		f.Silence = min(f.Waited, -max(f.LastMove, f.g.Known.From), f.g.StableFor)
	}
	f.Overdue = f.Silence > max(ShortPause, 2*cmp.Or(f.LongestBatch, UsualCommitInterval/2))
	if c := f.g.Checkpoints; c != nil {
		f.Overdue = f.Silence > c.Limit
	}
}

// longestUnnoticed is the time between two scrapes, unless commits have since been seen to follow one another sooner.
func (f *Flow) longestUnnoticed() float64 {
	own := list.Filter(f.steps, func(s step) bool { return !f.scraped(s) })
	if len(own) < 2 {
		return f.g.Known.Resolution
	}
	return min(f.g.Known.Resolution, list.Max(own, -own[len(own)-1].at, step.seconds))
}

// scraped reports whether a step began at a scrape, and so may hold many commits.
func (f *Flow) scraped(s step) bool { return f.g.line.IsScraped(s.from) }

// lostScrapes is a little over the times between two readings that one lost scrape leaves unseen.
const lostScrapes = 2.2

func stepsOf(t *timeline.Timeline, parts []*Partition) []step {
	moves := movesOf(t, parts)
	steps, from := moves[:0], t.From
	// Sparse samples measure from the first of them on. Otherwise the first step has a start only if that was a commit.
	started := t.Sparse()
	for _, m := range moves {
		if n := len(steps); n > 0 && m.at-steps[n-1].at < sameMoment {
			steps[n-1].join(m)
			continue
		}
		// Scrapes that are missing for long may be those of an outage.
		paused := t.SpansPause(from, m.at) || t.IsScraped(m.at) && m.blind > lostScrapes*t.Resolution
		m.from, m.measured = from, m.measured && started && m.at > from && !t.RebalancedBetween(from, m.at) && !paused
		steps, from, started = append(steps, m), m.at, true
	}
	return steps
}

// joinBunches makes one step of those that come close together. The members of a share group move the same offsets, so the
// time between two of their steps is no member's batch.
func joinBunches(steps []step) (joined []step) {
	recent := slices.Clone(list.Last(steps, recentSteps))
	list.SortBy(recent, step.seconds)
	usual := usualGap(recent)
	for _, s := range steps {
		if n := len(joined); n > 0 && s.measured && joined[n-1].measured && s.seconds() < usual/2 && s.at-joined[n-1].from < 2*usual {
			joined[n-1].join(s)
			joined[n-1].at = s.at
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// movesOf has one for each instant, oldest first. One request commits many partitions, so a wide group has far fewer than commits.
func movesOf(t *timeline.Timeline, parts []*Partition) (moves []step) {
	places := map[float64]int{}
	for _, p := range parts {
		for i := range p.line.Commits {
			m, moved := moveAt(t, p.line.Commits, i)
			if place, found := places[m.at]; moved && found {
				moves[place].join(m)
			} else if moved {
				places[m.at], moves = len(moves), append(moves, m)
			}
		}
	}
	slices.SortFunc(moves, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return moves
}

func moveAt(t *timeline.Timeline, commits []timeline.Commit, i int) (_ step, moved bool) {
	c := commits[i]
	switch {
	case c.At < t.From || c.At == t.From && c.Found:
		return step{}, false
	case i == 0:
		return step{at: c.At}, !c.Found || t.Sparse()
	}
	records, blind := float64(c.Offset-commits[i-1].Offset), c.Within
	if c.Found {
		blind = c.At - commits[i-1].At
	}
	return step{at: c.At, blind: blind, records: max(0, records), measured: records > 0 && (!c.Found || t.Sparse())}, records != 0
}

// seen reports whether no commit was left out before a step, beyond what the resolution hides anyway.
func (f *Flow) seen(s step) bool {
	return s.blind <= f.g.Known.Resolution+sameMoment || s.blind < s.seconds()/2 || !f.g.Known.EachCommit
}

// busy reports whether all the records of step i were waiting when it began, so that its rate is a capacity.
func (f *Flow) busy(i int) bool {
	s := f.steps[i]
	return i > 0 && s.measured && s.from >= f.in.Start() && f.steps[i-1].left >= s.records/2 && !f.leavesNoBacklog(f.steps[i-1])
}

func (f *Flow) busySteps() (busy []step) {
	for i, s := range f.steps {
		if f.busy(i) {
			busy = append(busy, s)
		}
	}
	return busy
}

// leavesNoBacklog takes a commit that leaves less than half of what it covers for one that found no backlog.
func (f *Flow) leavesNoBacklog(s step) bool {
	const shareOfSample = 1.0 / 3 // a sparse sample covers many commits
	markers := float64(Marker + f.markers)
	if !f.g.Known.EachCommit {
		return s.measured && s.left <= max(markers, min(s.records*shareOfSample, 2*f.uncommitted(s.records, s.seconds())))
	}
	if f.g.line.IsScraped(s.at) {
		// The commit that a scrape finds may have been made a while ago, and have left as much as came in the time before that.
		sinceCommit := max(f.in.At(s.at)-f.in.At(s.at-clockSlack-f.unnoticed), s.records*min(1, f.unnoticed/s.seconds())/2)
		return s.at >= f.in.Start() && s.left <= max(markers, ClearlyMore*sinceCommit)
	}
	justArrived := f.in.At(s.at) - f.in.At(s.at-clockSlack-f.g.line.ResolutionAt(s.at))
	if f.g.line.SpansPause(s.from, s.at) && s.blind > ShortPause { // it covers many commits
		return s.at >= f.in.Start() && s.left <= max(markers, justArrived)
	}
	return s.at >= f.in.Start() && s.left <= max(markers, s.records/2, justArrived) &&
		(s.left <= s.records || s.left <= float64(len(f.Partitions)) || s.records == 0 || s.seconds() < clockSlack)
}

// lastCaughtUp is the latest commit that left no backlog, or a later known end of the logs at which nothing waited.
func (f *Flow) lastCaughtUp() float64 {
	caughtUp := Never
	for _, s := range slices.Backward(f.steps) {
		if f.leavesNoBacklog(s) {
			caughtUp = s.at
			break
		}
	}
	for _, p := range slices.Backward(f.in) {
		if from := f.g.Known.From; p.At <= max(caughtUp, from) && p.At != from {
			break
		}
		if f.Lag+p.Records-f.committedAt(p.At) <= float64(Marker+f.markers) {
			return max(caughtUp, p.At)
		}
	}
	return caughtUp
}

// backlogStart is when the present backlog began, or the history.
func (f *Flow) backlogStart() float64 { return max(f.caughtUp, f.g.Known.From) }

// committedAt is counted as work is, and moves only at commits.
func (f *Flow) committedAt(at float64) float64 {
	return f.work[max(0, f.work.IndexAfter(at)-1)].Records
}

// inputRate is the mean over a span, or over as much of it as is known.
func (f *Flow) inputRate(from, to float64) Rate { return f.g.input.rate(f.in, from, to) }

// PollInterval is the owner's, or Kafka's default.
func (f *Flow) PollInterval() float64 {
	return cmp.Or(observation.ValueOf(f.Owner).RebalanceTimeout.Seconds(), DefaultPollInterval)
}
