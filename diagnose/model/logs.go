package model

import (
	"maps"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/observation"
)

// A Log is the lines of the consumers or of the coordinator. The two may be in different time zones, so each is a witness of its own.
type Log struct {
	ByBroker bool
	// Timed is false where the lines have no times. They are then put a nominal time apart.
	Timed  bool
	events []event
}

type event struct {
	observation.LogEvent
	at float64
}

// Logged gives the events of some kinds. Beside the cluster's own record, those before the look-back are left out.
func (t *Timeline) Logged(kinds ...observation.LogKind) []observation.LogEvent {
	if t.Logs == nil {
		return nil
	}
	return Filter(t.Logs.Events, func(e observation.LogEvent) bool {
		return slices.Contains(kinds, e.Kind) && (!t.Live() || e.At.IsZero() || t.At.Sub(e.At) <= observation.LogLookBack)
	})
}

// Live reports whether the cluster itself was read, now or for a capture.
func (t *Timeline) Live() bool { return !t.Snapshots && !t.At.IsZero() }

// LogEnd is the time of the last line of one side.
func (t *Timeline) LogEnd(byBroker bool) time.Time {
	if byBroker {
		return t.Logs.BrokersEnd
	}
	return t.Logs.ClientsEnd
}

// PastedAfter is how long after a logged time the latest paste was taken, as their clocks read. It
// is zero where one has no time, and exact only where both have a date and a zone.
func (t *Timeline) PastedAfter(logged time.Time) (since time.Duration, exact bool) {
	if !t.Snapshots || !t.Timed || logged.IsZero() {
		return 0, false
	}
	// The year 2000 stands for a time of day without a date, which is taken for the nearest.
	const undated, day = 2000, 24 * time.Hour
	if since = t.At.Sub(logged); t.At.Year() == undated || logged.Year() == undated {
		return since - since.Round(day), false
	}
	return since, t.Logs.Zoned && t.Pastes[len(t.Pastes)-1].Zoned
}

// log puts one side's events of some kinds on the timeline.
func (t *Timeline) log(byBroker bool, kinds ...observation.LogKind) *Log {
	l := &Log{ByBroker: byBroker, Timed: true}
	events := Filter(t.Logged(kinds...), func(e observation.LogEvent) bool { return e.ByBroker == byBroker })
	if len(events) == 0 {
		return l
	}
	now := t.LogEnd(byBroker)
	// A time zone can make a paste seem hours later than a log, so it then has to show a group that is well.
	if since, exact := t.PastedAfter(now); t.Live() {
		now = t.At
	} else if since > 0 && (exact || t.From < 0 && len(t.Behind()) == 0) {
		now = now.Add(since)
	}
	counts := map[observation.LogKind]int{}
	for _, e := range slices.Backward(events) {
		at := e.At.Sub(now).Seconds()
		if e.At.IsZero() {
			at, l.Timed = -float64(counts[e.Kind])*nominalPause, false
			counts[e.Kind]++
		}
		l.events = append(l.events, event{e, at})
	}
	slices.Reverse(l.events)
	sortBy(l.events, func(e event) float64 { return e.at })
	return l
}

// endings says what each kind of line states of a member's departure.
var endings = map[observation.LogKind]End{
	observation.LogLeft: UnknownEnd, observation.LogEvicted: UnknownEnd, observation.LogClosed: Closed,
	observation.LogSessionTimeout: SessionTimeout, observation.LogPollTimeout: PollTimeout, observation.LogMissedRebalance: PollTimeout,
}

// uuidLength is that of the suffix, with its hyphen, which makes a classic member id of a client id or an instance id.
const uuidLength = 37

