package measure

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Storm is members that leave or rejoin round after round. One round of timeouts is enough where a removed member has
// rejoined, and again commits nothing.
type Storm struct {
	Rounds
	// InHistory is true where the group's history shows the rounds. Log is nil unless a log does, or states how members left.
	InHistory bool
	Log       *Witness
	// Rebalances counts those that the history shows since the start.
	Rebalances int

	// The rest is measured only for a storm that goes on.

	// BeganInHistory is true where its start shows, with members that had lasted until then.
	BeganInHistory bool
	// Deployed is when all members were last closed, if their successors began the storm. Otherwise it is Never.
	Deployed float64
	// DidWork is true where most members did real work before they were replaced.
	DidWork bool
	// ShortAnyway is true where they are also replaced at once, and could not keep up even if all stayed.
	ShortAnyway bool
	// Takeover is nil unless one static id keeps changing member.
	Takeover *Takeover
	// FreshConsumers are the latest members, newest first, of a host that keeps making new ones, which are brief and close by themselves.
	FreshConsumers []Departure
	// Fatal is nil unless commits have stood at one offset while every member that got their partition left.
	Fatal *Fatal
}

// A Takeover is one group.instance.id that keeps changing member.
type Takeover struct {
	InstanceID string
	Holders    []Departure
	// Hosts are those that take turns. It is nil where all holders were on one.
	Hosts []string
}

// lastStormOf gives the latest one in the group's history, or nil.
func lastStormOf(g *Group) *Storm {
	t := g.line
	turnover := list.Max(t.Lifetimes, Never, func(l timeline.Lifetime) float64 {
		if l.Gone {
			return l.Left
		}
		return l.Joined
	})
	if !g.Known.EachCommit {
		turnover = 0 // sparse samples miss most rebalances
	}
	times := list.Map(t.Rebalances, func(r timeline.Rebalance) float64 { return r.At })
	r, isStorm := rejoinsAt(t, list.Filter(times, func(at float64) bool { return at > turnover }))
	if r.NotDeploysOrChance = true; !isStorm {
		r, isStorm = tallyOf(g, g.Departures).rounds()
	}
	// They miss most members too. A group that changes from one to the next and commits nothing shows a storm all the same.
	if !isStorm && !g.Known.EachCommit && len(times) > closedRounds && len(g.Departures) > 0 &&
		Backlog(g.Read) > 0 && Advance(g.Read, t.From, 0) == 0 {
		r, isStorm = roundsAt(times), true
		r.Departures = g.Departures
	}
	if !isStorm {
		return nil
	}
	rebalances := list.Count(t.Rebalances, func(rebalance timeline.Rebalance) bool { return rebalance.At >= r.Start && !rebalance.Empty })
	return &Storm{Rounds: r, InHistory: true, Rebalances: rebalances}
}

// ongoingStorm prefers the group's history. A log supplies the way in which members leave, or stands in for a record that is too short.
func ongoingStorm(g *Group) *Storm {
	logged, goesOn := loggedStorm(g)
	var s Storm
	switch own := g.LastStorm; {
	case own != nil && -own.Last < own.OverAfter && !cured(g, own.Rounds):
		if s = *own; logged.explains(g.Known, own.Rounds) {
			s.End, s.Log, s.NotDeploysOrChance = logged.End, logged.Log, g.Known.EachCommit || logged.NotDeploysOrChance
		}
	case goesOn && (g.Known.WatchOnly || !g.Known.EachCommit):
		s = logged
	default:
		return nil
	}
	s.BeganInHistory = list.Any(g.line.Lifetimes, func(l timeline.Lifetime) bool {
		return s.Start-max(l.Joined, g.Known.From) > briefLifetime && (!l.Gone || l.Left >= s.Start-RestartTime)
	})
	s.Deployed = deployBefore(g, s.Rounds)
	s.DidWork = list.Most(s.Departures, func(d Departure) bool {
		return d.Progressed && !d.Evicted && d.Length() >= max(ShortestFault, 2*d.Silence)
	})
	s.ShortAnyway = s.DidWork && shortAnyway(g, s.Rounds)
	s.Takeover, s.FreshConsumers = takeoverIn(g.Type, s.Rounds), freshConsumers(g.ID, s.Departures)
	s.Fatal = fatalIn(g, &s)
	return &s
}

