package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/render"
)

// The least widths, in percent of the plot, of a band that can be seen and of the room for a label.
const narrowestBand, numberRoom, wordRoom = 0.4, 3, 6.5

// A band is an episode. Its Label is nil where the one before is in the way.
type band struct {
	X, Width float64
	Number   int
	Status   rule.Status
	Title    string
	Label    *tick
}

// A changeMark is a deploy or a scaling step. Restarts show as rebalances.
type changeMark struct {
	X           float64
	Kind, Title string
	Label       *tick
}

// A labeller gives labels from left to right, and nil for one that has no room.
func labeller(room float64) func(at float64, label string) *tick {
	last := math.Inf(-1)
	return func(at float64, label string) *tick {
		if at-last < room {
			return nil
		}
		last = at
		return &tick{at, label}
	}
}

func (p *plot) addEpisodes(c *render.Chart) {
	label := labeller(numberRoom)
	for _, e := range c.Episodes {
		from, to := c.Position(e.From), c.Position(e.To)
		p.Episodes = append(p.Episodes, band{
			X: percent(from), Width: max(narrowestBand, percent(to-from)), Number: e.Number, Status: e.Status,
			Title: e.Title() + ": " + e.Span(), Label: label(percent(from), strconv.Itoa(e.Number)),
		})
	}
}

func (p *plot) addChanges(c *render.Chart) {
	label := labeller(wordRoom)
	for _, change := range c.Changes {
		name := "Deploy"
		switch measure.ChangeKind(change.Kind) {
		case measure.Restarts:
			continue
		case measure.Scaled:
			name = fmt.Sprintf("%g → %g", change.Before, change.After)
		}
		x, title := percent(c.Position(change.From)), c.Format(change.From, time.TimeOnly)+" "+render.Describe(change)
		p.Changes = append(p.Changes, changeMark{x, change.Kind, title, label(x, name)})
	}
}

// Has reports whether a change of that kind is marked.
func (p *plot) Has(kind string) bool {
	return slices.ContainsFunc(p.Changes, func(c changeMark) bool { return c.Kind == kind })
}
