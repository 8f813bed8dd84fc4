package dump

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

// These are matched with a frame's file and symbol, with a space between. From Python 3.11 on, py-spy gives a method its class.
var (
	polls = lazy.Regexp(`\.KafkaConsumer\.poll$|kgo\.\(\*Client\)\.Poll|kafka-go\.\(\*Reader\)\.(Fetch|Read)Message|` +
		`kafka\.\(\*Consumer\)\.(Poll|ReadMessage)|` +
		`kafka/(consumer/group|consumer/consumer|deserializing_consumer)\.py (\w+\.)?(poll|__next__|getone|getmany)$`)
	// loops are the frames of libraries below which a handler runs.
	loops = lazy.Regexp(`KafkaMessageListenerContainer\$ListenerConsumer\.|\.StreamThread\.run|\.WorkerSinkTask\.|kgo\.\w+\.Each|sarama\.\(\*consumerGroupSession\)\.consume$`)
	// A plain loop has no frame of its library while it works, so only its names can give it away.
	hints = lazy.Regexp(`(?i)consum|kafka|poll`)
)

var (
	sockets = lazy.Regexp(`Socket(Dispatcher|InputStream|OutputStream|Impl)\.|sun\.nio\.ch\.Net\.(poll|connect)|(^|/)(socket|ssl)\.py | ` +
		`net\.\(\*(conn|netFD)\)\.|net/http\.\(\*persistConn\)\.roundTrip`)
	locks  = lazy.Regexp(`Lock\.lock|sync\.\(\*(RW)?Mutex\)\.R?Lock`)
	sleeps = lazy.Regexp(`Thread\.sleep| time\.Sleep$`)
)

// The names of threads that hold their group's.
var (
	heartbeatName = lazy.Regexp(`^kafka-coordinator-heartbeat-thread \| (.+)`)
	streamsName   = lazy.Regexp(`^(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}-StreamThread-\d+$`)
	taskName      = lazy.Regexp(`^task-thread-(.+)-\d+$`)
	listenerName  = lazy.Regexp(`^(.+)-\d+-C-\d+$`)
)

