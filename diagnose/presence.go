package diagnose

import (
	"cmp"
	"slices"
	"time"
)

// presence indexes the stays, of which a large group in a storm has tens of thousands.
type presence struct {
	// peopled holds the spans in which the group had members, in order and apart.
	peopled []span
	// returns holds when each member that left was seen to join again.
	returns map[departure]time.Time
}

type departure struct {
	member string
	at     int64
}

type span struct{ from, to time.Time }

// A process is what stays the same when a member is evicted and joins again.
type process struct{ id, clientID, host, instanceID string }

// processOf goes by the member id where that outlives an eviction, as it does under KIP-848.
func processOf(m Member, protocol GroupType) process {
	if protocol == Consumer {
		return process{id: m.ID}
	}
	return process{clientID: m.ClientID, host: m.Host, instanceID: m.InstanceID}
}

func newPresence(o *Observation) presence {
	p := presence{returns: map[departure]time.Time{}}
	var spans []span
	byProcess := map[process][]Stay{}
	for _, s := range o.History.Stays {
		spans = append(spans, span{s.Joined, cmp.Or(s.Left, o.At)})
		if who := processOf(s.Member, o.Group.Type); !s.Rough {
			byProcess[who] = append(byProcess[who], s)
		}
	}
	for _, stays := range byProcess {
		p.pairReturns(stays)
	}
	slices.SortFunc(spans, func(a, b span) int { return a.from.Compare(b.from) })
	for _, s := range spans {
		if n := len(p.peopled); n > 0 && !s.from.After(p.peopled[n-1].to) {
			p.peopled[n-1].to = later(p.peopled[n-1].to, s.to)
		} else {
			p.peopled = append(p.peopled, s)
		}
	}
	return p
}

// emptyAt reports whether the group is known to have had no members at t. A log that was cut short says nothing of the time before its first rebalance.
func (f *facts) emptyAt(t time.Time) bool {
	if h := f.History; h.Source == FromOffsetsLog && !h.Whole && (len(h.Rebalances) == 0 || h.Rebalances[0].At.After(t)) {
		return false
	}
	i, _ := slices.BinarySearchFunc(f.peopled, t, func(s span, t time.Time) int { return s.to.Compare(t) })
	return i == len(f.peopled) || f.peopled[i].from.After(t)
}

// pairReturns takes members to come back in the order in which they left, since several may share a client id and a host.
func (p presence) pairReturns(stays []Stay) {
	arrivals := slices.SortedFunc(slices.Values(stays), func(a, b Stay) int { return a.Joined.Compare(b.Joined) })
	slices.SortFunc(stays, func(a, b Stay) int { return cmp.Or(a.Left.Compare(b.Left), a.Joined.Compare(b.Joined)) })
	for _, gone := range stays {
		for len(arrivals) > 0 && arrivals[0].Joined.Before(gone.Left) {
			arrivals = arrivals[1:]
		}
		if len(arrivals) > 0 && !gone.Left.IsZero() {
			p.returns[departure{gone.Member.ID, gone.Left.UnixNano()}], arrivals = arrivals[0].Joined, arrivals[1:]
		}
	}
}

// returnOf is when a member that left was seen to join again, or zero.
func (p presence) returnOf(gone Stay) time.Time {
	return p.returns[departure{gone.Member.ID, gone.Left.UnixNano()}]
}
