package measure

import (
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
)

// A MemberChange is members that came or went, each soon after the one before.
type MemberChange struct {
	// From is when the first did, and To when the last did.
	From, To float64
	Kind     ChangeKind
	// Before and After count the members.
	Before, After int
}

// A ChangeKind is what a change of the members looks like. Kafka records no reason.
type ChangeKind string

// The kinds.
const (
	// Deployed has each member closed and replaced once.
	Deployed ChangeKind = "deploy"
	// Scaled has only arrivals, or only members that closed. It may be from or to none.
	Scaled ChangeKind = "scaling"
	// Restarts are any other: only some are replaced, or they time out, or are replaced again and again.
	Restarts ChangeKind = "restarts"
)

// MemberChanges lists them oldest first.
func (g *Group) MemberChanges() (changes []MemberChange) {
	g = g.AllSamples()
	var times []float64
	for _, l := range g.line.Lifetimes {
		if times = append(times, l.Joined); l.Gone {
			times = append(times, l.Left)
		}
	}
	times = slices.Compact(slices.Sorted(slices.Values(list.Filter(times, func(at float64) bool { return at > g.Known.From }))))
	for len(times) > 0 {
		count := max(runWithin(times, RestartTime), rollingDeployIn(g, times))
		c := changeBetween(g, times[0], times[count-1])
		if n := len(changes); n > 0 && c.Kind == Restarts && changes[n-1].Kind == Restarts && c.From-changes[n-1].To < RollingDeploy {
			changes[n-1].To, changes[n-1].After = c.To, c.After
		} else {
			changes = append(changes, c)
		}
		times = times[count:]
	}
	return slices.Concat(list.Map(changes, g.withLastDeployApart)...)
}

// withLastDeployApart finds the deploy that ended restarts: those were on the same hosts, and the members that stayed are on new ones.
func (g *Group) withLastDeployApart(c MemberChange) []MemberChange {
	stayed := list.Filter(g.line.Lifetimes, func(l timeline.Lifetime) bool { return l.Joined <= c.To && (!l.Gone || l.Left > c.To) })
	began := -list.Max(stayed, Never, func(l timeline.Lifetime) float64 { return -l.Joined })
	if c.Kind != Restarts || len(stayed) == 0 || began <= c.From {
		return []MemberChange{c}
	}
	gone := list.Filter(g.Departures, func(d Departure) bool { return d.Left >= c.From && d.Left <= c.To })
	onOldHost := func(l timeline.Lifetime) bool {
		return list.Any(gone, func(d Departure) bool { return d.Member.Host == l.Member.Host })
	}
	if list.Any(stayed, onOldHost) || !list.Any(list.Last(gone, recentDepartures), g.restartedInPlace) {
		return []MemberChange{c}
	}
	return []MemberChange{{c.From, began, Restarts, c.Before, c.Before}, {began, c.To, Deployed, max(1, c.Before), c.After}}
}

// runWithin counts the first times, of which each is at most so long after the one before.
func runWithin(times []float64, apart float64) int {
	count := 1
	for count < len(times) && times[count]-times[count-1] <= apart {
		count++
	}
	return count
}

// rollingDeployIn counts the first times if they make a deploy that waits between two members, and is otherwise zero.
func rollingDeployIn(g *Group, times []float64) int {
	old := list.Filter(g.line.Lifetimes, func(l timeline.Lifetime) bool { return l.Joined < times[0] && (!l.Gone || l.Left >= times[0]) })
	if len(old) == 0 || list.Any(old, func(l timeline.Lifetime) bool { return !l.Gone }) {
		return 0
	}
	last, _ := slices.BinarySearch(times, list.Max(old, Never, func(l timeline.Lifetime) float64 { return l.Left }))
	count := last + runWithin(times[last:], RestartTime)
	first := changeBetween(g, times[0], times[runWithin(times, RestartTime)-1])
	if first.Kind != Restarts || runWithin(times, RollingDeploy/2) < count || changeBetween(g, times[0], times[count-1]).Kind != Deployed {
		return 0
	}
	return count
}

func changeBetween(g *Group, from, to float64) MemberChange {
	c := MemberChange{From: from, To: to, Kind: Restarts}
	c.Before, _ = g.line.MembersAt(from - sameMoment)
	c.After, _ = g.line.MembersAt(to + sameMoment)
	gone := list.Filter(g.line.Lifetimes, func(l timeline.Lifetime) bool { return l.Gone && l.Left >= from && l.Left <= to })
	// A static member sends no LeaveGroup, so it is silent in a deploy too.
	timedOut := list.Any(g.Departures, func(d Departure) bool {
		return d.Left >= from && d.Left <= to && (d.Evicted || d.End == SessionTimeout || d.End == Silent && d.Member.InstanceID == "")
	})
	inStorm := g.LastStorm != nil && (from > g.LastStorm.Start || from == g.LastStorm.Start && len(gone) > 0) &&
		to < g.LastStorm.Last+RestartTime
	switch {
	case timedOut || inStorm || list.Any(gone, func(l timeline.Lifetime) bool { return l.Joined >= from }):
	case len(gone) == 0 || len(gone) == c.Before-c.After:
		c.Kind = Scaled
	case len(gone) == c.Before:
		c.Kind = Deployed
	}
	return c
}
