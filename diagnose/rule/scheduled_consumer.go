package rule

import (
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var scheduledConsumer = Rule{
	Code:     "scheduled-consumer",
	Signal:   "Members join, drain the backlog and leave cleanly, again and again, and the next run is not overdue.",
	Unlike:   "A crash loop, whose members leave a backlog or time out; a service that ran once and was stopped.",
	Measures: []Measure{memberLifetime, lagFloor},
	Explains: slices.Concat([]string{"poison-record", "rebalance-storm", "no-consumers", "rebalance-blocked", "eager-rebalancing"}, symptoms),
	check:    checkScheduledConsumer,
}

// overdue is how many times its longest absence a job must stay away to have stopped.
const overdue = model.ClearlyMore * model.ClearlyMore

// nextRunIn is how long to wait for a job of which the history holds only one run, as it does of an hourly one, or zero.
func (q *inquiry) nextRunIn() float64 {
	s, found := q.Schedule()
	if !found || q.Snapshots || s.Runs != 1 || s.Since == 0 || s.Run > s.Absence || s.Since > overdue*s.Absence {
		return 0
	}
	return min(max(0, s.Absence-s.Since)+model.Restart, observation.LogLookBack.Seconds())
}

func checkScheduledConsumer(q *inquiry) answer {
	s, found := q.Schedule()
	if wait := q.nextRunIn(); wait > 0 {
		return open("See whether a scheduler or an autoscaler starts it.", wait)
	}
	// One stop and one start of a service are no schedule.
	if !found || s.Runs < 2 || s.Runs == 2 && s.Since == 0 && s.Run > model.Restart || q.Snapshots || s.Since > overdue*s.Absence {
		return ruledOut
	}
	f := newFinding(StatusOK, "It runs as a job that joins, drains the backlog and leaves, so lag between two runs is normal.")
	f.note("It ran %s for about %s each, with up to %s between two runs.", words.Count(s.Runs, "time"), span(s.Run), span(s.Absence))
	f.number("runs", float64(s.Runs))
	f.number("absence_seconds", s.Absence)
	if s.Runs < model.Several {
		f.rival("It was started and stopped twice by hand.", "See whether a scheduler or an autoscaler starts it.", "no-consumers")
	}
	if s.Absence <= model.ClearlyMore*model.LongestBackOff {
		f.rival("It fails once it has caught up, and is restarted after a delay.", "See whether it exits with 0.", "rebalance-storm")
	}
	f.advise("Change nothing. Alert when a record waits longer than the gap between runs.", "")
	return holds(f)
}
