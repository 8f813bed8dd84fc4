package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

const (
	// mostTicks keeps the labels of an axis apart on a phone.
	mostTicks = 6
	// mostMarks is one for each few pixels. Rebalances that are closer share a mark.
	mostMarks = 200
	// mostDots is as many as can be told apart. A longer series is only a line.
	mostDots = 60
)

// A plot places everything in percent of its frame, so that the frame can have any size while its text keeps its own.
type plot struct {
	// Line is the points of a polyline. Area closes them along the floor.
	Line, Area string
	Dots       []dot
	// Unmeasured is the width before the first point.
	Unmeasured float64
	Marks      []mark
	Times      []tick
	Lags       []tick
	Zone       string
	// Raised is true where the floor is above 0.
	Raised, WithDeleted bool
	// Rebalances says how many there were, or is blank where that is unknown. Emptied is true if a mark is such.
	Rebalances string
	Emptied    bool
}

type dot struct {
	X, Y  float64
	Title string
}

type mark struct {
	X       float64
	Emptied bool
	Title   string
}

type tick struct {
	At    float64
	Label string
}

func percent(share float64) float64 { return math.Round(share*10_000) / 100 }

func newPlot(c *render.Course) *plot {
	if c == nil {
		return nil
	}
	p := &plot{Times: timeTicks(c), Zone: c.Zone, Unmeasured: 100}
	if len(c.Lag) > 0 {
		p.drawLag(c)
	}
	if !c.Known.IsZero() {
		p.Rebalances = words.Count(c.Count, "rebalance") + " in " + words.Duration(c.To.Sub(c.Known).Round(time.Second))
	}
	if c.AtLeast {
		p.Rebalances = "At least " + p.Rebalances
	}
	for _, r := range c.Rebalances {
		m := mark{percent(c.Position(r.At)), r.Members == 0, c.Format(r.At, time.TimeOnly) + ": rebalanced to " + words.Count(r.Members, "member")}
		if n := len(p.Marks); n == 0 || m.X-p.Marks[n-1].X >= 100.0/mostMarks {
			p.Marks = append(p.Marks, m)
		} else if !m.Emptied {
			p.Marks[n-1].Emptied, p.Marks[n-1].Title = false, m.Title
		}
	}
	for _, m := range p.Marks {
		p.Emptied = p.Emptied || m.Emptied
	}
	return p
}

func (p *plot) drawLag(c *render.Course) {
	floor, step, steps := lagAxis(c.Range())
	p.Raised, p.WithDeleted = floor > 0, c.WithDeleted
	for i := range steps + 1 {
		p.Lags = append(p.Lags, tick{100 - percent(float64(i)/float64(steps)), words.Number(floor + float64(i)*step)})
	}
	var points []string
	for _, point := range c.Lag {
		d := dot{
			percent(c.Position(point.At)), percent(1 - (float64(point.Lag)-floor)/(step*float64(steps))),
			c.Format(point.At, time.TimeOnly) + ": " + words.Count(point.Lag, "record"),
		}
		p.Dots, points = append(p.Dots, d), append(points, fmt.Sprintf("%g,%g", d.X, d.Y))
	}
	last := p.Dots[len(p.Dots)-1]
	p.Unmeasured, p.Line = p.Dots[0].X, strings.Join(points, " ")
	p.Area = fmt.Sprintf("%g,100 %s %g,100", p.Unmeasured, p.Line, last.X)
	if len(p.Dots) > mostDots {
		p.Dots = []dot{last}
	}
}

// lagAxis has round steps. It starts at 0, unless the lag stays so far above it that its course would not show.
func lagAxis(least, greatest int64) (floor, step float64, steps int) {
	low, high := float64(least), float64(greatest)
	if low < high*3/4 || low == high {
		low = 0
	}
	for decade := 1.0; ; decade *= 10 {
		for _, multiple := range []float64{1, 2, 5} {
			step = decade * multiple
			floor = math.Floor(low/step) * step
			if needed := math.Floor((high-floor)/step) + 1; needed < mostTicks {
				return floor, step, int(needed)
			}
		}
	}
}

// timeTicks fall on round times of the clock.
func timeTicks(c *render.Course) []tick {
	const minute, hour, day = 60, 3600, 86400
	span := c.To.Sub(c.From)
	step := span / mostTicks
	for _, seconds := range []time.Duration{1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day} {
		if seconds*time.Second >= step {
			step = seconds * time.Second
			break
		}
	}
	layout := time.TimeOnly
	switch {
	case step >= 24*time.Hour:
		layout = "2 Jan"
	case span > 24*time.Hour:
		layout = "Mon 15:04"
	case step >= time.Minute:
		layout = "15:04"
	}
	var ticks []tick
	for t := c.From.Truncate(step); !t.After(c.To); t = t.Add(step) {
		if !t.Before(c.From) {
			ticks = append(ticks, tick{percent(c.Position(t)), c.Format(t, layout)})
		}
	}
	return ticks
}
