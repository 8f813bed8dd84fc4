// Package triage ranks many groups by their verdicts, and finds the trouble that several share.
package triage

import (
	"cmp"
	"slices"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Priority is how much attention a group needs, from whatever an Observation holds.
type Priority struct {
	TotalLag *int64
	Partial  bool
	Unknown  int
	// Status and Code are those of a diagnosis, where the Observation has a history.
	Status rule.Status
	Code   string
	// Concern is blank where nothing stands out.
	Concern string

	urgency urgency
	// secondsLeft orders the groups that lose data. It is zero where that has happened.
	secondsLeft float64
	// waited orders the live groups that have no status.
	waited  float64
	backlog int64
}

type urgency int

// Those below unjudged, untroubled aside, are of groups with no members, so that a live fault comes first even
// where only a diagnosis would show it.
const (
	abandoned urgency = iota - 2
	idle
	untroubled
	betweenCommits
	stopped
	stoppedLosingData
	unjudged
	unclear
	late
	atRisk
	suspect
	outage
	failing
	losingData
)

// A Case is one group as a listing sees it.
type Case struct {
	Priority
	Activity Activity
	// Topics are those that it reads.
	Topics []string
	signs
}

// A group is the measures of one.
type group struct{ *measure.Group }

// Of ranks a group. It has the verdict's status only where that is final: where a diagnosis would read no more that could change it.
// The rest are ranked by what one snapshot shows.
func Of(v *diagnose.Verdict, final bool) Case {
	g := group{v.Group}
	c := Case{
		Priority: Priority{TotalLag: g.Lag.Total, Partial: g.Lag.Partial, Unknown: g.Lag.Unknown, backlog: measure.Backlog(g.Read)},
		Topics:   measure.TopicsOf(g.Read),
	}
	if final {
		c.Status = v.Status
	}
	if c.diagnosed() {
		c.judge(v)
	} else {
		g.rankSnapshot(&c.Priority, v)
	}
	if g.isEmpty() {
		g.rankEmpty(&c)
	}
	c.signs = g.signsOf(c)
	return c
}

func (rank Priority) diagnosed() bool { return rank.Status != "" && rank.Status != rule.StatusUnknown }

// NeedsAttention is false for a fault that nobody is waiting to have mended.
func (c Case) NeedsAttention() bool { return c.Concern != "" && c.urgency > untroubled }

// Untroubled reports whether nothing waits for the group, or it is known to be healthy.
func (c Case) Untroubled() bool { return c.urgency == untroubled }

// longestWait is the least time for which records have waited.
func (g group) longestWait() float64 {
	if p := g.LongestWaiting(); p != nil {
		return p.Waited.Low
	}
	return 0
}

// seenAtOnce are the faults that a snapshot shows as well as any history. They come first among the rules.
var seenAtOnce = []string{"coordinator-unavailable", "partition-offline", "data-expired", "commit-past-end"}

func (g group) rankSnapshot(rank *Priority, v *diagnose.Verdict) {
	faults := list.Filter(v.Faults(), func(f rule.Finding) bool { return slices.Contains(seenAtOnce, f.Code) })
	switch expiring := slices.IndexFunc(g.Read, aboutToExpire); {
	case v.Finding("data-expired") != nil:
		rank.urgency, rank.Code, rank.Concern = losingData, faults[0].Code, faults[0].Message
	case expiring >= 0:
		rank.urgency, rank.Concern = losingData, "Unread records are near the end of their retention."
		rank.secondsLeft = g.Read[expiring].KeptFor - g.Read[expiring].Waited.Low
	case len(faults) > 0:
		rank.urgency, rank.Code, rank.Concern = failing, faults[0].Code, faults[0].Message
	case g.State != observation.Stable && g.State != observation.Empty:
		rank.urgency, rank.Concern = suspect, "It is rebalancing."
	case g.Lag.Total != nil && g.longestWait() >= measure.LongestCommitInterval:
		rank.urgency, rank.Concern, rank.waited = late, "Records have waited at least "+rule.Span(g.longestWait())+".", g.longestWait()
	case g.LagIsPartial && g.ReadsTopics() || g.Lacks(observation.PartMembers):
		rank.urgency, rank.Concern = unclear, "Part of it cannot be seen."
	case g.LongestWaiting() != nil || g.State == observation.Empty:
		rank.urgency, rank.waited = unjudged, g.longestWait()
	}
}

func (rank *Priority) judge(v *diagnose.Verdict) {
	if v.Status == rule.StatusOK {
		return
	}
	if rank.Concern, rank.urgency = v.Headline, failing; v.Status == rule.StatusWarn {
		rank.urgency = atRisk
	}
	for _, first := range list.First(v.Faults(), 1) {
		rank.Code, rank.Concern = first.Code, first.Message
		if slices.Contains([]string{"data-expired", "retention-risk", "offsets-skipped"}, first.Code) {
			rank.urgency, rank.secondsLeft = losingData, first.Numbers["seconds_left"]
		}
	}
}

func aboutToExpire(p *measure.Partition) bool {
	return p.KeptFor > 0 && p.Committed != nil && p.Unread > measure.Marker && p.Waited.Low >= observation.NearlyExpired*p.KeptFor
}

// Compare puts the group that needs attention most first.
func (rank Priority) Compare(other Priority) int {
	return cmp.Or(cmp.Compare(other.urgency, rank.urgency), cmp.Compare(rank.secondsLeft, other.secondsLeft),
		cmp.Compare(other.waited, rank.waited), cmp.Compare(other.backlog, rank.backlog))
}
