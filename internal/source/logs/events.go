package logs

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// keptEvents of each kind hold several rounds of a group with some dozen members.
const keptEvents = 256

type event struct {
	observation.LogEvent
	clock clock
	// phrase and the client tell one thing said in several ways from several things, where there are no times.
	phrase int
	// quoted is true for a message outside a log line.
	quoted bool
}

// events keeps the latest of each kind, so that a flood of one kind pushes out no other.
type events struct {
	byKind    map[bin][]event
	libraries uint16
}

type bin struct {
	kind   observation.LogKind
	side   int
	quoted bool
}

func byTime(a, b event) int { return a.At.Compare(b.At) }

func (es *events) add(e event) {
	if es.byKind == nil {
		es.byKind = map[bin][]event{}
	}
	if e.Kind == reset {
		es.complete(e)
		return
	}
	key := bin{e.Kind, side(e.ByBroker), e.quoted}
	kept := es.byKind[key]
	if repeats(kept, e) {
		return
	}
	if kept = append(kept, e); len(kept) >= 2*keptEvents {
		slices.SortStableFunc(kept, byTime) // rotated files come in any order
		kept = slices.Delete(kept, 0, keptEvents)
	}
	es.byKind[key] = kept
}

// repeats reports whether the last few events already say all that e does, within the same second. A
// client logs some errors once for each partition, or in a tight loop, which would push out the earlier rounds.
func repeats(kept []event, e event) bool {
	const enough = 8
	if len(kept) < enough || e.At.IsZero() || e.Member != "" || e.Task != "" {
		return false
	}
	if last := kept[len(kept)-1]; e.Broker != "" && e.Broker == last.Broker { // connections are tried many times a second, for hours
		return e.At.Sub(last.At).Abs() < time.Second
	}
	return !slices.ContainsFunc(kept[len(kept)-enough:], func(old event) bool {
		return old.PartitionID != e.PartitionID || old.Offset != e.Offset || e.At.Sub(old.At).Abs() > time.Second
	})
}

// complete notes where a consumer went on after its position was out of range.
func (es *events) complete(e event) {
	kept := es.byKind[bin{observation.LogOutOfRange, side(false), false}]
	for i, old := range slices.Backward(kept) {
		if old.PartitionID == e.PartitionID {
			if old.ResetTo == nil && e.At.Sub(old.At).Abs() < time.Minute {
				kept[i].ResetTo = &e.Offset
			}
			return
		}
	}
}

func (es *events) all() []event {
	var all []event
	for _, key := range slices.SortedFunc(maps.Keys(es.byKind), func(a, b bin) int { return cmp.Or(cmp.Compare(a.kind, b.kind), a.side-b.side) }) {
		all = append(all, es.byKind[key]...)
	}
	return all
}

// Logs gives what was logged of a group, or nil if it was never named. With unnamed, the inputs that name no group
// are taken for its. now is when the group was seen live, or zero; times without a zone or a date are fitted to it.
func (r *Reader) Logs(group string, unnamed bool, now time.Time) *observation.Logs {
	own, nameless := observation.ValueOf(r.groups[group]), events{}
	if unnamed && group != "" && r.groups[""] != nil {
		nameless = *r.groups[""]
	} else if r.groups[group] == nil {
		return nil
	}
	now = cmp.Or(r.cutoff.now, now) // a log may run on past the moment
	var shifts [2][clocks]time.Duration
	var ends [2]time.Time
	for s := range ends {
		for c := zonedTime; c > noClock; c-- {
			if end := r.ends[s][c]; !end.IsZero() {
				shifts[s][c] = shiftOf(end, c, cmp.Or(now, ends[s]), !now.IsZero())
				if end = end.Add(shifts[s][c]); end.After(ends[s]) {
					ends[s] = end
				}
			}
		}
	}
	logs := &observation.Logs{ClientsEnd: r.cutoff.limit(ends[0]), BrokersEnd: r.cutoff.limit(ends[1]), Zoned: true}
	var logged []event
	for _, e := range withoutEchoes(append(own.all(), nameless.all()...)) {
		if e.quoted {
			logs.Quoted = append(logs.Quoted, e.Kind)
			continue
		}
		if e.clock != noClock {
			e.At = e.At.Add(shifts[side(e.ByBroker)][e.clock])
		}
		if r.cutoff.after(e.At) {
			continue
		}
		logged, logs.Zoned = append(logged, e), logs.Zoned && e.clock == zonedTime
	}
	logs.Quoted = slices.Compact(logs.Quoted)
	for _, e := range withLostSessions(onePerRound(logged)) {
		logs.Events = append(logs.Events, e.LogEvent)
	}
	for _, s := range slices.SortedFunc(maps.Values(r.shapes), func(a, b *shape) int { return a.order - b.order }) {
		shape, shift := s.LogShape, shifts[side(false)][s.clock]
		shape.First, shape.Last, shape.Zoned = shape.First.Add(shift), r.cutoff.limit(shape.Last.Add(shift)), s.clock == zonedTime
		if (s.group == group || s.group == "") && !r.cutoff.after(shape.First) {
			logs.Shapes = append(logs.Shapes, shape)
		}
	}
	if found := own.libraries | nameless.libraries; found != 0 {
		logs.Client = libraries[bits.TrailingZeros16(found)][0]
	}
	return logs
}

