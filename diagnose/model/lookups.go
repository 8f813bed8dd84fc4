package model

import (
	"math"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

const (
	// Log ends are looked up at ages that grow by a fixed ratio, so that a cycle of any length shows its last few turns.
	// The fine grid reaches the look-back of an hour. Every coarseStep'th of its times makes the coarse one.
	youngestLookup, lookupRatio, fineLookups, coarseStep = 5.0, 1.13, 55, 6
	// A group of over narrowGroup partitions has a sample looked up, since each look-up costs a broker some 50 µs.
	narrowGroup, sampledPartitions = 64, 32
	// Up to widePartitions of such a group are looked up at two ages, for each one's share of the input: lately, and
	// over enough time to hold whole cycles and rare records.
	recentAge, longAge, widePartitions = 2 * Restart, Several * Deploy, 1000
	// closerLookups are spread over a span that matters.
	closerLookups = 6
	// For a backlog or input that has ceased, the grid goes on to longCycles, which holds three hourly bursts.
	// For an older backlog it goes on to its oldest record, up to two daily waves.
	longCycles, oldestLookup = 3.5 * 3600, 2.5 * 86400
)

// Lookups is Timeline.Lookups for a caller that needs no timeline.
func Lookups(o *observation.Observation, round int) []observation.Lookup {
	return New(o).Lookups(round)
}

// Lookups says where log ends are wanted in a round, given the answers to those before: a coarse grid,
// then a fine one unless that shows a steady group, and last the instants that a verdict turns on.
func (t *Timeline) Lookups(round int) []observation.Lookup {
	const coarse, fine, closer = 0, 1, 2
	var ages, older []float64
	switch {
	case round == coarse:
		ages = append(grid(func(i int) bool { return i%coarseStep == 0 }), t.deletionAges()...)
	case round == fine && !t.plain():
		ages = grid(func(i int) bool { return i%coarseStep != 0 })
	case round == fine || round == closer && len(t.shape) > fineLookups:
		older = t.olderAges()
		ages = append(t.decisiveAges(), older...)
	}
	if len(ages) == 0 {
		return nil
	}
	lookups := []observation.Lookup{{Times: t.timesOf(ages)}}
	if len(t.Partitions) > narrowGroup {
		lookups[0].Partitions = t.sample(sampledPartitions)
		if round == coarse {
			lookups = append(lookups, observation.Lookup{Partitions: t.wideSample(), Times: t.timesOf(grid(func(i int) bool {
				return i == nearest(recentAge) || i == nearest(longAge) && len(t.Partitions) <= widePartitions
			}))})
		}
		// A lull may fill both of those ages.
		if len(older) > 0 && len(t.Partitions) <= widePartitions {
			lookups = append(lookups, observation.Lookup{Times: t.timesOf(lastOf(older, 1))})
		}
	}
	return lookups
}

func grid(keep func(i int) bool) (ages []float64) {
	for i := range fineLookups {
		if keep(i) {
			ages = append(ages, youngestLookup*math.Pow(lookupRatio, float64(i)))
		}
	}
	return ages
}

// deletionAges are those of the latest deletion of commits, and of the first join after it.
func (t *Timeline) deletionAges() []float64 {
	deleted := Most(t.Read, Never, func(p *Partition) float64 { return t.ago(observation.ValueOf(p.Deletion).At) })
	if deleted == Never {
		return nil
	}
	return []float64{-deleted, -t.firstJoinAfter(deleted)}
}

// nearest is the step of the coarse grid that lies closest to an age.
func nearest(age float64) int {
	return coarseStep * int(math.Round(math.Log(age/youngestLookup)/math.Log(lookupRatio)/coarseStep))
}

func (t *Timeline) timesOf(ages []float64) []time.Time {
	times := Map(ages, func(age float64) time.Time { return t.Clock(-age) })
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// sample picks partitions at even steps, of those that have ever had a record.
func (t *Timeline) sample(count int) []observation.PartitionID {
	written := Filter(t.Read, func(p *Partition) bool { return p.Log != nil && p.Log.End > 0 })
	ids := []observation.PartitionID{}
	for i := range min(count, len(written)) {
		ids = append(ids, written[i*len(written)/min(count, len(written))].PartitionID)
	}
	return ids
}

// wideSample is nil, for all, unless they are too many. It then has the worst few too, among which a hot one would be.
func (t *Timeline) wideSample() []observation.PartitionID {
	if len(t.Partitions) <= widePartitions {
		return nil
	}
	ids := t.sample(widePartitions - narrowGroup)
	for _, row := range t.Lag.Partitions[:min(narrowGroup, len(t.Lag.Partitions))] {
		ids = append(ids, row.PartitionID)
	}
	for _, p := range t.DeadLetters {
		ids = append(ids, p.PartitionID)
	}
	slices.SortFunc(ids, observation.PartitionID.Compare)
	return slices.Compact(ids)
}

// plain reports whether the coarse grid tells all: the input is steady or none, and commits have never paused.
func (t *Timeline) plain() bool {
	in := t.input(t.Read, true)
	mean := in.rate(in.start(), 0)
	for i := 1; i < len(in); i++ {
		seconds := in[i].at - in[i-1].at
		if math.Abs(in[i].records-in[i-1].records-mean*seconds) > chance(mean*seconds, 1)+mean*ClockSlack/2 {
			return false
		}
	}
	return !slices.ContainsFunc(t.Assignments(), func(a *Assignment) bool {
		return a.Trend == KeepsUp && a.LongestBatch > max(Hiccup, Several*a.Interval)
	})
}

// decisiveAges closes in on the onset of a backlog that grows, on the waiting time of one that neither grows nor drains,
// and on the records that a commit jumped over.
func (t *Timeline) decisiveAges() (ages []float64) {
	spread := func(from, to float64) {
		for i := 1.0; i <= closerLookups && to-from > Hiccup; i++ {
			ages = append(ages, -from-(to-from)*i/(closerLookups+1))
		}
	}
	if jumps := t.Skips(); len(jumps) > 0 && t.MayBeCompaction(jumps[0]) {
		j := jumps[0]
		spread(j.Partition.ends.reaches(float64(j.From))-Hiccup/2, j.Partition.ends.reaches(float64(j.To))+Hiccup/2)
	}
	behind := t.Behind()
	if len(behind) == 0 {
		return ages
	}
	f := behind[0].Flow
	if after, by, known := f.began(); known {
		spread(after, by)
	}
	if f.Capacity.Known && f.Demand.Value < ClearlyMore*f.Capacity.Value && f.Capacity.Value < ClearlyMore*f.Demand.Value {
		spread(-f.Waited+t.From/2, -f.Waited)
	}
	return ages
}

// olderAges goes on with the grid, where a cycle that is longer than it would change the verdict.
func (t *Timeline) olderAges() (ages []float64) {
	oldest := 0.0
	if behind := t.Behind(); len(behind) > 0 && t.mayBeACycle(behind[0].Flow) {
		oldest = min(max(longCycles, behind[0].Waited), oldestLookup)
	} else if len(t.Stops()) > 0 {
		oldest = longCycles
	}
	for age := youngestLookup * math.Pow(lookupRatio, fineLookups); age < oldest; age *= lookupRatio {
		ages = append(ages, age)
	}
	return ages
}

// mayBeACycle is true of a backlog that drains, and of one that uneven input may have made. Earlier
// bursts say nothing of one that began when the members became slower or fewer.
func (t *Timeline) mayBeACycle(f *Flow) bool {
	onset, dated := t.Onset()
	steadyExcess := f.Trend == Grows && len(t.shape) <= fineLookups
	return f.Trend == Drains || !f.Trend.Healthy() && f.Capacity.Known && !steadyExcess && (!dated || onset.Change == InputChanged)
}
