package measure

import (
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

const (
	// Log ends are looked up at ages that grow by a fixed ratio, so that a cycle of any length shows its last few turns.
	// The fine grid reaches the look-back of an hour. Every coarseStep'th of its times makes the coarse one.
	youngestLookup, lookupRatio, fineLookups, coarseStep = 5.0, 1.13, 55, 6
	// A group of over narrowGroup partitions has a sample looked up, since each look-up costs a broker some 50 µs.
	narrowGroup, sampledPartitions = 64, 32
	// The other partitions of such a group are looked up at two ages, for each one's share of the input: lately, and
	// over enough time to hold whole cycles and rare records.
	recentAge, longAge = 120.0, 1800.0
	// closerLookups are spread over a span that matters.
	closerLookups = 6
	// For a backlog or input that has ceased, the grid goes on to longCycles, which holds three hourly bursts.
	// For an older backlog it goes on to its oldest record, up to two daily waves.
	longCycles, oldestLookup = 3.5 * 3600, 2.5 * 86400
)

// Lookups says where log ends are wanted in a round, given the answers to those before: a coarse grid,
// then a fine one unless that shows a steady group, and last the instants that a verdict turns on.
func (g *Group) Lookups(round int) []observation.Lookup {
	const coarse, fine, closer = 0, 1, 2
	var ages, older []float64
	switch {
	case round == coarse:
		ages = append(grid(func(i int) bool { return i%coarseStep == 0 }), deletionAges(g.line)...)
	case round == fine && !isSteady(g) && !inLastingStorm(g):
		ages = grid(func(i int) bool { return i%coarseStep != 0 })
	case round == fine || round == closer && len(g.input) > fineLookups:
		older = olderAges(g)
		ages = append(decisiveAges(g), older...)
	}
	if len(ages) == 0 {
		return nil
	}
	lookups, width := []observation.Lookup{{Times: g.timesOf(ages)}}, len(g.line.Partitions)
	if width <= narrowGroup {
		return lookups
	}
	lookups[0].Partitions = sampleOf(g.Read, sampledPartitions)
	if round == coarse {
		shares := grid(func(i int) bool {
			return i == nearest(recentAge) || i == nearest(longAge) && width <= timeline.WidePartitions
		})
		lookups = append(lookups, observation.Lookup{Partitions: wideSample(g), Times: g.timesOf(shares)})
	}
	if len(older) > 0 && width <= timeline.WidePartitions { // a pause in the input may fill both of those ages
		lookups = append(lookups, observation.Lookup{Times: g.timesOf(list.Last(older, 1))})
	}
	return lookups
}

// WantsEarlierSamples reports whether coarse samples of the time before the history would add to it: it is too short to
// judge the group by, or begins after the start of a backlog.
func (g *Group) WantsEarlierSamples() bool {
	const enoughHistory, wholeLookBack = 2 * DefaultPollInterval, LookBack - RestartTime
	unbroken := -g.line.Unbroken
	if !g.Consumes() || len(g.Read) == 0 || g.line.Whole || unbroken >= wholeLookBack {
		return false
	}
	beganEarlier := func(a *Assignment) bool { return a.caughtUp < -unbroken }
	return unbroken < enoughHistory || g.Storm == nil && list.Any(Unhealthy(g.Behind), beganEarlier)
}

// inLastingStorm reports whether poll timeouts have gone on for all that is known. No detail of the input would change that verdict.
func inLastingStorm(g *Group) bool {
	s := g.Storm
	return s != nil && s.InHistory && s.End == PollTimeout && s.NotDeploysOrChance && !s.BeganInHistory && g.Onset == nil
}

func grid(keep func(i int) bool) (ages []float64) {
	for i := range fineLookups {
		if keep(i) {
			ages = append(ages, youngestLookup*math.Pow(lookupRatio, float64(i)))
		}
	}
	return ages
}

// nearest is the step of the coarse grid that lies closest to an age.
func nearest(age float64) int {
	return coarseStep * int(math.Round(math.Log(age/youngestLookup)/math.Log(lookupRatio)/coarseStep))
}

// deletionAges are those of the latest deletion of commits, and of the first join after it.
func deletionAges(t *timeline.Timeline) []float64 {
	deleted := t.LastDeletion()
	if deleted == Never {
		return nil
	}
	joined, _ := t.FirstJoinFrom(deleted)
	return []float64{-deleted, -joined}
}

// agesBetween spreads so many evenly between two points.
func agesBetween(from, to float64, count int) (ages []float64) {
	for i := 1; i <= count && to-from > ShortPause; i++ {
		ages = append(ages, -from-(to-from)*float64(i)/float64(count+1))
	}
	return ages
}

func (g *Group) timesOf(ages []float64) []time.Time {
	times := list.Map(ages, func(age float64) time.Time { return g.Time(-age) })
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// sampleOf picks partitions at even steps, of those that have ever had a record.
func sampleOf(parts []*Partition, count int) []observation.PartitionID {
	written := list.Filter(parts, func(p *Partition) bool { return p.Log != nil && p.Log.End > 0 })
	count = min(count, len(written))
	ids := []observation.PartitionID{}
	for i := range count {
		ids = append(ids, written[i*len(written)/count].PartitionID)
	}
	return ids
}

// wideSample is nil, for all, unless they are too many. It then has the worst few too, among which a hot one would be.
func wideSample(g *Group) []observation.PartitionID {
	if len(g.line.Partitions) <= timeline.WidePartitions {
		return nil
	}
	ids := sampleOf(g.Read, timeline.WidePartitions-narrowGroup)
	for _, row := range list.First(g.Lag.Partitions, narrowGroup) {
		ids = append(ids, row.PartitionID)
	}
	for _, p := range g.line.DeadLetters {
		ids = append(ids, p.PartitionID)
	}
	slices.SortFunc(ids, observation.PartitionID.Compare)
	return slices.Compact(ids)
}

// isSteady reports whether the coarse grid tells all: the input is steady or none, and commits have never paused.
func isSteady(g *Group) bool {
	in := g.Total.in
	mean := in.Rate(Never, 0)
	for i := 1; i < len(in); i++ {
		expected := mean * (in[i].At - in[i-1].At)
		if math.Abs(in[i].Records-in[i-1].Records-expected) > timeline.Chance(expected, 1)+mean*clockSlack/2 {
			return false
		}
	}
	return !list.Any(WithTrend(g.Assignments, KeepsUp),
		func(a *Assignment) bool { return a.LongestBatch > max(ShortPause, missedIntervals*a.Interval) })
}

// decisiveAges closes in on the records that a commit jumped over, on the onset of a backlog, and on the waiting time of
// one that neither grows nor drains.
func decisiveAges(g *Group) (ages []float64) {
	for _, j := range list.First(g.Commits.Skips, 1) {
		if ends := j.Partition.line.Ends; j.Why == MayBeCompaction {
			ages = agesBetween(ends.Reaches(float64(j.From))-ShortPause/2, ends.Reaches(float64(j.To))+ShortPause/2, closerLookups)
		}
	}
	for _, a := range list.First(g.Behind, 1) {
		if i := a.in.IndexAfter(a.caughtUp); a.caughtUp != Never && i > 0 && i < len(a.in) {
			ages = append(ages, agesBetween(a.in[i-1].At, a.in[i].At, closerLookups)...)
		}
		if a.Capacity.Known && a.Demand.Value < ClearlyMore*a.Capacity.Value && a.Capacity.Value < ClearlyMore*a.Demand.Value {
			ages = append(ages, agesBetween(-a.Waited+g.Known.From/2, -a.Waited, closerLookups)...)
		}
	}
	return ages
}

// olderAges goes on with the grid, where a cycle that is longer than it would change the verdict.
func olderAges(g *Group) (ages []float64) {
	oldest := 0.0
	if len(g.Behind) > 0 && mayBeACycle(g, g.Behind[0]) {
		oldest = min(max(longCycles, g.Behind[0].Waited), oldestLookup)
	} else if len(g.Input.Stops) > 0 {
		oldest = longCycles
	}
	for age := youngestLookup * math.Pow(lookupRatio, fineLookups); age < oldest; age *= lookupRatio {
		ages = append(ages, age)
	}
	return ages
}

// mayBeACycle is true of a backlog that drains, and of one that uneven input may have made. Earlier
// bursts say nothing of one that began when the members became slower or fewer.
func mayBeACycle(g *Group, a *Assignment) bool {
	steadyExcess := a.Trend == Grows && len(g.input) <= fineLookups
	return a.Trend == Drains || !a.Trend.Healthy() && a.Capacity.Known && !steadyExcess && (g.Onset == nil || g.Onset.Change == InputChanged)
}
