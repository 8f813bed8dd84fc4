package timeline

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestThePointsAroundSomeTimesGiveTheSameCountsForThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var whole Curve
		for i := range random.IntN(12) {
			whole = append(whole, Point{At: float64(2 * i), Records: float64(10*i + random.IntN(10))})
		}
		times := []float64{float64(random.IntN(30) - 3), float64(random.IntN(30) - 3), Never}
		slices.Sort(times)
		part := whole.Around(times...)
		for _, at := range times {
			if part.At(at) != whole.At(at) || part.Start() != whole.Start() {
				t.Fatalf("%v around %v is %v, which differs at %v", whole, times, part, at)
			}
		}
	}
}
