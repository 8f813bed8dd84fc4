package measure

import (
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
)

// A Schedule is members that come and go in runs, with the group empty in between.
type Schedule struct {
	Runs int
	// Run is how long one lasts, Absence the longest time between two, and Since the time since the last one ended.
	Run, Absence, Since float64
	// IsJob is true where the runs began by the clock, or ended cleanly and caught up.
	IsJob bool
	// MayBeRestarts is true of a job whose absences are so short and uneven that scrapes do not tell them from those of a restart.
	MayBeRestarts bool
}

// A run is a time in which the group had members. It ends at zero if it still has.
type run struct{ began, ended float64 }

func scheduleOf(g *Group) *Schedule {
	// A run that lasts overrun times as long as the others is a service's.
	const overrun, shortestRun = 3, 60.0
	if len(g.Departures) == 0 {
		return nil
	}
	runs := runsOf(g)
	last := runs[len(runs)-1]
	ended := list.Filter(runs, func(r run) bool { return r.ended < 0 })
	var absences, periods []float64
	for i, r := range runs[1:] {
		absences, periods = append(absences, r.began-runs[i].ended), append(periods, r.began-runs[i].began)
	}
	s := &Schedule{Runs: len(runs), Run: list.Median(ended, func(r run) float64 { return r.ended - r.began }), Since: -last.ended}
	s.Absence = list.Max(absences, absenceBefore(g.line, runs), list.Itself)
	passedOver := LongestWait(Waiting(g.Read)) > overrun*(s.Run+max(s.Absence, s.Since))
	byClock := startByTheClock(periods, absences, runs[0].began > g.Known.From)
	drained := 3*list.Count(ended, func(r run) bool { return r.drained(g) }) > 2*len(ended)
	s.IsJob = !passedOver && (byClock || drained && endCleanly(g.Departures) && !areRestartDelays(absences, periods, g.Known.Resolution)) &&
		(last.ended < 0 || -last.began <= overrun*max(shortestRun, s.Run))
	if s.IsJob && s.Runs > 1 && g.Known.Scraped {
		regular := len(periods) > fewestSteps && spread(list.Last(periods[1:], recentSteps)) <= ClearlyMore*g.Known.Resolution
		s.MayBeRestarts = !regular && list.Median(absences, list.Itself) <= max(RestartTime, ClearlyMore*g.Known.Resolution)
	}
	return s
}

func runsOf(g *Group) []run {
	all := slices.Clone(g.line.Lifetimes)
	list.SortBy(all, func(l timeline.Lifetime) float64 { return l.Joined })
	runs := []run{{max(g.Known.From, all[0].Joined), Never}}
	for i, l := range all {
		ended := runs[len(runs)-1].ended
		if i > 0 && l.Joined >= ended+ShortestFault && Advance(g.Read, ended+heartbeatSlack, l.Joined-heartbeatSlack) == 0 {
			runs = append(runs, run{began: l.Joined})
		}
		if runs[len(runs)-1].ended = max(ended, l.Left); !l.Gone {
			runs[len(runs)-1].ended = 0
		}
	}
	return runs
}

// absenceBefore is that before the first run that was seen, if the job had run before it.
func absenceBefore(t *timeline.Timeline, runs []run) float64 {
	first := runs[0].began
	switch {
	case first <= t.From || t.Whole:
		return 0
	case len(runs) == 1 && len(t.Rebalances) > 0 && t.Rebalances[0].Empty:
		return first - min(t.From, t.Rebalances[0].At) // of an hourly job, only the last rebalance before the history shows it whole
	}
	return first - t.From
}

// endCleanly reports whether most members neither timed out nor started again within a run.
func endCleanly(gone []Departure) bool {
	return list.Most(list.Last(gone, recentDepartures), func(d Departure) bool {
		return !d.Evicted && d.End < Silent && (d.Back == Never || d.Back-d.Left >= ShortestFault)
	})
}

// startByTheClock reports whether runs of different lengths began at even steps. A first one whose start was not seen is left out.
func startByTheClock(periods, absences []float64, sawFirstStart bool) bool {
	if !sawFirstStart && len(periods) > 0 {
		periods, absences = periods[1:], absences[1:]
	}
	return len(periods) > 1 && spread(periods) <= heartbeatSlack && spread(absences) > 3*heartbeatSlack
}

// areRestartDelays reports whether the absences are a supervisor's: they double, or stay the same after runs of any length.
func areRestartDelays(absences, periods []float64, resolution float64) bool {
	const twiceDoubled = 3
	doubled := len(absences) >= fewestSteps && slices.IsSorted(absences[:fewestSteps]) && absences[2] >= twiceDoubled*absences[0]
	return doubled || len(absences) > fewestSteps && spread(absences[1:]) <= 2*heartbeatSlack &&
		spread(periods[1:]) > max(ShortestFault, 2*resolution+clockSlack)
}

func spread(values []float64) float64 { return slices.Max(values) - slices.Min(values) }

// drained reports whether a run left little beside what it committed. Where the input of then is not known, it is taken to.
func (r run) drained(g *Group) bool {
	var left, committed float64
	for _, p := range g.Read {
		// A partition's first commit counts no records.
		if line, seen := p.line, r.ended+g.Known.Resolution; len(line.Ends) > 0 && line.Ends.Start() < r.ended && line.IndexAfter(r.began) > 0 {
			afterwards := line.Ends.At(seen) - line.Ends.At(r.ended-g.Known.Resolution)
			left, committed = left+max(0, line.LagAt(seen)-afterwards), committed+float64(line.Advance(r.began-sameMoment, seen))
		}
	}
	return left <= committed/2+float64(len(g.Read))
}
