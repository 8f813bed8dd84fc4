package sim

import (
	"context"
	"fmt"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/triage"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/text/ref"
)

// A View is a way in which a user can come by evidence.
type View string

// The views, from the one that shows most to the one that shows least.
const (
	// OffsetsLog has full ACLs and an hour of the offsets log, unless that was compacted.
	OffsetsLog View = "log"
	// Sampled has Describe alone, and has sampled the group since an earlier question.
	Sampled View = "sampled"
	// Prometheus is a first call, with an hour of a lag exporter's scrapes.
	Prometheus View = "prometheus"
	// FirstCall has Describe alone, and has not seen the group before.
	FirstCall View = "first"
	// SecondRun has Describe alone, and the samples of one run that ended a default poll interval ago. It is not among the Views.
	SecondRun View = "second"
	// Pastes has two to four tables from kafka-consumer-groups, with their times.
	Pastes View = "pastes"
)

// Views lists them all.
var Views = []View{OffsetsLog, Sampled, Prometheus, FirstCall, Pastes}

// Start is time zero of every run. It lies in the past, or the reader of the offsets log would correct the clock.
var Start = time.Date(2024, time.March, 5, 6, 0, 0, 0, time.UTC)

// clock is to the millisecond, as Kafka's timestamps are.
func clock(t time.Duration) time.Time { return Start.Add(t.Truncate(time.Millisecond)) }

// An Answer is what the product said of a run, and on what evidence.
type Answer struct {
	View        View
	Observation *observation.Observation
	Diagnosis   *diagnose.Verdict
	// From is the time since which the view shows the group's commits.
	From time.Duration
	// MembersFrom is the time since which it shows who the members were, and CountsFrom how many.
	MembersFrom, CountsFrom time.Duration
}

// Ask diagnoses the group at the scenario's Age.
func (r *Run) Ask(view View) (Answer, error) {
	v, err := r.Read(view, diagnose.Plan{})
	if err != nil {
		return Answer{}, err
	}
	a := Answer{View: view, Observation: v.Observation, Diagnosis: v, From: v.Observation.History.From.Sub(Start)}
	if view == Pastes {
		a.From = r.pasteTimes()[0]
	}
	a.MembersFrom, a.CountsFrom = a.From, a.From
	if view == Pastes {
		return a, nil
	}
	if s := v.Observation.Scrapes; s != nil {
		r.addScrapedSpan(&a, s)
	}
	var others []triage.Case
	var plan diagnose.Plan
	if view == Prometheus { // other groups are not watched
		plan.Window = new(time.Duration(0))
	}
	for _, neighbour := range r.Scenario.Neighbours {
		other, err := Simulate(neighbour).Read(view, plan)
		if err != nil {
			return Answer{}, err
		}
		other.Group.ID = neighbour.Kind
		others = append(others, triage.Of(other, true))
	}
	triage.AddUpstream(ref.Agent, v, others)
	return a, nil
}

// Passes reports whether verify_fix passes the group at the scenario's Age.
func (r *Run) Passes(view View) (bool, error) {
	v, err := r.Read(view, diagnose.ForVerification())
	if err != nil {
		return false, err
	}
	return v.Verify().Passed, nil
}

func (r *Run) readTwice(plan diagnose.Plan) (*diagnose.Verdict, error) {
	v := r.connect(SecondRun)
	v.asked = max(0, r.Scenario.Age-scenario.Defaults(r.Scenario.Group.Protocol, 1).PollInterval-longestWatch)
	v.now = v.asked
	if _, err := plan.Read(context.Background(), v, ref.Agent); err != nil {
		return nil, err
	}
	v.now, v.asked = max(v.now, r.Scenario.Age), max(v.now, r.Scenario.Age)
	return plan.Read(context.Background(), v, ref.Agent)
}

// Read gives the verdict on what a plan fetches at the scenario's Age.
func (r *Run) Read(view View, plan diagnose.Plan) (*diagnose.Verdict, error) {
	switch view {
	case OffsetsLog, Sampled, FirstCall:
		return plan.Read(context.Background(), r.connect(view), ref.Agent)
	case SecondRun:
		return r.readTwice(plan)
	case Prometheus:
		plan.Scrapes = r.scrapes
		return plan.Read(context.Background(), r.connect(view), ref.Agent)
	case Pastes:
		return r.readPastes()
	default:
		return nil, fmt.Errorf("no view is named %q", view)
	}
}
