package rule

import (
	"math"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/words"
)

const slowerThanInput growthCause = "slow-processing"

var slowProcessing = Rule{
	Code: string(slowerThanInput),
	Signal: "The floor of the lag climbs, and more consumers would not help: each busy partition has its own, " +
		"or adding members did not raise the total.",
	Unlike: "A sink that has become slower and is not saturated, which more consumers cure; a fetch quota.",
	Rivals: slowerThanInput.withCommonRivals(Rival{
		Cause: "Fetch or poll settings so low that they cap throughput.", Check: "Review the service's config file.",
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
		if ms := g.Figure(1000 * float64(len(all)) / measure.Capacity(assignmentsOf(all)).Value); !math.IsNaN(ms) {
			f.note("A record takes about %s ms.", words.Number(ms))
			f.number("ms_per_record", ms)
		}
		f.advise("Look at the consumers' CPU and the sink's latency. If they are waiting on the sink, batch the writes or scale the sink.", "")
		switch up := s.UselessScaleUp; {
		case up != nil:
			f.note("Each member's rate has fallen since the group grew from %s %s: together they commit %s, against %s before. "+
				"Something that they share is saturated.", words.Count(up.Members, "member"), g.When(up.At), g.Rate(up.After), g.Rate(up.Before))
		case s.Owner == nil:
			f.Message = "The job reads its partitions more slowly than they are written."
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