func captured(pattern lazy.Pattern, name string) string {
	if match := pattern().FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

func first(frames []frame, pattern lazy.Pattern) int {
	return slices.IndexFunc(frames, func(f frame) bool { return pattern().MatchString(f.text()) })
}

func (f frame) text() string { return f.File + " " + f.Symbol }

func isOwn(f frame) bool { return f.own }

func (t *thread) code() (code []observation.Location) {
	for _, f := range t.frames {
		if f.own && len(code) < keptFrames {
			code = append(code, f.Location)
		}
	}
	return code
}

// polling is false where the client has called back into the service, as it does to deserialize and in a rebalance.
func (t *thread) polling() bool {
	own, poll := slices.IndexFunc(t.frames, isOwn), first(t.frames, polls)
	// sarama's handler waits for records on a channel.
	claims := own >= 0 && strings.HasSuffix(t.frames[own].Symbol, ".ConsumeClaim") && first(t.frames[:own], notRuntime) < 0 && (t.state == "chan receive" || t.state == "select" || t.state == "")
	return claims || poll >= 0 && (own < 0 || poll < own)
}

var notRuntime = lazy.Regexp(` (?:[^r]|r[^u])\S*$`)

// called gives the calls that the service's innermost frame made.
func (t *thread) called() []frame {
	if own := slices.IndexFunc(t.frames, isOwn); own >= 0 {
		return t.frames[:own]
	}
	return t.frames
}

// waitsOn asks in order: a pool opens sockets and waits on a lock, and a lock parks.
func (t *thread) waitsOn() observation.Wait {
	switch called := t.called(); {
	case strings.HasPrefix(t.state, "BLOCKED"):
		return observation.WaitLock
	case first(called, sockets) >= 0:
		return observation.WaitSocket
	case t.pool() != "":
		return observation.WaitPool
	case first(called, locks) >= 0:
		return observation.WaitLock
	case first(called, sleeps) >= 0:
		return observation.WaitSleep
	case first(called, parks) >= 0 || strings.HasPrefix(t.state, "chan ") || t.state == "select":
		return observation.WaitOther
	case t.runtime == python && t.state == "idle" && len(called) == 0:
		return observation.WaitNative
	}
	return ""
}

func groupsIn(dump []*thread) (groups []string) {
	for _, t := range dump {
		if group := captured(heartbeatName, t.name); group != "" {
			groups = append(groups, group)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(groups)))
}

// Groups lists those that the dumps name. "" stands for a dump that names none.
func (r *Reader) Groups() (groups []string) {
	for _, dump := range r.dumps {
		named := groupsIn(dump)
		if groups = append(groups, named...); len(named) == 0 {
			groups = append(groups, "")
		}
	}
	return groups
}

// groupOf is blank where neither the thread's name nor its dump's heartbeats tell.
func groupOf(t *thread, groups []string) string {
	for _, named := range []string{captured(streamsName, t.name), observation.ConnectGroupPrefix + captured(taskName, t.name), captured(listenerName, t.name)} {
		if slices.Contains(groups, named) {
			return named
		}
	}
	if len(groups) == 1 {
		return groups[0]
	}
	return ""
}

// consumersIn reports whether they are known for sure. A function that polls in one stack marks a consumer in every other.
func consumersIn(dump []*thread, pollers map[string]bool) ([]*thread, bool) {
	where := func(keep func(*thread) bool) []*thread {
		return slices.DeleteFunc(slices.Clone(dump), func(t *thread) bool { return !keep(t) })
	}
	sure := where(func(t *thread) bool {
		return first(t.frames, polls) >= 0 || first(t.frames, loops) >= 0 || slices.ContainsFunc(t.frames, func(f frame) bool { return pollers[f.Symbol] })
	})
	if len(sure) > 0 {
		return sure, true
	}
	// Thread.print leaves out virtual threads, so a guess among the rest would blame a bystander.
	if slices.ContainsFunc(dump, func(t *thread) bool { return !t.listed && strings.HasPrefix(t.name, "VirtualThread-") }) {
		return nil, false
	}
	working := where(func(t *thread) bool { return len(t.code()) > 0 })
	if hinted := where(func(t *thread) bool {
		return slices.ContainsFunc(t.code(), func(l observation.Location) bool { return hints().MatchString(t.name + " " + l.File + " " + l.Symbol) })
	}); len(hinted) > 0 || len(working) > 1 {
		return hinted, false
	}
	return working, false
}

// Threads gives a group's consumers. With unnamed, dumps that name no group are taken for its.
// logged gives the group of a thread from the logs, or blank.
func (r *Reader) Threads(group string, unnamed bool, logged func(thread string) string) (threads []observation.Thread) {
	byID := map[string][]sighting{}
	for _, s := range slices.Concat(r.sightings(group, unnamed, logged)...) {
		byID[s.id] = append(byID[s.id], s)
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		threads = append(threads, follow(byID[id]))
	}
	return threads
}

// sightings gives the group's consumers in each dump.
func (r *Reader) sightings(group string, unnamed bool, logged func(thread string) string) [][]sighting {
	pollers := map[string]bool{}
	for _, t := range slices.Concat(r.dumps...) {
		if poll := first(t.frames, polls); poll >= 0 && poll+1 < len(t.frames) && t.frames[poll+1].own {
			pollers[t.frames[poll+1].Symbol] = true
		}
	}
	sightings := make([][]sighting, len(r.dumps))
	for i, dump := range r.dumps {
		groups := groupsIn(dump)
		consumers, sure := consumersIn(dump, pollers)
		holderOf := holdersIn(dump)
		for _, t := range consumers {
			of := cmp.Or(logged(t.name), groupOf(t, groups))
			if of == group && of != "" || of == "" && (slices.Contains(groups, group) || unnamed && len(groups) == 0) {
				sightings[i] = append(sightings[i], sighting{t, holderOf(t), !sure, of == "" && len(groups) > 1})
			}
		}
	}
	return sightings
}

// holdersIn gives a look-up of the thread that holds the lock for which another waits.
func holdersIn(dump []*thread) func(*thread) *thread {
	byName, byLock := map[string]*thread{}, map[string]*thread{}
	for _, t := range dump {
		byName[t.name] = t
		for _, lock := range t.holds {
			if lock != t.awaits {
				byLock[lock] = t
			}
		}
	}
	delete(byName, "")
	delete(byLock, "")
	return func(t *thread) *thread { return cmp.Or(byName[t.holder], byLock[t.awaits]) }
}

// A sighting is a thread in one dump.
type sighting struct {
	*thread
	// heldBy holds the lock for which it waits, or is nil.
	heldBy *thread
	// guessed is true where it may be no consumer, and shared where it may be another group's.
	guessed, shared bool
}

// follow describes the latest sighting of a thread, and compares the earlier ones with it.
func follow(all []sighting) observation.Thread {
	slices.SortStableFunc(all, func(a, b sighting) int { return cmp.Compare(a.age, b.age) }) // files come in any order
	last := all[len(all)-1]
	t := observation.Thread{Name: shownName(last.name), Doubtful: last.guessed || last.shared, Polling: last.polling(), Dumps: 1, Still: last.blocked}
	if t.Polling {
		return t
	}
	t.Code, t.Waits = last.code(), last.waitsOn()
	if last.heldBy != nil {
		t.Waits, t.Holder, t.HolderCode = observation.WaitLock, shownName(last.heldBy.name), last.heldBy.code()
	}
	for _, earlier := range slices.Backward(all[:len(all)-1]) {
		timed := earlier.cpu != "" && last.cpu != ""
		if !slices.Equal(earlier.code(), t.Code) || timed && earlier.cpu != last.cpu {
			t.Moved = t.Dumps == 1
			break
		}
		if t.Dumps++; timed {
			t.Still = time.Duration((last.age - earlier.age) * float64(time.Second))
		}
	}
	return t
}
