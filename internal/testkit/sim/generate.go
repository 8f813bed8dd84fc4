package sim

import (
	"fmt"
	"slices"
)

const (
	// mostDrafts is far more than any kind takes to come out true.
	mostDrafts = 500
	// compactedShare of the groups have their offsets log compacted at a random moment of the look-back.
	compactedShare = 0.15
	// CorpusSeeds is how many seeds, from 0, give the same runs for ever, so that their scores compare between commits.
	CorpusSeeds = 2000
	// FirstFreshSeed is the first that can draw a kind that the corpus lacks.
	FirstFreshSeed = 1_000_000
)

// A kind is a family of scenarios. Its weight is how often it is drawn, in per cent or so.
type kind struct {
	name   string
	weight int
	draw   func(*draft)
	// holds checks on the run that the truth is so, by a clear margin.
	holds check
}

var (
	corpusKinds = slices.Concat(healthyKinds, capacityKinds, stallKinds, stormKinds)
	// freshKinds is the only list that may grow.
	freshKinds = slices.Concat(corpusKinds, pauseKinds, rolloutKinds, pipelineKinds)
)

// Kinds names the families that Generate draws from.
func Kinds() []string {
	names := make([]string, len(freshKinds))
	for i, k := range freshKinds {
		names[i] = k.name
	}
	return names
}

// KindOf is the kind that Generate gives for a seed, at no cost.
func KindOf(seed uint64) string {
	kinds, total := corpusKinds, 0
	if seed >= FirstFreshSeed {
		kinds = freshKinds
	}
	for _, k := range kinds {
		total += k.weight
	}
	lot := newRandom(seed, kindStream).IntN(total)
	for _, k := range kinds {
		if lot -= k.weight; lot < 0 {
			return k.name
		}
	}
	panic("the weights do not add up")
}

// Generate gives the run of a seed, which also chooses its kind.
func Generate(seed uint64) *Run { return GenerateKind(KindOf(seed), seed) }

// GenerateKind draws scenarios of one kind until the run of one bears out its truth, and gives that run.
// That stays the same when other kinds are added.
func GenerateKind(name string, seed uint64) *Run {
	k, random := freshKinds[slices.Index(Kinds(), name)], newRandom(seed, scenarioStream)
	for range mostDrafts {
		d := newDraft(random)
		d.Kind = k.name
		if k.draw(d); !d.inRange() {
			continue
		}
		if d.chance(compactedShare) {
			d.Operators.CompactAt = max(0, d.Age-times(lookBack, d.Float64()))
		}
		if r := Simulate(d.Scenario); k.holds(r) && r.hasNoOtherFault() {
			r.completeTruth()
			return r
		}
	}
	panic(fmt.Sprintf("seed %d: no scenario of the kind %s came out true", seed, k.name))
}

func (d *draft) inRange() bool {
	rate := d.producer().Rate
	return d.Age >= youngest && d.Age <= oldest && rate >= lowestRate && max(rate, d.producer().MeanRateAt(d.Age)) <= highestRate
}
