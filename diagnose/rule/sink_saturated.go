package rule

import (
	"fmt"
	"strings"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const sinkIsTheLimit growthCause = "sink-saturated"

var sinkSaturated = Rule{
	Code: string(sinkIsTheLimit),
	Signal: "The floor of the lag climbs, and more members did not raise the total, or dumps or metrics show handlers " +
		"that queue for an exhausted pool or for one lock.",
	Unlike:   "A sink that has become slower and is not saturated, which more consumers cure; a fetch quota.",
	Explains: codes("uneven-assignment", "too-few-consumers", "slow-processing"),
	Cure:     "Enlarge the pool that the handlers wait for, or batch the writes, or scale the sink.",
	Rivals: sinkIsTheLimit.withCommonRivals(Rival{
		Cause: "The members share a CPU limit or a host.", Check: "Look at their CPU use and throttling.",
		RuledOut: func(g Group) bool { return len(g.SinkWaits) > 0 },
	}, smallFetches, throttled),
	Check: checkSinkSaturated,
}

// handlersQueue is for dumps and metrics that come with no trend of the lag.
var handlersQueue = Rule{
	Code:   sinkSaturated.Code,
	Signal: "Dumps or metrics show such a queue, and nothing shows the trend of the lag.",
	Unlike: "One handler that happens to be taking a connection.",
	Rivals: []Rival{{
		Cause: "The group keeps up all the same, or has stalled because those ahead in the queue hang.",
		Check: "See whether the committed offsets move, and whether the lag grows.", Codes: codes(Healthy, "group-stalled"),
	}},
	Check: func(g Group) Answer {
		if len(g.SinkWaits) == 0 || len(g.Read) > 0 && g.NoTrend == "" {
			return ruledOut
		}
		return holds(describeQueue(StatusWarn, g.SinkWaits[0]))
	},
}

const batchTheWrites = "Batch the writes, or scale the sink that the consumers share."

func checkSinkSaturated(g Group) Answer {
	return sinkIsTheLimit.checkGrowingLag(g, func([]measure.Shortfall) *Finding {
		if len(g.SinkWaits) == 0 {
			f := newFinding(StatusError, "Something that the consumers share is saturated. %s", DescribeRollout(g.Group, g.Scaling))
			f.advise(batchTheWrites, "")
			f.advise("To name the pool or the lock, diagnose again with a thread dump or the client's metrics.", "")
			f.avoid(noMoreConsumers)
			stepBack(g, f)
			return f
		}
		f := describeQueue(StatusError, g.SinkWaits[0])
		if g.ScalesOut() == measure.No {
			f.note("%s", DescribeRollout(g.Group, g.Scaling))
			stepBack(g, f)
		}
		return f
	})
}

const noMoreConsumers = "Do not add consumers or partitions: they would only lengthen the queue for the sink."

// stepBack undoes a scaling step that bought nothing.
func stepBack(g Group, f *Finding) {
	if r := g.Scaling; r.Before.Members < r.After.Members && r.After.Output.Value < measure.ClearlyMore*r.Before.Output.Value {
		f.note("The members were added %s.", g.When(r.From))
		f.number(ScaleTo, float64(r.Before.Members))
		f.advise(fmt.Sprintf("Scale back to %s: the others only add load.", words.Count(r.Before.Members, g.Kind.Live.Member)),
			"A rebalance.")
	}
}

// DescribeRollout says in a sentence what became of the members and of their throughput.
func DescribeRollout(g *measure.Group, r *measure.Rollout) string {
	before, after, member := r.Before.Output, r.After.Output, g.Kind.Live.Member
	members := fmt.Sprintf("%s became %d", words.Count(r.Before.Members, member), r.After.Members)
	if r.Before.Members == r.After.Members {
		members = "A deploy replaced " + words.Count(r.After.Members, member)
	}
	switch {
	case !before.Known || !after.Known:
		return members + "."
	case before.Exceeds(after) == measure.Maybe:
		return fmt.Sprintf("%s, and throughput stayed at %s.", members, words.Rate(after.Value))
	}
	return fmt.Sprintf("%s, and throughput went from %s to %s.", members, words.Number(before.Value), words.Rate(after.Value))
}

func describeQueue(status Status, w observation.SinkWait) *Finding {
	who := words.Count(w.Waiting, "thread")
	if w.Handlers > 0 {
		who = fmt.Sprintf("%d of %s", w.Waiting, words.Count(w.Handlers, "handler"))
	}
	if w.Kind == observation.WaitLock {
		f := newFinding(status, "The handlers take turns at one lock: %s waited for it.", who)
		f.advise("Move the slow work out from under that lock, or give each consumer its own.", "")
		f.advise(batchTheWrites, "")
		f.avoid("Do not add consumer threads: they would wait for the same lock.")
		return f
	}
	pool := strings.Join(strings.Fields("the "+quote.Text(w.Name)+" pool"), " ")
	if w.Pool != "" {
		pool += " " + quote.Name(w.Pool)
	}
	f := newFinding(status, "The handlers have exhausted %s: %s waited for a connection.", pool, who)
	action, size := "Enlarge "+pool, " to one connection for each consumer thread in the process"
	if w.Setting != "" {
		action = "Raise " + w.Setting
	}
	if w.Size > 0 {
		f.note("The pool has %s, all in use.", words.Count(w.Size, "connection"))
		f.number("pool_size", float64(w.Size))
		size = fmt.Sprintf(" from %d to at least %d", w.Size, max(w.Handlers, w.Size+w.Waiting))
	} else if w.Handlers > 0 {
		size = fmt.Sprintf(" to at least %d, one for each consumer thread in the process", w.Handlers)
	}
	f.advise(action+size+".", "More connections to the sink from every instance: check its own limit.")
	f.advise("If the sink is itself at its limit, batch the writes or scale it.", "")
	f.avoid(noMoreConsumers)
	return f
}
