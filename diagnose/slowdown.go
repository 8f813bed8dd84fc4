package diagnose

import (
	"slices"
	"time"
)

const (
	// rateFall is how many times faster each member must once have been for the rate to have fallen.
	rateFall = 1.5
	// pastWindow is the least span over which a past rate is taken, and pastWindows how many are looked at.
	pastWindow, pastWindows = 20 * time.Second, 60
)

// A pastRate is what each member got through at an earlier time.
type pastRate struct {
	at        time.Time
	members   int
	perMember float64
}

// fasterBefore finds a time at which each member clearly did more than those with a backlog do now. They
// were then at most as busy, so the work has slowed down: something that they share is saturated.
func (f *facts) fasterBefore(c crew) *pastRate {
	busy := only(c.loads, func(l load) bool { return l.flow.out != nil && f.busy(l) })
	if len(busy) == 0 || len(f.crews) > 1 {
		return nil // the history does not count members by subscription
	}
	now, window := *sumFlows(busy).out/float64(len(busy)), max(pastWindow, rateCycles*busy[0].cadence)
	parts := partitionsIn(c.loads)
	var best *pastRate
	for i := range time.Duration(pastWindows) {
		to := busy[0].flow.from.Add(-i * window / 2)
		from := to.Add(-window)
		members := min(f.History.membersAt(to), len(parts))
		if from.Before(f.History.From) || members == 0 || f.History.rebalancedBetween(from, to) {
			continue
		}
		var records float64
		for _, p := range parts {
			records += max(0, p.progressAt(to)-p.progressAt(from))
		}
		if rate := records / window.Seconds() / float64(members); rate >= rateFall*now && (best == nil || rate > best.perMember) {
			best = &pastRate{to, members, rate}
		}
	}
	return best
}

// progressAt spreads each commit's records evenly over the time since the one before, which thinning leaves true.
func (p *Partition) progressAt(t time.Time) float64 {
	i, _ := slices.BinarySearchFunc(p.Commits, t, func(c Commit, t time.Time) int { return c.At.Compare(t) })
	if i == 0 || i == len(p.Commits) {
		if len(p.Commits) == 0 {
			return 0
		}
		return float64(p.Commits[max(0, i-1)].Offset)
	}
	return between(p.Commits[i-1].Mark, p.Commits[i].Mark, t)
}
