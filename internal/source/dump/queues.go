package dump

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/pools"
	"kafkalag/internal/text/lazy"
)

var (
	// borrows is what pools share: a class or a module that is named so, and a call that asks it for something.
	borrows = lazy.Regexp(`(?i)(pool[\w$\[\].]*\)?|datasource)\._?(do_)?(get|borrow|acquire|lease|checkout|take|wait)\w*$|` +
		`pool(/\w+)?\.py _?(do_)?(get|acquire|checkout|wait)\w*$|\.py get_connection$|database/sql\.\(\*DB\)\.conn$`)
	// otherPools hold threads or memory, and a pool's wrappers of statements and results do not wait for it.
	otherPools = lazy.Regexp(` (java|jdk|sync)\.|multiprocessing/|Proxy\w*(Statement|ResultSet|Connection|MetaData)\.`)
	parks      = lazy.Regexp(`Unsafe\.park|VirtualThread\.park|Object\.wait|(^|/)(threading|queue)\.py (\w+\.)?(wait|get|put|join|acquire)|` +
		`sync\.\(\*(WaitGroup|Cond)\)\.Wait`)
	springFrames = lazy.Regexp(` org\.springframework\.`)
)

// pool names the one that a thread is parked in, or is blank. A library that is not known passes for the service's own code.
func (t *thread) pool() string {
	called := t.called()
	running := t.state == "running" || t.state == "runnable"
	if t.runtime == golang && running || t.runtime != golang && first(called, parks) < 0 {
		return ""
	}
	frames := t.frames[:min(len(called)+1, len(t.frames))]
	i := slices.IndexFunc(frames, func(f frame) bool { return borrows().MatchString(f.text()) && !otherPools().MatchString(f.text()) })
	if i < 0 {
		return ""
	}
	var texts []string
	for _, f := range frames {
		texts = append(texts, f.text())
	}
	return cmp.Or(pools.LibraryOf(strings.Join(texts, "\n")), frames[i].class())
}

var receiver = strings.NewReplacer("(*", "", ")", "")

// class is the file of a function that has none.
func (f frame) class() string {
	return cmp.Or(receiver.Replace(f.Symbol[:max(0, strings.LastIndexByte(f.Symbol, '.'))]), f.File)
}

// A queueID tells a pool or a lock from others in all dumps. The address of a lock does so only within one.
type queueID struct {
	kind observation.Wait
	name string
}

// queuesIn counts the handlers of one dump that wait for each pool, and for the most wanted lock of each class.
func queuesIn(handlers []sighting) map[queueID]int {
	type lock struct{ class, address string }
	queues, byLock := map[queueID]int{}, map[lock]int{}
	for _, t := range handlers {
		if t.polling() {
			continue
		}
		switch wait := t.waitsOn(); {
		case wait == observation.WaitPool:
			queues[queueID{wait, t.pool()}] += t.count()
		case wait == observation.WaitLock && t.awaits != "":
			byLock[lock{t.lockClass, t.awaits}] += t.count()
		case wait == observation.WaitLock && len(t.code()) > 0:
			// Go and Java 21's Thread.dump_to_file name no lock, so the line that asks for it stands in.
			if called := t.called(); len(called) > 0 {
				byLock[lock{called[len(called)-1].class(), fmt.Sprint(t.code()[0])}] += t.count()
			}
		}
	}
	for l, waiting := range byLock {
		id := queueID{observation.WaitLock, l.class}
		queues[id] = max(queues[id], waiting)
	}
	return queues
}

const (
	// lastingWaits is how many handlers must be seen waiting, in one dump or over several. One may be passing through.
	lastingWaits = 2
	// contendedShare of the handlers must wait for a lock. Among many, a few meet by chance at a logger's.
	contendedShare = 0.25
)

// Queues gives the pools and locks that a group's handlers wait for. Its arguments are those of Threads.
func (r *Reader) Queues(group string, unnamed bool, logged func(thread string) string) (dumped pools.Dumped) {
	type tally struct {
		longest      pools.Queue
		waits, dumps int
	}
	tallies, dumps := map[queueID]tally{}, 0
	for _, seen := range r.sightings(group, unnamed, logged) {
		seen = slices.DeleteFunc(seen, func(s sighting) bool { return s.shared })
		handlers := 0
		for _, t := range seen {
			handlers += t.count()
			dumped.Spring = dumped.Spring || first(t.frames, springFrames) >= 0
		}
		dumps += min(1, handlers)
		for id, waiting := range queuesIn(seen) {
			t := tallies[id]
			if waiting > t.longest.Waiting {
				t.longest = pools.Queue{Kind: id.kind, Name: id.name, Waiting: waiting, Handlers: handlers}
			}
			tallies[id] = tally{t.longest, t.waits + waiting, t.dumps + 1}
		}
	}
	dumped.Handlers = dumps > 0
	byName := func(a, b queueID) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind)) }
	for _, id := range slices.SortedFunc(maps.Keys(tallies), byName) {
		t := tallies[id]
		q := t.longest
		contended := id.kind == observation.WaitPool || float64(q.Waiting) >= contendedShare*float64(q.Handlers)
		q.Lasting = t.waits >= lastingWaits && 2*t.dumps >= dumps && contended
		dumped.Queues = append(dumped.Queues, q)
	}
	return dumped
}
