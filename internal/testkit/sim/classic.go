package sim

import (
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

const preparingRebalance = "PreparingRebalance"

// classic is the protocol in which every member must rejoin before any gets an assignment.
type classic struct {
	*group
	// notBefore is the end of group.initial.rebalance.delay.ms, which by default equals the heartbeat interval.
	// The coordinator waits that long again whenever another member joined during the wait.
	notBefore time.Duration
}

func (c *classic) cooperative() bool { return c.Scenario.Group.Protocol == scenario.Cooperative }

func (c *classic) join(m *member) {
	if c.takeOver(m) {
		return
	}
	switch delay := c.Scenario.Group.Heartbeat; {
	case c.state == observation.Empty:
		c.waitUntil(c.now + delay)
	case c.now < c.notBefore && c.notBefore <= c.now+delay:
		c.waitUntil(c.notBefore + delay)
	}
	c.members = append(c.members, m)
	c.rejoin(m)
}

func (c *classic) waitUntil(t time.Duration) {
	c.notBefore = t
	c.at(t, c.completeIfAllJoined)
}

// takeOver gives a static member its predecessor's place. In a stable group that takes no rebalance.
func (c *classic) takeOver(m *member) bool {
	i := slices.IndexFunc(c.members, func(old *member) bool { return old.instanceID != "" && old.instanceID == m.instanceID })
	if i < 0 {
		return false
	}
	m.assign(c.members[i].assigned)
	for _, p := range m.assigned {
		p.target = m
	}
	if c.members[i] = m; c.state == observation.Stable {
		c.writeGeneration()
		m.consumer.adopt(m)
	} else {
		m.unapplied = false
		c.rejoin(m)
	}
	return true
}

func (c *classic) leave(m *member) {
	if c.remove(m) {
		c.prepare()
		c.completeIfAllJoined()
	}
}

func (c *classic) polled(m *member) {
	// A cooperative member that had to revoke starts the second round.
	revoked := m.unapplied && m.consumer.adopt(m)
	if revoked || m.notified && !m.rejoined {
		if !c.cooperative() {
			m.consumer.revokeAll()
		}
		c.rejoin(m)
	}
}

func (c *classic) rejoin(m *member) {
	m.rejoined = true
	c.prepare()
	c.completeIfAllJoined()
}

func (c *classic) prepare() {
	defer c.publish()
	if c.state == preparingRebalance {
		return
	}
	c.state = preparingRebalance
	generation := c.epoch
	for _, m := range c.members {
		c.after(c.untilHeartbeat(), func() {
			if c.epoch == generation && !m.rejoined {
				m.notified = true
				m.consumer.nudge()
			}
		})
	}
	c.after(c.Scenario.Group.PollInterval, func() {
		if c.epoch == generation {
			c.completeWithoutLaggards()
		}
	})
}

func (c *classic) completeIfAllJoined() {
	waits := c.now < c.notBefore || slices.ContainsFunc(c.members, func(m *member) bool { return !m.rejoined })
	if c.state == preparingRebalance && (!waits || len(c.members) == 0) {
		c.complete()
	}
}

// completeWithoutLaggards is the rebalance timeout. A static member keeps its place until its session expires.
func (c *classic) completeWithoutLaggards() {
	for _, m := range slices.Clone(c.members) {
		if !m.rejoined && m.instanceID == "" {
			c.remove(m)
		}
	}
	c.complete()
}

func (c *classic) complete() {
	c.epoch++
	if c.state = observation.Stable; len(c.members) == 0 {
		c.state = observation.Empty
	}
	if c.cooperative() {
		c.assignSticky()
	} else {
		c.assignRanges()
		for _, m := range c.members {
			m.assign(nil)
		}
	}
	// All are worked out before any is applied: what one member revokes in this round, another gets in the next.
	assignments := make([][]*partition, len(c.members))
	for i, m := range c.members {
		assignments[i] = c.obtainable(m)
	}
	for i, m := range c.members {
		m.assign(assignments[i])
		m.notified, m.rejoined = false, false
		m.consumer.nudge()
	}
	c.writeGeneration()
}

func (c *classic) writeGeneration() {
	c.write(&membership{kind: generationRecord, epoch: c.epoch, seats: c.seats()})
	c.publish()
}
