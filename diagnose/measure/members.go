package measure

import (
	"cmp"
	"math"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// Membership is who is in the group, and who was.
type Membership struct {
	// Owners are the present members. A classic group hides its assignment during a rebalance, so the last one then stands in.
	Owners []observation.Member
	// Rebalancing is true between two assignments.
	Rebalancing bool
	// Manual is true for a group with no members that still commits, as one that assigns partitions itself does.
	Manual bool
	// Checkpoints is nil unless such a group has committed regularly, whether or not it still does.
	Checkpoints *Checkpoints
	// Kind describes the members' client, or what the group shows them to be. It is never nil.
	Kind *clients.Client
	// PollInterval is the longest of the members', with Kafka's default for any that is hidden. It is zero with no members.
	PollInterval float64
	// Changed is the last change of the members, their assignment or the state, or Never. StableFor is how long none is known.
	Changed, StableFor float64
	// InStateFor is how long the present state is known to have lasted. A classic group does not record when a rebalance begins.
	InStateFor float64
	// Since is when the oldest of the present members joined. Earlier ones may have run other code.
	Since float64
	// Departures are the members that have left, in that order.
	Departures []Departure
	// LastEviction is nil unless a member was removed for polling late, and its process is a member again with no deploy since.
	LastEviction *Departure

	// sameCountSince is since when the group has had as many members as now.
	sameCountSince float64
}

func membershipOf(g *Group, parts []*Partition) Membership {
	t := g.line
	m := Membership{Owners: g.Members, Changed: t.Changed, StableFor: t.StableFor, InStateFor: min(t.StableFor, t.Looked)}
	if m.Rebalancing = !slices.Contains([]string{observation.Stable, observation.Empty, observation.NotReady, ""}, g.State); m.Rebalancing {
		m.Owners = g.LatestMembers
	}
	if g.Type.HasEpochs() && t.Resolution == 0 {
		m.InStateFor = t.StableFor
	}
	m.PollInterval = list.Max(g.Members, 0,
		func(m observation.Member) float64 { return cmp.Or(m.RebalanceTimeout.Seconds(), DefaultPollInterval) })
	present := list.Filter(t.Lifetimes, func(l timeline.Lifetime) bool { return !l.Gone })
	m.Since = -list.Max(present, 0, func(l timeline.Lifetime) float64 { return -l.Joined })
	if g.State == observation.Empty && g.Consumes() {
		m.Checkpoints, m.Manual = checkpointsOf(t, parts)
	}
	m.Kind = kindOf(g, m.Manual || m.Checkpoints != nil)
	m.sameCountSince, m.Departures = sameCountSince(t, len(m.Owners)), departuresOf(g)
	for i, d := range m.Departures {
		if d.End == PollTimeout && d.Back != Never && list.Any(present, func(l timeline.Lifetime) bool { return l.Joined == d.Back }) {
			m.LastEviction = &m.Departures[i]
		}
	}
	return m
}

func kindOf(g *Group, assignsItself bool) *clients.Client {
	switch {
	case assignsItself:
		return clients.Job
	case g.Type == observation.Share:
		return clients.Share
	case g.Type == observation.Streams:
		return clients.Named(observation.KafkaStreams)
	case g.Client == "" && g.ConnectorName != "" && len(g.Members) == 0:
		return clients.Named("connect")
	}
	return cmp.Or(clients.Named(g.Client), clients.Unnamed)
}

// distinct sorts times, and keeps the first of those that are close together.
func distinct(times []float64, apart float64) (kept []float64) {
	slices.Sort(times)
	for _, at := range times {
		if len(kept) == 0 || at-kept[len(kept)-1] >= apart {
			kept = append(kept, at)
		}
	}
	return kept
}

// sameCountSince passes over the moments that it takes to replace a member.
func sameCountSince(t *timeline.Timeline, members int) (since float64) {
	for _, r := range slices.Backward(list.Last(t.Rebalances, recentDepartures)) {
		if count, _ := t.MembersAt(r.At + sameMoment); count == members {
			since = r.At
		} else if since-r.At > RestartTime {
			return since
		}
	}
	if count, known := t.MembersAt(max(t.From, firstJoinFor(t, since)-sameMoment)); count != members && known {
		return since
	}
	return t.From
}

// firstJoinFor is when the first of the members joined that a rebalance took in. Sampling sees them before it ends.
func firstJoinFor(t *timeline.Timeline, rebalance float64) float64 {
	earlier := list.Filter(t.Rebalances, func(r timeline.Rebalance) bool { return r.At < rebalance })
	before := list.Max(earlier, Never, func(r timeline.Rebalance) float64 { return r.At })
	if at, found := t.FirstJoinFrom(math.Nextafter(before, 1)); found {
		return min(rebalance, at)
	}
	return rebalance
}
