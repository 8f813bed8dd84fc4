package measure

import (
	"cmp"
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Trouble is the latest run of an error that the consumers logged, where nothing shows that it is over.
type Trouble struct {
	// Events are oldest first. Lasted is zero where they have no times.
	Events []Event
	Lasted float64
	// Recurs is true where it came again and again, and the next may be due. Stopped is true where the consumer gave up after it.
	Recurs, Stopped bool
	// Consumed is true where the group is known to have committed during it.
	Consumed bool
}

// Last is the latest of the events.
func (t Trouble) Last() Event { return t.Events[len(t.Events)-1] }

// inOrder also orders the lines of one second, and those without times.
func inOrder(a, b Event) int { return cmp.Or(a.At.Compare(b.At), a.Line-b.Line) }

// Troubles gives a run for each kind and broker, in the order of the kinds. Errors that are more than pause apart are not of one run.
func (g *Group) Troubles(pause float64, kinds ...observation.LogKind) (all []Trouble) {
	for _, kind := range kinds {
		events, _ := g.Logged.by(false, kind)
		slices.SortStableFunc(events, inOrder)
		for _, broker := range list.Distinct(list.Map(events, func(e Event) string { return e.Broker })) {
			run := list.Filter(events, func(e Event) bool { return e.Broker == broker })
			if t, stands := g.troubleOf(run, pause); stands {
				all = append(all, t)
			}
		}
	}
	return all
}

func (l Logged) after(e Event, kinds ...observation.LogKind) []Event {
	later, _ := l.by(false, kinds...)
	return list.Filter(later, func(other Event) bool { return inOrder(other, e) > 0 })
}

// joinsAfter leaves out another consumer of the same process, which only takes over the partitions of the one that has failed.
func (l Logged) joinsAfter(e Event) int {
	restarted := len(l.after(e, observation.LogStarted)) > 0
	return list.Count(l.after(e, observation.LogJoined, observation.LogAssigned), func(join Event) bool {
		return restarted || e.Client == "" || join.Client == "" || join.Client == e.Client
	})
}

func (g *Group) troubleOf(events []Event, pause float64) (t Trouble, stands bool) {
	first, longestGap := len(events)-1, 0.0
	for ; first > 0 && events[first-1].Age-events[first].Age <= pause; first-- {
		longestGap = max(longestGap, events[first-1].Age-events[first].Age)
	}
	t.Events = events[first:]
	start, last := events[first], t.Last()
	if start.Timed() {
		t.Lasted = start.Age - last.Age
	}
	t.Recurs = (t.Lasted >= sameRound || !start.Timed() && len(t.Events) > 1) && last.Age <= max(loggedPause, 2*longestGap)
	t.Stopped = len(g.Logged.after(last, observation.LogStopped, observation.LogClosed)) > 0
	t.Consumed = Advance(g.Read, -start.Age, 0) > 0 && g.Known.History
	// Where the error has come back after a join before, only time shows that the last join has cured it.
	joined, relapses := g.Logged.joinsAfter(last) > 0, g.Logged.joinsAfter(start) > g.Logged.joinsAfter(last) && t.Recurs
	works := g.Known.History && (Advance(g.Read, -last.Age, 0) > 0 || len(g.Members) > 0 && len(g.Read) > 0 && len(Waiting(g.Read)) == 0)
	// A log that is read beside the cluster may have been written a moment before the last commit.
	goesOn := t.Recurs && last.Age <= max(ShortPause, 2*longestGap)
	return t, (!joined || relapses) && (!works || goesOn) && !g.Logged.Outdated
}
