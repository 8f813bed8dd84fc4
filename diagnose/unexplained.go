package diagnose

import (
	"fmt"
	"math"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// Unexplained is the warnings or errors of one shape that no finding accounts for. It has none of their text: that may quote a record.
type Unexplained struct {
	Count     int    `json:"count"`
	FirstAt   string `json:"first_at,omitempty"`
	LastAt    string `json:"last_at,omitempty"`
	Logger    string `json:"logger,omitempty"`
	Exception string `json:"exception,omitempty"`
	// File is blank for the text of a call.
	File string `json:"file,omitempty"`
	Line int    `json:"line"`
}

const (
	// fewShapes is as many lines as an agent will go and read.
	fewShapes = 5
	// errorWeight is how many warnings an error or an exception counts as.
	errorWeight = 10
	// nearOnset allows for a fault that takes a poll interval to show in the commits.
	nearOnset = 300.0
)

// pointToLines fills in Unexplained, and gives the summary's sentence on it, with a space before it.
func (v *Verdict) pointToLines(g rule.Group) string {
	shapes := list.Filter(g.Logged.Shapes, func(s observation.LogShape) bool {
		return !list.Any(v.Findings, func(f rule.Finding) bool { return f.Explains(s) })
	})
	if len(shapes) == 0 {
		return ""
	}
	list.SortBy(shapes, func(s observation.LogShape) float64 {
		weight := float64(s.Count)
		if s.Severe {
			weight *= errorWeight
		}
		if s.Exception != "" || len(s.Kinds) > 0 {
			weight++ // of two that are as common, this says more
		}
		if g.Onset != nil && math.Abs(g.Point(s.First)-g.Onset.At) <= nearOnset {
			return -weight
		}
		return 1 / weight
	})
	for _, s := range list.First(shapes, fewShapes) {
		v.Unexplained = append(v.Unexplained, Unexplained{
			Count: s.Count, FirstAt: asLogged(s.First, s.Zoned), LastAt: asLogged(s.Last, s.Zoned),
			Logger: s.Logger, Exception: s.Exception, File: quote.Text(s.File), Line: s.Line,
		})
	}
	count := list.Sum(shapes, func(s observation.LogShape) int { return s.Count })
	what := words.Number(count) + " warnings and errors"
	if count == 1 {
		what = "1 warning or error"
	}
	return fmt.Sprintf(" The logs have %s that no finding explains: read %s first.", what, rule.LogLine(shapes[0].LogPlace))
}

// asLogged shows no more of a time than is known.
func asLogged(at time.Time, zoned bool) string {
	switch {
	case at.Year() < observation.UndatedYear:
		return ""
	case at.Year() == observation.UndatedYear:
		return at.Format(time.TimeOnly)
	case zoned:
		return at.UTC().Format(time.RFC3339)
	}
	return at.Format("2006-01-02T15:04:05")
}
