package rule

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var threadInHandler = Rule{
	Code: "thread-in-handler",
	Signal: "A dump shows a consumer's thread in the service's own code, and no fault is found. " +
		"A stall or a shortage gets these frames itself.",
	Unlike: "A stall, which one dump does not prove; a thread inside poll.",
	Check:  checkThreadInHandler,
}

// toldByDumps are the findings whose cause can lie in what the polling thread does.
var (
	stalled     = []string{"rebalance-blocked", "group-stalled", "member-stalled", "partition-stalled"}
	toldByDumps = slices.Concat(stalled, capacityCodes,
		[]string{"rebalance-storm", "no-consumers", "poll-interval-exceeded", "poll-interval-risk"})
)

func checkThreadInHandler(g Group) Answer {
	if len(busyThreads(g)) == 0 {
		return ruledOut
	}
	f := newFinding(StatusOK, "A consumer's thread was in the service's own code when it was dumped. That alone proves no stall.")
	noteThreads(g, f)
	f.advise("Take two more dumps, a minute apart, and give all three: they show whether it moves.", "")
	return holds(f)
}

// ThreadDigest is a sentence on where a consumer is, with a space before it.
func (g Group) ThreadDigest() string {
	if busy := busyThreads(g); len(busy) > 0 {
		return fmt.Sprintf(" A dump shows a thread at %s%s.", placeOf(busy[0].Code[0]), waitNames[busy[0].Waits])
	}
	return ""
}

// busyThreads gives those in a handler, the most telling first.
func busyThreads(g Group) []observation.Thread {
	busy := list.Filter(g.Threads, func(t observation.Thread) bool { return !t.Polling && len(t.Code) > 0 })
	slices.SortStableFunc(busy, func(a, b observation.Thread) int {
		return cmp.Or(cmp.Compare(b.Still, a.Still), b.Dumps-a.Dumps, min(1, len(b.Waits))-min(1, len(a.Waits)))
	})
	return busy
}

// AddServiceEvidence completes the findings with what dumps, metrics and Connect's status say of them.
// The frames of the dumps are given once, with the first finding that they bear on.
func (g Group) AddServiceEvidence(findings []Finding) []Finding {
	for i := range findings {
		addServiceEvidence(g, &findings[i])
	}
	first := slices.IndexFunc(findings, func(f Finding) bool { return slices.Contains(toldByDumps, f.Code) })
	if first < 0 {
		return findings
	}
	noteThreads(g, &findings[first])
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Code == threadInHandler.Code })
}

func addServiceEvidence(g Group, f *Finding) {
	if f.Code == poisonRecord.Code {
		noteFailures(g, f)
	}
	stall, busy := slices.Contains(stalled, f.Code), busyThreads(g)
	if stall || f.Code == noConsumers.Code {
		adviseOnConnector(g, f)
	}
	if e, found := g.Logged.NeverRejoined(); found && f.Code == noConsumers.Code {
		f.note("The log shows that %s left on a poll timeout and never came back, while its process ran on.", quote.Name(e.Client))
		f.Remedies = []Remedy{{Action: "Take a thread dump of that process, then restart it: its handler hangs, or its thread has died.",
			Command: clients.JavaDump}}
	}
	switch i := slices.IndexFunc(f.Remedies, func(r Remedy) bool { return r.Action == threadDump.Action }); {
	case !stall:
	case len(busy) > 0:
		f.Remedies = slices.DeleteFunc(f.Remedies, func(r Remedy) bool { return r.Action == threadDump.Action })
		cure := cmp.Or(waitCures[busy[0].Waits], "See what keeps the code at %s from returning.")
		f.Remedies = slices.Insert(f.Remedies, 0, Remedy{Action: fmt.Sprintf(cure, placeOf(busy[0].Code[0]))})
	case i >= 0 && len(g.Threads) == 0:
		f.Remedies[i] = dumpRemedy(g)
	}
}

