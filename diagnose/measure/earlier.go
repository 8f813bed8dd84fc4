package measure

import (
	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// The measures of a group rest on its samples since the last pause, so that nothing is taken for granted of the time in between.
// This file has the few that a comparison of both sides does settle. They are taken from the measures of all the samples.

// A Pause is a time in which no sample was taken.
type Pause = timeline.Pause

// AllSamples gives the measures that reach furthest back. Their rates and trends may span a pause, so they suit only a look at the past.
func (g *Group) AllSamples() *Group {
	if g.earlier != nil && !g.Known.Scraped {
		return g.earlier
	}
	return g
}

// lengthenStalls gives a silence the length that earlier samples show: a commit that is where it was has not moved in between.
func lengthenStalls(g *Group) {
	longer := map[observation.PartitionID]*Stall{}
	for i, s := range g.earlier.Stalls {
		for _, p := range s.Frozen {
			longer[p.PartitionID] = &g.earlier.Stalls[i]
		}
	}
	for i := range g.Stalls {
		s := &g.Stalls[i]
		frozen := list.Filter(s.Frozen, func(p *Partition) bool { return longer[p.PartitionID] != nil })
		if len(frozen) == 0 {
			continue
		}
		if before := longer[frozen[0].PartitionID]; before.NoAdvanceFor > s.NoAdvanceFor && before.AllAssigned == s.AllAssigned {
			s.Frozen, s.NoAdvanceFor, s.NoCommitFor = frozen, before.NoAdvanceFor, before.NoCommitFor
		}
	}
}

// addEarlier adds the faults that began before the last pause, or during it.
func addEarlier(g *Group) {
	g.HaltedFor = max(g.HaltedFor, g.earlier.HaltedFor)
	if len(g.Commits.Rewinds) == 0 {
		g.Commits.Rewinds = g.earlier.Commits.Rewinds
	}
	g.Commits.Vanished = g.Commits.Vanished || list.Any(WithTrend(g.Working, Drains), (*Assignment).outranPause)
	if g.Storm == nil {
		g.Storm = stormAcrossPauses(g.earlier)
	}
}

// outranPause reports whether its commits moved further during a recent pause than its present capacity accounts for.
func (a *Assignment) outranPause() bool {
	return list.Any(list.Last(a.g.Pauses, 1), func(pause Pause) bool {
		moved := list.Sum(a.Partitions, func(p *Partition) int64 {
			return a.g.earlier.Partition(p.PartitionID).line.Advance(pause.From, pause.To+clockSlack)
		})
		return -pause.To < DefaultPollInterval && float64(moved) > ClearlyMore*a.Capacity.Value*(pause.To-pause.From+a.Interval)
	})
}

// ChangedInPause reports whether members came or went during the last pause in sampling, and none has since.
func (g *Group) ChangedInPause() (at float64, changed bool) {
	at = g.AllSamples().Changed
	_, changed = g.PauseAt(at)
	return at, changed
}
