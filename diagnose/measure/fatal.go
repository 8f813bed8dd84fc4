package measure

import (
	"math"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// Fatal is the partitions whose commits have stood at one offset while every member that got them left.
type Fatal struct {
	Frozen []*Partition
	// Dead are those members, and Lasted is how long each held its last batch.
	Dead   []Departure
	Lasted float64
	// OnOnePartition is true where nearly all that left had the same one of them, as they would for one record.
	OnOnePartition bool
	// OthersCarryOn is true where some partition with records is not among them.
	OthersCarryOn bool
	// NeverReached is true where the members were busy with another backlog, and so may not have read these partitions at all.
	NeverReached bool
	// MayOutlastPoll is true where the way in which they left is also that of batches which outlast some poll interval.
	MayOutlastPoll bool
}

func fatalIn(g *Group, s *Storm) *Fatal {
	recent := withLikelyPartitions(g, list.Last(s.Departures, recentDepartures))
	holders := holdersOfFrozen(g, s, recent)
	f := new(Fatal)
	for _, p := range g.Read {
		// A record that was written after the first of them had left did not begin it.
		died := holders[p]
		if len(died) < evictedRounds || p.Waited.Low < ShortestFault ||
			p.Waited.High+g.Known.Resolution < -s.Departures[0].Left || survives(g, p, died) {
			continue
		}
		owners := list.Count(recent, func(d Departure) bool { return d.Left >= died[0].Left-sameRound && len(d.parts) > 0 })
		f.Frozen, f.OnOnePartition = append(f.Frozen, p), f.OnOnePartition || 3*len(died) > 2*owners
	}
	if len(f.Frozen) == 0 {
		return nil
	}
	f.Dead = list.Filter(recent, func(d Departure) bool {
		return list.Any(d.parts, func(p *Partition) bool { return slices.Contains(f.Frozen, p) && d.Left >= holders[p][0].Left })
	})
	f.Lasted = list.Median(f.Dead, Departure.held)
	f.OthersCarryOn = len(f.Frozen) < list.Count(g.Read, func(p *Partition) bool { return p.Log != nil && p.Log.End > 0 })
	f.NeverReached, f.MayOutlastPoll = f.neverReached(g, s), f.mayOutlastPoll(g, s)
	return f
}

// withLikelyPartitions allows for sampling, which misses the assignments of members that die at once. They may have had
// any partition, if commits of a good part of one's input show that they do get to read.
func withLikelyPartitions(g *Group, gone []Departure) []Departure {
	const goodPart, fewSamples = 1.0 / 3, 3
	if len(gone) == 0 || !g.Known.EachCommit || list.Count(gone, func(d Departure) bool { return len(d.parts) > 0 }) >= evictedRounds {
		return gone
	}
	since := gone[0].Left
	inputOfOne := -since * g.input.rateOn(since, g.Read...).Value / float64(len(g.Read))
	getToRead := float64(Advance(g.Read, since, 0)) > goodPart*inputOfOne
	return list.Map(gone, func(d Departure) Departure {
		if getToRead && d.Length() <= fewSamples*g.line.ResolutionAt(d.Left) {
			d.parts = g.Read
		}
		return d
	})
}

// holdersOfFrozen gives, for each partition, the members that left it with its commit where it still is.
func holdersOfFrozen(g *Group, s *Storm, gone []Departure) map[*Partition][]Departure {
	holders := map[*Partition][]Departure{}
	for _, d := range gone {
		for _, p := range d.parts {
			// Each new owner may commit its first batch on its way to the same record, which is no more than a moment's input.
			creeps := func() bool { return float64(p.line.Advance(d.Left, 0)) <= clockSlack*p.line.Ends.Rate(d.Left, 0) }
			if p.Waits && p.Waited.Low >= -d.Left &&
				(p.LastMove <= d.Left || (s.End == SessionTimeout || d.committedOnlyOnArrival(g.Known)) && creeps()) {
				holders[p] = append(holders[p], d)
			}
		}
	}
	return holders
}

// committedOnlyOnArrival reports whether a member went on without a commit from its first moments to its end.
// One that is made for a single request commits and leaves at once.
func (d Departure) committedOnlyOnArrival(known Known) bool {
	const shareOfSilence = 1.0 / 3
	return d.Worked < d.Silence*shareOfSilence && d.Silence > clockSlack+known.Resolution
}

// survives reports whether the present owner has had a partition for much longer than any that left with it.
func survives(g *Group, p *Partition, died []Departure) bool {
	const longerFactor = 3
	longest := list.Max(died, ShortPause,
		func(d Departure) float64 {
			return d.Left - max(d.LastAssigned, d.Left-d.Held-RestartTime, g.Known.From)
		})
	owned := func(a *Assignment) bool { return a.Owner != nil && slices.Contains(a.Partitions, p) }
	return !g.Rebalancing && g.StableFor > longerFactor*longest && list.Any(g.Assignments, owned)
}

func (f *Fatal) neverReached(g *Group, s *Storm) bool {
	// A member that has worked for longWork has not stopped at a record. A backlog is old once it has outlasted roundsInBacklog.
	const longWork, roundsInBacklog = 60.0, 3
	// Scrapes do not show who moved a commit. One record does not stop most partitions while the others carry on.
	if g.Known.Scraped && f.OthersCarryOn && 2*len(f.Frozen) > len(g.Read) {
		return true
	}
	if !list.Most(f.Dead, func(d Departure) bool { return d.Progressed && !d.committedOnlyOnArrival(g.Known) }) {
		return false
	}
	lived := list.Median(f.Dead, func(d Departure) float64 { return d.Length() - d.Held })
	alwaysSo := !s.BeganInHistory && (2*len(f.Frozen) > len(g.Read) || g.line.Whole)
	keptUpUntilThen := s.BeganInHistory && LongestWait(f.Frozen) <= briefLifetime-s.Start
	onAnotherBacklog := !keptUpUntilThen && !backsOff(g.Type, s.Rounds) && list.Any(g.Read, func(p *Partition) bool {
		return !slices.Contains(f.Frozen, p) && p.LastMove > -s.OverAfter && p.Waited.Low > roundsInBacklog*s.Cycle
	})
	return alwaysSo || onAnotherBacklog || s.ShortAnyway || 2*len(f.Frozen) > len(g.Read) && lived > longWork ||
		list.Median(f.Dead, func(d Departure) float64 { return d.Worked }) > longWork
}

// mayOutlastPoll allows any poll interval, as Kafka does. Where the ends leave one open, only other partitions that carry on
// rule it out, and only if the members lasted for different times, or neither one partition nor one host has more to do than the rest.
func (f *Fatal) mayOutlastPoll(g *Group, s *Storm) bool {
	const hotter = 1.44
	if g.Type.HasEpochs() && list.Most(f.Dead, func(d Departure) bool { return d.Evicted }) {
		return true // they came back under the same member id, which no new process does
	}
	if list.Most(f.Dead, func(d Departure) bool { return d.Counted }) {
		return true // how long each lasted, and which came back when, are guesses
	}
	if processesDied(g, s, f.Dead) {
		return false
	}
	unalike := list.Count(f.Dead, func(d Departure) bool { return math.Abs(d.Held-f.Lasted) > lateBy(f.Lasted)+g.Known.Resolution })
	oneTimeoutFits := f.Lasted >= ShortestTimeout-1 && (len(f.Dead) <= fewestSteps || 3*unalike < len(f.Dead))
	each := func(parts []*Partition) float64 {
		return g.input.rateOn(-usualInput, parts...).Value / float64(len(parts))
	}
	fewAndOrdinary := 2*len(f.Frozen) <= len(g.Read) && each(f.Frozen) < hotter*each(g.Read)
	severalHosts := list.Any(f.Dead, func(d Departure) bool { return d.Member.Host != f.Dead[0].Member.Host })
	return !f.OthersCarryOn || oneTimeoutFits && (!fewAndOrdinary || !severalHosts)
}

// processesDied reports whether the members' ends rule out any poll interval. A session timeout that was only assumed does not.
func processesDied(g *Group, s *Storm, gone []Departure) bool {
	return s.End == Closed || backsOff(g.Type, s.Rounds) || list.Most(gone, func(d Departure) bool {
		// One that is evicted joins again when its batch is done: not before it has left, and under KIP-848 with the same id.
		restarted := list.Any(g.line.Lifetimes, func(next timeline.Lifetime) bool {
			newID := g.Type.HasEpochs() && next.Member.ID != d.Member.ID && d.Back == Never && d.Member.InstanceID == ""
			sameClient := !d.Counted && next.Member.Host == d.Member.Host && next.Member.ClientID == d.Member.ClientID
			return next.Joined > d.Joined && sameClient && (newID || next.Joined < d.Left-g.line.ResolutionAt(d.Left))
		})
		return s.End == SessionTimeout && d.Member.SessionTimeout > 0 || restarted
	})
}

// backsOff reports whether members come back as a supervisor restarts them: each time twice as late, or after its longest delay.
// The rest of a batch takes about the same time in each round.
func backsOff(kind observation.GroupType, r Rounds) bool {
	const (
		nearlyDoubled = 1.44
		// Kubernetes' longest delay runs from the death, which the group notices a session later. It is no batch if it dwarfs the last.
		shortestAbsence, timesHeld = 300 - DefaultSessionTimeout - heartbeatSlack, 3
	)
	back := cameBack(list.Last(r.Departures, recentDepartures))
	atLongest := list.Most(back, func(d Departure) bool {
		return d.away() > max(timesHeld*d.Held, shortestAbsence) && d.away() < LongestBackOff
	})
	doubled, before := 0, map[process]float64{}
	for _, d := range back {
		p := processOf(kind, d.Member)
		if earlier, found := before[p]; found && d.away() > nearlyDoubled*earlier+ShortPause {
			doubled++
		}
		before[p] = d.away()
	}
	return atLongest || doubled >= evictedRounds && 2*doubled > len(back)-len(before)
}