// explains reports whether a log states how the members of a recorded storm leave. A short record has only the end of a storm.
func (s Storm) explains(known Known, own Rounds) bool {
	states := s.End != UnknownEnd && (s.End != Closed || own.End <= Silent)
	return states && (known.WatchOnly || !known.EachCommit || !s.Log.Timed || s.Last >= own.Start)
}

// cured reports whether the members prove a cure before the time without a round does: all are back and cope, and either they
// have outlived those of the storm several times, or commits flow where the storm allowed none.
func cured(g *Group, r Rounds) bool {
	const lifetimesOutlived = 3
	had, _ := g.line.MembersAt(r.Last - sameMoment)
	longest := list.Max(list.Last(r.Departures, recentDepartures), 0, Departure.Length)
	outlived := len(r.Departures) > 0 && g.StableFor > lifetimesOutlived*longest && len(g.Members) >= had
	commitsSince := Advance(g.Read, r.Last, 0) > 0
	flows := Advance(g.Read, r.Start, r.Last) == 0 && commitsSince
	// Members that never finish a batch go at even steps, so the deploy that cured them is no sign of irregular rounds.
	neverFinished := r.End != SessionTimeout && list.Most(r.Alike(), func(d Departure) bool { return d.Forced() && !d.Progressed })
	overdue := neverFinished && g.StableFor >= max(ShortPause, 2*r.Cycle) && commitsSince
	return (overdue || g.StableFor >= ShortestFault && (outlived || flows)) && g.Copes()
}

func shortAnyway(g *Group, r Rounds) bool {
	// The count leaves out the moments in which a member and its successor overlap.
	since := list.Filter(g.Departures, func(d Departure) bool { return d.Left >= r.Start })
	most := list.Max(list.Last(since, recentDepartures), 0, func(d Departure) float64 {
		before, _ := g.line.MembersAt(d.Left - DefaultSessionTimeout - heartbeatSlack)
		return float64(before)
	})
	missing := max(0, most-float64(len(g.Owners)))
	// Scrapes miss most of the time that members are away, so the pace before the first of them left has to show it.
	if g.Known.Scraped && g.Total.work.Rate(r.Start-usualInput, r.Start) > Demand(g.Assignments).Low {
		return false
	}
	return list.Median(cameBack(r.Departures), Departure.away) <= RestartTime && list.Any(g.Shortfalls, func(s Shortfall) bool {
		short := WithTrend(s.Assignments, Grows)
		each := Capacity(short).Value / float64(len(short))
		return s.Waited > r.Cycle && (missing == 0 || Demand(s.Assignments).Value > each*(float64(s.Members)+missing))
	})
}

// unsettled reports whether the departures that are known would make a storm with a few more like them.
func unsettled(g *Group) bool {
	t, behind := g.line, len(g.Behind) > 0
	if g.MayBeStorm {
		return true
	}
	if !g.Known.EachCommit {
		return g.Changed > -DefaultPollInterval || len(t.Rebalances) > 1 || g.Changed > Never && behind
	}
	_, shown := t.MembersAt(g.Changed - sameMoment) // compaction hides who left
	oneRound := g.Known.MayMissRounds && g.LastStorm != nil && g.LastStorm.Count == 1 && -g.LastStorm.Last < g.LastStorm.OverAfter
	return !shown && g.Changed > -DefaultPollInterval && behind || g.Known.WatchOnly && g.Changed >= t.From || oneRound
}

