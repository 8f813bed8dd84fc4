package triage

import (
	"slices"
	"strings"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
)

// An Activity says whether anyone still runs a group.
type Activity int

// The activities. All but the first are of groups with no members.
const (
	// Live has members, or is in the empty half of a storm, or commits without any.
	Live Activity = iota
	// Stopped was live within a day, or is not known not to have been.
	Stopped
	// Idle has topics that take no input, and no backlog that a member left.
	Idle
	// Abandoned has read no record of the last day.
	Abandoned
	// Leftover was made by one run of a tool of Kafka's.
	Leftover
)

// toolPrefixes begin the ids that kafka-console-consumer and kafka-consumer-perf-test make up for each run.
var toolPrefixes = []string{"console-consumer-", "perf-consumer-"}

// isEmpty reports whether the group has no members, and nothing shows that they keep coming back or that it needs none.
func (g group) isEmpty() bool {
	return g.State == observation.Empty && !g.Lacks(observation.PartMembers) && !g.Manual && g.Storm == nil
}

// rankEmpty puts a group with no members below every live fault, unless it stopped lately and its input goes on.
func (g group) rankEmpty(c *Case) {
	still, known := g.Idle()
	waits, hadMembers := g.LongestWaiting() != nil, g.ProtocolType != ""
	if waits && c.Code == "" && c.urgency < failing && c.Status != rule.StatusOK {
		c.Concern = g.describeEmpty(known)
	}
	switch c.Activity = Stopped; {
	case slices.ContainsFunc(toolPrefixes, func(prefix string) bool { return strings.HasPrefix(g.ID, prefix) }):
		c.lower(Leftover, abandoned)
	case c.Status == rule.StatusOK: // a job between two runs
	case known && still >= measure.LongGone:
		c.lower(Abandoned, abandoned)
	case known && !g.TakesInput() && c.urgency != losingData && (!waits || !hadMembers):
		c.lower(Idle, idle)
	case !known || !g.TakesInput() || still >= measure.LookBack:
		c.lower(Stopped, stopped)
	default:
		g.rankJustStopped(c, hadMembers && waits)
	}
}

// rankJustStopped is for a group whose input goes on. leftBacklog is true where it had members, and records wait.
func (g group) rankJustStopped(c *Case, leftBacklog bool) {
	switch {
	case c.urgency == losingData:
	case c.Code != "" && c.urgency == failing || g.longestWait() >= measure.LongestCommitInterval:
		c.urgency, c.waited = outage, 0
	case leftBacklog:
		c.urgency = suspect
	case !c.diagnosed(): // a job that assigns partitions itself looks the same between two commits
		c.lower(Stopped, betweenCommits)
	}
}

func (c *Case) lower(s Activity, to urgency) {
	if to == stopped && c.urgency == losingData {
		to = stoppedLosingData
	}
	if c.Activity, c.urgency, c.secondsLeft, c.waited = s, to, 0, 0; c.Code == "" && to < stopped {
		c.Concern = ""
	}
}

func (g group) describeEmpty(dated bool) string {
	text := "Records wait, and it has no members."
	if waited := g.longestWait(); waited >= measure.RestartTime {
		text = "It has no members, and records have waited at least " + rule.Span(waited) + "."
	}
	switch {
	case !dated:
		return text
	case g.TakesInput():
		return text + " Input goes on."
	}
	return text + " Its topics take no input now."
}
