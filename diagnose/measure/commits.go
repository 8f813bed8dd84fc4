package measure

import (
	"math"
	"slices"
	"sort"
	"strings"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// Commits is how the committed offsets moved, beyond their rate.
type Commits struct {
	// Interval is the usual time between two on one partition, be they repeats of an offset, or zero.
	Interval float64
	// Skips are the jumps forward that have not been undone, the largest first. Rewinds are the jumps back that have not been regained.
	Skips, Rewinds []Jump
	// Lost are the partitions whose commit was deleted, where nothing shows yet whether records were skipped.
	Lost []*Partition
	// Vanished is true where a backlog went between two sparse samples, too fast for them to tell a drain from a skip.
	Vanished bool
	// OneByOne has the time between commits on each partition where they move by one record although more wait.
	OneByOne map[*Partition]float64
	// Checkpointed is true where somebody committed, within the last minute or so, up to the end of logs that are being written steadily.
	Checkpointed bool
}

// A Jump is a commit that moved as no processing could.
type Jump struct {
	Partition *Partition
	At        float64
	From, To  int64
	Why       Circumstance
}

// A Circumstance is what shows a jump forward to be one.
type Circumstance int

// The circumstances.
const (
	noJump Circumstance = iota
	// TooFast is a commit many times faster than its member's before and after it.
	TooFast
	// MayBeCompaction is TooFast where the topic's cleanup.policy is hidden, and no look-up has found a record in the middle of the jump.
	MayBeCompaction
	// MayBeFast is a move between two scrapes that is clearly larger than all others on the same backlog, but not many times.
	MayBeFast
	// WhileEmpty is a single commit while the group had no members.
	WhileEmpty
	// AfterExpiry and AfterDeletion are new members that went to the end, as their commit had fallen out of the log or was deleted.
	AfterExpiry
	AfterDeletion
)

// Records counts those that were passed over and are still retained.
func (j Jump) Records() int64 { return j.To - max(j.From, j.Partition.Log.Start) }

const (
	// jumpFactor is how many times faster than the commits before and after it one must move to have skipped records.
	// Where it cleared the backlog no later one compares, and a sink that recovers may gain up to recoveryFactor.
	jumpFactor, recoveryFactor = 4, 12
	// batchesInJump is how many times the usual commit a jump must cover.
	batchesInJump = 3
	// rarePace is more records a second than hardly any service reads from one partition, and usualPace what an ordinary one may.
	rarePace, usualPace = 50_000, 5_000
)

func commitsOf(g *Group) Commits {
	c := Commits{Interval: commitInterval(g.line, g.Read), Skips: skipsOf(g), Rewinds: rewindsOf(g), OneByOne: map[*Partition]float64{}}
	c.Lost = list.Filter(g.Read, func(p *Partition) bool { return len(g.Members) > 0 && lostItsCommit(g.line, p.line) })
	c.Vanished = !g.Known.EachCommit && list.Any(g.Assignments, func(a *Assignment) bool { return a.backlogVanished() })
	for _, p := range g.Read {
		if gap := singleCommitGap(g, p); gap > 0 {
			c.OneByOne[p] = gap
		}
	}
	waiting := Waiting(g.Read)
	c.Checkpointed = len(g.Members) == 0 && len(waiting) > 0 && !list.Any(waiting, func(p *Partition) bool {
		return p.Waited.High > UsualCommitInterval || p.Position == p.Log.Start ||
			float64(p.Unread) > 2*g.input.rateOn(-ShortPause, p).Value*(p.Waited.High+1)
	})
	return c
}

func skipsOf(g *Group) (jumps []Jump) {
	if g.Manual || g.ProtocolType == "" || !g.Consumes() {
		return nil
	}
	stormed := g.LastStorm != nil || g.MayBeStorm // in a storm each commit may be another member's
	for _, a := range g.Assignments {
		usual := list.Median(list.Filter(a.steps, a.seen), step.size)
		between := a.jumpBetweenScrapes()
		for _, p := range list.Filter(a.Partitions, func(p *Partition) bool { return p.Log != nil }) {
			commits := p.line.Commits
			for i := max(1, p.line.IndexAfter(jumpsFrom(g.line, p.line))); i < len(commits); i++ {
				j := Jump{Partition: p, At: commits[i].At, From: commits[i-1].Offset, To: commits[i].Offset}
				if j.Records() <= Marker || j.To > p.Log.End {
					continue
				}
				if g.line.IsScraped(j.At) {
					j.Why = between[j.At]
				} else if j.Why = betweenMembers(g, j, i, stormed); j.Why == noJump && !stormed {
					j.Why = a.byMember(j, i, usual)
				}
				if j.Why != noJump && !list.Any(commits[i+1:], func(later timeline.Commit) bool { return later.Offset < j.To-j.Records()/2 }) {
					jumps = append(jumps, j)
				}
			}
		}
	}
	list.SortBy(jumps, func(j Jump) float64 { return -float64(j.Records()) })
	return jumps
}

// jumpBetweenScrapes judges the largest move from one scrape to the next by the owner's others on a backlog, and gives it by its time.
// A group that two scrapes find empty may have had members in between, so that alone shows no reset.
func (a *Assignment) jumpBetweenScrapes() map[float64]Circumstance {
	g := a.g
	if !g.Known.Scraped || g.LastStorm != nil || a.Trend == Delayed || len(a.steps) == 0 {
		return nil
	}
	onBacklog := func(i int) bool {
		return i > 0 && a.steps[i-1].left >= a.steps[i].records/2 && !a.leavesNoBacklog(a.steps[i-1])
	}
	var moves []step
	for i, s := range a.steps {
		if g.line.IsScraped(s.at) && (onBacklog(i) || i == 0 && !a.leavesNoBacklog(s)) {
			moves = append(moves, s)
		}
	}
	if list.SortBy(moves, step.rate); len(moves) <= fewestSteps {
		return nil
	}
	fastest, others := moves[len(moves)-1], moves[:len(moves)-1]
	usual := max(list.Max(others, 0, step.size), fastest.seconds()*others[len(others)-1].rate())
	switch records := fastest.records - timeline.Chance(fastest.records, 1); {
	case list.Any(a.Partitions, func(p *Partition) bool { return g.Topic(p.Topic).Compacted }):
	case records >= recoveryFactor*usual && records > batchesInJump*DefaultBatch:
		return map[float64]Circumstance{fastest.at: TooFast}
	case records > ClearlyMore*usual && (!a.leavesNoBacklog(fastest) || records > jumpFactor*usual):
		return map[float64]Circumstance{fastest.at: MayBeFast}
	}
	return nil
}

// jumpsFrom is the start of the history, or a deletion of the last hour before it: sampling pauses while a group does not exist.
func jumpsFrom(t *timeline.Timeline, p *timeline.Partition) float64 {
	if p.Deleted > -LookBack {
		return min(t.From, p.Deleted)
	}
	return t.From
}

// betweenMembers judges commit i if it came while the group was empty, or was the first of new members.
func betweenMembers(g *Group, j Jump, i int, stormed bool) Circumstance {
	t, p := g.line, j.Partition.line
	before := p.Commits[i-1].At
	switch {
	case p.Deleted != Never && before == p.Deleted && resumedAtTheEnd(t, p, j.To):
		return AfterDeletion
	case p.Commits[i].Found && g.Known.EachCommit, !t.RebalancedBetween(before-clockSlack, j.At) && (t.Changed >= j.At || len(g.Members) > 0):
		return noJump
	case byOperator(g, p, i) && (!stormed && !g.Known.MembersUnseen || t.Resolution == 0): // samples miss the briefest members of a storm
		return WhileEmpty
	case resumedAfterExpiry(g, j, before):
		return AfterExpiry
	}
	return noJump
}

// byMember judges commit i by the owner's pace. usual is the records of its median commit.
func (a *Assignment) byMember(j Jump, i int, usual float64) Circumstance {
	g, p := a.g, j.Partition.line
	c := p.Commits[i]
	single := !c.Found && c.Within <= 2*g.Known.Resolution && float64(j.Records()) > batchesInJump*usual
	if a.Trend == Delayed || g.Known.EachCommit && !single || g.Topic(p.Topic).Compacted {
		return noJump
	}
	// Wrong timestamps show no past end of the log but those that were read or could be corrected.
	hadBacklog := !p.Misdated || p.Ends.AtLeast(p.Commits[i-1].At) >= float64(j.From+j.Records()/2)
	inside := func(end timeline.Point) bool {
		return math.Abs(end.Records-float64(j.From+j.To)/2) <= float64(j.To-j.From)/4
	}
	switch {
	case !hadBacklog || !a.outran(float64(j.Records()), j.At):
		return noJump
	case g.Lacks(observation.PartTopicSettings) && !list.Any(p.Ends, inside):
		return MayBeCompaction
	}
	return TooFast
}

// outran reports whether the commit at a time took in far more of a backlog than the owner could do, by its pace before and after.
func (f *Flow) outran(records, at float64) bool {
	i := sort.Search(len(f.steps), func(i int) bool { return f.steps[i].at > at }) - 1
	switch {
	case i < 0:
		return false
	case !f.g.Known.EachCommit && i > 0 && f.steps[i-1].measured:
		return f.cleared(i) && f.steps[i].rate() >= recoveryFactor*f.steps[i-1].rate()
	case !f.g.Known.EachCommit:
		return f.cleared(i) && f.g.Figure(f.steps[i].rate()) >= rarePace
	}
	s := f.steps[i]
	before, after := f.busyAround(i)
	// A new owner may be far faster. Where the rebalance left the group empty, there was none.
	members, _ := f.g.line.MembersAt(at + sameMoment)
	newOwner := members > 0 && f.g.line.RebalancedBetween(-list.Max(before, -s.from, func(s step) float64 { return -s.from }), at)
	if len(before) < fewestSteps && (len(after) < fewestSteps || !f.busy(i)) || newOwner {
		return false
	}
	factor := float64(jumpFactor)
	if len(after) == 0 || len(before) < fewestSteps {
		factor = recoveryFactor
	}
	// Commits that come in bursts must not be compared within one.
	seconds := max(s.seconds(), list.Max(list.Filter(before, f.seen), 0, step.seconds)/2, min(f.Interval, f.steps[i-1].seconds()))
	keptUp := paceOf(list.Filter(f.steps, func(other step) bool { return other.measured && f.leavesNoBacklog(other) && other.at != s.at }))
	keptUp = max(keptUp, paceOf(list.First(f.steps[i+1:], 1))) // the rest of the backlog shows the pace of a member that has recovered
	largest := list.Max(list.Filter(slices.Concat(before, after), f.seen), 0, step.size)
	records -= timeline.Sigmas * math.Sqrt(records) // what luck gives
	return records > batchesInJump*largest && records/seconds >= factor*max(paceOf(before), paceOf(after), keptUp)
}

// busyAround gives the nearest steps on the same backlog before step i, and those on any after it.
func (f *Flow) busyAround(i int) (before, after []step) {
	for j := i - 1; j > 0 && len(before) < recentSteps && !f.leavesNoBacklog(f.steps[j]); j-- {
		if f.busy(j) {
			before = append(before, f.steps[j])
		}
	}
	for j := i + 1; j < len(f.steps) && len(after) < recentSteps; j++ {
		if f.busy(j) {
			after = append(after, f.steps[j])
		}
	}
	return before, after
}

// cleared reports whether a backlog that dwarfs the input was gone after step i.
func (f *Flow) cleared(i int) bool {
	s := f.steps[i]
	return s.measured && f.leavesNoBacklog(s) && s.records > recoveryFactor*max(DefaultBatch, f.in.At(s.at)-f.in.At(s.from))
}

func (f *Flow) backlogVanished() bool {
	for i, s := range f.steps {
		sudden := i == 0 || s.rate() >= recoveryFactor*f.steps[i-1].rate()
		// A reset needs the members to leave, so across a rebalance any pace may be one.
		reset := f.g.line.RebalancedBetween(s.from, s.at) && s.records > recoveryFactor*max(missedRecords, s.left, f.in.At(s.at)-f.in.At(s.from))
		if reset || f.cleared(i) && sudden && s.records > usualPace*f.g.AtLeast(s.seconds()) {
			return true
		}
	}
	return false
}

// byOperator reports whether commit i came while the group was empty, and was not one of a series.
func byOperator(g *Group, p *timeline.Partition, i int) bool {
	empty := func(j int) bool {
		if j < 0 || j >= len(p.Commits) || p.Commits[j].Found {
			return false
		}
		now, known := g.line.MembersAt(p.Commits[j].At)
		// Sampling may notice a member's last commit after it has seen the member go.
		before, _ := g.line.MembersAt(p.Commits[j].At - p.Commits[j].Within - 2*g.Known.Resolution)
		return known && now+before == 0
	}
	single := empty(i) && (!empty(i-1) || !empty(i-2) && !empty(i+1)) && (!empty(i+1) || !empty(i+2))
	return single && !list.Any(g.Departures, func(d Departure) bool { return d.mayHaveCommitted(p.Commits[i].At) })
}

// mayHaveCommitted reports whether a commit was the last act of a member that had been thrown out and then
// came back. An empty group accepts a commit from anybody, and a KIP-848 client does send that one.
func (d Departure) mayHaveCommitted(at float64) bool {
	if d.Left > at || !d.Evicted && d.End < SessionTimeout {
		return false
	}
	return d.Back == Never && -at < ShortPause || d.Back >= at-clockSlack && d.Back-at < ShortPause
}

// resumedAfterExpiry reports whether new members found their commit out of range, upon which most clients go to the
// end. On a topic that is trimmed soon after it is read, the start of the log passes every old commit.
func resumedAfterExpiry(g *Group, j Jump, since float64) bool {
	p, topic := j.Partition, g.Topic(j.Partition.Topic)
	if p.Log.Start-j.From <= DefaultBatch || j.Records() <= DefaultBatch || float64(j.To) < p.line.Ends.At(j.At-ShortPause) {
		return false
	}
	trimmedSince := p.KeptFor > 0 && p.KeptFor < -2*g.Known.From && p.KeptFor > j.At-since
	return topic.Name != "" && !topic.SizeLimited && !trimmedSince && !strings.HasSuffix(p.Topic, "-repartition")
}

// resumedAtTheEnd reports whether the first commit after a deletion had passed all that was there when the new members joined.
func resumedAtTheEnd(t *timeline.Timeline, p *timeline.Partition, offset int64) bool {
	joined, _ := t.FirstJoinFrom(p.Deleted)
	return float64(offset) >= p.Ends.At(joined-clockSlack-t.Resolution)
}

// lostItsCommit reports whether records waited and there is no new commit, or the deleted one is unknown and reading began at the end.
func lostItsCommit(t *timeline.Timeline, p *timeline.Partition) bool {
	switch {
	case p.Deleted < jumpsFrom(t, p) || p.Log == nil:
		return false
	case len(p.Commits) == 0:
		return p.Log.End-observation.ValueOf(p.DeletedOffset) > Marker
	}
	return p.DeletedOffset == nil && resumedAtTheEnd(t, p, p.Commits[0].Offset)
}

func rewindsOf(g *Group) (jumps []Jump) {
	for _, p := range Waiting(g.Read) {
		var peak, fall timeline.Commit
		for _, c := range p.line.Commits {
			if c.Offset >= peak.Offset {
				peak, fall = c, c
			} else if c.Offset < fall.Offset {
				fall = c
			}
		}
		if peak.Offset <= p.Position+Marker || peak.Offset > p.Log.End || fall.At < g.Known.From {
			continue
		}
		// A member that lost its partition may still commit the batch that it had in hand.
		// Scrapes may miss that the group was empty, but the owner would have overwritten such a commit with its next.
		readAgain := g.line.IsScraped(fall.At) && p.line.Advance(fall.At, 0) > 0
		if count, known := g.line.MembersAt(fall.At); peak.Offset-fall.Offset > DefaultBatch || known && count == 0 || readAgain {
			jumps = append(jumps, Jump{Partition: p, At: fall.At, From: peak.Offset, To: fall.Offset})
		}
	}
	return jumps
}