// withoutEchoes counts librdkafka's error as a poll timeout only where its own log line is missing. Otherwise it shows that the service polled again.
func withoutEchoes(all []event) []event {
	kind := observation.LogPollTimeout
	if slices.ContainsFunc(all, func(e event) bool { return e.Kind == kind && !e.ByBroker && !e.quoted }) {
		kind = observation.LogPolled
	}
	for i := range all {
		if all[i].Kind == echo {
			all[i].Kind = kind
		}
	}
	return all
}

// withLostSessions sorts the events by time. Heartbeats that went unanswered become a lost session where their
// client then found itself evicted, or joined again. It is dated by that, so that one outage is one round.
func withLostSessions(all []event) []event {
	// soon allows for finding the coordinator again, and for a rebalance.
	const soon = time.Minute
	unansweredFirst := func(e event) int {
		if e.Kind == observation.LogNoAnswer {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b event) int { return cmp.Or(byTime(a, b), unansweredFirst(a)-unansweredFirst(b)) })
	unanswered := map[string][]int{}
	for i, e := range all {
		open := unanswered[e.Client]
		switch {
		case e.Kind == observation.LogNoAnswer && e.clock == noClock:
			unanswered[e.Client] = append(open, i) // their order is not known, so each may have its eviction
		case e.Kind == observation.LogNoAnswer:
			unanswered[e.Client] = []int{i}
		case len(open) > 0 && !e.ByBroker && (e.Kind == observation.LogEvicted || e.Kind == observation.LogJoined && e.clock != noClock):
			if lost := &all[open[0]]; e.At.Sub(lost.At) <= soon {
				lost.Kind, lost.At = observation.LogSessionTimeout, e.At
			}
			unanswered[e.Client] = open[1:]
		}
	}
	slices.SortStableFunc(all, byTime)
	return all
}

// shiftOf fits the end of a log to now. A time without a zone is UTC's or this machine's, whichever makes the log
// fresher. If both put it in the future, it is from a zone further east.
func shiftOf(end time.Time, c clock, now time.Time, live bool) time.Duration {
	const (
		// drift is how far a log may run past now: it is read while the group is watched, and clocks differ.
		drift    = 2 * time.Minute
		zoneStep = 30 * time.Minute
		day      = 24 * time.Hour
	)
	if c == zonedTime || now.IsZero() || c == localTime && !live {
		return 0
	}
	latest := now.Add(drift)
	_, east := now.Local().Zone()
	var best *time.Duration
	for _, shift := range []time.Duration{0, -time.Duration(east) * time.Second} {
		if c == timeOfDay {
			shift += latest.Sub(end.Add(shift)).Truncate(day)
		}
		if !end.Add(shift).After(latest) && (best == nil || shift > *best) {
			best = &shift
		}
	}
	if best == nil {
		return -(end.Sub(latest) + zoneStep).Truncate(zoneStep)
	}
	return *best
}

// onePerRound thins out the events without times to those of the commonest phrase and client, so that each is a round of its own.
func onePerRound(all []event) []event {
	type wording struct {
		kind   observation.LogKind
		phrase int
		client string
	}
	count, commonest := map[wording]int{}, map[observation.LogKind]wording{}
	for _, e := range all {
		if v := (wording{e.Kind, e.phrase, e.Client}); e.clock == noClock {
			if count[v]++; count[v] > count[commonest[e.Kind]] {
				commonest[e.Kind] = v
			}
		}
	}
	return slices.DeleteFunc(all, func(e event) bool {
		return e.clock == noClock && e.Topic == "" && e.Task == "" && commonest[e.Kind] != wording{e.Kind, e.phrase, e.Client}
	})
}
