package diagnose

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const scheduled = "scheduled-consumer"

// conclude gives the status. The measures set it whatever the cause, and a finding can only raise it. With neither, a group
// is OK only where no rule is open, every member was seen to cope, and no storm can hide in the time that is not known.
func (v *Verdict) conclude(g rule.Group) {
	measured, fact := v.measuredStatus(g)
	v.Status = slices.MaxFunc(append(list.Map(v.Findings, func(f rule.Finding) rule.Status { return f.Status }), measured),
		rule.Status.Compare)
	v.doubt = v.whyNotOK(g)
	unproven := g.PollInterval - g.Known.MembersFor
	if v.doubt == "" && unproven > 0 && v.Finding(scheduled) == nil {
		v.doubt, v.wait, v.KeepsUp = shortHistory(g), unproven, v.Status == rule.StatusOK
	}
	if v.KeepsUp {
		v.Candidates = []Candidate{{"rebalance-storm", "See whether the members stay the same for one max.poll.interval.ms."}}
	}
	if v.wait = callAgain(v.wait); v.Status == rule.StatusOK && v.doubt != "" {
		v.Status = rule.StatusUnknown
	}
	if v.Status == rule.StatusOK {
		v.Candidates = nil
	}
	if len(v.Faults()) == 0 && v.Status != rule.StatusOK && !v.Observation.Past {
		v.CallAgainSeconds = int64(v.wait)
	}
	v.watchBacklog(g)
	v.summarise(g, fact)
}

// measuredStatus is OK where the measures alone show nothing bad. Otherwise it comes with the fact that sets it.
func (v *Verdict) measuredStatus(g rule.Group) (_ rule.Status, fact string) {
	growing := measure.WithTrend(g.Working, measure.Grows)
	switch {
	case v.Finding(scheduled) != nil || g.NextRunIn() > 0: // a job's lag grows between two runs
	case v.Finding("commits-stopped") != nil: // its commits are checkpoints, and say nothing of its work
	case g.HaltedFor > 0 && g.Lag.Total != nil:
		return rule.StatusStop, fmt.Sprintf("Nothing has been consumed for %s, while records wait.", rule.Span(g.HaltedFor))
	case len(growing) > 0 && g.Known.EachCommit && !g.Known.WatchOnly:
		return rule.StatusError, fmt.Sprintf("It is falling behind on %s: input there is %s and %s are committed.",
			rule.Partitions(measure.PartitionsIn(growing)), words.Rate(measure.Demand(growing).Value), words.Rate(measure.Capacity(growing).Value))
	}
	return rule.StatusOK, ""
}

// watchBacklog asks for a watch where a few more commits, or a look at the input, could settle a backlog that no fault explains.
func (v *Verdict) watchBacklog(g rule.Group) {
	faults := v.Faults()
	if len(faults) == 0 || faults[0].Confidence == Likely && g.Storm == nil && len(g.Shortfalls) > 0 {
		v.watch(g.Input.Unconfirmed)
	}
	settlesSoon := func(a *measure.Assignment) bool {
		return g.Known.WatchOnly ||
			a.Trend == measure.Unknown && (a.Interval < observation.LongWatch.Seconds() || a.DemandFrom > -measure.RestartTime)
	}
	if len(faults) == 0 && !g.Rebalancing && g.State != observation.Empty && list.Any(measure.Unhealthy(g.Behind), settlesSoon) {
		v.watch(rule.Longer)
	}
}

// whyNotOK is blank where nothing but a finding stands in the way.
func (v *Verdict) whyNotOK(g rule.Group) string {
	unsettled := measure.Waiting(measure.PartitionsIn(measure.Unhealthy(g.Behind)))
	switch {
	case len(g.Logged.Of(observation.LogNoAnswer)) > 0 &&
		len(g.Read)+len(g.Logged.Of(observation.LogSessionTimeout, observation.LogEvicted)) == 0:
		return "Look at the coordinator's broker and at the network to it: heartbeats went unanswered, and no member was removed for it."
	case g.State == observation.NotReady:
		return "It is NotReady, as a streams group is until the topics of its topology exist."
	case g.NoTrend != "" && !g.Rebalancing:
		return g.NoTrend
	case g.Lacks(observation.PartMembers) && g.Known.EachCommit, g.ReadsTopics() && g.LagIsPartial && len(unsettled) == 0 && !g.Rebalancing:
		return "There is too little data to judge it; the skipped checks say what is missing."
	case v.Finding(scheduled) != nil:
		return ""
	case g.State == observation.Empty && !g.Manual && g.ReadsTopics():
		return whyEmpty(g)
	case g.Rebalancing:
		return fmt.Sprintf("It is rebalancing (%s), which may be only a deploy.", quote.Text(g.State))
	}
	return v.whyUnsettled(g, unsettled)
}

