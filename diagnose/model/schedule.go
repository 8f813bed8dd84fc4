package model

import "slices"

// A Schedule is a job that joins, drains the backlog and leaves, again and again.
type Schedule struct {
	Runs int
	// Run is how long one lasts, Absence the longest time between two, and Since the time since the last one ended.
	Run, Absence, Since float64
}

// Schedule is false unless the runs in the history began by the clock, or ended cleanly and caught up, with the group empty in between.
// Absences that double are those of a restart that backs off.
func (t *Timeline) Schedule() (Schedule, bool) {
	if t.schedule == nil {
		s, found := t.findSchedule()
		t.schedule, t.scheduled = &s, found
	}
	return *t.schedule, t.scheduled
}

func (t *Timeline) findSchedule() (s Schedule, found bool) {
	gone := t.Departures()
	if len(gone) == 0 {
		return s, false
	}
	all := slices.Clone(t.lifetimes)
	sortBy(all, func(l Lifetime) float64 { return l.Joined })
	var runs, absences, periods []float64
	began, ended, drained := max(t.From, all[0].Joined), Never, 0
	endRun := func() {
		if runs = append(runs, ended-began); t.drained(began, ended) {
			drained++
		}
	}
	for i, l := range all {
		if i > 0 && l.Joined >= ended+ShortestFault && Advance(t.Read, ended+heartbeatSlack, l.Joined-heartbeatSlack) == 0 {
			endRun()
			absences, periods = append(absences, l.Joined-ended), append(periods, l.Joined-began)
			s.Absence, began = max(s.Absence, l.Joined-ended), l.Joined
		}
		if ended = max(ended, l.Left); !l.Gone {
			ended = 0
		}
	}
	if s.Runs, s.Since = len(runs)+1, -ended; ended < 0 {
		endRun()
	}
	// The absence before the first run that was seen counts too, if the job had run before it.
	if first := all[0].Joined; first > t.From && !t.History.Whole {
		s.Absence = max(s.Absence, first-t.From)
		// Of a job that runs once an hour, only the last rebalance before the history shows it whole.
		if earlier := t.History.Rebalances; s.Runs == 1 && len(earlier) > 0 && earlier[0].Members == 0 {
			s.Absence = max(s.Absence, first-t.ago(earlier[0].At))
		}
	}
	s.Run = Median(runs)
	backsOff := len(absences) >= Several && slices.IsSorted(absences[:Several]) && absences[Several-1] >= Several*absences[0]
	// A supervisor waits the same time after runs of any length.
	backsOff = backsOff || len(absences) > Several && spread(absences[1:]) <= 2*heartbeatSlack && spread(periods[1:]) > ShortestFault
	// A job's members neither time out nor start again within a run.
	failed := Filter(lastOf(gone, recentLifetimes), func(l Lifetime) bool {
		return l.Evicted || l.End >= Silent || l.Back != Never && l.Back-l.Left < ShortestFault
	})
	clean := 2*len(failed) < len(lastOf(gone, recentLifetimes))
	passedOver := slices.ContainsFunc(t.Read, func(p *Partition) bool {
		return p.Waits() && p.WaitedAtLeast() > Several*(s.Run+max(s.Absence, s.Since))
	})
	// Only a clock starts runs of different lengths at even steps. The first that was seen may have begun earlier.
	byClock := len(periods) > Several && spread(periods[1:]) <= heartbeatSlack && spread(absences[1:]) > Several*heartbeatSlack
	return s, !passedOver && (byClock || clean && !backsOff && Several*drained > 2*len(runs)) && (ended < 0 || -began <= Several*max(Restart, s.Run))
}

func spread(values []float64) float64 { return slices.Max(values) - slices.Min(values) }

// drained reports whether a run left little beside what it committed. Where the input of then is not known, it is taken to.
func (t *Timeline) drained(began, ended float64) bool {
	var left, committed float64
	for _, p := range Filter(t.Read, func(p *Partition) bool { return len(p.ends) > 0 && p.ends.start() < ended }) {
		lag, advance := p.lagAt(ended+t.resolution()), float64(Advance([]*Partition{p}, began-sameMoment, ended+t.resolution()))
		if _, known := p.offsetAt(began); !known {
			continue // its first commit counts no records
		}
		left, committed = left+lag, committed+advance
	}
	return left <= committed/2+float64(len(t.Read))
}
