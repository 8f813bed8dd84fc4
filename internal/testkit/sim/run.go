// Package sim is a seeded discrete-event simulator of a consumer group. It generates scenarios whose truth is
// known, shows each as the real sources would, and scores the diagnosis. It shares no logic with the analysis.
package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"kafkalag/internal/testkit/scenario"
)

const (
	// detailSpan is how long before the question every commit is simulated and kept. It exceeds the look-back.
	detailSpan = 70 * time.Minute
	// longestWatch is how far a run goes past the question, so that a view can watch.
	longestWatch = 2 * time.Minute
	// never is later than any run ends.
	never = 10_000 * time.Hour
)

// A Run is a scenario that has been simulated. Looking at it changes nothing.
type Run struct {
	Scenario   scenario.Scenario
	partitions []*partition
	// log is the group's part of the offsets log. Of the commits before detailFrom, each partition keeps its last.
	log        []record
	detailFrom time.Duration
	// rosters are what describing the group gave, from each change on.
	rosters []roster
	tally   tally
}

// A world is a run in progress.
type world struct {
	*Run
	random *rand.Rand
	now    time.Duration
	// events are latest first.
	events   []event
	group    *group
	protocol protocol
	slots    []*slot
}

type event struct {
	at time.Duration
	do func()
}

// Simulate plays a scenario up to its Age, and long enough beyond for a watch.
func Simulate(s scenario.Scenario) *Run {
	w := &world{Run: &Run{Scenario: s, detailFrom: max(0, s.Age-detailSpan)}, random: newRandom(s.Seed, runStream)}
	w.partitions = newPartitions(s, w.random)
	w.group = newGroup(w)
	w.protocol = &classic{group: w.group}
	if s.Group.Protocol == scenario.KIP848 {
		w.protocol = &kip848{group: w.group}
	}
	w.operate()
	w.at(s.Age, w.takeStock)
	for len(w.events) > 0 {
		next := w.events[len(w.events)-1]
		if next.at > s.Age+longestWatch {
			break
		}
		w.events, w.now = w.events[:len(w.events)-1], next.at
		next.do()
	}
	return w.Run
}

// at schedules an event. Those of one instant happen in the order in which they were scheduled.
func (w *world) at(t time.Duration, do func()) {
	t = max(t, w.now)
	i, _ := slices.BinarySearchFunc(w.events, t, func(e event, t time.Duration) int {
		if e.at > t {
			return -1
		}
		return 1
	})
	w.events = slices.Insert(w.events, i, event{t, do})
}

func (w *world) after(d time.Duration, do func()) { w.at(w.now+d, do) }

func (w *world) every(first, interval time.Duration, do func()) {
	w.at(first, func() {
		do()
		w.every(first+interval, interval, do)
	})
}

// roundTrip is a request's time: 5 ms at the default heartbeat. Like every time of the
// simulator's own it follows from the scenario's, so that a stretched scenario plays out alike.
func (w *world) roundTrip() time.Duration { return w.Scenario.Group.Heartbeat / 600 }

// untilHeartbeat is the wait for some member's next heartbeat.
func (w *world) untilHeartbeat() time.Duration {
	return times(w.Scenario.Group.Heartbeat, w.random.Float64())
}

// brokerDown includes the time that clients take to find the broker again.
func (w *world) brokerDown() bool {
	outage := w.Scenario.Operators.Outage
	return outage != nil && w.now >= outage.At && w.now < outage.At+outage.Length+2*w.Scenario.Group.Heartbeat
}

func times(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
