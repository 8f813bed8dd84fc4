package sim

import (
	"math"
	"slices"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// A stream stands for a run of polls too short to simulate one by one. Its work is reckoned afterwards.
type stream struct {
	// since is the time up to which the work has been reckoned.
	since     time.Duration
	perRecord float64
}

// The longest stream, in heartbeat intervals: at the least, at the most, and before the detailed part of the run.
const finestGrain, coarsestGrain, earlyGrain = 1.0 / 30, 2, 20

// grain is the longest that a stream lasts.
func (c *consumer) grain() time.Duration {
	heartbeat := c.Scenario.Group.Heartbeat
	finest := times(heartbeat, finestGrain)
	if c.crashesOnPoison() && slices.ContainsFunc(c.claims, func(cl claim) bool { return cl.poison != noOffset }) && c.now >= c.Scenario.Work.Poison.At {
		return finest
	}
	grain := min(max(c.Scenario.Client.CommitInterval, finest), coarsestGrain*heartbeat)
	return max(grain, min(earlyGrain*heartbeat, c.detailFrom-c.now))
}

func (c *consumer) crashesOnPoison() bool {
	return c.Scenario.Work.Poison != nil && c.Scenario.Work.Poison.Crashes
}

// read starts on the next batch, or on a stream of short ones.
func (c *consumer) read() {
	if hang := c.Scenario.Work.Hang; c.hung() && !hang.Polls {
		c.busyFor(never)
		return
	}
	batch := int64(c.Scenario.Client.MaxPollRecords)
	ready, span, perRecord := c.ready(0), c.streamSpan(), c.meanPerRecord()
	n := min(ready, batch)
	takes := time.Duration(float64(n) * perRecord)
	slow := c.untilSlow < float64(n)
	long := c.withPauses(takes) >= min(span, c.Scenario.Group.PollInterval/2)
	if n > 0 && (slow || long || c.Scenario.Operators.PerRequest != nil) {
		takes = times(takes, logNormal(c.random, c.Scenario.Work.Noise))
		if c.hand(n, ready); slow {
			takes += c.Scenario.Work.SlowRecords.Takes
			c.drawSlowRecord()
		}
		if c.poisoned {
			takes = times(takes, c.poisonPlace())
		}
		c.busyFor(c.withPauses(takes))
		return
	}
	// The noise of many batches averages out.
	batches := max(1, float64(span)/(float64(batch)*perRecord))
	perRecord *= logNormal(c.random, c.Scenario.Work.Noise/math.Sqrt(batches))
	if n == batch {
		whole := float64(batch) * perRecord
		span = time.Duration(math.Ceil(math.Ceil(float64(span)/whole)*whole)) + 1
	}
	c.stream = &stream{c.now, perRecord}
	c.pollIn(span)
}

// withPauses is how long a batch that starts now takes on this host.
func (c *consumer) withPauses(takes time.Duration) time.Duration {
	return c.pauses.Finish(c.now, takes) - c.now
}

// poisonPlace is the share of a batch that comes before the poison record. Java hands over
// a batch's partitions in the order of their hashes, which is arbitrary and the same each time.
func (c *consumer) poisonPlace() float64 {
	return c.partitions[c.Scenario.Work.Poison.Partition].phase / poissonRecords
}

// streamSpan ends a stream at the next commit, and at the next surge, so that no time before a record exists is spent on it.
func (c *consumer) streamSpan() time.Duration {
	until := c.now + c.grain()
	if c.now < c.detailFrom {
		return until - c.now
	}
	if c.nextCommit > c.now && !c.commitsOnTimer() {
		until = min(until, c.nextCommit)
	}
	for i := range c.Scenario.Topics {
		until = min(until, nextSurge(&c.Scenario.Topics[i], c.now))
	}
	if c.brokerDown() {
		until = min(until, c.now+c.Scenario.Group.Heartbeat/3)
	}
	return until - c.now + times(c.roundTrip(), c.random.Float64())
}

// settle reckons the work of a stream up to now.
func (c *consumer) settle() {
	s := c.stream
	if s == nil || c.poisoned {
		return
	}
	possible := int64(float64(c.now-s.since-c.pauses.Lost(s.since, c.now)) / s.perRecord)
	ready := c.ready(time.Duration(s.perRecord) + c.roundTrip())
	if c.hand(min(possible, ready), ready); ready > possible {
		s.since = c.pauses.Finish(s.since, time.Duration(float64(possible)*s.perRecord))
	} else {
		s.since = c.now
	}
}

// ready counts the records that have been readable for some time.
func (c *consumer) ready(since time.Duration) int64 {
	if c.hung() || c.brokerDown() {
		return 0
	}
	return c.count(c.now-since-c.Scenario.Work.Delay, c.now-since, c.crashesOnPoison())
}

// hand passes n of the ready records to the application.
func (c *consumer) hand(n, ready int64) {
	if n > 0 {
		c.take(n, ready, int64(c.Scenario.Client.FetchRecords))
		c.untilSlow -= float64(n)
	}
	if len(c.claims) > 0 {
		c.afterWork(n > 0, n == ready)
	}
}

// busyFor keeps the consumer from polling. Its heartbeat thread leaves the group once the poll interval has passed.
func (c *consumer) busyFor(d time.Duration) {
	c.noteBatch(d)
	if limit := c.Scenario.Group.PollInterval; d > limit {
		c.after(limit, func() {
			if !c.dead {
				c.noteFailure(c.slot.number)
				c.quit(true)
			}
		})
	}
	c.pollIn(d)
}

func (c *consumer) hung() bool {
	hang := c.Scenario.Work.Hang
	return hang != nil && c.now >= hang.At && concerns(hang.Member, c.slot.number)
}

// meanPerRecord is in nanoseconds. A saturated sink shares its rate evenly.
func (c *consumer) meanPerRecord() float64 {
	at := c.now
	if l := c.Scenario.Work.Latency; l != nil && l.OnlyNewMembers {
		at = c.started
	}
	perRecord := ownPerRecord(c.Scenario.Work, c.slot.number, at)
	if rate := c.Scenario.Work.SinkRate; rate > 0 {
		return max(perRecord, float64(c.group.owners())*float64(time.Second)/rate)
	}
	return perRecord
}

func ownPerRecord(work scenario.Work, slot int, t time.Duration) float64 {
	if l := work.Latency; l != nil && t >= l.At && concerns(l.Member, slot) {
		return float64(work.PerRecord) * l.Factor
	}
	return float64(work.PerRecord)
}

func (c *consumer) drawSlowRecord() {
	if c.untilSlow = math.Inf(1); c.Scenario.Work.SlowRecords != nil {
		c.untilSlow = c.random.ExpFloat64() * c.Scenario.Work.SlowRecords.OneIn
	}
}

func concerns(who, slot int) bool { return who == scenario.Everyone || who == slot }
