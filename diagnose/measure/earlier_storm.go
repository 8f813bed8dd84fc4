package measure

import (
	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// stormAcrossPauses is nil unless all the samples of a group show a storm that deploys between two runs would not explain.
func stormAcrossPauses(g *Group) *Storm {
	// New members on other hosts are a deploy, and may be the one that has ended a storm.
	latest := list.Filter(g.Departures, func(d Departure) bool { return d.Left == g.Departures[len(g.Departures)-1].Left })
	if list.Any(latest, g.leftInPause) && !list.Any(latest, g.restartedInPlace) {
		return nil
	}
	var s Storm
	if g.Storm != nil {
		s = *g.Storm
	} else if r, isStorm := restartsAcrossPauses(g); isStorm {
		rebalances := list.Count(g.line.Rebalances, func(b timeline.Rebalance) bool { return b.At >= r.Start && !b.Empty })
		s = Storm{Rounds: r, InHistory: true, Rebalances: rebalances}
	} else {
		return nil
	}
	if g.line.SpansPause(s.Start, s.Last) {
		s.Fatal = nil // nothing shows at which records they left during the pause
		s.Cycle, s.OverAfter = seenCycle(g, s.Departures), DefaultPollInterval
		if s.Cycle > 0 {
			s.OverAfter = min(s.OverAfter, max(ShortestFault, 2*s.Cycle))
		}
	}
	if -s.Last >= s.OverAfter {
		return nil
	}
	return &s
}

// seenCycle is the longest time from one round to the next that no pause may have hidden others in, or zero.
func seenCycle(g *Group, gone []Departure) (cycle float64) {
	times := list.Map(chain(gone), Departure.left)
	for i := 1; i < len(times); i++ {
		if !g.line.SpansPause(times[i-1], times[i]) {
			cycle = max(cycle, times[i]-times[i-1])
		}
	}
	return cycle
}

// restartsAcrossPauses counts the recent rounds in which a process came back. Two of them may be a deploy and its rollback.
func restartsAcrossPauses(g *Group) (_ Rounds, isStorm bool) {
	gone := list.Filter(list.Last(g.Departures, recentDepartures), func(d Departure) bool {
		return -d.Left < RollingDeploy && (d.Forced() || g.restartedInPlace(d))
	})
	if len(gone) == 0 {
		gone = rejoinedInPause(g)
	}
	chained := chain(gone)
	if len(chained) == 0 {
		return Rounds{}, false
	}
	first, last := chained[0], chained[len(chained)-1]
	r := Rounds{Count: len(chained) + unseenRounds(g, gone), Departures: gone, Start: first.Left, Last: last.Left}
	if r.End, r.OverAfter = commonestEnd(gone), DefaultPollInterval; first.Joined > -RollingDeploy {
		r.Start = first.Joined
	}
	if p, paused := g.PauseAt(r.Start); paused {
		r.Start = p.From
	}
	// A deploy leaves no member as it was, and seldom falls into a watch just after another.
	othersStayed := list.Any(g.line.Lifetimes, func(l timeline.Lifetime) bool { return !l.Gone && l.Joined == Never })
	onlySome := othersStayed && last.Joined > -RollingDeploy
	seenAgain := len(chained) >= evictedRounds && !g.leftInPause(last)
	return r, r.Count >= closedRounds || (onlySome || seenAgain) && g.restartedInPlace(last) || g.HaltedFor > -r.Last
}

func (g *Group) leftInPause(d Departure) bool {
	return list.Any(g.Pauses, func(p Pause) bool { return p.To == d.Left })
}

// restartedInPlace reports whether a member came back from the same host under the same client id, which a new pod does not.
func (g *Group) restartedInPlace(d Departure) bool {
	return list.Any(g.line.Lifetimes, func(l timeline.Lifetime) bool {
		sameProcess := l.Member.Host == d.Member.Host && l.Member.ClientID == d.Member.ClientID
		return sameProcess && l.Joined >= d.Left-d.overlap() && l.Joined > d.Joined
	})
}

// unseenRounds counts those that only the epoch of a KIP-848 group shows. It rises by one for each member that joins or leaves.
func unseenRounds(g *Group, gone []Departure) (rounds int) {
	for _, p := range g.Pauses {
		restarts := list.Count(gone, func(d Departure) bool { return d.Left == p.To })
		if restarts > 0 && p.To-p.From < RollingDeploy {
			rounds += max(0, p.Epochs-max(changedIn(g, p), 2*restarts)) / (2 * restarts)
		}
	}
	return rounds
}

// rejoinedInPause gives the members of a KIP-848 group whose epoch rose during the last pause although their ids are the same,
// if the group has halted. One that is evicted keeps its id when it joins again.
func rejoinedInPause(g *Group) []Departure {
	if len(g.Pauses) == 0 || !g.Type.HasEpochs() {
		return nil
	}
	p := g.Pauses[len(g.Pauses)-1]
	if changedIn(g, p) > 0 || p.Epochs < 2 || g.HaltedFor <= -p.To {
		return nil
	}
	return list.Map(g.Members, func(m observation.Member) Departure {
		return Departure{Lifetime: timeline.Lifetime{Member: m, Joined: Never, Left: p.To, Gone: true, Rough: true}, Back: Never}
	})
}

// changedIn counts the members that came or went during a pause.
func changedIn(g *Group, p Pause) int {
	return list.Count(g.line.Lifetimes, func(l timeline.Lifetime) bool { return l.Joined == p.To || l.Gone && l.Left == p.To })
}