// mayBeStorm reports whether members left as those of a storm do, though too seldom to show one.
func mayBeStorm(g *Group) bool {
	// Two rebalances in a row that leave the group empty show members that came and went between two samples.
	if latest := list.Last(g.line.Rebalances, 2); g.Known.Resolution > 0 && len(latest) == 2 && latest[0].Empty && latest[1].Empty {
		return true
	}
	t := tallyOf(g, g.Departures)
	r, _ := t.rounds()
	if r.Count == 0 && len(t.times()) > 0 { // they are routine
		return false
	}
	lately := r.Count > 0 && -r.Last < RollingDeploy
	if !g.Known.MayMissRounds && (g.Known.EachCommit || r.Count == 0) {
		return lately && len(t.evictions) > 0
	}
	return lately && (len(t.evictions) > 0 || r.Count > 1) ||
		list.Any(list.Last(g.Departures, recentDepartures), func(d Departure) bool { return d.mayBeRound(g) })
}

// mayBeRound reports whether a member left as those of a storm do, and not long ago or with a backlog that is still there.
// Samples show too little before an end that was forced or unclear to ever rule that out.
func (d Departure) mayBeRound(g *Group) bool {
	const longestCrashLoop = 300.0
	behind := len(g.Behind) > 0
	restartedOnce := d.Member.InstanceID != "" && d.Back == d.Left && d.Joined == Never && !d.Evicted // a static member is silent in a deploy
	forced, unclear := d.Forced() && !restartedOnce, d.End == UnknownEnd && len(d.parts) > 0 && !d.Rough && !d.Untimed
	crashed := d.Length() <= longestCrashLoop && (d.Back != Never || len(g.Members) == 0) ||
		d.Length() <= RollingDeploy && d.replaced && behind
	return (forced || unclear) && g.Known.Resolution > 0 || (forced || crashed) && (-d.Left < RollingDeploy || behind)
}

// takeoverIn finds an id that changes hands on one host, or among hosts that take turns. A KIP-848 coordinator refuses
// the newcomer, which leaves no trace.
func takeoverIn(kind observation.GroupType, r Rounds) *Takeover {
	if kind != observation.Classic || r.End >= Silent {
		return nil
	}
	static := list.Filter(r.Departures, func(d Departure) bool { return d.Member.InstanceID != "" && d.Joined > Never })
	slices.SortStableFunc(static, func(a, b Departure) int { return strings.Compare(a.Member.InstanceID, b.Member.InstanceID) })
	for holders := range list.Runs(static, func(d Departure) string { return d.Member.InstanceID }) {
		turns := slices.Compact(list.Map(holders, func(d Departure) string { return d.Member.Host }))
		hosts := slices.Compact(slices.Sorted(slices.Values(turns)))
		// One that is fenced commits to the last, restarts at once, and fences the other. It may have had time for only one commit.
		diedFirst := list.Count(holders, func(d Departure) bool { return !d.CommittedToTheEnd && (!d.Progressed || d.Silence >= d.Worked) })
		fenced := list.Median(holders, Departure.Length) < ShortestFault && 3*diedFirst < len(holders)
		switch id := holders[0].Member.InstanceID; {
		case len(turns) > len(hosts):
			return &Takeover{id, holders, hosts}
		case len(holders) >= 2 && len(hosts) == 1 && fenced:
			return &Takeover{id, holders, nil}
		}
	}
	return nil
}

// freshConsumers goes by the Java client's default id, which numbers the consumers of a process. A
// number that only rises rules out restarts.
func freshConsumers(group string, gone []Departure) (run []Departure) {
	// That is more than a service makes as it starts, or recreates after an error or two.
	const fewest = 6
	gone = slices.Clone(gone)
	list.SortBy(gone, func(d Departure) float64 { return -d.Joined })
	next := math.MaxInt
	for _, d := range list.Filter(gone, func(d Departure) bool { return d.Member.Host == gone[0].Member.Host }) {
		suffix, isDefault := strings.CutPrefix(d.Member.ClientID, "consumer-"+group+"-")
		number, err := strconv.Atoi(suffix)
		if !isDefault || err != nil || number > next || d.Evicted || d.End >= Silent {
			break
		}
		if number < next {
			run, next = append(run, d), number
		}
	}
	if len(run) < fewest || !list.Most(run, func(d Departure) bool { return d.Progressed }) ||
		list.Median(run, Departure.Length) > ShortestTimeout {
		return nil
	}
	return run
}
