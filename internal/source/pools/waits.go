package pools

import (
	"cmp"
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Queue is a pool or a lock for which dumps show a group's handlers waiting.
type Queue struct {
	Kind observation.Wait
	Name string
	// Waiting and Handlers are of the dump in which it is longest.
	Waiting, Handlers int
	// Lasting is true where chance does not explain it.
	Lasting bool
}

// Dumped is what thread dumps show of a group. It is zero without them.
type Dumped struct {
	Queues []Queue
	// Handlers is true where they show any, and Spring where Spring runs those.
	Handlers, Spring bool
}

// A Gauge is the state of one pool at a scrape. Library is blank for a pool of database connections that does not name it.
type Gauge struct {
	Library, Pool               string
	Size, Active, Idle, Pending int
}

// exhausted allows for a connection that is being handed over. Threads also wait for a pool that cannot connect, which is not full.
func (g Gauge) exhausted() bool {
	return g.Size > 0 && (g.Active >= g.Size || g.Pending > 0 && g.Active+g.Idle >= g.Size)
}

// Scraped is what metrics show of the pools of a group's process. It is zero without them.
type Scraped struct {
	Gauges []Gauge
	// Alone is true where the process has no consumer of another group, and Spring where Spring runs it.
	Alone, Spring bool
}

// Waits gives what a group's handlers queue for, the longest queue first.
// Metrics do not say whose threads wait, so dumps decide that where there are any.
func Waits(dumped Dumped, scraped Scraped) (waits []observation.SinkWait) {
	spring := dumped.Spring || scraped.Spring
	for _, q := range dumped.Queues {
		wait := observation.SinkWait{Kind: q.Kind, Name: q.Name, Waiting: q.Waiting, Handlers: q.Handlers}
		if q.Kind == observation.WaitPool {
			gauges := scraped.of(named(q.Name))
			full := list.Filter(gauges, Gauge.exhausted)
			awaited := list.Filter(full, func(g Gauge) bool { return g.Pending > 0 })
			if q.Lasting = len(awaited) > 0 || q.Lasting && (len(full) > 0 || len(gauges) == 0); len(awaited) > 0 {
				full = awaited
			}
			wait.Pool, wait.Size = agreed(full)
			wait.Setting = named(q.Name).sizedBy(spring)
		}
		if q.Lasting {
			waits = append(waits, wait)
		}
	}
	for _, g := range scraped.Gauges {
		told := slices.ContainsFunc(waits, func(w observation.SinkWait) bool { return w.Pool == g.Pool })
		if !dumped.Handlers && scraped.Alone && g.Pending > 0 && g.exhausted() && !told {
			waits = append(waits, observation.SinkWait{
				Kind: observation.WaitPool, Name: g.Library, Pool: g.Pool, Size: g.Size, Setting: named(g.Library).sizedBy(spring), Waiting: g.Pending,
			})
		}
	}
	slices.SortStableFunc(waits, func(a, b observation.SinkWait) int { return cmp.Compare(b.Waiting, a.Waiting) })
	return waits
}

// of gives the gauges that may be a library's.
func (s Scraped) of(l library) []Gauge {
	own := list.Filter(s.Gauges, func(g Gauge) bool { return g.Library == l.name && l.name != "" })
	if len(own) > 0 || !l.database {
		return own
	}
	return list.Filter(s.Gauges, func(g Gauge) bool { return g.Library == "" })
}

// agreed gives the name and the size of a pool, unless the gauges are of different ones.
func agreed(gauges []Gauge) (pool string, size int) {
	if len(gauges) == 0 || slices.ContainsFunc(gauges, func(g Gauge) bool { return g.Pool != gauges[0].Pool || g.Size != gauges[0].Size }) {
		return "", 0
	}
	return gauges[0].Pool, gauges[0].Size
}
