package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

var catchingUp = Rule{
	Code:   "catching-up",
	Signal: "Every member with a backlog commits more than its input, averaged over whole cycles.",
	Unlike: "The fall after each burst, where the troughs keep rising; a total that falls while one member's backlog stands still.",
	Rivals: []Rival{{
		Cause:    "Input comes in bursts, and the next one arrives before this backlog is gone.",
		Check:    "Look again after the next burst. If the lag between bursts has risen, the group is not catching up.",
		Codes:    slices.Concat(capacityCodes, codes("rebalance-storm", "offsets-rewound", "offsets-skipped", "poll-interval-risk")),
		RuledOut: func(g Group) bool { return g.Known.EachCommit },
	}},
	Check: checkCatchingUp,
}

func checkCatchingUp(g Group) Answer {
	seconds, drains := g.DrainSeconds()
	if !drains || g.State == observation.Empty && !g.Manual {
		return ruledOut
	}
	draining := measure.WithTrend(g.Behind, measure.Drains)
	in, out := measure.Demand(draining).Value, measure.Capacity(draining).Value
	f := newFinding(StatusOK, "The backlog is draining, and will be gone in about %s at these rates.", g.Forecast(seconds))
	f.note("Where there is a backlog, %s are committed and input is %s.", g.Rate(out), g.Rate(in))
	f.number("out_per_second", g.Figure(out))
	f.number("in_per_second", g.Figure(in))
	f.number("drain_seconds", g.Figure(seconds))
	f.advise(g.Sprintf("Wait. If that is too long, %s shows how many consumers would drain it faster.", ref.TuneConsumer), "")
	f.avoid("Do not restart the consumers: a rebalance only interrupts them.", neverReset)
	return holds(f)
}
