package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/words"
)

var scheduledConsumer = Rule{
	Code:     "scheduled-consumer",
	Signal:   "Members join, drain the backlog and leave cleanly, again and again, and the next run is not overdue.",
	Unlike:   "A crash loop, whose members leave a backlog or time out; a service that ran once and was stopped.",
	Explains: slices.Concat(codes("poison-record", "rebalance-storm", "no-consumers", "rebalance-blocked", "eager-rebalancing"), Symptoms),
	Rivals: []Rival{{
		Cause: "It was started and stopped twice by hand.", Check: schedulerCheck, Codes: codes("no-consumers"),
		RuledOut: func(g Group) bool { return g.Schedule.Runs > 2 },
	}, {
		Cause: "It fails once it has caught up, and is restarted after a delay.", Check: "See whether it exits with 0.",
		Codes:    codes("rebalance-storm"),
		RuledOut: func(g Group) bool { return g.Schedule.Absence > measure.LongestBackOff },
	}},
	Check: checkScheduledConsumer,
}

const (
	schedulerCheck = "See whether a scheduler or an autoscaler starts it."
	// overdue is how many times its longest absence a job must stay away to have stopped.
	overdue = 1.44
)

// job is nil unless the members run as one, and the next run is not overdue.
func (g Group) job() *measure.Schedule {
	if s := g.Schedule; s != nil && s.IsJob && !s.MayBeRestarts && g.Known.EachCommit && s.Since <= overdue*s.Absence {
		return s
	}
	return nil
}

// NextRunIn is how long to wait for a job of which the history holds only one run, as it does of an hourly one, or zero.
func (g Group) NextRunIn() float64 {
	if s := g.job(); s != nil && s.Runs == 1 && s.Since > 0 && s.Run <= s.Absence {
		return min(max(0, s.Absence-s.Since)+measure.RestartTime, measure.LookBack)
	}
	return 0
}

func checkScheduledConsumer(g Group) Answer {
	if wait := g.NextRunIn(); wait > 0 {
		return undecided(schedulerCheck, wait)
	}
	// One stop and one start of a service are no schedule.
	s := g.job()
	if s == nil || s.Runs < 2 || s.Runs == 2 && s.Since == 0 && s.Run > measure.RestartTime {
		return ruledOut
	}
	f := newFinding(StatusOK, "It runs as a job that joins, drains the backlog and leaves, so lag between two runs is normal.")
	f.note("It ran %s for about %s each, with up to %s between two runs.", words.Count(s.Runs, "time"), Span(s.Run), Span(s.Absence))
	f.number("runs", float64(s.Runs))
	f.number("absence_seconds", s.Absence)
	f.advise("Change nothing. Alert when a record waits longer than the gap between runs.", "")
	return holds(f)
}
