package sim

import (
	"kafkalag/diagnose/model"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
)

// This file holds every call into the analysis.

func lookups(o *observation.Observation, round int) []observation.Lookup {
	return model.Lookups(o, round)
}

func analyse(o *observation.Observation) rule.Diagnosis { return rule.Diagnose(o) }
