package app

import (
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/service"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
	"kafkalag/internal/tuning"
)

// inOneEnvironment takes the only one that agrees with the live group, or any if all get the same changes. Otherwise it lists them.
func inOneEnvironment(c Call, hints service.Hints, tune func(service.Hints) (*Tuning, *service.Service, error)) (*Tuning, error) {
	open, svc, err := tune(hints)
	if err != nil {
		return nil, err
	}
	if len(svc.Environments) == 0 {
		if open.Environment != "" && open.Environment != deploy.Default {
			open.Summary += " The environment is " + quote.Name(svc.Environment) + "."
		}
		return open, nil
	}
	var fitting []*Tuning
	for _, hints.Environment = range svc.Environments {
		r, in, err := tune(hints)
		if err != nil {
			r = &Tuning{} // it gets no diff, and its error shows once it is asked for
		} else if group := in.Values[clients.GroupID]; hints.Group != "" && group != "" && group != hints.Group || len(tuning.Drift(r.Plan)) > 0 {
			continue
		}
		fitting = append(fitting, r)
	}
	differs := func(r *Tuning) bool {
		return r.Client == "" || r.Patch != fitting[0].Patch || r.Snippet != fitting[0].Snippet
	}
	if len(fitting) > 0 && !list.Any(fitting, differs) {
		r := fitting[0]
		if len(fitting) > 1 {
			r.Environment, r.Summary = "", r.Summary+" That is the same in "+words.Count(len(fitting), "environment")+"."
		} else {
			r.Summary += " The environment is " + quote.Name(r.Environment) + ", the only one that agrees with the group."
		}
		return r, nil
	}
	open.Candidates = list.Map(svc.Environments, quote.Text)
	open.Summary = c.Sprintf("There is no diff: the service has %s, listed as candidates. Pass the one to change as %s.",
		words.Count(len(open.Candidates), "environment"), ref.Environment)
	if len(fitting) == 0 {
		open.Summary = "The live group agrees with the files of no environment. " + open.Summary
	}
	// Settings that were worked out from the defaults would be taken for advice.
	open.Settings, open.Snippet, open.Rollout, open.Warnings = []tuning.Setting{}, "", []string{}, []string{}
	return open, nil
}
