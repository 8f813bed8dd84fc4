package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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

// A plot is panels above one time axis. It places everything in percent, so that it can have any size while its text keeps its own.
type plot struct {
	// Rates is nil where none is known.
	Rates, Lag *panel
	Times      []tick
	Marks      []mark
	Onset      *tick
	Episodes   []band
	Changes    []changeMark
	Zone       string
	// Rebalances says how many there were, or is blank where that is unknown. Emptied is true if a mark is such.
	Rebalances string
	Emptied    bool
}

// A panel has a vertical axis of its own.
type panel struct {
	Title  string
	Levels []tick
	Lines  []line
	Dots   []dot
	Gaps   []gap
}

// A line is the points of a polyline, with the class that colours it.
type line struct{ Class, Points string }

// A gap is a time in which nothing was measured.
type gap struct{ X, Width float64 }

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

func newPlot(c *render.Chart) *plot {
	if c == nil {
		return nil
	}
	p := &plot{Rates: ratePanel(c), Lag: lagPanel(c), Times: timeTicks(c), Zone: c.Zone}
	if !c.Onset.IsZero() {
		p.Onset = &tick{percent(c.Position(c.Onset)), "Lag began to climb at " + c.Format(c.Onset, time.TimeOnly)}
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
	p.addEpisodes(c)
	p.addChanges(c)
	return p
}

func lagPanel(c *render.Chart) *panel {
	p := &panel{Title: "Lag, records"}
	if len(c.Lag) == 0 {
		p.addGap(0, 100)
		return p
	}
	low, high := c.Range()
	floor, step, steps := axis(float64(low), float64(high), 1)
	height := p.scale(floor, step, steps)
	if c.WithDeleted {
		p.Title += ", with those deleted unread"
	}
	if floor > 0 {
		p.Title += " (the axis does not start at 0)"
	}
	var known float64
	for i, point := range c.Lag {
		d := dot{percent(c.Position(point.At)), height(float64(point.Lag)), c.Format(point.At, time.TimeOnly) + ": " + words.Count(point.Lag, "record")}
		begins := i == 0 || point.AfterGap
		if begins {
			p.addGap(known, d.X)
		}
		p.draw("lag", begins, d.X, d.Y)
		if ends := i == len(c.Lag)-1 || c.Lag[i+1].AfterGap; begins || ends || len(c.Lag) <= mostDots {
			p.Dots = append(p.Dots, d)
		}
		known = d.X
	}
	p.addGap(known, 100)
	return p
}

// ratePanel draws steps, since each rate is known only as a mean.
func ratePanel(c *render.Chart) *panel {
	if len(c.Input) == 0 {
		return nil
	}
	const finestStep = 0.001 // a record in a quarter of an hour
	p := &panel{Title: "Input and output, records/s"}
	highest := slices.MaxFunc(slices.Concat(c.Input, c.Output), func(a, b render.Rate) int { return cmp.Compare(a.PerSecond, b.PerSecond) })
	height := p.scale(axis(0, cmp.Or(highest.PerSecond, 1), finestStep))
	steps := func(class string, rates []render.Rate) {
		for i, r := range rates {
			p.draw(class, i == 0 || r.From.After(rates[i-1].To), percent(c.Position(r.From)), height(r.PerSecond))
			p.draw(class, false, percent(c.Position(r.To)), height(r.PerSecond))
		}
	}
	steps("input", c.Input)
	steps("output", c.Output)
	var known float64
	for _, r := range c.Input {
		p.addGap(known, percent(c.Position(r.From)))
		known = percent(c.Position(r.To))
	}
	p.addGap(known, 100)
	return p
}

// scale labels the vertical axis, and gives the place of a value on it.
func (p *panel) scale(floor, step float64, steps int) func(value float64) float64 {
	height := func(value float64) float64 { return percent(1 - (value-floor)/(step*float64(steps))) }
	for i := range steps + 1 {
		level := floor + float64(i)*step
		p.Levels = append(p.Levels, tick{height(level), words.Number(level)})
	}
	return height
}

// draw continues the last line to a point, or begins one there.
func (p *panel) draw(class string, begins bool, x, y float64) {
	if point := fmt.Sprintf("%g,%g", x, y); begins {
		p.Lines = append(p.Lines, line{class, point})
	} else {
		p.Lines[len(p.Lines)-1].Points += " " + point
	}
}

func (p *panel) addGap(from, to float64) {
	if to > from {
		p.Gaps = append(p.Gaps, gap{from, percent((to - from) / 100)})
	}
}

// axis has round steps. It starts at 0, unless the values stay so far above it that their shape would not show.
func axis(low, high, finestStep float64) (floor, step float64, steps int) {
	if low < high*3/4 || low == high {
		low = 0
	}
	for decade := finestStep; ; decade *= 10 {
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
func timeTicks(c *render.Chart) []tick {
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
