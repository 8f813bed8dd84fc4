package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/app"
	"kafkalag/internal/list"
	"kafkalag/internal/text/words"
)

// A History is a result with what a page shows of it.
type History struct{ *app.History }

// An Episode is one of a history's, numbered from 1.
type Episode struct {
	app.Episode
	Number int
	// today is the end of the history. A time of another day is given with its date.
	today time.Time
}

// Numbered gives the episodes, oldest first.
func (h History) Numbered() (episodes []Episode) {
	for i, e := range h.Episodes {
		episodes = append(episodes, Episode{e, i + 1, h.Observation.At})
	}
	return episodes
}

// Coverage is the summary without the headline.
func (h History) Coverage() string { return strings.Replace(h.Summary, h.Headline, "", 1) }

// Present is the group as the history ends.
func (h History) Present() Diagnosis { return Diagnosis{app.DiagnosisOf(h.Verdict)} }

// Chart has every point that was measured, over the whole history. It is nil where there is none.
func (h History) Chart() *Chart {
	d := h.Present()
	samples := d.samples()
	c := newChart(h.Observation, pointsOf(samples), wholeHistory)
	if c == nil {
		return nil
	}
	c.WithDeleted, c.Episodes, c.Changes = d.deleted() > 0, h.Numbered(), h.Changes
	// A mean across a change would show its effect before it was made.
	cuts := list.Map(h.Changes, func(c app.Change) time.Time { return c.From })
	for _, e := range h.Episodes {
		cuts = append(cuts, e.From, e.To)
	}
	slices.SortFunc(cuts, time.Time.Compare)
	samples = slices.DeleteFunc(samples, func(s sample) bool { return s.at.Before(c.From) })
	shortest := measure.Duration(commitsInRate * max(1, h.Verdict.Group.Commits.Interval))
	for _, cut := range append(cuts, c.To) {
		last := list.Count(samples, func(s sample) bool { return !s.at.After(cut) }) - 1
		if last > 0 && (cut.Equal(c.To) || samples[last].at.Sub(samples[0].at) >= shortest && c.To.Sub(cut) >= shortest) {
			input, output := ratesOf(samples[:last+1], d.shortestRate(c))
			c.Input, c.Output, samples = append(c.Input, input...), append(c.Output, output...), samples[last:]
		}
	}
	return c
}

// Figures sum up the history.
func (h History) Figures() []Figure {
	g := h.Verdict.Group
	figures := []Figure{{"Episodes", found(len(h.Episodes), g.ShowsEpisodes()), "of lag"}}
	if len(h.Episodes) > 0 {
		peak := list.Max(h.Episodes, 0, func(e app.Episode) float64 { return float64(e.PeakLag) })
		behind := list.Sum(h.Episodes, func(e app.Episode) int64 { return int64(e.To.Sub(e.From)) })
		figures = append(figures, Figure{"Peak lag", Number(new(int64(peak))), "records"},
			Figure{"Time behind", words.Duration(time.Duration(behind).Round(time.Second)), "in all episodes"})
	}
	deploys := list.Count(h.Changes, func(c app.Change) bool { return c.Kind == string(measure.Deployed) })
	now := h.Present().lagFigure()
	return append(figures, Figure{"Deploys", found(deploys, !g.Known.Scraped), "all members replaced"},
		Figure{"Lag now", now.Value, now.Note})
}

// found gives a count. Where more may be hidden, it is the least.
func found(count int, all bool) string {
	switch {
	case all:
		return words.Number(count)
	case count == 0:
		return Unknown
	}
	return "≥" + words.Number(count)
}

func clockTime(at, today time.Time) string {
	if at, today = at.UTC(), today.UTC(); at.Format(time.DateOnly) != today.Format(time.DateOnly) {
		return at.Format("2 Jan 15:04:05")
	}
	return at.Format(time.TimeOnly)
}

// Title is the cause, or says that there is none.
func (e Episode) Title() string {
	switch {
	case e.Cause != "":
		return e.Cause
	case e.Status == rule.StatusOK:
		return "no fault"
	}
	return "cause unknown"
}

// Span says from when until when, and for how long.
func (e Episode) Span() string {
	from, to, length := clockTime(e.From, e.today), clockTime(e.To, e.today), words.Duration(e.To.Sub(e.From).Round(time.Second))
	if e.BeganAt == "" {
		from += " or earlier"
	}
	if e.Ongoing {
		to = "now"
	} else if e.EndedAt == "" {
		to += " or later"
	}
	if e.BeganAt == "" || e.EndedAt == "" {
		length = "at least " + length
	}
	return fmt.Sprintf("%s to %s (%s)", from, to, length)
}

// Peak gives the highest lag that was measured, and its time.
func (e Episode) Peak() string {
	at, _ := time.Parse(time.RFC3339, e.PeakAt) // the result has it so
	return words.Count(e.PeakLag, "record") + " at " + clockTime(at, e.today)
}

// Diagnosed is the time as of which the cause was sought.
func (e Episode) Diagnosed() string { return clockTime(e.Verdict.Observation.At, e.today) }

// Steps gives the changes during it.
func (e Episode) Steps() []Step { return stepsOf(e.Changes, e.today) }

// Steps gives all the changes of the members.
func (h History) Steps() []Step { return stepsOf(h.Changes, h.Observation.At) }

// A Step is a change in words.
type Step struct{ When, Kind, What string }

func stepsOf(changes []app.Change, today time.Time) []Step {
	return list.Map(changes, func(c app.Change) Step {
		s := Step{When: clockTime(c.From, today), Kind: c.Kind, What: Describe(c)}
		if c.Until != "" {
			s.When += " to " + clockTime(c.To, today)
		}
		return s
	})
}

// Describe says what a change was.
func Describe(c app.Change) string {
	before := words.Count(int(c.Before), "member")
	switch kind := measure.ChangeKind(c.Kind); {
	case kind == measure.Deployed && c.Before == c.After:
		return "Deploy: " + before + " replaced"
	case kind == measure.Deployed:
		return fmt.Sprintf("Deploy: %s replaced by %s", before, words.Number(c.After))
	case kind == measure.Scaled:
		return fmt.Sprintf("Scaling: from %s to %s", before, words.Number(c.After))
	case kind == measure.Restarts:
		return "Members restarted or timed out"
	}
	return fmt.Sprintf("Input rose from %s to %s", words.Number(c.Before), words.Rate(c.After))
}
