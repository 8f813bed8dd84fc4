package sim

import (
	"math"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// killSpread is how far a lifetime differs from the usual one, either way.
const killSpread = 0.3

// A slot is one replica of the service. Its consumer is replaced at each restart.
type slot struct {
	number   int
	consumer *consumer
	wanted   bool
	deaths   int
}

func (s *slot) running() bool { return s.consumer != nil && !s.consumer.dead }

// operate schedules all that is done to the group from outside.
func (w *world) operate() {
	ops, members := w.Scenario.Operators, w.Scenario.Group.Members
	if w.scale(members); ops.Cron != nil {
		w.every(ops.Cron.Every, ops.Cron.Every, func() { w.scale(members) })
	}
	for _, scale := range ops.Scales {
		w.at(scale.At, func() { w.scale(scale.Members) })
	}
	if d := ops.Deploy; d != nil {
		for i, s := range w.slots {
			w.at(d.At+time.Duration(i)*d.Step, func() { w.replace(s, d.Down) })
		}
	}
	if r := ops.Replace; r != nil {
		w.every(r.Every, r.Every, func() { w.replace(w.slots[w.random.IntN(len(w.slots))], r.Down) })
	}
	if a := ops.Autoscaler; a != nil {
		w.every(a.Every, a.Every, func() { w.autoscale(a) })
	}
	if r := ops.Reset; r != nil {
		w.at(r.At, func() { w.reset(r) })
	}
	if seek := w.Scenario.Work.Seek; seek != nil {
		w.at(seek.At, func() { w.seek(seek) })
	}
}

func (w *world) scale(members int) {
	for len(w.slots) < members {
		w.slots = append(w.slots, &slot{number: len(w.slots)})
	}
	for i, s := range w.slots {
		if s.wanted = i < members; s.wanted {
			w.start(s)
		} else {
			w.replace(s, 0)
		}
	}
}

func (w *world) start(s *slot) {
	if !s.wanted || s.running() {
		return
	}
	c := w.startConsumer(s)
	s.consumer = c
	if kills := w.Scenario.Operators.Kills; kills != nil && concerns(kills.Member, s.number) {
		lifetime := times(kills.After, 1+killSpread*(2*w.random.Float64()-1))
		w.at(max(w.now, kills.From)+lifetime, func() {
			if !c.dead {
				c.die(kills.Leaves)
			}
		})
	}
}

// replace closes a consumer, and starts another some time after, if one is still wanted.
func (w *world) replace(s *slot, down time.Duration) {
	if s.running() {
		s.consumer.close(func() { w.after(down, func() { w.start(s) }) })
	}
}

// die ends the process without a commit.
func (c *consumer) die(leaves bool) {
	c.stop(leaves)
	c.noteFailure(c.slot.number)
	restart := c.Scenario.Operators.Restart
	delay := restart.Delay
	if restart.MaxDelay > 0 {
		delay = time.Duration(min(float64(delay)*math.Exp2(float64(c.slot.deaths)), float64(restart.MaxDelay)))
	}
	c.slot.deaths++
	c.after(delay, func() { c.start(c.slot) })
}

// afterWork ends the consumers that are meant to be short-lived.
func (c *consumer) afterWork(worked, caughtUp bool) {
	ops := &c.Scenario.Operators
	if ops.PerRequest != nil && worked {
		c.replace(c.slot, ops.PerRequest.Pause)
	}
	if ops.Cron != nil && caughtUp && !c.leaving {
		c.leaving = true
		c.after(ops.Cron.Linger, func() { c.close(func() {}) })
	}
}

func (w *world) autoscale(a *scenario.Autoscaler) {
	records := 0.0
	for _, topic := range w.Scenario.Topics {
		records += topic.Producer.Written(w.now-a.Every, w.now)
	}
	busy := records * w.Scenario.Work.PerRecord.Seconds() / a.Every.Seconds()
	w.scale(min(max(int(math.Ceil(busy/a.Load)), a.Min), a.Max))
}

// reset waits for an empty group, as Kafka's tool demands.
func (w *world) reset(r *scenario.Reset) {
	if w.scale(0); len(w.group.members) > 0 {
		w.after(w.Scenario.Group.Heartbeat, func() { w.reset(r) })
		return
	}
	w.after(r.Down/2, func() {
		for _, p := range w.partitions {
			offset := p.end(w.now)
			if r.Back > 0 {
				offset = p.end(r.At - r.Back)
			}
			w.noteJump(p, max(0, p.committed), offset)
			w.storeCommit(p, offset)
		}
	})
	w.after(r.Down, func() { w.scale(w.Scenario.Group.Members) })
}

func (w *world) seek(seek *scenario.Seek) {
	p := w.partitions[seek.Partition]
	if p.holder == nil {
		return
	}
	c := p.holder.consumer
	c.settle()
	for i := range c.claims {
		if cl := &c.claims[i]; cl.partition == p {
			to := min(cl.position+seek.Records, p.lastStable(w.now))
			w.noteJump(p, cl.position, to)
			cl.position = to
		}
	}
}
