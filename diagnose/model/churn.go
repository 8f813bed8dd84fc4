package model

import (
	"slices"

	"kafkalag/internal/observation"
)

// A Churn is an episode in which members left round after round, as one witness saw it: the group's own record, or a log.
type Churn struct {
	// Lifetimes are all that ended in it. There are none where members only rejoin.
	Lifetimes []Lifetime
	// Rounds counts departures that followed one another. A deploy or a scaling step touches each member once, so it makes one.
	Rounds int
	// Start and Last are its first and last moments, and Cycle the usual time from one round to the next.
	Start, Last, Cycle float64
	// Calm is how long the group must go without a round for it to be over.
	Calm float64
	// End is the commonest way in which members left. Stated is true where a log gives it.
	End    End
	Stated bool
	// Sure is true where the rounds are too many for deploys or for chance.
	Sure bool
	// Suspect is true of the zero one where a few more rounds would make it an episode.
	Suspect bool
	// Log is nil for the group's own record.
	Log *Log
}

const (
	// Two rounds are enough where members were thrown out. Otherwise it takes one more than a deploy and its rollback.
	evictedRounds, closedRounds = 2, 3
	// rejoinRounds is how many rebalances with nobody coming or going make a storm. A cooperative one takes
	// two, and adding partitions to a few topics a few more. rejoinCycle is well under the ten minutes at which Kafka Streams rebalances on purpose.
	rejoinRounds, rejoinCycle = 6, Several * Restart
	// briefLifetime is longer than a process lasts that fails at start-up, and shorter than a deploy or an autoscaler leaves one.
	briefLifetime = 2 * Restart
	// recentLifetimes say how members end now. Commits around older ones may have been thinned out.
	recentLifetimes = 32
	// sameRound is how close together departures are that have one cause.
	sameRound = heartbeatSlack
)

// Churn gives the latest episode in the group's own record, which may be over.
func (t *Timeline) Churn() (Churn, bool) {
	if t.churn == nil {
		t.churn = new(t.churnOf(t.Departures()))
		if rejoins := t.rejoinsOf(t.rebalancesSinceTurnover()); rejoins.Rounds > 0 {
			t.churn = &rejoins
		}
		t.churn.Suspect = t.churn.Suspect || t.churn.Rounds == 0 && t.missedMembers()
		// Snapshots miss most members. A group that changes from one to the next and commits nothing shows a storm all the same.
		if n := len(t.rebalances); t.churn.Rounds == 0 && t.Snapshots && n > closedRounds && len(t.Departures()) > 0 && Backlog(t.Read) > 0 && Advance(t.Read, t.From, 0) == 0 {
			t.churn = &Churn{Lifetimes: t.Departures(), Rounds: n, Start: t.rebalances[0], Last: t.rebalances[n-1]}
			t.churn.setCycle(t.rebalances)
		}
	}
	return *t.churn, t.churn.Rounds > 0
}

// missedMembers reports whether the last two rebalances both left the group empty, so that members came and went between two samples.
func (t *Timeline) missedMembers() bool {
	latest := lastOf(t.History.Rebalances, 2)
	return t.Sampled && len(latest) == 2 && latest[0].Members+latest[1].Members == 0
}

// Storm gives the episode that goes on now. The group's own record comes first, and a log supplies the cause or stands in for it.
func (t *Timeline) Storm() (Churn, bool) {
	logged, told := t.loggedChurn()
	own, found := t.Churn()
	if found && -own.Last < own.Calm && !t.cured(own) {
		// A watch sees only the end of a storm.
		if states := logged.Stated && (logged.End != Closed || own.End <= Silent); states && (t.Brief() || t.Snapshots || !logged.Log.Timed || logged.Last >= own.Start) {
			own.End, own.Stated, own.Sure, own.Log = logged.End, true, !t.Snapshots || logged.Sure, logged.Log
		}
		return own, true
	}
	complete := t.Followed && !t.Brief() // it would have shown the storm
	return logged, told && !complete
}

