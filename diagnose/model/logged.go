package model

import (
	"slices"

	"kafkalag/internal/observation"
)

// A Repetition is a line that one client, or a broker, has logged again and again up to now.
type Repetition struct {
	Last   observation.LogEvent
	Count  int
	Lasted float64
}

// SinceLogged is the age of an event: now for a live group, and otherwise at the end of its log. It is zero without times.
func (t *Timeline) SinceLogged(e observation.LogEvent) float64 {
	switch {
	case e.At.IsZero():
		return 0
	case t.Live():
		return t.At.Sub(e.At).Seconds()
	}
	return t.LogEnd(e.ByBroker).Sub(e.At).Seconds()
}

// Outdated reports whether commits, or a later paste, show that the group has gone on since an event.
func (t *Timeline) Outdated(e observation.LogEvent) bool {
	since, exact := t.PastedAfter(e.At)
	return exact && since.Seconds() > Deploy || t.Snapshots && t.From < 0 && len(t.Behind()) == 0
}

// Repeating gives the longest repetition of a kind that goes on. A pause of a Restart ends one, as does a line of the other kinds.
func (t *Timeline) Repeating(kind observation.LogKind, endedBy ...observation.LogKind) (longest Repetition) {
	type writer struct {
		client   string
		byBroker bool
	}
	open, order := map[writer]Repetition{}, []writer{}
	for _, e := range t.Logged(append(endedBy, kind)...) {
		w := writer{e.Client, e.ByBroker}
		r, known := open[w]
		if !known {
			order = append(order, w)
		}
		switch pause := e.At.Sub(r.Last.At).Seconds(); {
		case e.Kind != kind:
			open[w] = Repetition{}
		case r.Count == 0 || pause > Restart:
			open[w] = Repetition{Last: e, Count: 1}
		default:
			open[w] = Repetition{e, r.Count + 1, r.Lasted + pause}
		}
	}
	for _, w := range order {
		if r := open[w]; r.Lasted > longest.Lasted && t.SinceLogged(r.Last) <= Restart && !t.Outdated(r.Last) {
			longest = r
		}
	}
	return longest
}

// PollTimeouts gives the last line of each round of them. The consumers' logs come before the coordinator's.
func (t *Timeline) PollTimeouts() (rounds []observation.LogEvent) {
	for _, byBroker := range []bool{true, false} {
		if events := t.log(byBroker, observation.LogPollTimeout).events; len(events) > 0 {
			rounds = nil
			for i, e := range events {
				if i+1 == len(events) || events[i+1].at-e.at >= sameRound {
					rounds = append(rounds, e.LogEvent)
				}
			}
		}
	}
	return rounds
}

// NeverRejoined finds a Java client that left on a poll timeout, and has logged no return for longer than a batch plausibly takes.
// Only the line at INFO names the member, which shows that a return would have been logged.
func (t *Timeline) NeverRejoined() (observation.LogEvent, bool) {
	events := t.Logged(observation.LogPollTimeout, observation.LogPolled, observation.LogJoined, observation.LogStarted, observation.LogClosed, observation.LogEvicted)
	for i, e := range events {
		back := slices.ContainsFunc(events[i+1:], func(later observation.LogEvent) bool { return later.Client == e.Client && later.At.After(e.At) })
		if e.Kind == observation.LogPollTimeout && e.Client != "" && e.Member != "" && !back && t.LogEnd(false).Sub(e.At).Seconds() >= Deploy {
			return e, true
		}
	}
	return observation.LogEvent{}, false
}

// rejoinsSinceTurnover leaves out those that a coordinator logged before a member last came or went, since a deploy causes them too.
func (t *Timeline) rejoinsSinceTurnover(byBroker bool) *Log {
	l := t.log(byBroker, observation.LogRejoined)
	if byBroker {
		turnover := Most(t.log(true, observation.LogJoined, observation.LogLeft, observation.LogClosed).events, Never, func(e event) float64 { return e.at })
		l.events = Filter(l.events, func(e event) bool { return e.at > turnover })
	}
	return l
}
