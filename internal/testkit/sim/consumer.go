package sim

import (
	"slices"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// A consumer is one process, from its start to its end.
type consumer struct {
	*world
	slot    *slot
	started time.Duration
	// pauses are those of its host.
	pauses scenario.Pauses
	// member is nil while it is out of the group. last is who it was before.
	member *member
	last   *identity
	fetcher
	// stream is nil during a batch.
	stream *stream
	// pollAt is the time of the next poll, and onPoll its event, which is made once.
	pollAt     time.Duration
	onPoll     func()
	nextCommit time.Duration
	// untilSlow counts down the records before the next very slow one.
	untilSlow float64
	// closed, once set, makes it close at its next poll, and is then called.
	closed func()
	// leaving is true once a scheduled job has caught up.
	leaving, dead bool
}

func (w *world) startConsumer(s *slot) *consumer {
	c := &consumer{world: w, slot: s, started: w.now}
	if host := w.Scenario.Work.Host; concerns(host.Member, s.number) {
		c.pauses = host.Pauses
	}
	c.drawSlowRecord()
	c.onPoll = func() {
		if !c.dead && c.now == c.pollAt {
			c.poll()
		}
	}
	c.pollIn(times(c.untilHeartbeat(), 0.1)) // processes never start at quite the same moment
	if c.commitsOnTimer() {
		c.after(w.Scenario.Client.CommitInterval, c.onCommitTimer)
	}
	return c
}

func (c *consumer) pollIn(d time.Duration) {
	c.pollAt = c.pauses.Thawed(c.now + max(1, d))
	c.at(c.pollAt, c.onPoll)
}

// nudge brings the next poll forward, unless the consumer is busy with a batch.
func (c *consumer) nudge() {
	if c.stream != nil && c.pollAt > c.now+c.roundTrip() {
		c.pollIn(c.roundTrip())
	}
}

// poll is one turn of the application's loop.
func (c *consumer) poll() {
	c.settle()
	if c.stream = nil; c.poisoned {
		c.die(c.Scenario.Work.Poison.Leaves)
		return
	}
	if c.member == nil {
		c.claim(nil) // what it did since it was evicted cannot be committed
	}
	if !c.commitsOnTimer() && c.now >= c.nextCommit {
		c.commit()
	}
	if c.closed != nil {
		c.commit()
		c.stop(true)
		c.closed()
		return
	}
	if c.member == nil {
		c.join()
	}
	c.protocol.polled(c.member)
	c.read()
}

func (c *consumer) join() {
	// Under KIP-848 the client makes its own id, and keeps it when it is evicted.
	if c.last == nil || c.Scenario.Group.Protocol != scenario.KIP848 {
		c.last = c.group.newIdentity(c.slot.number)
	}
	c.member = &member{identity: c.last, consumer: c}
	c.protocol.join(c.member)
}

// quit ends the membership. Without a LeaveGroup, which a static member never sends, the session has to expire.
func (c *consumer) quit(leaves bool) {
	m := c.member
	if m == nil {
		return
	}
	if c.member = nil; leaves && m.instanceID == "" {
		c.protocol.leave(m)
		return
	}
	c.after(c.Scenario.Group.SessionTimeout-c.untilHeartbeat(), func() { c.protocol.leave(m) })
}

func (c *consumer) stop(leaves bool) {
	c.dead, c.stream = true, nil
	c.quit(leaves)
}

// close lets the consumer finish its batch, commit and leave.
func (c *consumer) close(then func()) {
	c.closed = then
	c.nudge()
}

// adopt starts on the member's assignment. It reports whether partitions were revoked.
func (c *consumer) adopt(m *member) bool {
	revoked := slices.ContainsFunc(c.claims, func(cl claim) bool { return cl.holder != m })
	if revoked {
		c.commit()
	}
	if len(c.claims) == 0 && c.Scenario.Client.AutoCommit {
		c.nextCommit = c.now + c.Scenario.Client.CommitInterval
	}
	c.claim(m.assigned)
	m.unapplied = false
	return revoked
}

func (c *consumer) revokeAll() {
	c.commit()
	c.claim(nil)
}

func (c *consumer) commitsOnTimer() bool {
	return c.Scenario.Client.AutoCommit && c.Scenario.Client.Library == scenario.Librdkafka
}

func (c *consumer) onCommitTimer() {
	if c.dead {
		return
	}
	c.settle()
	c.commit()
	c.at(c.pauses.Thawed(c.now+max(c.Scenario.Client.CommitInterval, c.grain())), c.onCommitTimer)
}

// commit sends the positions that moved. Java's auto commit repeats the others too.
func (c *consumer) commit() {
	if c.member == nil || c.brokerDown() {
		return
	}
	client := c.Scenario.Client
	repeats := client.AutoCommit && client.Library == scenario.Java
	for i := range c.claims {
		if cl := &c.claims[i]; repeats || cl.position != max(0, cl.committed) {
			c.storeCommit(cl.partition, cl.position)
			c.nextCommit = c.now + client.CommitInterval
		}
	}
}