// lifetimes follows each member from its first line to its last.
func (l *Log) lifetimes() (gone []Lifetime) {
	open := map[string]*Lifetime{}
	leave := func(id string, at float64, end End) *Lifetime {
		life := Lifetime{Member: observation.Member{ID: id}, Joined: Never}
		if known := open[id]; known != nil {
			life = *known
			delete(open, id)
		}
		life.Left, life.Gone, life.End, life.Back, life.Rough = at, true, end, Never, !l.Timed
		life.Held = at - max(life.Joined, l.events[0].at)
		gone = append(gone, life)
		return &gone[len(gone)-1]
	}
	started := Never
	for _, e := range l.events {
		switch end, ends := endings[e.Kind]; {
		case e.Kind == observation.LogStarted:
			started = e.at
		case ends && (open[e.Member] != nil || end >= SessionTimeout || e.Kind == observation.LogEvicted):
			// A process that logs the loss of its session has lived through it.
			leave(e.Member, e.at, end).Evicted = end == PollTimeout || !l.ByBroker && (end == SessionTimeout || e.Kind == observation.LogEvicted)
		case e.Kind != observation.LogJoined || e.Member == "" || !l.Timed:
		case open[e.Member] != nil:
			open[e.Member].lastAssigned = e.at
		default:
			// A process that is killed logs nothing. Its member is missing from the generation that its successor joins.
			client := e.Member[:max(0, len(e.Member)-uuidLength)]
			for _, id := range slices.Sorted(maps.Keys(open)) {
				if old := open[id]; !l.ByBroker && len(id) == len(e.Member) && strings.HasPrefix(id, client) && e.at-old.lastAssigned >= sameRound {
					if life := leave(id, e.at, UnknownEnd); started > life.lastAssigned {
						life.End = Closed
					}
				}
			}
			open[e.Member] = &Lifetime{Member: observation.Member{ID: e.Member}, Joined: e.at, lastAssigned: e.at}
		}
	}
	return gone
}

// loggedChurn gives the most telling episode in the logs, and whether that is a storm which goes on.
func (t *Timeline) loggedChurn() (best Churn, goesOn bool) {
	var all []Churn
	for _, byBroker := range []bool{false, true} {
		l := t.log(byBroker, append(slices.Collect(maps.Keys(endings)), observation.LogJoined, observation.LogStarted)...)
		gone := l.lifetimes()
		// A client reports one eviction in several ways, and only some give the reason.
		stated := Filter(gone, func(l Lifetime) bool { return l.Evicted && l.End != UnknownEnd })
		rejoins := t.rejoinsSinceTurnover(byBroker)
		rejoined := t.rejoinsOf(rejoins.rounds())
		rejoined.Sure = false
		for i, c := range []Churn{t.churnOf(stated), t.churnOf(Filter(gone, func(l Lifetime) bool { return l.Joined != Never || l.End != UnknownEnd })), rejoined, t.churnOf(gone)} {
			if c.Rounds > 0 && (l.Timed || i == 0) {
				c.Log, c.Stated, c.Calm = l, c.End != UnknownEnd, max(c.Calm, Restart)
				c.Sure = c.Sure && !t.Live() && (!t.Snapshots || t.From == 0 || t.Changed != Never)
				all = append(all, c)
			}
		}
		if len(stated) > 0 && best.Log == nil { // too few for a storm, and enough to explain one
			best = Churn{End: commonestEnd(stated), Stated: true, Last: stated[len(stated)-1].Left, Log: l}
		}
	}
	all = Filter(all, func(c Churn) bool { return -c.Last < c.Calm && (c.Log.Timed || !t.Live()) })
	if len(all) == 0 {
		return best, false
	}
	// A stated cause wins, unless another has over twice its rounds.
	weight := func(c Churn) float64 {
		if c.End >= SessionTimeout {
			return float64(2 * c.Rounds)
		}
		return float64(c.Rounds) * float64(min(1, c.End))
	}
	sortBy(all, func(c Churn) float64 { return -weight(c) })
	return all[0], true
}

func (l *Log) rounds() []float64 {
	return distinct(Map(l.events, func(e event) float64 { return e.at }), sameRound)
}

// Fencing gives the rounds in which the logs show one static id to be fenced, and whether they go on. Once is a deploy that overlaps.
func (t *Timeline) Fencing() (id string, c Churn, goesOn bool) {
	for _, byBroker := range []bool{false, true} {
		l := t.log(byBroker, observation.LogFenced)
		if len(l.events) == 0 {
			continue
		}
		id = l.events[len(l.events)-1].InstanceID
		l.events = Filter(l.events, func(e event) bool { return e.InstanceID == id })
		rounds := l.rounds()
		c = Churn{Rounds: len(rounds), Start: rounds[0], Last: rounds[len(rounds)-1], Log: l}
		c.Sure = l.Timed && id != "" && c.Rounds >= closedRounds && c.Last-c.Start > Restart
		if c.setCycle(rounds); c.Rounds >= evictedRounds && -c.Last < max(c.Calm, Restart) && (l.Timed || !t.Live()) {
			return id, c, true
		}
	}
	return id, c, false
}
