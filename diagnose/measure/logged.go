package measure

import (
	"cmp"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// Logged is what the consumers' and the brokers' logs show.
type Logged struct {
	// Events has the consumers' lines, and then the brokers'.
	Events []Event
	// Shapes are the warnings and errors, and Client is the library that wrote them, or else the members' likely one.
	Shapes []observation.LogShape
	Client string
	// Outdated is true where sparse samples show a group that is well. They may be of any time, so they are taken to be the later.
	Outdated bool
	// Fencing is nil unless a member was fenced for its static id.
	Fencing *Fencing
}

// An Event is a line that was recognised.
type Event struct {
	timeline.Event
	// Age is how long ago it was written. It is counted from the end of its log where nothing shows how old that is.
	Age float64
}

// A Witness is one of the two logs.
type Witness struct {
	ByBroker bool
	// Timed is false where the lines have no times.
	Timed bool
}

// Fencing is the rounds in which a log shows one static id to be fenced. Once is a deploy that overlaps.
type Fencing struct {
	InstanceID string
	Rounds
	Log    Witness
	GoesOn bool
}

// loggedPause is the longest time between two lines of something that goes on.
const loggedPause = 60.0

func loggedOf(g *Group) (l Logged) {
	l.Shapes, l.Client = g.line.LogShapes, cmp.Or(g.line.LogClient, g.Client)
	l.Outdated = !g.Known.EachCommit && g.Known.From < 0 && len(g.Behind) == 0
	for _, log := range []timeline.Log{g.line.ConsumerLog, g.line.BrokerLog} {
		ended := log.EndedAtLeast
		if l.Outdated {
			ended = log.EndedAtMost
		}
		for _, e := range log.Events {
			l.Events = append(l.Events, Event{e, e.BeforeEnd + ended})
		}
	}
	for _, byBroker := range []bool{false, true} {
		if f := l.fencing(g, byBroker); f != nil && (l.Fencing == nil || !l.Fencing.GoesOn) {
			l.Fencing = f
		}
	}
	return l
}

// Of gives the events of some kinds.
func (l Logged) Of(kinds ...observation.LogKind) []Event {
	return list.Filter(l.Events, func(e Event) bool { return slices.Contains(kinds, e.Kind) })
}

// by gives one side's events of some kinds, oldest first.
func (l Logged) by(byBroker bool, kinds ...observation.LogKind) ([]Event, Witness) {
	events := list.Filter(l.Of(kinds...), func(e Event) bool { return e.ByBroker == byBroker })
	list.SortBy(events, Event.point)
	return events, Witness{byBroker, !list.Any(events, func(e Event) bool { return !e.Timed() })}
}

func (e Event) point() float64 { return -e.Age }

func (l Logged) fencing(g *Group, byBroker bool) *Fencing {
	events, log := l.by(byBroker, observation.LogFenced)
	if len(events) == 0 {
		return nil
	}
	f := &Fencing{InstanceID: events[len(events)-1].InstanceID, Log: log}
	events = list.Filter(events, func(e Event) bool { return e.InstanceID == f.InstanceID })
	f.Rounds = roundsAt(distinct(list.Map(events, Event.point), sameRound))
	f.NotDeploysOrChance = log.Timed && f.InstanceID != "" && f.Count >= closedRounds && f.Last-f.Start > RestartTime
	f.GoesOn = f.Count >= evictedRounds && -f.Last < max(f.OverAfter, loggedPause) && (log.Timed || !g.Known.History)
	return f
}

// A Repetition is a line that one client, or a broker, has logged again and again up to now.
type Repetition struct {
	Last   Event
	Count  int
	Lasted float64
}

// Repeating gives the longest repetition of a kind that goes on. A line of the other kinds ends one.
func (l Logged) Repeating(kind observation.LogKind, endedBy ...observation.LogKind) (longest Repetition) {
	type writer struct {
		client   string
		byBroker bool
	}
	open, order := map[writer]Repetition{}, []writer{}
	for _, e := range l.Of(append(endedBy, kind)...) {
		w := writer{e.Client, e.ByBroker}
		r, known := open[w]
		if !known {
			order = append(order, w)
		}
		switch pause := e.At.Sub(r.Last.At).Seconds(); {
		case e.Kind != kind:
			open[w] = Repetition{}
		case r.Count == 0 || pause > loggedPause:
			open[w] = Repetition{Last: e, Count: 1}
		default:
			open[w] = Repetition{e, r.Count + 1, r.Lasted + pause}
		}
	}
	for _, w := range order {
		if r := open[w]; r.Lasted > longest.Lasted && r.Last.Age <= loggedPause && !l.Outdated {
			longest = r
		}
	}
	return longest
}

// PollTimeouts counts the rounds of them within the look-back. The consumers' logs come before the coordinator's.
func (l Logged) PollTimeouts() int {
	for _, byBroker := range []bool{false, true} {
		if events, _ := l.by(byBroker, observation.LogPollTimeout); len(events) > 0 {
			recent := list.Filter(events, func(e Event) bool { return e.Age <= observation.LogLookBack.Seconds() })
			return len(distinct(list.Map(recent, Event.point), sameRound))
		}
	}
	return 0
}

// NeverRejoined finds a Java client that left on a poll timeout, and has logged no return for longer than a batch plausibly takes.
// Only the line at INFO names the member, which shows that a return would have been logged.
func (l Logged) NeverRejoined() (Event, bool) {
	const longestBatch = 600.0
	events := l.Of(observation.LogPollTimeout, observation.LogPolled, observation.LogJoined, observation.LogStarted,
		observation.LogClosed, observation.LogEvicted)
	for i, e := range events {
		if e.Kind != observation.LogPollTimeout || e.Client == "" || e.Member == "" || !e.Timed() || e.BeforeEnd < longestBatch {
			continue
		}
		if !list.Any(events[i+1:], func(later Event) bool { return later.Client == e.Client && later.At.After(e.At) }) {
			return e, !l.Outdated
		}
	}
	return Event{}, false
}
