package tuning

import (
	"fmt"
	"math"
	"sort"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// longestDrain is the longest time to drain that is worth stating: a year.
const longestDrain = 365 * 24 * time.Hour

// backlog is zero without a live group.
func (t *tuner) backlog() int64 {
	if t.Live == nil {
		return 0
	}
	return measure.Backlog(t.Live.Group.Read)
}

func (t *tuner) drainTime(consumers int, rate float64) float64 {
	return t.Live.Group.DrainTime(consumers, max(t.livePartitions, t.plan.PartitionsNeeded), 1000/t.speed.ms, rate)
}

// sizeForDrain raises the consumers needed until they clear the backlog in time. New partitions would take none of it.
func (t *tuner) sizeForDrain(rate float64) {
	if t.DrainWithin == 0 {
		return
	}
	if t.backlog() == 0 {
		t.warn("No backlog is known, so %s changes nothing.", ref.DrainWithin)
		return
	}
	within := words.Duration(t.DrainWithin)
	inTime := func(i int) bool { return t.drainTime(i+1, rate) <= t.DrainWithin.Seconds() }
	most := t.Live.Group.Busy(mostConsumers, t.livePartitions)
	switch needed := 1 + sort.Search(most, inTime); {
	case needed > most:
		t.plan.ConsumersNeeded = max(t.plan.ConsumersNeeded, t.livePartitions)
		t.warn("The backlog cannot be cleared within %s: a partition is read by one consumer, however many there are, "+
			"and new partitions would take none of it. Only a lower time per record would do it.", within)
	case needed > t.plan.ConsumersNeeded:
		t.plan.Capacity += fmt.Sprintf(" Clearing the backlog within %s needs %d; go back to %d afterwards.", within, needed, t.consumers)
		t.plan.ConsumersNeeded = needed
	}
	t.consumers = max(t.consumers, t.plan.ConsumersNeeded)
}

func (t *tuner) timeDrain(rate float64) {
	if t.backlog() == 0 {
		return
	}
	seconds, consumers := t.drainTime(t.consumers, rate), words.Count(t.consumers, "consumer")
	if seconds > longestDrain.Seconds() {
		t.plan.Capacity += fmt.Sprintf(" With %s, the backlog would not drain while input stays at %s.",
			consumers, words.Rate(rate))
		return
	}
	t.plan.DrainSeconds = int64(math.Ceil(seconds))
	t.plan.Capacity += fmt.Sprintf(" With %s, the backlog of %s drains in %s if input is evenly spread.",
		consumers, words.Count(t.backlog(), "record"), words.Duration(time.Duration(t.plan.DrainSeconds)*time.Second))
}
