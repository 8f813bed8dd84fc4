package rule

import (
	"cmp"
	"context"
	"slices"

	"kafkalag/internal/analysis/model"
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
	backlog     int64
}

type urgency int

const (
	calm urgency = iota
	unjudged
	unclear
	atRisk
	suspect
	failing
	losingData
)

// PriorityOf diagnoses the group if it can. One snapshot shows only what is worth a diagnosis.
func PriorityOf(ctx context.Context, o *observation.Observation) Priority {
	q := newInquiry(o)
	rank := Priority{TotalLag: q.Lag.Total, Partial: q.Lag.Partial, Unknown: q.Lag.Unknown, backlog: model.Backlog(q.Read)}
	if o.History.Source == observation.FromOffsetsLog {
		if d, err := q.diagnose(ctx); err == nil {
			if rank.judge(d); rank.Status != StatusUnknown {
				return rank
			}
		}
	}
	waits := slices.ContainsFunc(q.Read, func(p *model.Partition) bool { return p.Unread() > model.Marker })
	switch fault, expiring := q.firstOf(dataExpired, coordinatorUnavailable, partitionOffline, commitPastEnd), slices.IndexFunc(q.Read, q.aboutToExpire); {
	case fault != nil && fault.Code == dataExpired.Code:
		rank.urgency, rank.Code, rank.Concern = losingData, fault.Code, fault.Message
	case expiring >= 0:
		rank.urgency, rank.Concern = losingData, "Unread records are near the end of their retention."
		rank.secondsLeft = q.KeptFor(q.Read[expiring]) - q.Read[expiring].WaitedAtLeast()
	case fault != nil:
		rank.urgency, rank.Code, rank.Concern = failing, fault.Code, fault.Message
	case o.Group.State == observation.Empty && waits:
		rank.urgency, rank.Concern = suspect, "Records wait, and it has no members."
	case o.Group.State != observation.Stable && o.Group.State != observation.Empty:
		rank.urgency, rank.Concern = suspect, "It is rebalancing."
	case q.LagIsPartial() && o.Group.ReadsTopics() || o.Lacks(observation.PartMembers):
		rank.urgency, rank.Concern = unclear, "Part of it cannot be seen."
	case waits || o.Group.State == observation.Empty:
		rank.urgency = unjudged
	}
	return rank
}

func (rank *Priority) judge(d Diagnosis) {
	if rank.Status = d.Status; d.Status == StatusOK || d.Status == StatusUnknown {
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
	return cmp.Or(cmp.Compare(other.urgency, rank.urgency), cmp.Compare(rank.secondsLeft, other.secondsLeft), cmp.Compare(other.backlog, rank.backlog))
}