// cured reports whether the members prove a cure before the calm does: all are back and cope, and either they
// have outlived those of the storm several times, or commits flow where the storm allowed none.
func (t *Timeline) cured(c Churn) bool {
	had, _ := t.MembersAt(c.Last - sameMoment)
	longest := Most(lastOf(c.Lifetimes, recentLifetimes), 0, Lifetime.Length)
	outlived := len(c.Lifetimes) > 0 && t.Stable() > Several*longest && len(t.Group.Members) >= had
	flows := Advance(t.Read, c.Start, c.Last) == 0 && Advance(t.Read, c.Last, 0) > 0
	// Members that never finish a batch go at even steps, so the deploy that cured them is no sign of irregular rounds.
	idle := Filter(c.Alike(), func(l Lifetime) bool { return l.Forced() && !l.Progressed })
	overdue := c.End != SessionTimeout && 2*len(idle) > len(c.Alike()) && t.Stable() >= max(Hiccup, 2*c.Cycle) && Advance(t.Read, c.Last, 0) > 0
	return (overdue || t.Stable() >= ShortestFault && (outlived || flows)) && t.copes()
}

func (t *Timeline) copes() bool {
	return !slices.ContainsFunc(t.Assignments(), func(a *Assignment) bool { return !a.Trend.Healthy() })
}

// churnOf is the zero Churn where the departures make no storm.
func (t *Timeline) churnOf(gone []Lifetime) Churn {
	// A member that left cleanly counts if it was brief or was replaced at once, which an autoscaler's are not.
	notable := Filter(gone, func(l Lifetime) bool {
		length := l.Left - max(l.Joined, t.From)
		if l.Joined == Never && (t.Snapshots || t.From == 0 || -t.From > 2*Deploy) {
			length = -Never
		}
		return l.Forced() || l.Rough && l.Joined != Never || length <= briefLifetime && (l.Joined != Never || t.Brief()) || length <= Deploy && l.replaced
	})
	chained := chain(notable)
	if len(chained) > 0 && chained[0].Joined != Never { // the member that the first of them replaced began it
		first := chained[0].Joined
		if i := slices.IndexFunc(gone, func(l Lifetime) bool { return l.Left <= first && first-l.Left <= Restart && l.Joined < first-Deploy }); i >= 0 {
			chained = slices.Insert(chained, 0, gone[i])
		}
	}
	// Those that were thrown out during one another's last batch had one cause.
	evicted := Filter(notable, func(l Lifetime) bool { return l.Evicted })
	batch := Median(Map(Filter(evicted, func(l Lifetime) bool { return l.parts != nil }), func(l Lifetime) float64 { return l.Held }))
	evictions := distinct(Map(evicted, func(l Lifetime) float64 { return l.Left }), max(sameRound, batch/2))
	rounds, least := Map(chained, func(l Lifetime) float64 { return l.Left }), closedRounds
	if len(evictions) >= max(len(rounds), evictedRounds) {
		rounds = evictions
	}
	if len(rounds) == 0 {
		return Churn{Suspect: t.Short() && t.mayBeARound(gone)}
	}
	c := Churn{Lifetimes: Filter(notable, func(l Lifetime) bool { return l.Left >= rounds[0]-sameRound }), Rounds: len(rounds)}
	c.Start, c.Last = rounds[0], c.Lifetimes[len(c.Lifetimes)-1].Left
	if first := c.Lifetimes[0]; first.Joined != Never && first.Length() <= max(briefLifetime, 2*first.Held) {
		c.Start = first.Joined
	}
	c.End = commonestEnd(c.Lifetimes)
	c.setCycle(rounds)
	if had, _ := t.MembersAt(c.Last - sameMoment); had > 0 && len(t.Group.Members) == 0 { // the next restart may be backing off
		c.Calm = max(c.Calm, ClearlyMore*LongestBackOff)
	}
	c.Calm = max(c.Calm, 2*batch)
	latest := c.Lifetimes[len(c.Lifetimes)-1]
	// A silence as long as a timeout may be chance, if most of those that left since did so cleanly.
	forced, since := len(Filter(c.Lifetimes, Lifetime.Forced)), len(Filter(gone, func(l Lifetime) bool { return l.Left >= rounds[0]-sameRound }))
	timedOut := c.End >= Silent && 2*forced > since && c.Lifetimes[0].Left == rounds[0] && latest.Length() <= max(Deploy, 2*latest.Held)
	switch {
	case len(evictions) >= evictedRounds && c.End != UnknownEnd || timedOut:
		least, c.Sure = evictedRounds, !latest.Rough && (len(rounds) >= closedRounds && 2*forced > since || c.End > Silent && forced == since && len(chained) >= evictedRounds && chained[0].Joined != Never)
	case t.Brief() && c.Last-rounds[0] <= observation.LongWatch.Seconds() || t.Snapshots && c.Last-rounds[0] <= Deploy && len(t.Behind()) > 0:
		least = evictedRounds // too close together for two deploys
	}
	if c.End != PollTimeout && len(evictions) < evictedRounds && !latest.Rough && t.isRoutine(c, chained) {
		return Churn{}
	}
	// Members that last for minutes may be those that an autoscaler or a drained node happened to pick, so it takes twice as many.
	whole := Filter(chained, func(l Lifetime) bool { return l.Joined != Never })
	c.Sure = c.Sure || !latest.Rough && (len(whole) >= 2*closedRounds || len(whole) >= closedRounds && Most(whole, 0, Lifetime.Length) <= briefLifetime)
	if len(rounds) < least && t.oneOfMany(c, gone[0]) {
		last := c.Alike()[len(c.Alike())-1]
		least, c.Cycle = 1, max(c.Cycle, max(last.Back, last.Left)-last.Left+c.Held())
		c.Calm = 2 * c.Cycle
	}
	if len(rounds) < least {
		return Churn{Suspect: len(evictions) > 0 && -c.Last < Deploy || (t.Short() || t.Snapshots) && (len(rounds) > 1 && -c.Last < Deploy || t.mayBeARound(gone))}
	}
	return c
}

