package diagnose

import (
	"cmp"
	"slices"
	"time"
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

// nearlyExpired is the share of the retention after which unread records are about to go.
const nearlyExpired = 0.75

// ExpiryTime is the time before which a topic's records are about to be deleted. It is zero if age deletes none.
func (t Topic) ExpiryTime(now time.Time) time.Time {
	if t.Retention == 0 {
		return time.Time{}
	}
	return now.Add(-time.Duration(nearlyExpired * float64(t.Retention)))
}

// Glance diagnoses the group if it can. One look shows only what is worth a diagnosis.
func (o *Observation) Glance() Glance {
	f := newFacts(o)
	g := Glance{TotalLag: f.lag.Total, Partial: f.lag.Partial, Unknown: f.lag.Unknown, backlog: backlog(f.read)}
	if o.History.Source == FromOffsetsLog {
		if g.judge(Diagnose(o)); g.Status != StatusUnknown {
			return g
		}
	}
	switch fault := f.firstOf(dataExpired, coordinatorUnavailable, partitionOffline, commitPastEnd); {
	case fault != nil && fault.Code == dataExpired.code:
		g.urgency, g.Code, g.Concern = losingData, fault.Code, fault.Message
	case slices.ContainsFunc(f.read, f.aboutToExpire):
		p := f.read[slices.IndexFunc(f.read, f.aboutToExpire)]
		g.urgency, g.Concern = losingData, "Unread records are near the end of their retention."
		g.secondsLeft = (f.keptFor(p) - f.waitedAtLeast(p)).Seconds()
	case fault != nil:
		g.urgency, g.Code, g.Concern = failing, fault.Code, fault.Message
	case o.Group.State == Empty && f.recordsWait():
		g.urgency, g.Concern = suspect, "Records wait, and it has no members."
	case o.Group.State != Stable && o.Group.State != Empty:
		g.urgency, g.Concern = suspect, "It is rebalancing."
	case f.lagIsPartial() && o.Group.ReadsTopics() || o.Lacks(PartMembers):
		g.urgency, g.Concern = unclear, "Part of it cannot be seen."
	case f.recordsWait() || o.Group.State == Empty:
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
	if slices.Contains([]string{dataExpired.code, retentionRisk.code, offsetsSkipped.code}, first.Code) {
		g.urgency, g.secondsLeft = losingData, first.Numbers["seconds_left"]
	}
}

func (f *facts) aboutToExpire(p *Partition) bool {
	kept := f.keptFor(p)
	return kept > 0 && p.waiting() > lagThatNeverClears && float64(f.waitedAtLeast(p)) >= nearlyExpired*float64(kept)
}

// Compare puts the group that needs attention most first.
func (g Glance) Compare(other Glance) int {
	return cmp.Or(cmp.Compare(other.urgency, g.urgency), cmp.Compare(g.secondsLeft, other.secondsLeft), cmp.Compare(other.backlog, g.backlog))
}
