package rule

import (
	"cmp"
	"context"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
)

// A Priority is how much attention a group needs, from whatever an Observation holds.
type Priority struct {
	TotalLag *int64
	Partial  bool
	Unknown  int
	// Status and Code are those of a diagnosis, where the Observation has a history.
	Status Status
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

// Those below unjudged, calm aside, are of groups with no members, so that a live fault comes first even where only a diagnosis would show it.
const (
	abandoned urgency = iota - 2
	idle
	calm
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
	Standing Standing
	// Topics are those that it reads.
	Topics []string
	signs
}

// Triage diagnoses the group if it can. One snapshot shows only what is worth a diagnosis.
func Triage(ctx context.Context, o *observation.Observation) Case {
	q := newInquiry(o)
	var d Diagnosis
	if q.Followed && !q.Sampled {
		d, _ = q.diagnose(ctx) // it has no status where ctx has ended
	}
	return q.triage(d)
}

// triage takes the zero Diagnosis for none.
func (q *inquiry) triage(d Diagnosis) Case {
	c := Case{
		Priority: Priority{TotalLag: q.Lag.Total, Partial: q.Lag.Partial, Unknown: q.Lag.Unknown, Status: d.Status, backlog: model.Backlog(q.Read)},
		Topics:   slices.Compact(model.Map(q.Read, func(p *model.Partition) string { return p.Topic })),
	}
	if c.diagnosed() {
		c.judge(d)
	} else {
		q.rankSnapshot(&c.Priority)
	}
	if q.deserted() {
		q.rankDeserted(&c)
	}
	c.signs = q.signsOf(c)
	return c
}

func (rank Priority) diagnosed() bool { return rank.Status != "" && rank.Status != StatusUnknown }

// NeedsAttention is false for a fault that nobody is waiting to have mended.
func (c Case) NeedsAttention() bool { return c.Concern != "" && c.urgency > calm }

// Calm reports whether nothing waits for the group, or it is known to be healthy.
func (c Case) Calm() bool { return c.urgency == calm }

// longestWait is the least time for which records have waited.
func (q *inquiry) longestWait() float64 {
	if p := q.LongestWaiting(); p != nil {
		return p.WaitedAtLeast()
	}
	return 0
}

func (q *inquiry) rankSnapshot(rank *Priority) {
	switch fault, expiring := q.firstOf(dataExpired, coordinatorUnavailable, partitionOffline, commitPastEnd), slices.IndexFunc(q.Read, q.aboutToExpire); {
	case fault != nil && fault.Code == dataExpired.Code:
		rank.urgency, rank.Code, rank.Concern = losingData, fault.Code, fault.Message
	case expiring >= 0:
		rank.urgency, rank.Concern = losingData, "Unread records are near the end of their retention."
		rank.secondsLeft = q.KeptFor(q.Read[expiring]) - q.Read[expiring].WaitedAtLeast()
	case fault != nil:
		rank.urgency, rank.Code, rank.Concern = failing, fault.Code, fault.Message
	case q.Group.State != observation.Stable && q.Group.State != observation.Empty:
		rank.urgency, rank.Concern = suspect, "It is rebalancing."
	case q.Lag.Total != nil && q.longestWait() >= model.LongestCommitInterval:
		rank.urgency, rank.Concern, rank.waited = late, "Records have waited at least "+span(q.longestWait())+".", q.longestWait()
	case q.LagIsPartial() && q.Group.ReadsTopics() || q.Lacks(observation.PartMembers):
		rank.urgency, rank.Concern = unclear, "Part of it cannot be seen."
	case q.LongestWaiting() != nil || q.Group.State == observation.Empty:
		rank.urgency, rank.waited = unjudged, q.longestWait()
	}
}

func (rank *Priority) judge(d Diagnosis) {
	if d.Status == StatusOK {
		return
	}
	first := d.Findings[0]
	rank.Code, rank.Concern, rank.urgency = first.Code, first.Message, failing
	if d.Status == StatusWarn {
		rank.urgency = atRisk
	}
	if slices.Contains([]string{dataExpired.Code, retentionRisk.Code, offsetsSkipped.Code}, first.Code) {
		rank.urgency, rank.secondsLeft = losingData, first.Numbers["seconds_left"]
	}
}

func (q *inquiry) aboutToExpire(p *model.Partition) bool {
	kept := q.KeptFor(p)
	return kept > 0 && p.Committed != nil && p.Unread() > model.Marker && p.WaitedAtLeast() >= observation.NearlyExpired*kept
}

// Compare puts the group that needs attention most first.
func (rank Priority) Compare(other Priority) int {
	return cmp.Or(cmp.Compare(other.urgency, rank.urgency), cmp.Compare(rank.secondsLeft, other.secondsLeft), cmp.Compare(other.waited, rank.waited), cmp.Compare(other.backlog, rank.backlog))
}