func whyEmpty(g rule.Group) string {
	for _, d := range list.Last(g.Departures, 1) {
		if d.End == measure.PollTimeout {
			return fmt.Sprintf("The last member was removed %s, when a batch outlasted max.poll.interval.ms, and has not rejoined. "+
				"A thread dump shows whether it is slow or blocked.", g.When(d.Left))
		}
	}
	switch s := g.Schedule; {
	case g.NextRunIn() > 0:
		return fmt.Sprintf("It has no members now. After %s with none, it ran for %s and drained the backlog, as a scheduled job does.",
			rule.Span(s.Absence), rule.Span(s.Run))
	case g.Changed == measure.Never && measure.Advance(g.Read, g.Known.From, 0) > 0:
		return "It has no members, and its commits moved once: an operator's reset, or a job that assigns partitions itself."
	}
	return "It has no members now, and was not seen for long enough to tell why."
}

// whyUnsettled is for a group that has members, and is not rebalancing. unsettled are the partitions whose backlog is in doubt.
func (v *Verdict) whyUnsettled(g rule.Group, unsettled []*measure.Partition) string {
	switch {
	case g.Commits.Vanished:
		return "A backlog fell very fast from one look to the next. " +
			"A fast drain and skipped records look the same: look in the sink for one of them."
	case g.Unsettled && !g.Known.EachCommit:
		return "Its members changed, as they do in a deploy. " + g.LookAgain(measure.DefaultPollInterval)
	case len(unsettled) > 0:
		return describeBacklog(g, unsettled)
	case len(v.open) > 0:
		return "There is not enough data yet to rule out a fault."
	case g.Lag.Total != nil:
		return ""
	case g.ReadsTopics() && g.Known.EachCommit && (g.Changed > -measure.RestartTime || g.Lacks(observation.PartTopics)):
		return "It has no commit: it is new, or its topics were deleted and created again, which deletes their commits."
	case g.Lag.Uncommitted > 0:
		return "It has no commit yet, so its lag cannot be told."
	}
	return ""
}

func describeBacklog(g rule.Group, parts []*measure.Partition) string {
	behind, names := measure.Unhealthy(g.Behind), rule.Partitions(parts)
	frozen := list.Filter(parts, func(p *measure.Partition) bool { return p.LastMove <= g.Known.From })
	switch capacity := measure.Capacity(behind); {
	case len(frozen) > 0 && g.Known.From < 0:
		return fmt.Sprintf("No committed offset has advanced on %s %s. The cause may be a stall, a long batch or infrequent commits.",
			rule.Partitions(frozen), g.Lasting(-g.Known.From))
	case capacity.Known && !list.Any(behind, func(a *measure.Assignment) bool { return a.Overdue }):
		return fmt.Sprintf("On %s, input is %s and %s are committed. That is not yet enough data to confirm a trend.",
			names, g.Rate(measure.Demand(behind).Value), g.Rate(capacity.Value))
	}
	return fmt.Sprintf("Too few commits were seen on %s to tell a long batch from a stall.", names)
}

// shortHistory says why a group that keeps up may be between two rounds of a storm.
func shortHistory(g rule.Group) string {
	known := "Only " + rule.Span(g.Known.MembersFor) + " of its membership is known"
	if g.Known.MembersFor < 1 {
		known = "Its members are known for no length of time"
	}
	if at, changed := g.ChangedInPause(); changed {
		return "Its members changed " + g.When(at) + ". A deploy does that once, and a storm again and again."
	}
	if steady := min(g.Known.CountedFor, g.StableFor); steady > g.PollInterval {
		return "Its number of members has not changed for " + rule.Span(steady) +
			", but a member that is replaced between two scrapes would not show."
	}
	return known + ", so rebalances that come minutes apart would not show."
}
