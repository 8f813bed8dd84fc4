package replay

import (
	"encoding/json"
	"sort"
	"time"
)

// A Curve is an offset over a scenario's life, oldest first.
type Curve []Point

// A Point is an offset from an age on.
type Point struct {
	Age    time.Duration
	Offset int64
}

// Add extends the curve. An age that is not after the last moves that point instead,
// just as a look-up by timestamp passes over records that are older than those before them.
func (c *Curve) Add(age time.Duration, offset int64) {
	age = age.Round(time.Millisecond)
	if n := len(*c); n > 0 && age <= (*c)[n-1].Age {
		(*c)[n-1].Offset = offset
		return
	}
	*c = append(*c, Point{age, offset})
}

// Before is the offset just before an age, and 0 before the first point.
func (c Curve) Before(age time.Duration) int64 {
	age = age.Round(time.Millisecond)
	if i := sort.Search(len(c), func(i int) bool { return c[i].Age >= age }); i > 0 {
		return c[i-1].Offset
	}
	return 0
}

// steps are the differences between a curve's points, which pack far better than the points.
type steps struct {
	Milliseconds, Offsets []int64
}

// MarshalJSON writes the steps.
func (c Curve) MarshalJSON() ([]byte, error) {
	var s steps
	var last Point
	for _, p := range c {
		s.Milliseconds, s.Offsets = append(s.Milliseconds, (p.Age-last.Age).Milliseconds()), append(s.Offsets, p.Offset-last.Offset)
		last = p
	}
	return json.Marshal(s)
}

// UnmarshalJSON adds the steps up.
func (c *Curve) UnmarshalJSON(data []byte) error {
	var s steps
	err := json.Unmarshal(data, &s)
	var last Point
	for i := range min(len(s.Milliseconds), len(s.Offsets)) {
		last = Point{last.Age + time.Duration(s.Milliseconds[i])*time.Millisecond, last.Offset + s.Offsets[i]}
		*c = append(*c, last)
	}
	return err
}
