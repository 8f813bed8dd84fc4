package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

var commitsStopped = Rule{
	Code:     "commits-stopped",
	Signal:   "The regular commits of a group with no members, as a job that assigns partitions itself makes them, have ceased.",
	Unlike:   "A checkpoint that is slow under back pressure; offsets that an operator set for a service that has not started.",
	Explains: slices.Concat(codes("no-consumers"), Symptoms),
	Cure:     "See whether the job runs, and why its checkpoints do not complete.",
	Rivals: []Rival{{
		Cause: "One checkpoint is only slow, and will complete.", Check: "See the checkpoint that is in progress, and the job's back pressure.",
		Codes:    codes(Healthy, "too-few-consumers"),
		RuledOut: func(g Group) bool { return observation.ValueOf(g.Checkpoints).Silence > measure.CheckpointTimeout },
	}, {
		Cause: "An operator or a mirror set the offsets, for a service that has not started.", Check: "See what uses this group id.",
		Codes:    codes("no-consumers"),
		RuledOut: func(g Group) bool { return g.Checkpoints != nil },
	}},
	Check: checkCommitsStopped,
}

const checkTheJob = "See whether the job runs, and whether its checkpoints complete: in Flink, on the job's Checkpoints page. " +
	"If they fail, mend what their exception names, such as the checkpoint storage or an operator under back pressure."

func checkCommitsStopped(g Group) Answer {
	c := g.Checkpoints
	switch {
	case c == nil && g.mayBeAStoppedJob():
		f := commitsHaveStopped()
		f.note("The group has never had members, and the first record after its commits has waited %s.", Span(measure.LongestWait(g.Read)))
		return holds(f).watching(g.shortLook())
	case c == nil || g.Manual && c.Silence < max(measure.ShortestFault, commitsToTell*c.Interval):
		return ruledOut
	case g.Manual:
		return undecided("A checkpoint is overdue, as it may be under back pressure. See whether it completes.", c.Limit-c.Silence)
	}
	f := commitsHaveStopped()
	if len(measure.Waiting(g.Read)) == 0 {
		f.Status = StatusWarn
	}
	f.note("The group has no members. It committed every %s, and last did %s.", Span(c.Interval), g.When(-c.Silence))
	f.number("idle_seconds", g.Figure(c.Silence))
	return holds(f)
}

// mayBeAStoppedJob reports whether a group that never had members has read part of topics that take input,
// at a time that the history does not reach.
func (g Group) mayBeAStoppedJob() bool {
	partRead := list.Any(measure.Waiting(g.Read), func(p *measure.Partition) bool {
		return p.Position > p.Log.Start && p.Waited.Low > measure.LongestCommitInterval
	})
	return g.State == observation.Empty && g.Known.EachCommit && emptied(g).neverJoined && !g.Manual && partRead &&
		measure.LastCommit(g.Read) < g.Known.From && g.Total.Demand.Value > 0
}

func commitsHaveStopped() *Finding {
	f := newFinding(StatusError, "A job that assigns partitions itself has stopped committing. It is down, or its checkpoints fail: "+
		"it commits only when one completes, and may still be processing records.")
	f.advise(checkTheJob, "")
	f.avoid("Do not restart a job that runs before its checkpoints work: it would go back to the last one that completed.", neverReset)
	return f
}
