package sim

import "kafkalag/diagnose"

// This file holds every call into the analysis.

func lookups(o *diagnose.Observation, round int) []diagnose.Lookup { return o.Lookups(round) }

func analyse(o *diagnose.Observation) diagnose.Diagnosis { return diagnose.Diagnose(o) }
