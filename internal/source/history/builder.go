// Package history turns samples of a group, from its offsets log or from watching it, into a History.
package history

import (
	"reflect"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// A Builder follows a group's membership. Tell it what happened, oldest first.
type Builder struct {
	// Rough marks what is told next as having happened some time before it was noticed.
	Rough bool

	lifetimes  []*observation.Lifetime
	present    map[string]*observation.Lifetime
	rebalances []observation.Rebalance
}

// Arrive notes a member as present, joined at the given time unless it already was. The
// time is zero where it is unknown. What m does not show is kept from earlier samples.
func (b *Builder) Arrive(at time.Time, m observation.Member) {
	lifetime := b.present[m.ID]
	if lifetime == nil {
		lifetime = &observation.Lifetime{Joined: at, Rough: b.Rough && !at.IsZero()}
		if b.present == nil {
			b.present = map[string]*observation.Lifetime{}
		}
		b.lifetimes, b.present[m.ID] = append(b.lifetimes, lifetime), lifetime
	}
	if len(m.Topics) == 0 {
		m.Topics, m.Subscription = lifetime.Member.Topics, lifetime.Member.Subscription
	}
	m.Assigned = lifetime.Member.Assigned
	lifetime.Member = m
}

// Assign notes the partitions that a present member was handed.
func (b *Builder) Assign(at time.Time, id string, assigned []observation.Assignment) {
	lifetime := b.present[id]
	if lifetime == nil {
		return
	}
	lifetime.Member.Assigned = assigned
	if len(assigned) == 0 {
		return
	}
	if lifetime.FirstAssigned.IsZero() {
		lifetime.FirstAssigned = at
	}
	lifetime.LastAssigned = at
}

// Owns reports whether a member is known to own exactly these partitions.
func (b *Builder) Owns(id string, assigned []observation.Assignment) bool {
	lifetime := b.present[id]
	return lifetime != nil && reflect.DeepEqual(lifetime.Member.Assigned, assigned)
}

// Rejoined reports whether a classic member that is present has since joined another generation.
func (b *Builder) Rejoined(m observation.Member) bool {
	lifetime := b.present[m.ID]
	return lifetime != nil && m.Subscription != nil && lifetime.Member.Subscription != nil &&
		m.Subscription.Generation > lifetime.Member.Subscription.Generation
}

// Has reports whether a member is present.
func (b *Builder) Has(id string) bool { return b.present[id] != nil }

// Leave notes that a member is gone.
func (b *Builder) Leave(at time.Time, id string) {
	if lifetime := b.present[id]; lifetime != nil {
		lifetime.Left, lifetime.Rough = at, lifetime.Rough || b.Rough
		delete(b.present, id)
	}
}

// Roster notes that these are all the members. It reports whether any came or went.
func (b *Builder) Roster(at time.Time, members []observation.Member) (changed bool) {
	listed := make(map[string]bool, len(members))
	for _, m := range members {
		listed[m.ID] = true
		changed = changed || !b.Has(m.ID)
		b.Arrive(at, m)
	}
	for id := range b.present {
		if !listed[id] {
			b.Leave(at, id)
			changed = true
		}
	}
	return changed
}

// Rebalanced notes a new generation or epoch.
func (b *Builder) Rebalanced(at time.Time, epoch *int32, members int) {
	b.rebalances = append(b.rebalances, observation.Rebalance{At: at, Epoch: epoch, Members: members})
}

// Size is the number of members present.
func (b *Builder) Size() int { return len(b.present) }

// History gives what happened since from. Of the time before, it keeps the latest
// rebalance and the last members, which say what an idle group was like.
func (b *Builder) History(from time.Time) observation.History {
	h := observation.History{From: from, Unbroken: from}
	var lastLeft time.Time
	for _, lifetime := range b.lifetimes {
		if lifetime.Left.After(lastLeft) {
			lastLeft = lifetime.Left
		}
	}
	for _, lifetime := range b.lifetimes {
		s := *lifetime
		amongLast := len(b.present) == 0 && s.Left.Equal(lastLeft)
		if !s.Left.IsZero() && s.Left.Before(from) && !amongLast {
			continue
		}
		if s.Joined.Before(from) {
			s.Joined = time.Time{}
		}
		h.Stays = append(h.Stays, s)
	}
	for i, r := range b.rebalances {
		if i == len(b.rebalances)-1 || !b.rebalances[i+1].At.Before(from) {
			h.Rebalances = append(h.Rebalances, r)
		}
	}
	return h
}

// forget keeps only the latest member lifetimes and rebalances. It returns the time up to which it dropped some, or zero.
func (b *Builder) forget(keep int) (until time.Time) {
	if extra := len(b.rebalances) - keep; extra > 0 {
		until = b.rebalances[extra-1].At
		b.rebalances = slices.Delete(b.rebalances, 0, extra)
	}
	extra := len(b.lifetimes) - len(b.present) - keep
	b.lifetimes = slices.DeleteFunc(b.lifetimes, func(s *observation.Lifetime) bool {
		if extra <= 0 || s.Left.IsZero() {
			return false
		}
		extra--
		if s.Left.After(until) {
			until = s.Left
		}
		return true
	})
	return until
}
