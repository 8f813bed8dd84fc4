// Package tuning works out a consumer's settings and a group's size. Like package diagnose it is pure.
package tuning

import (
	"context"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/tuning"
)

type (
	// Input is what is known of a service. A zero field is unknown.
	Input = tuning.Input
	// A Plan is what to change, and how to roll it out.
	Plan = tuning.Plan
	// A Setting is one key in the client's spelling, with the arithmetic behind its value.
	Setting = tuning.Setting
	// AddPartitions is a change to the cluster, for a person to review.
	AddPartitions = tuning.AddPartitions
)

// Tune fails only for an unknown client, a group that is not one of consumers, or numbers that no setting or group can allow for.
func Tune(in Input) (Plan, error) {
	if in.Live == nil {
		return tuning.Tune(in, nil, nil, ref.Agent)
	}
	timeline := model.New((*observation.Observation)(in.Live))
	d, _ := rule.DiagnoseUntil(context.Background(), timeline, ref.Agent) // it fails only when its context ends
	return tuning.Tune(in, timeline, d.Findings, ref.Agent)
}