// isRoutine reports whether departures far apart, which leave no backlog, are those of an autoscaler or of drained nodes:
// not every member is replaced, or each closes after longer than any in a crash loop lasts.
func (t *Timeline) isRoutine(c Churn, chained []Lifetime) bool {
	const apart = ClearlyMore * LongestBackOff
	lasting := c.End <= Closed && !slices.ContainsFunc(chained, func(l Lifetime) bool { return l.Length() <= apart })
	unreplaced := func(l Lifetime) bool { return !l.replaced && (!l.Forced() || -l.Left > apart) } // a restart may be backing off
	return c.Cycle > apart && t.copes() && (lasting || slices.ContainsFunc(chained, unreplaced))
}

// mayBeARound reports whether a member left as those of a storm do, and not long ago or with a backlog that is still there.
func (t *Timeline) mayBeARound(gone []Lifetime) bool {
	behind := len(t.Behind()) > 0
	return slices.ContainsFunc(lastOf(gone, recentLifetimes), func(l Lifetime) bool {
		crashed := l.Length() <= LongestBackOff && (l.Back != Never || len(t.Group.Members) == 0) || l.Length() <= Deploy && l.replaced && behind
		restartedOnce := l.Member.InstanceID != "" && l.Back == l.Left && l.Joined == Never && !l.Evicted // a static member is silent during a deploy
		unexplained := t.Short() && l.End == UnknownEnd && len(l.parts) > 0 && !l.Rough
		return (l.Forced() && !restartedOnce || unexplained) && t.Sampled || (l.Forced() && !restartedOnce || crashed) && (-l.Left < Deploy || behind)
	})
}

// Unsettled reports whether the members have changed, and too little is known of the time before or since to tell a deploy from a storm.
func (t *Timeline) Unsettled() bool {
	churn, _ := t.Churn()
	if t.Snapshots {
		return churn.Suspect || t.Changed > -DefaultPollInterval || len(t.rebalances) > 1 || t.Changed > Never && len(t.Behind()) > 0
	}
	_, shown := t.MembersAt(t.Changed - sameMoment)
	unexplained := !shown && t.Changed > -DefaultPollInterval && len(t.Behind()) > 0 // compaction hides who left
	return churn.Suspect || unexplained || t.Brief() && t.Changed >= t.From || t.Short() && churn.Rounds == 1 && -churn.Last < churn.Calm
}

// Short reports whether the history may hold only the last round or two of a storm at the default poll interval.
func (t *Timeline) Short() bool {
	return t.Followed && !t.History.Whole && -t.From < 2*Deploy
}

// oneOfMany reports whether a single round of timeouts shows a storm all the same: an evicted member is back and one is stuck
// again, or the history is too short to hold the rounds before, and shows their traces.
func (t *Timeline) oneOfMany(c Churn, earliest Lifetime) bool {
	evicted := Filter(c.Lifetimes, func(l Lifetime) bool { return l.Evicted || l.stuck && l.Back != Never })
	returned := slices.ContainsFunc(evicted, func(l Lifetime) bool { return l.Back != Never })
	stuckAgain := returned && slices.ContainsFunc(t.Working(), func(a *Assignment) bool {
		return a.Lag > 0 && (a.Silence > max(Hiccup, Several*a.Interval) || Advance(t.Read, min(c.Start, c.Last-c.Held()), 0) == 0)
	})
	if stuckAgain || !t.Short() || c.End < Silent && len(evicted) == 0 {
		return stuckAgain
	}
	leftBefore := len(evicted) > 0 && earliest.Left <= evicted[len(evicted)-1].Left-evicted[len(evicted)-1].Held+sameRound
	stuckSince := Advance(t.Read, t.From, 0) == 0 && t.Total().Waited > max(-t.From, 2*c.Held()) && (len(evicted) > 0 || earliest.Left < c.Last-c.Held())
	return leftBefore || stuckSince
}

