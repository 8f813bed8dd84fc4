package rule

import (
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var catchingUp = Rule{
	Code:     "catching-up",
	Signal:   "Every member with a backlog commits more than its input, averaged over whole cycles.",
	Unlike:   "The fall after each burst, where the troughs keep rising; a total that falls while one member's backlog stands still.",
	Measures: []Measure{lagFloor, demand, capacity},
	check:    checkCatchingUp,
}

func checkCatchingUp(q *inquiry) answer {
	seconds, drains := q.DrainSeconds()
	if !drains || q.Group.State == observation.Empty && !q.Manual {
		return ruledOut
	}
	draining := model.Filter(q.Behind(), func(a *model.Assignment) bool { return a.Trend == model.Drains })
	in, out := model.Demand(draining).Value, model.Capacity(draining).Value
	left := span(seconds)
	if !q.Timed {
		left = words.Number(seconds/-q.From) + " times the time between the pastes"
	}
	f := newFinding(StatusOK, "The backlog is draining, and will be gone in about %s at these rates.", left)
	f.note("Where there is a backlog, %s are committed and input is %s.", q.rate(out), q.rate(in))
	q.timed(f, "out_per_second", out)
	q.timed(f, "in_per_second", in)
	q.timed(f, "drain_seconds", seconds)
	if q.Snapshots {
		f.rival("Input comes in bursts, and the next one arrives before this backlog is gone.", "Paste again after the next burst. If the lag between bursts has risen, the group is not catching up.",
			slices.Concat(shortages, []string{"rebalance-storm", "offsets-rewound", "offsets-skipped", "poll-interval-risk"})...)
	}
	f.advise(q.Sprintf("Wait. If that is too long, %s shows how many consumers would drain it faster.", ref.TuneConsumer), "")
	f.avoid("Do not restart the consumers: a rebalance only interrupts them.", neverReset)
	return holds(f)
}
