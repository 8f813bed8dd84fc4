package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
)

var offsetsRewound = Rule{
	Code:   "offsets-rewound",
	Signal: "A commit moved backwards, and has not regained its place.",
	Unlike: "A spike in traffic; a late commit of one batch, which is soon overtaken.",
	Cure:   "Find what moved the commits.",
	Rivals: []Rival{{
		Cause:    "The newest sample was given first.",
		Check:    "Give them oldest first, or with their times.",
		Codes:    codes(Healthy),
		RuledOut: func(g Group) bool { return g.AtLeast(-g.Known.From) > 0 },
	}},
	Check: checkOffsetsRewound,
}

func checkOffsetsRewound(g Group) Answer {
	jumps := g.Commits.Rewinds
	if len(jumps) == 0 {
		return ruledOut
	}
	f := newFinding(StatusWarn, "Committed offsets were moved backwards, so the lag is records that are being processed a second time.")
	for _, j := range firstFew(jumps) {
		f.note("On %s the committed offset fell from %d to %d %s.", nameOf(j.Partition), j.From, j.To, g.When(j.At))
	}
	f.number("records_to_repeat", float64(list.Sum(jumps, func(j measure.Jump) int64 { return j.From - j.Partition.Position })))
	f.advise("Find the cause: an offset reset, a seek() in the code, or auto.offset.reset=earliest. "+
		"If it is a replay on purpose, let it run. If not, stop the service unless it can bear duplicates.", "")
	f.avoid("Do not add capacity for good: the input has not grown.",
		"Do not reset to latest: it skips every record after the old committed offset.")
	return holds(f)
}