// setCycle allows more calm where the rounds are irregular or slow down, as they do when restarts back off.
func (c *Churn) setCycle(rounds []float64) {
	var cycles []float64
	for i := 1; i < len(rounds); i++ {
		cycles = append(cycles, rounds[i]-rounds[i-1])
	}
	recent := lastOf(cycles, recentSteps)
	c.Cycle = Median(recent)
	longest := Most(recent, 0, func(cycle float64) float64 { return cycle })
	if slices.Sort(cycles); len(cycles) > 1 { // one long pause may lie between two episodes, and two belong to this one
		longest = max(longest, cycles[len(cycles)-2])
	}
	c.Calm = max(Hiccup, 2*c.Cycle+Several*(longest-c.Cycle))
}

// chain picks the latest run of lifetimes of which each began after the one before it ended, oldest first. A long rest ends it.
func chain(gone []Lifetime) (rounds []Lifetime) {
	latestFirst := slices.Clone(gone)
	slices.Reverse(latestFirst)
	sortBy(latestFirst, func(l Lifetime) float64 { return -l.Joined })
	for _, l := range latestFirst {
		if len(rounds) == 0 {
			rounds = append(rounds, l)
		} else if next := rounds[len(rounds)-1]; l.Left-l.overlap() <= next.Joined && (next.Joined-l.Left <= Deploy || next.End >= Silent) {
			rounds = append(rounds, l)
		}
	}
	slices.Reverse(rounds)
	return rounds
}

// commonestEnd leaves out members that owned nothing: they commit nothing to time their end by.
func commonestEnd(gone []Lifetime) (commonest End) {
	var counts [PollTimeout + 1]int
	for _, l := range lastOf(gone, recentLifetimes) {
		if l.End != UnknownEnd || len(l.Member.Topics) == 0 || len(l.parts) > 0 {
			counts[l.End]++
		}
	}
	for end, count := range counts {
		if count > 0 && count >= counts[commonest] {
			commonest = End(end)
		}
	}
	return commonest
}

func (t *Timeline) rebalancesSinceTurnover() []float64 {
	turnover := Most(t.lifetimes, Never, func(l Lifetime) float64 {
		if l.Gone {
			return l.Left
		}
		return l.Joined
	})
	return Filter(t.rebalances, func(at float64) bool { return at > turnover && !t.Snapshots })
}

// rejoinsOf finds rebalances that follow one another closely.
func (t *Timeline) rejoinsOf(times []float64) Churn {
	first := len(times) - 1
	for first > 0 && times[first]-times[first-1] <= rejoinCycle {
		first--
	}
	if times = times[max(0, first):]; len(times) < rejoinRounds || times[len(times)-1]-times[0] < Hiccup {
		return Churn{}
	}
	c := Churn{Rounds: len(times), Start: times[0], Last: times[len(times)-1], Sure: true}
	if c.setCycle(times); t.resolution() > 0 {
		c.Calm = max(c.Calm, ShortestFault) // sampling misses a rejoin that ends between two samples
	}
	return c
}

// Alike gives the lifetimes that ended in the episode's commonest way, or all where a log states another.
func (c Churn) Alike() []Lifetime {
	if alike := Filter(c.Lifetimes, func(l Lifetime) bool { return l.End == c.End }); len(alike) > 0 {
		return alike
	}
	return c.Lifetimes
}

// Held is the median time for which those members stayed after they began their last batch.
func (c Churn) Held() float64 {
	return Median(Map(c.Alike(), func(l Lifetime) float64 { return l.Held }))
}

// BatchAtMost is the median time from the start of a member's last batch to its return, or zero. It includes
// the wait for the next rebalance, so one batch takes no longer.
func (c Churn) BatchAtMost() float64 {
	back := Filter(c.Alike(), func(l Lifetime) bool { return l.Back != Never })
	return Median(Map(back, func(l Lifetime) float64 { return l.Back - l.Left + l.Held }))
}

// Rebalances counts those since a time that ended with members.
func (t *Timeline) Rebalances(since float64) int {
	if t.Snapshots {
		return len(Filter(t.rebalances, func(at float64) bool { return at >= since }))
	}
	return t.History.RebalancesSince(t.Clock(since))
}
