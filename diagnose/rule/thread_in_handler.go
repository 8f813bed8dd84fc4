package rule

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var threadInHandler = Rule{
	Code:     "thread-in-handler",
	Signal:   "A dump shows a consumer's thread in the service's own code, and no fault is found. A stall or a shortage gets these frames itself.",
	Unlike:   "A stall, which one dump does not prove; a thread inside poll.",
	Measures: []Measure{stacks},
	check:    checkThreadInHandler,
}

// toldByDumps are the findings whose cause can lie in what the polling thread does.
var (
	stalled     = []string{"rebalance-blocked", "group-stalled", "member-stalled", "partition-stalled"}
	toldByDumps = slices.Concat(stalled, shortages, []string{"rebalance-storm", "no-consumers", "poll-interval-exceeded", "poll-interval-risk"})
)

func checkThreadInHandler(q *inquiry) answer {
	if len(q.busyThreads()) == 0 || q.dumpsTold {
		return ruledOut
	}
	f := newFinding(StatusOK, "A consumer's thread was in the service's own code when it was dumped. That alone proves no stall.")
	q.noteThreads(f)
	f.advise("Take two more dumps, a minute apart, and give all three: they show whether it moves.", "")
	return holds(f)
}

// threadDigest is a sentence on where a consumer is, with a space before it.
func (q *inquiry) threadDigest() string {
	if busy := q.busyThreads(); len(busy) > 0 {
		return fmt.Sprintf(" A dump shows a thread at %s%s.", placeOf(busy[0].Code[0]), waitNames[busy[0].Waits])
	}
	return ""
}

// busyThreads gives those in a handler, the most telling first.
func (q *inquiry) busyThreads() []observation.Thread {
	busy := model.Filter(q.Threads, func(t observation.Thread) bool { return !t.Polling && len(t.Code) > 0 })
	slices.SortStableFunc(busy, func(a, b observation.Thread) int {
		return cmp.Or(cmp.Compare(b.Still, a.Still), b.Dumps-a.Dumps, min(1, len(b.Waits))-min(1, len(a.Waits)))
	})
	return busy
}

// addServiceEvidence completes a finding with what dumps, metrics and Connect's status say of it.
func (q *inquiry) addServiceEvidence(f *Finding) {
	if f.Code == poisonRecord.Code {
		q.noteFailures(f)
	}
	if !slices.Contains(toldByDumps, f.Code) {
		return
	}
	stall, busy := slices.Contains(stalled, f.Code), q.busyThreads()
	if stall || f.Code == noConsumers.Code {
		q.adviseOnConnector(f)
	}
	if e, found := q.NeverRejoined(); found && f.Code == noConsumers.Code {
		f.note("The log shows that %s left on a poll timeout and never came back, while its process ran on.", quote.Name(e.Client))
		f.Remedies = []Remedy{{Action: "Take a thread dump of that process, then restart it: its handler hangs, or its thread has died.", Command: dumpCommands["java"]}}
	}
	if !q.dumpsTold {
		q.noteThreads(f)
		q.dumpsTold = true
	}
	switch i := slices.IndexFunc(f.Remedies, func(r Remedy) bool { return r.Action == threadDump.Action }); {
	case !stall:
	case len(busy) > 0:
		f.Remedies = slices.DeleteFunc(f.Remedies, func(r Remedy) bool { return r.Action == threadDump.Action })
		f.Remedies = slices.Insert(f.Remedies, 0, Remedy{Action: fmt.Sprintf(cmp.Or(waitCures[busy[0].Waits], "See what keeps the code at %s from returning."), placeOf(busy[0].Code[0]))})
	case i >= 0 && len(q.Threads) == 0:
		f.Remedies[i] = q.dumpRemedy()
	}
}

var (
	waitNames = map[observation.Wait]string{
		observation.WaitSocket: ", waiting on a socket", observation.WaitLock: ", waiting for a lock", observation.WaitPool: ", waiting for a connection from a pool",
		observation.WaitSleep: ", sleeping", observation.WaitOther: ", waiting for another thread",
		observation.WaitNative: ", inside a native call, which may be the poll itself",
	}
	waitCures = map[observation.Wait]string{
		observation.WaitSocket: "Give the call at %s a timeout well below the poll interval, and check the system that it calls.",
		observation.WaitLock:   "See why the lock that %s needs is held for so long.",
		observation.WaitPool:   "Find what holds the connections of the pool that %s waits for: a leak, or slow queries.",
		observation.WaitSleep:  "Bound the retries or the sleep at %s.",
		observation.WaitNative: "Read the line at %s. If it is the poll, the handler does not hang: look for a pause or a missing commit. Otherwise give that call a timeout.",
		observation.WaitOther:  "Give the wait at %s a timeout, and see why its result does not come.",
	}
)

// noteThreads tells of each place once, however many threads stand there.
func (q *inquiry) noteThreads(f *Finding) {
	busy := q.busyThreads()
	if len(busy) == 0 && len(q.Threads) > 0 {
		f.note("The dumps show %s of the consumer, none of them in the service's own code.", words.Count(len(q.Threads), "thread"))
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

// dumpCommands has no signal: SIGQUIT, which makes Java print its threads, kills Go and Python.
var dumpCommands = func() map[string]string {
	const java, python, golang = "jcmd PID Thread.print -l > dump.txt", "py-spy dump --pid PID > dump.txt", "curl -fsS 'http://PPROF_ADDRESS/debug/pprof/goroutine?debug=2' > dump.txt"
	return map[string]string{
		"java": java, "streams": java, "connect": java, "smallrye": java, "kafka-python": python, "aiokafka": python, "franz-go": golang, "sarama": golang, "kafka-go": golang,
	}
}()

// dumpRemedy says which instance to dump, and how.
func (q *inquiry) dumpRemedy() Remedy {
	which, client := "the consumer", q.LikelyClient()
	if owned := model.Filter(q.Stalls(), func(s model.Stall) bool { return s.Owner != nil }); len(owned) > 0 {
		which = memberName(*owned[0].Owner)
	} else if e, found := q.NeverRejoined(); found {
		which, client = quote.Name(e.Client), "java"
	}
	r := Remedy{Action: fmt.Sprintf("Take a thread dump of %s before it is restarted, and diagnose again with that and its log.", which), Command: dumpCommands[client]}
	if r.Command == "" && client != "kafkajs" {
		r.Action += " Use jcmd PID Thread.print for Java, py-spy dump --pid PID for Python, or pprof's /debug/pprof/goroutine?debug=2 for Go. Send no signal: it kills Go and Python."
	}
	return r
}
