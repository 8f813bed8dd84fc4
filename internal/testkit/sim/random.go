package sim

import (
	"math"
	"math/rand/v2"
	"sync"
)

// Each use of a seed has a stream of its own, so that a change to one leaves the others as they were.
const (
	kindStream = iota
	scenarioStream
	runStream
	pasteStream
	poissonStream
	exporterStream
	scrapeStream
)

func newRandom(seed, stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }

// logNormal has a mean of 1 and about the given standard deviation.
func logNormal(random *rand.Rand, deviation float64) float64 {
	if deviation == 0 {
		return 1
	}
	return math.Exp(deviation*random.NormFloat64() - deviation*deviation/2)
}

const (
	// poissonRecords is the period of the arrivals. Over more records than that, chance makes less than 1% of a difference.
	poissonRecords = 1 << 13
	cellsPerRecord = 8
	poissonCells   = poissonRecords * cellsPerRecord
)

// poissonTable counts the arrivals before each cell.
var poissonTable = sync.OnceValue(func() *[poissonCells]int16 {
	var arrivals, before [poissonCells]int16
	random := newRandom(0, poissonStream)
	for range poissonRecords {
		arrivals[random.IntN(poissonCells)]++
	}
	for i := 1; i < poissonCells; i++ {
		before[i] = before[i-1] + arrivals[i-1]
	}
	return &before
})

// poissonCount is how many records have arrived when so many are due. A table makes
// the end of a log a function of time alone, at the same cost for any rate.
func poissonCount(due float64) int64 {
	cell := int64(due * cellsPerRecord)
	return cell/poissonCells*poissonRecords + int64(poissonTable()[cell%poissonCells])
}
