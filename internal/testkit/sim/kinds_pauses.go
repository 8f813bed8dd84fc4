package sim

import (
	"slices"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// A pause that is over and caught up on is no fault, and does not change a fault that lasts.
var pauseKinds = []kind{
	{"starved-host", 1, func(d *draft) { busy(d); starve(d, false) }, hasRecovered},
	{"starved-host-and-producers", 1, func(d *draft) { busy(d); starve(d, true) }, hasRecovered},
	{"long-gc", 1, longGarbageCollection, hasRecovered},
	{"slow-broker", 1, slowBroker, hasRecovered},
	{"observer-asleep", 1, func(d *draft) { steady(d); d.atLeast(sampledFor); sleep(d) }, keepsUp},
	{"stalled-observer-asleep", 1, func(d *draft) { stall(d, d.chance(0.5)); sleep(d) }, isStalled},
	{"too-few-starved-host", 1, tooFewAndStarved, all(isTooFew, wasPaused)},
}

// busy is a group that keeps up with enough records for a pause to show, and is old enough to have had a few.
func busy(d *draft) {
	d.producer().Rate = d.factor(float64(d.topic().Partitions), highestRate)
	d.keepUp()
	d.atLeast(30 * time.Minute)
}

// pauses draws one to four. Each is followed by the time that a group that keeps up needs to work it off, and by some more.
func (d *draft) pauses(shortest, longest time.Duration, speed float64) (pauses scenario.Pauses) {
	earliest, load := 5*time.Minute, 0.0
	if onset := d.Truth.Onset; onset != nil {
		earliest = max(earliest, onset.At+d.showsIn())
	} else {
		load = d.producer().Rate * d.busiestShare() * d.Work.PerRecord.Seconds()
	}
	at := d.Age
	for range d.count(1, 4) {
		length := d.span(shortest, longest)
		at -= times(length, 1/(1-load)) + 2*d.commitGap() + d.span(10*time.Second, 10*time.Minute)
		if at >= earliest {
			pauses = slices.Insert(pauses, 0, scenario.Pause{At: at, Length: length, Speed: speed})
		}
	}
	return pauses
}

// starve leaves a host little or no CPU for minutes. Heartbeats need next to none, and the members poll in time, so none is evicted.
func starve(d *draft, producersToo bool) {
	longest, speed := 5*time.Minute, d.factor(0.02, 0.3)
	if frozen := d.Group.PollInterval / 2; frozen > time.Minute && d.chance(0.4) {
		longest, speed = min(longest, frozen), 0
	}
	pauses := d.pauses(time.Minute, longest, speed)
	d.Work.Host = scenario.Host{Member: pick(d, scenario.Everyone, scenario.Everyone, d.IntN(d.Group.Members)), Pauses: pauses}
	if producersToo {
		d.producer().Pauses = pauses
	}
	if d.chance(0.3) {
		d.wrongClock()
	}
}

// longGarbageCollection stops a member's heartbeats too, but ends before its session does.
func longGarbageCollection(d *draft) {
	d.java()
	busy(d)
	longest := min(times(d.Group.SessionTimeout-d.Group.Heartbeat, 0.9), d.Group.PollInterval/2)
	d.Work.Host = scenario.Host{Member: d.IntN(d.Group.Members), Pauses: d.pauses(longest/4, longest, 0)}
}

// slowBroker holds up all of its clients alike. It is slow for minutes, or frozen for less than a session.
func slowBroker(d *draft) {
	busy(d)
	shortest, longest, speed := time.Minute, 5*time.Minute, d.factor(0.02, 0.3)
	if d.chance(0.4) {
		longest, speed = min(times(d.Group.SessionTimeout-d.Group.Heartbeat, 0.9), d.Group.PollInterval/2), 0
		shortest = longest / 2
	}
	pauses := d.pauses(shortest, longest, speed)
	d.Work.Host, d.producer().Pauses, d.ObserverPauses = scenario.Host{Member: scenario.Everyone, Pauses: pauses}, pauses, pauses
}

// sleep leaves a gap in the samples, which ends as the question is asked or some minutes before.
func sleep(d *draft) {
	sampled := min(sampledFor, d.Age)
	length := d.span(time.Minute, sampled-2*time.Minute)
	awake := d.span(time.Second, sampled-time.Minute-length)
	d.ObserverPauses = scenario.Pauses{{At: d.Age - awake - length, Length: length}}
}

// tooFewAndStarved starves all members. One alone would never make up for it, and could fairly be called a slow member.
func tooFewAndStarved(d *draft) {
	overload(d, tooFew(d), pick(d, scenario.InputChanged, scenario.NothingChanged))
	d.Age += d.span(5*time.Minute, 20*time.Minute)
	starve(d, d.chance(0.5))
	d.Work.Host.Member = scenario.Everyone
}

func wasPaused(r *Run) bool { return len(r.Scenario.Work.Host.Pauses) > 0 }

// hasRecovered holds where all that was written until the end of the last pause has been committed.
func hasRecovered(r *Run) bool {
	if !wasPaused(r) || !keepsUp(r) {
		return false
	}
	pauses, commits := r.Scenario.Work.Host.Pauses, r.playback().commitsAt(r.Scenario.Age)
	return !slices.ContainsFunc(r.partitions, func(p *partition) bool { return commits[p.number] < p.end(pauses[len(pauses)-1].End()) })
}
