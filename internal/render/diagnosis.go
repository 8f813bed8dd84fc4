package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/app"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// A Diagnosis is a result with what a page shows of it.
type Diagnosis struct{ *app.Diagnosis }

// Name is the group's id. Logs, and the tables of old tools, need not have one.
func (d Diagnosis) Name() string { return cmp.Or(d.Group, "(unnamed group)") }

// When is the time of what was diagnosed. It is blank for logs, and for pastes without a time.
func (d Diagnosis) When() string {
	o := d.Observation
	if o == nil || o.At.Before(time.Unix(0, 0)) {
		return ""
	}
	clock, layout := clockOf(o), "2 January 2006, 15:04:05 "
	if o.At.Year() == observation.UndatedYear {
		layout = "15:04:05"
	}
	return strings.TrimSpace(clock.Format(o.At, layout) + clock.Zone)
}

// Cause is the code of the root cause. It is blank where nothing is at fault.
func (d Diagnosis) Cause() string {
	if len(d.Findings) == 0 || d.Findings[0].Severity == "info" {
		return ""
	}
	return d.Findings[0].Code
}

// Headlines reports whether the headline holds a finding's message, which then need not be said again.
func (d Diagnosis) Headlines(f rule.Finding) bool { return strings.Contains(d.Headline, f.Message) }

// A Figure is one number that sums up a group.
type Figure struct{ Label, Value, Note string }

// Figures always has the lag, known or not, unless the group reads no topics.
func (d Diagnosis) Figures() []Figure {
	var figures []Figure
	if d.Observation == nil || d.Observation.Group.ReadsTopics() {
		figures = append(figures, d.lagFigure())
	}
	if deleted := d.deleted(); deleted > 0 {
		figures = append(figures, Figure{"Deleted", Number(&deleted), "unread"})
	}
	if age := d.MaxLagSeconds; age != nil && *age > 0 {
		figures = append(figures, Figure{"Time lag", Seconds(*age), "oldest unread record"})
	}
	if d.In != nil || d.Out != nil {
		figures = append(figures, d.trendFigure())
	}
	if d.DrainSeconds != nil {
		figures = append(figures, Figure{"Drains in", Seconds(*d.DrainSeconds), "at these rates"})
	}
	if d.RetentionSeconds != nil {
		figures = append(figures, Figure{"Retention", Seconds(*d.RetentionSeconds), "until unread records are deleted"})
	}
	if d.MemberCount != nil {
		figures = append(figures, Figure{"Members", Number(d.MemberCount), d.State})
	}
	return figures
}

// deleted counts the records that retention took unread. They are no part of the lag.
func (d Diagnosis) deleted() (records int64) {
	for _, row := range d.lag().Partitions {
		records += row.Expired
	}
	return records
}

// lag is by partition, which the result leaves out for size.
func (d Diagnosis) lag() observation.Lag {
	if d.Verdict == nil {
		return observation.Lag{}
	}
	return d.Verdict.Group.Lag
}

func (d Diagnosis) lagFigure() Figure {
	figure := Figure{Label: "Lag", Value: Number(d.TotalLag)}
	if lag := d.lag(); lag.Total != nil {
		figure.Note = "on " + words.Count(len(lag.Partitions)-lag.Unknown, "partition")
		if lag.UpperBound {
			figure.Value = "≤" + figure.Value
		}
		if lag.Unknown > 0 {
			figure.Note += ", and unknown on " + words.Number(lag.Unknown) + " more"
		}
	}
	return figure
}

func (d Diagnosis) trendFigure() Figure {
	rate := func(perSecond *float64) string {
		if perSecond == nil {
			return Unknown
		}
		return words.Number(*perSecond) + "/s"
	}
	figure := Figure{"Trend", rate(d.Slope), fmt.Sprintf("input %s, output %s", rate(d.In), rate(d.Out))}
	if d.Slope != nil && *d.Slope > 0 {
		figure.Value = "+" + figure.Value
	}
	return figure
}

// Worst gives at most so many partitions, worst first, and counts the others. It gives none where all are known to have no lag.
func (d Diagnosis) Worst(most int) (worst []Partition, others int) {
	lag := d.lag()
	if lag.Unknown == 0 && (lag.Total == nil || *lag.Total == 0) {
		return nil, 0
	}
	shown := lag.Partitions[:min(most, len(lag.Partitions))]
	return Partitions(app.WithOwners(d.Observation.Group, shown)), len(lag.Partitions) - len(shown)
}
