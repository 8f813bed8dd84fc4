package measure

import (
	"math"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
)

// fastest is the highest rate that the present owner is known to have kept up for several commits. It can do at least that.
func (f *Flow) fastest() (rate float64) {
	steps, resolution := fewestSteps, f.g.Known.Resolution
	if !f.g.Known.EachCommit {
		steps, resolution = 1, 0
	}
	for i, j := 0, 0; i < len(f.steps); i++ {
		first := f.steps[i]
		for j = max(i, j); j < len(f.steps) && f.steps[j].measured && (j-i+1 < steps || f.steps[j].at-first.from < ShortPause); {
			j++
		}
		if j < len(f.steps) && f.steps[j].measured && first.from >= f.g.Since && f.seen(first) {
			records := f.work[j+1].Records - f.work[i].Records
			rate = max(rate, (records-math.Sqrt(records))/(f.steps[j].at-first.from+resolution)) // less what luck gives
		}
	}
	return rate
}

// capacitySince prefers the commits since the last rebalance. Earlier ones count if there were as many members then.
func (f *Flow) capacitySince(from float64) (_ Rate, dispersion float64) {
	recent := max(from, f.g.line.Changed)
	if list.Count(f.steps, func(s step) bool { return s.measured && s.from >= recent }) < fewestSteps {
		recent = max(from, f.g.sameCountSince)
	}
	return f.rateOver(recent, 0)
}

// rateOver is the rate of the measured steps between two times. The variance of their work is dispersion times its count.
func (f *Flow) rateOver(from, to float64) (rate Rate, dispersion float64) {
	steps := f.withoutOutage(from, list.Filter(f.steps, func(s step) bool { return s.measured && s.from >= from && s.at <= to }))
	records, seconds := list.Sum(steps, step.size), list.Sum(steps, step.seconds)
	if seconds < clockSlack {
		return Rate{}, 0
	}
	if seen := list.Filter(steps, f.seen); len(seen) > 0 {
		deviation := func(s step) float64 { return math.Pow(s.records-s.seconds()*records/seconds, 2) }
		dispersion = list.Sum(seen, deviation) / list.Sum(seen, step.size)
	}
	doubt := timeline.Chance(records, dispersion) + f.uncommitted(records, seconds)
	if f.g.Known.Scraped {
		doubt = timeline.Chance(records, dispersion) + records/seconds*min(f.unnoticed, f.g.line.ResolutionAt(steps[0].from))
	}
	if !f.g.Known.WatchOnly {
		return rateOf(records, doubt, seconds), dispersion
	}
	// So few commits say little of how they vary, and a timer may have committed just before a batch was done.
	each := records / float64(len(steps))
	rate = rateOf(records, max(doubt, each/2), seconds)
	rate.High = max(rate.High, (records+each)/seconds)
	return rate, dispersion
}

// withoutOutage leaves out one pause that stands out from all others, since it says nothing of the pace.
func (f *Flow) withoutOutage(from float64, steps []step) []step {
	earlier := list.Filter(f.steps, func(s step) bool { return s.measured && s.from < from })
	around := append(list.Last(earlier, recentSteps), steps...)
	if list.SortBy(around, step.seconds); len(around) < 2 || !f.g.Known.EachCommit {
		return steps
	}
	pause, others := around[len(around)-1], around[:len(around)-1]
	if pause.seconds() <= outlierFactor*others[len(others)-1].seconds() || 2*pause.rate() >= paceOf(others) {
		return steps
	}
	leadUp := list.Count(steps, func(s step) bool { return s.at < pause.at }) < fewestSteps // the trouble may have begun in those
	return list.Filter(steps, func(s step) bool { return s.at > pause.at || s != pause && !leadUp })
}

// uncommitted is by how much the records that were committed in a span may differ from those that were processed in it.
func (f *Flow) uncommitted(records, seconds float64) float64 {
	if f.g.Known.EachCommit {
		return records / seconds * f.g.Known.Resolution
	}
	// A sparse sample falls anywhere between two commits. They are no further apart than the offset moved.
	return min(records/2, max(DefaultBatch, records/max(trickle, f.g.AtLeast(seconds))*UsualCommitInterval/2))
}
