package rule

import (
	"kafkalag/diagnose/model"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var slowProcessing = Rule{
	Code:     "slow-processing",
	Signal:   "The floor of the lag climbs, and more consumers would not help: each busy partition has its own, or adding members did not raise the total.",
	Unlike:   "A sink that has become slower and is not saturated, which more consumers cure; a fetch quota.",
	Measures: []Measure{lagFloor, demand, capacity},
	check:    checkSlowProcessing,
}

func checkSlowProcessing(q *inquiry) answer {
	if len(q.allShortfalls()) == 0 {
		return q.mayFallShort(false)
	}
	return q.judgeShortfalls("slow-processing", func(all []shortfall) *Finding {
		s := all[0]
		f := newFinding(StatusError, "Processing is slower than the input. Adding consumers alone would not help.")
		if each := model.Capacity(s.short).Value / float64(len(s.short)); q.Timed {
			f.note("A record takes about %s ms.", words.Number(1000/each))
			f.number("ms_per_record", 1000/each)
		}
		f.rival("Fetch or poll settings so low that they cap throughput.", q.Sprintf("%s checks the service's config file.", ref.TuneConsumer))
		f.advise("Look at the consumers' CPU and the sink's latency. If they are waiting on the sink, batch the writes or scale the sink.", "")
		switch up := s.saturated; {
		case up != nil:
			f.note("Each member's rate has fallen since the group grew from %s %s: together they commit %s, against %s before. Something that they share is saturated.",
				words.Count(up.Members, "member"), q.when(up.At), words.Rate(up.After), words.Rate(up.Before))
		case s.short[0].Owner == nil:
			f.Message = "The job reads its partitions more slowly than they are written."
		default:
			f.note("Every partition with input has a consumer of its own.")
			if needed, count := q.needed(f); needed.Low > s.fed {
				f.advise("Only if the consumers are CPU-bound, add partitions and consumers. The input needs "+count+".", partitionCost)
			}
		}
		if q.noteQuotas(f); !q.Manual {
			f.avoid("Do not add consumers alone: they would sit idle, or press harder on the sink.")
		}
		return f
	})
}
