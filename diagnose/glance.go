package diagnose

import (
	"cmp"
	"slices"
)

// A Glance is what one look says of a group: enough to rank it, not to name a cause.
type Glance struct {
	TotalLag *int64
	Unknown  int
	// Concern is blank where nothing stands out.
	Concern string

	urgency int
	backlog int64
}

// Glance needs no history.
func (o *Observation) Glance() Glance {
	f := newFacts(o)
	g := Glance{TotalLag: f.lag.Total, Unknown: f.lag.Unknown, backlog: backlog(f.read)}
	status, outOfRange := f.offsetsOutOfRange()
	waiting := slices.ContainsFunc(f.read, func(p *Partition) bool { return p.unread() > lagThatNeverClears })
	rebalancing := o.Group.State != Stable && o.Group.State != Empty
	concerns := []struct {
		applies bool
		text    string
	}{
		{status == StatusError, "records were deleted unread"},
		{outOfRange != "", "a commit is past the end of its log"},
		{rebalancing && o.Group.consumes(), "it is rebalancing"},
		{o.Group.State == Empty && waiting, "records wait, and it has no members"},
		{f.lagIsPartial() && o.Group.consumes(), "its lag is not fully known"},
	}
	for i, concern := range concerns {
		if concern.applies {
			g.Concern, g.urgency = concern.text, len(concerns)-i
			break
		}
	}
	return g
}

// Compare puts the group that needs attention most first.
func (g Glance) Compare(other Glance) int {
	return cmp.Or(cmp.Compare(other.urgency, g.urgency), cmp.Compare(other.backlog, g.backlog))
}
