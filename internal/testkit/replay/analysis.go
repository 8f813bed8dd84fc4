package replay

// This file holds every call into the analysis.

import (
	"time"

	"kafkalag/diagnose/model"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
)

// lagPoints is as many as group_history shows.
const lagPoints = 12

func lookupsOf(o *observation.Observation, round int) []observation.Lookup {
	return model.Lookups(o, round)
}

func needsOf(o *observation.Observation) observation.Needs { return rule.Diagnose(o).Needs }

func answerTo(o *observation.Observation) Answer {
	d := rule.Diagnose(o)
	return Answer{Status: d.Status, Summary: d.Summary, Findings: d.Findings, TotalLag: d.Lag.Total}
}

// PastLag is the lag_over_time that group_history would give at a moment.
func (r *Recording) PastLag(m Moment) (points []LagPoint) {
	o := r.lookedUp(m.Snapshots[0])
	var times []time.Time
	for i := range time.Duration(lagPoints) {
		times = append(times, o.History.From.Add(o.At.Sub(o.History.From)*i/lagPoints))
	}
	r.lookUp(o, observation.Lookup{Times: times})
	for _, point := range model.New(o).PastLag(times) {
		age := point.At.Sub(r.Zero)
		points = append(points, LagPoint{From: age, To: age, Lag: point.AtLeast, AtMost: point.AtMost})
	}
	return points
}
