package measure

import (
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// Rounds are departures that followed one another, as the group's history or a log shows them. A deploy or a scaling
// step touches each member once, so it makes one round.
type Rounds struct {
	Count int
	// Departures are all that fell into them. There are none where members only rejoin.
	Departures []Departure
	// Start and Last are their first and last moments, and Cycle the usual time from one to the next.
	Start, Last, Cycle float64
	// OverAfter is how long the group must go without another for them to have ended.
	OverAfter float64
	// End is the commonest way in which members left.
	End End
	// NotDeploysOrChance is true where they are too many, or too alike, for deploys and chance to explain.
	NotDeploysOrChance bool
}

const (
	// Two rounds make a storm where members were thrown out. Otherwise it takes one more than a deploy and its rollback.
	evictedRounds, closedRounds = 2, 3
	// rejoinRounds is how many rebalances with nobody coming or going make a storm. A cooperative one takes two, and adding
	// partitions to a few topics a few more. rejoinCycle is well under the ten minutes at which Kafka Streams rebalances on purpose.
	rejoinRounds, rejoinCycle = 6, 180.0
	// briefLifetime is longer than a process lasts that fails at start-up, and shorter than a deploy or an autoscaler leaves one.
	briefLifetime = 120.0
	// sameRound is how close together departures are that have one cause.
	sameRound = heartbeatSlack
)

// A tally is the departures that could belong to a storm, counted in the two ways in which rounds show.
type tally struct {
	g *Group
	// gone are all departures, and notable those that were forced, brief or at once replaced.
	gone, notable []Departure
	// chained are notable ones of which each began after the one before it ended.
	chained []Departure
	// evictions are the times at which members were thrown out, and batch how long those had held their last one.
	evictions []float64
	batch     float64
}

func tallyOf(g *Group, gone []Departure) tally {
	t := tally{g: g, gone: gone}
	t.notable = list.Filter(gone, func(d Departure) bool { return d.isNotable(g.Known) && !d.madeWayForMore(g.line) })
	t.chained = chain(t.notable)
	if len(t.chained) > 0 && t.chained[0].Joined != Never { // the member that the first of them replaced began it
		first := t.chained[0].Joined
		replaced := func(d Departure) bool {
			return d.Left <= first && first-d.Left <= RestartTime && d.Joined < first-RollingDeploy
		}
		if i := slices.IndexFunc(gone, replaced); i >= 0 {
			t.chained = slices.Insert(t.chained, 0, gone[i])
		}
	}
	// Those that were thrown out during one another's last batch had one cause.
	evicted := list.Filter(t.notable, func(d Departure) bool { return d.Evicted })
	t.batch = list.Median(list.Filter(evicted, func(d Departure) bool { return d.parts != nil }), Departure.held)
	t.evictions = distinct(list.Map(evicted, Departure.left), max(sameRound, t.batch/2))
	return t
}

// isNotable counts a member that left cleanly if it was brief or was replaced at once, which an autoscaler's are not.
func (d Departure) isNotable(known Known) bool {
	if d.Forced() || d.Rough && d.Joined != Never {
		return true
	}
	if d.Joined == Never && (!known.EachCommit || known.From == 0 || -known.From > shortHistory) {
		return false
	}
	length := d.Left - max(d.Joined, known.From)
	return length <= briefLifetime && (d.Joined != Never || known.WatchOnly) || length <= RollingDeploy && d.replaced
}

// madeWayForMore reports whether a member closed after working in a settled group, which then had more members.
// A service that is given more threads restarts so, and may do it in a few steps.
func (d Departure) madeWayForMore(t *timeline.Timeline) bool {
	if d.Forced() || d.Rough || !d.Progressed || d.Joined == Never || d.Length() < ShortestFault {
		return false
	}
	had, _ := t.MembersAt(d.Left - d.Length()/2)
	has, _ := t.MembersAt(min(0, d.Left+ShortPause))
	return has > had && !t.RebalancedBetween(d.Joined+ShortPause, d.Left-ShortPause)
}

// chain picks the latest run of departures of which each member joined after the one before it left, oldest first. A long rest ends it.
func chain(gone []Departure) (chained []Departure) {
	latestFirst := slices.Clone(gone)
	slices.Reverse(latestFirst)
	list.SortBy(latestFirst, func(d Departure) float64 { return -d.Joined })
	for _, d := range latestFirst {
		if len(chained) == 0 {
			chained = append(chained, d)
		} else if next := chained[len(chained)-1]; d.Left-d.overlap() <= next.Joined &&
			(next.Joined-d.Left <= RollingDeploy || next.End >= Silent) {
			chained = append(chained, d)
		}
	}
	slices.Reverse(chained)
	return chained
}

// times gives those of the rounds.
func (t tally) times() []float64 {
	if len(t.evictions) >= max(len(t.chained), evictedRounds) {
		return t.evictions
	}
	return list.Map(t.chained, Departure.left)
}

// rounds gives the latest ones. isStorm is false where they are too few, or are routine.
func (t tally) rounds() (r Rounds, isStorm bool) {
	times := t.times()
	if len(times) == 0 {
		return r, false
	}
	r = roundsAt(times)
	r.Departures = list.Filter(t.notable, func(d Departure) bool { return d.Left >= times[0]-sameRound })
	first, latest := r.Departures[0], r.Departures[len(r.Departures)-1]
	r.Last, r.End, r.OverAfter = latest.Left, commonestEnd(r.Departures), max(r.OverAfter, 2*t.batch)
	if first.Joined != Never && first.Length() <= max(briefLifetime, 2*first.Held) {
		r.Start = first.Joined
	}
	if had, _ := t.g.line.MembersAt(r.Last - sameMoment); had > 0 && len(t.g.Members) == 0 { // the next restart may be backing off
		r.OverAfter = max(r.OverAfter, LongestBackOff)
	}
	if t.areRoutine(r) {
		return Rounds{}, false
	}
	r.NotDeploysOrChance = !latest.Rough && (t.byTimeouts(r) && t.timeoutsAreNoChance(r) || t.areManyLifetimes())
	if r.Count >= t.fewestRounds(r) {
		return r, true
	}
	if !t.showsEarlierRounds(r) {
		return r, false
	}
	alike := r.Alike()
	last := alike[len(alike)-1]
	r.Cycle = max(r.Cycle, max(last.Back, last.Left)-last.Left+r.Held())
	r.OverAfter = 2 * r.Cycle
	return r, true
}

// roundsAt allows more time without one where they are irregular or slow down, as they do when restarts back off.
func roundsAt(times []float64) Rounds {
	const spreadsAllowed = 3
	var cycles []float64
	for i := 1; i < len(times); i++ {
		cycles = append(cycles, times[i]-times[i-1])
	}
	recent := list.Last(cycles, recentSteps)
	r := Rounds{Count: len(times), Start: times[0], Last: times[len(times)-1], Cycle: list.Median(recent, list.Itself)}
	longest := list.Max(recent, 0, list.Itself)
	if slices.Sort(cycles); len(cycles) > 1 { // one long pause may lie between two storms, and two belong to this one
		longest = max(longest, cycles[len(cycles)-2])
	}
	r.OverAfter = max(ShortPause, 2*r.Cycle+spreadsAllowed*(longest-r.Cycle))
	return r
}

// forcedShare is that of the members that left since the first round. A silence as long as a timeout may be chance, if most left cleanly.
func (t tally) forcedShare(r Rounds) float64 {
	first := t.times()[0]
	since := list.Count(t.gone, func(d Departure) bool { return d.Left >= first-sameRound })
	return float64(list.Count(r.Departures, Departure.Forced)) / float64(since)
}

// byTimeouts reports whether members were thrown out, or timed out.
func (t tally) byTimeouts(r Rounds) bool {
	latest := r.Departures[len(r.Departures)-1]
	timedOut := r.End >= Silent && t.forcedShare(r) > 0.5 && r.Departures[0].Left == t.times()[0] &&
		latest.Length() <= max(RollingDeploy, 2*latest.Held)
	return timedOut || len(t.evictions) >= evictedRounds && r.End != UnknownEnd
}

func (t tally) timeoutsAreNoChance(r Rounds) bool {
	wholeLifetimes := len(t.chained) >= evictedRounds && t.chained[0].Joined != Never
	return r.Count >= closedRounds && t.forcedShare(r) > 0.5 || r.End > Silent && t.forcedShare(r) == 1 && wholeLifetimes
}

// areManyLifetimes asks twice as many of members that last for minutes, which an autoscaler or a drained node may have happened to pick.
func (t tally) areManyLifetimes() bool {
	whole := list.Filter(t.chained, func(d Departure) bool { return d.Joined != Never })
	return len(whole) >= 2*closedRounds || len(whole) >= closedRounds && list.Max(whole, 0, Departure.Length) <= briefLifetime
}

func (t tally) fewestRounds(r Rounds) int {
	span, known := r.Last-t.times()[0], t.g.Known
	tooCloseForDeploys := known.WatchOnly && span <= observation.LongWatch.Seconds() ||
		!known.EachCommit && span <= RollingDeploy && len(t.g.Behind) > 0
	if t.byTimeouts(r) || tooCloseForDeploys {
		return evictedRounds
	}
	return closedRounds
}

// areRoutine reports whether departures far apart, which leave no backlog, are those of an autoscaler or of drained nodes:
// not every member is replaced, or each closes after longer than any in a crash loop lasts.
func (t tally) areRoutine(r Rounds) bool {
	if r.End == PollTimeout || len(t.evictions) >= evictedRounds || r.Departures[len(r.Departures)-1].Rough {
		return false
	}
	lasting := r.End <= Closed && !list.Any(t.chained, func(d Departure) bool { return d.Length() <= LongestBackOff })
	unreplaced := func(d Departure) bool { return !d.replaced && (!d.Forced() || -d.Left > LongestBackOff) }
	return r.Cycle > LongestBackOff && t.g.Copes() && (lasting || list.Any(t.chained, unreplaced))
}

// showsEarlierRounds reports whether a single round of timeouts is one of many all the same: an evicted member is back and one is
// stuck again, or the history is too short to hold the rounds before, and has their traces.
func (t tally) showsEarlierRounds(r Rounds) bool {
	g, earliest := t.g, t.gone[0]
	evicted := list.Filter(r.Departures, func(d Departure) bool { return d.Evicted || d.stuck && d.Back != Never })
	noCommitSince := Advance(g.Read, min(r.Start, r.Last-r.Held()), 0) == 0
	stuckAgain := list.Any(evicted, func(d Departure) bool { return d.Back != Never }) && list.Any(g.Working, func(a *Assignment) bool {
		return a.Lag > 0 && (a.Silence > max(ShortPause, missedIntervals*a.Interval) || noCommitSince)
	})
	if stuckAgain || !g.Known.MayMissRounds || r.End < Silent && len(evicted) == 0 {
		return stuckAgain
	}
	oneLeftBefore := list.Any(list.Last(evicted, 1), func(d Departure) bool { return earliest.Left <= d.Left-d.Held+sameRound })
	stuckThroughout := Advance(g.Read, g.Known.From, 0) == 0 && g.Total.Waited > max(-g.Known.From, 2*r.Held())
	return oneLeftBefore || stuckThroughout && (len(evicted) > 0 || earliest.Left < r.Last-r.Held())
}

// commonestEnd leaves out members that owned nothing: they commit nothing to time their end by.
func commonestEnd(gone []Departure) (commonest End) {
	var counts [PollTimeout + 1]int
	for _, d := range list.Last(gone, recentDepartures) {
		if d.End != UnknownEnd || len(d.Member.Topics) == 0 || len(d.parts) > 0 {
			counts[d.End]++
		}
	}
	for end, count := range counts {
		if count > 0 && count >= counts[commonest] {
			commonest = End(end)
		}
	}
	return commonest
}

// rejoinsAt finds rebalances that follow one another closely. It is false where they make no storm.
func rejoinsAt(t *timeline.Timeline, times []float64) (Rounds, bool) {
	first := len(times) - 1
	for first > 0 && times[first]-times[first-1] <= rejoinCycle {
		first--
	}
	if times = times[max(0, first):]; len(times) < rejoinRounds || times[len(times)-1]-times[0] < ShortPause {
		return Rounds{}, false
	}
	r := roundsAt(times)
	if t.Resolution > 0 {
		r.OverAfter = max(r.OverAfter, ShortestFault) // sampling misses a rejoin that ends between two samples
	}
	return r, true
}

// Alike gives the departures that ended in the commonest way, or all where a log states another.
func (r Rounds) Alike() []Departure {
	if alike := list.Filter(r.Departures, func(d Departure) bool { return d.End == r.End }); len(alike) > 0 {
		return alike
	}
	return r.Departures
}

// Held is the median time for which those members stayed after they began their last batch.
func (r Rounds) Held() float64 { return list.Median(r.Alike(), Departure.held) }

// BatchAtMost is the median time from the start of a member's last batch to its return, or zero. It includes
// the wait for the next rebalance, so one batch takes no longer.
func (r Rounds) BatchAtMost() float64 {
	return list.Median(cameBack(r.Alike()), func(d Departure) float64 { return d.away() + d.Held })
}

func cameBack(gone []Departure) []Departure {
	return list.Filter(gone, func(d Departure) bool { return d.Back != Never })
}

func (d Departure) away() float64 { return d.Back - d.Left }
