package rule

import (
	"slices"
	"strings"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
)

// A Standing says whether anyone still runs a group.
type Standing int

// The standings. All but the first are of groups with no members.
const (
	// Live has members, or is in the empty half of a storm, or commits without any.
	Live Standing = iota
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

// deserted reports whether the group has no members, and nothing shows that they keep coming back or that it needs none.
func (q *inquiry) deserted() bool {
	if q.Group.State != observation.Empty || q.Lacks(observation.PartMembers) || q.Manual {
		return false
	}
	_, storm := q.Storm()
	return !storm
}

// rankDeserted puts a group with no members below every live fault, unless it stopped lately and its input goes on.
func (q *inquiry) rankDeserted(c *Case) {
	still, known := q.Idle()
	waits, hadMembers := q.LongestWaiting() != nil, q.Group.ProtocolType != ""
	lower := func(s Standing, to urgency) {
		if to == stopped && c.urgency == losingData {
			to = stoppedLosingData
		}
		if c.Standing, c.urgency, c.secondsLeft, c.waited = s, to, 0, 0; c.Code == "" && to < stopped {
			c.Concern = ""
		}
	}
	if waits && c.Code == "" && c.urgency < failing && c.Status != StatusOK {
		c.Concern = q.describeDesertion(known)
	}
	switch c.Standing = Stopped; {
	case slices.ContainsFunc(toolPrefixes, func(prefix string) bool { return strings.HasPrefix(q.Group.ID, prefix) }):
		lower(Leftover, abandoned)
	case c.Status == StatusOK: // a job between two runs
	case known && still >= model.LongGone:
		lower(Abandoned, abandoned)
	case known && !q.Busy() && c.urgency != losingData && (!waits || !hadMembers):
		lower(Idle, idle)
	case !known || !q.Busy() || still >= model.Lately:
		lower(Stopped, stopped)
	case c.urgency == losingData:
	case c.Code != "" && c.urgency == failing || q.longestWait() >= model.LongestCommitInterval:
		c.urgency, c.waited = outage, 0
	case hadMembers && waits:
		c.urgency = suspect
	case !c.diagnosed(): // a job that assigns partitions itself looks the same between two commits
		lower(Stopped, betweenCommits)
	}
}

func (q *inquiry) describeDesertion(dated bool) string {
	text := "Records wait, and it has no members."
	if waited := q.longestWait(); waited >= model.Restart {
		text = "It has no members, and records have waited at least " + span(waited) + "."
	}
	switch {
	case !dated:
		return text
	case q.Busy():
		return text + " Input goes on."
	}
	return text + " Its topics take no input now."
}
