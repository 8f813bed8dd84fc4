package measure

import (
	"maps"
	"slices"
	"strings"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// endings says what each kind of line states of a member's departure.
var endings = map[observation.LogKind]End{
	observation.LogLeft: UnknownEnd, observation.LogEvicted: UnknownEnd, observation.LogClosed: Closed,
	observation.LogSessionTimeout: SessionTimeout, observation.LogPollTimeout: PollTimeout, observation.LogMissedRebalance: PollTimeout,
}

// loggedStorm gives the most telling rounds in the logs, and whether they are a storm that goes on. Too few for that may still explain one.
func loggedStorm(g *Group) (best Storm, goesOn bool) {
	var all []Storm
	for _, byBroker := range []bool{false, true} {
		events, log := g.Logged.by(byBroker, append(slices.Collect(maps.Keys(endings)), observation.LogJoined, observation.LogStarted)...)
		gone := loggedDepartures(events, log)
		// A client reports one eviction in several ways, and only some give the reason.
		stated := list.Filter(gone, func(d Departure) bool { return d.Evicted && d.End != UnknownEnd })
		if len(stated) > 0 && best.Log == nil {
			best = Storm{Rounds: Rounds{End: commonestEnd(stated), Last: stated[len(stated)-1].Left}, Log: &log}
		}
		for _, r := range loggedRounds(g, log, gone, stated) {
			// The group's history would have shown them, and so would samples with the same members.
			r.NotDeploysOrChance = r.NotDeploysOrChance && !g.Known.History && (g.Known.From == 0 || g.Changed != Never)
			if r.OverAfter = max(r.OverAfter, loggedPause); -r.Last < r.OverAfter && (log.Timed || !g.Known.History) {
				all = append(all, Storm{Rounds: r, Log: &log})
			}
		}
	}
	if len(all) == 0 {
		return best, false
	}
	// A stated timeout wins, unless restarts have over twice its rounds.
	weights := map[End]int{Closed: 1, Silent: 1, SessionTimeout: 2, PollTimeout: 2}
	list.SortBy(all, func(s Storm) float64 { return -float64(weights[s.End] * s.Count) })
	return all[0], true
}

// loggedRounds reads one log in each way that can show a storm, the most telling first.
func loggedRounds(g *Group, log Witness, gone, stated []Departure) (all []Rounds) {
	add := func(r Rounds, isStorm bool) {
		if isStorm {
			all = append(all, r)
		}
	}
	if add(tallyOf(g, stated).rounds()); log.Timed {
		add(tallyOf(g, list.Filter(gone, func(d Departure) bool { return d.Joined != Never || d.End != UnknownEnd })).rounds())
		add(rejoinsAt(g.line, loggedRejoins(g.Logged, log.ByBroker)))
		add(tallyOf(g, gone).rounds())
	}
	return all
}

// loggedRejoins leaves out those that a coordinator logged before a member last came or went, since a deploy causes them too.
func loggedRejoins(l Logged, byBroker bool) []float64 {
	rejoins, _ := l.by(byBroker, observation.LogRejoined)
	if byBroker {
		moves, _ := l.by(true, observation.LogJoined, observation.LogLeft, observation.LogClosed)
		turnover := list.Max(moves, Never, Event.point)
		rejoins = list.Filter(rejoins, func(e Event) bool { return e.point() > turnover })
	}
	return distinct(list.Map(rejoins, Event.point), sameRound)
}

// A roster follows each member of a log from its first line to its last.
type roster struct {
	Witness
	present map[string]timeline.Lifetime
	gone    []Departure
	// began is the log's first line, and started the last start of a process.
	began, started float64
}

func loggedDepartures(events []Event, log Witness) []Departure {
	r := roster{Witness: log, present: map[string]timeline.Lifetime{}, started: Never}
	for _, e := range events {
		r.began = events[0].point()
		_, isPresent := r.present[e.Member]
		switch end, ends := endings[e.Kind]; {
		case e.Kind == observation.LogStarted:
			r.started = e.point()
		case ends && (isPresent || end >= SessionTimeout || e.Kind == observation.LogEvicted):
			// A process that logs the loss of its session has lived through it.
			livedOn := !log.ByBroker && (end == SessionTimeout || e.Kind == observation.LogEvicted)
			r.leave(e.Member, e.point(), end, end == PollTimeout || livedOn)
		case e.Kind == observation.LogJoined && e.Member != "" && log.Timed:
			r.join(e.Member, e.point())
		}
	}
	return r.gone
}

func (r *roster) leave(id string, at float64, end End, evicted bool) {
	l, known := r.present[id]
	if delete(r.present, id); !known {
		l = timeline.Lifetime{Member: observation.Member{ID: id}, Joined: Never}
	}
	l.Left, l.Gone, l.Rough = at, true, !r.Timed
	r.gone = append(r.gone, Departure{Lifetime: l, End: end, Held: at - max(l.Joined, r.began), Evicted: evicted, Back: Never})
}

func (r *roster) join(id string, at float64) {
	// That is the suffix, with its hyphen, which makes a classic member id of a client id or an instance id.
	const uuidLength = 37
	l, known := r.present[id]
	if !known {
		l = timeline.Lifetime{Member: observation.Member{ID: id}, Joined: at}
		// A process that is killed logs nothing. Its member is missing from the generation that its successor joins.
		client := id[:max(0, len(id)-uuidLength)]
		for _, other := range slices.Sorted(maps.Keys(r.present)) {
			old, end := r.present[other], UnknownEnd
			if r.started > old.LastAssigned {
				end = Closed
			}
			if !r.ByBroker && len(other) == len(id) && strings.HasPrefix(other, client) && at-old.LastAssigned >= sameRound {
				r.leave(other, at, end, false)
			}
		}
	}
	l.LastAssigned = at
	r.present[id] = l
}