var (
	waitNames = map[observation.Wait]string{
		observation.WaitSocket: ", waiting on a socket", observation.WaitLock: ", waiting for a lock",
		observation.WaitPool:  ", waiting for a connection from a pool",
		observation.WaitSleep: ", sleeping", observation.WaitOther: ", waiting for another thread",
		observation.WaitNative: ", inside a native call, which may be the poll itself",
	}
	waitCures = map[observation.Wait]string{
		observation.WaitSocket: "Give the call at %s a timeout well below the poll interval, and check the system that it calls.",
		observation.WaitLock:   "See why the lock that %s needs is held for so long.",
		observation.WaitPool:   "Find what holds the connections of the pool that %s waits for: a leak, or slow queries.",
		observation.WaitSleep:  "Bound the retries or the sleep at %s.",
		observation.WaitNative: "Read the line at %s. If it is the poll, the handler does not hang: " +
			"look for a pause or a missing commit. Otherwise give that call a timeout.",
		observation.WaitOther: "Give the wait at %s a timeout, and see why its result does not come.",
	}
)

// noteThreads tells of each place once, however many threads stand there.
func noteThreads(g Group, f *Finding) {
	busy := busyThreads(g)
	if len(busy) == 0 && len(g.Threads) > 0 {
		f.note("The dumps show %s of the consumer, none of them in the service's own code.", words.Count(len(g.Threads), "thread"))
	}
	var told []observation.Location
	for _, t := range busy {
		if slices.Contains(told, t.Code[0]) || len(told) == fewNames {
			continue
		}
		told = append(told, t.Code[0])
		f.note("%s", describeThread(t))
		if f.locate(t.Code); t.Holder == "" {
			continue
		}
		holder := "Thread " + quote.Name(t.Holder) + " holds that lock"
		if f.locate(t.HolderCode); len(t.HolderCode) > 0 {
			holder += ", at " + placeOf(t.HolderCode[0])
		}
		f.note("%s.", holder)
	}
}

func describeThread(t observation.Thread) string {
	text := fmt.Sprintf("Thread %s is at %s%s.", quote.Name(t.Name), placeOf(t.Code[0]), waitNames[t.Waits])
	switch {
	case t.Still > 0:
		text += fmt.Sprintf(" It has not run for at least %s.", words.Duration(t.Still))
	case t.Dumps > 1:
		text += fmt.Sprintf(" It is there in %d dumps, in one call or in one after another.", t.Dumps)
	case t.Moved:
		text += " It has run since the dump before."
	}
	if t.Doubtful {
		text += " The dump does not show for certain that it is a consumer of this group."
	}
	return text
}

func placeOf(l observation.Location) string {
	if l.Line == 0 {
		return fmt.Sprintf("%s (%s)", quote.Text(l.Symbol), quote.Text(l.File))
	}
	return fmt.Sprintf("%s (%s:%d)", quote.Text(l.Symbol), quote.Text(l.File), l.Line)
}

// dumpRemedy says which instance to dump, and how.
func dumpRemedy(g Group) Remedy {
	which, client := "the consumer", g.Kind
	if owned := list.Filter(g.Stalls, func(s measure.Stall) bool { return s.Owner != nil }); len(owned) > 0 {
		which = memberName(*owned[0].Owner)
	} else if e, found := g.Logged.NeverRejoined(); found {
		which, client = quote.Name(e.Client), clients.Named("java")
	}
	r := Remedy{Action: fmt.Sprintf("Take a thread dump of %s before it is restarted, and diagnose again with that and its log.", which),
		Command: client.Live.Dump, ReadOnly: true}
	if r.Command == clients.JavaDump {
		r.Action += " If it runs on virtual threads, use jcmd PID Thread.dump_to_file FILE."
	}
	if r.Command == "" && client.ID != "kafkajs" {
		r.Action += " Use jcmd PID Thread.print for Java, py-spy dump --pid PID for Python, " +
			"or pprof's /debug/pprof/goroutine?debug=2 for Go. Send no signal: it kills Go and Python."
	}
	return r
}
