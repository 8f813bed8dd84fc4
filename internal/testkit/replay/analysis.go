package replay

// This file holds every call into the analysis.

import (
	"time"

	"kafkalag/diagnose"
)

// lagPoints is as many as group_history shows.
const lagPoints = 12

func lookupsOf(o *diagnose.Observation, round int) []diagnose.Lookup { return o.Lookups(round) }

func needsOf(o *diagnose.Observation) diagnose.Needs { return diagnose.Diagnose(o).Needs }

func answerTo(o *diagnose.Observation) Answer {
	d := diagnose.Diagnose(o)
	return Answer{Status: d.Status, Summary: d.Summary, Findings: d.Findings, TotalLag: d.Lag.Total}
}

// PastLag is the lag_over_time that group_history would give at a moment.
func (r *Recording) PastLag(m Moment) (points []LagPoint) {
	o := r.lookedUp(m.Snapshots[0])
	var times []time.Time
	for i := range time.Duration(lagPoints) {
		times = append(times, o.History.From.Add(o.At.Sub(o.History.From)*i/lagPoints))
	}
	r.lookUp(o, diagnose.Lookup{Times: times})
	for _, point := range o.PastLag(times) {
		age := point.At.Sub(r.Zero)
		points = append(points, LagPoint{From: age, To: age, Lag: point.Lag})
	}
	return points
}
