package rule

import (
	"math"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/text/words"
)

const slowerThanInput growthCause = "slow-processing"

var slowProcessing = Rule{
	Code:   string(slowerThanInput),
	Signal: "The floor of the lag climbs, and more consumers would not help, since each busy partition has its own.",
	Unlike: "A deploy that made them slower; handlers that queue for a pool or a lock; a fetch quota.",
	Rivals: slowerThanInput.withCommonRivals(smallFetches, Rival{
		Cause: "The handlers queue for a connection pool or a lock.", Codes: codes("sink-saturated"),
		Check: "Diagnose again with a thread dump.", RuledOut: func(g Group) bool { return len(g.Threads) > 0 },
	}, throttled),
	Check: checkSlowProcessing,
}

func checkSlowProcessing(g Group) Answer {
	if len(g.Shortfalls) == 0 {
		return mayFallShort(g, false)
	}
	return slowerThanInput.checkGrowingLag(g, func(all []measure.Shortfall) *Finding {
		s := all[0]
		f := newFinding(StatusError, "Processing is slower than the input. Adding consumers alone would not help.")
		workers := len(all)
		if g.Kind.Live.Reads == clients.SideBySide {
			workers = len(measure.PartitionsIn(assignmentsOf(all)))
		}
		target := "Make each record cheaper to process"
		if ms := g.Figure(1000 * float64(workers) / measure.Capacity(assignmentsOf(all)).Value); !math.IsNaN(ms) {
			needed := ms * measure.PlannedLoad * s.Capacity.Value / s.Demand.Value
			f.note("A record takes about %s ms.", words.Number(ms))
			f.number("ms_per_record", ms)
			f.number("ms_per_record_needed", needed)
			target += ", down to " + words.Number(needed) + " ms"
		}
		blameFetches(g, f)
		f.advise(target+". If the handler waits on the sink, batch the writes or scale the sink. If it uses the CPU, profile it.", "")
		switch {
		case s.Owner == nil:
			f.Message = "The job reads its partitions more slowly than they are written."
		case g.Kind.Live.Reads == clients.SideBySide:
			f.note("This client works on each partition in a goroutine of its own, so more members would add only processors.")
		default:
			f.note("Every partition with input has a consumer of its own.")
			if total, count := needed(g, f); total.Low > s.Fed {
				f.advise("Only if the consumers are CPU-bound, add partitions and consumers. The input needs "+count+".", partitionCost)
			}
		}
		if noteQuotas(g, f); !g.Manual {
			f.avoid("Do not add consumers alone: they would sit idle, or press harder on the sink.")
		}
		return f
	})
}
