package rule

import (
	"cmp"
	"context"
	"slices"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/observation"
)

// A Glance is how much attention a group needs, from whatever an Observation holds.
type Glance struct {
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

// GlanceAt diagnoses the group if it can. One snapshot shows only what is worth a diagnosis.
func GlanceAt(ctx context.Context, o *observation.Observation) Glance {
	q := newInquiry(o)
	g := Glance{TotalLag: q.Lag.Total, Partial: q.Lag.Partial, Unknown: q.Lag.Unknown, backlog: model.Backlog(q.Read)}
	if o.History.Source == observation.FromOffsetsLog {
		if d, err := q.diagnose(ctx); err == nil {
			if g.judge(d); g.Status != StatusUnknown {
				return g
			}
		}
	}
	waits := slices.ContainsFunc(q.Read, func(p *model.Partition) bool { return p.Unread() > model.Marker })
	switch fault, expiring := q.firstOf(dataExpired, coordinatorUnavailable, partitionOffline, commitPastEnd), slices.IndexFunc(q.Read, q.aboutToExpire); {
	case fault != nil && fault.Code == dataExpired.Code:
		g.urgency, g.Code, g.Concern = losingData, fault.Code, fault.Message
	case expiring >= 0:
		g.urgency, g.Concern = losingData, "Unread records are near the end of their retention."
		g.secondsLeft = q.KeptFor(q.Read[expiring]) - q.Read[expiring].WaitedAtLeast()
	case fault != nil:
		g.urgency, g.Code, g.Concern = failing, fault.Code, fault.Message
	case o.Group.State == observation.Empty && waits:
		g.urgency, g.Concern = suspect, "Records wait, and it has no members."
	case o.Group.State != observation.Stable && o.Group.State != observation.Empty:
		g.urgency, g.Concern = suspect, "It is rebalancing."
	case q.LagIsPartial() && o.Group.ReadsTopics() || o.Lacks(observation.PartMembers):
		g.urgency, g.Concern = unclear, "Part of it cannot be seen."
	case waits || o.Group.State == observation.Empty:
		g.urgency = unjudged
	}
	return g
}

func (g *Glance) judge(d Diagnosis) {
	if g.Status = d.Status; d.Status == StatusOK || d.Status == StatusUnknown {
		return
	}
	first := d.Findings[0]
	g.Code, g.Concern, g.urgency = first.Code, first.Message, failing
	if d.Status == StatusWarn {
		g.urgency = atRisk
	}
	if slices.Contains([]string{dataExpired.Code, retentionRisk.Code, offsetsSkipped.Code}, first.Code) {
		g.urgency, g.secondsLeft = losingData, first.Numbers["seconds_left"]
	}
}

func (q *inquiry) aboutToExpire(p *model.Partition) bool {
	kept := q.KeptFor(p)
	return kept > 0 && p.Committed != nil && p.Unread() > model.Marker && p.WaitedAtLeast() >= observation.NearlyExpired*kept
}

// Compare puts the group that needs attention most first.
func (g Glance) Compare(other Glance) int {
	return cmp.Or(cmp.Compare(other.urgency, g.urgency), cmp.Compare(g.secondsLeft, other.secondsLeft), cmp.Compare(other.backlog, g.backlog))
}
