package service

import (
	"cmp"
	"slices"
	"strings"

	"kafkalag/internal/list"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// An environment is one way in which the service runs: as a workload, or else with a profile.
type environment struct {
	// name is unique among those of the service.
	name     string
	workload *deploy.Workload
}

// environmentsOf names each workload by as little as tells it from the others.
func environmentsOf(workloads []*deploy.Workload) (found []environment) {
	namings := []func(*deploy.Workload) string{
		func(w *deploy.Workload) string { return w.Environment },
		func(w *deploy.Workload) string { return w.Environment + "/" + w.Name },
		func(w *deploy.Workload) string { return w.File.Path },
		func(w *deploy.Workload) string { return w.File.Path + "/" + w.Name },
	}
	for _, w := range workloads {
		name := ""
		for _, naming := range namings {
			if name = naming(w); list.Count(workloads, func(other *deploy.Workload) bool { return naming(other) == name }) == 1 {
				break
			}
		}
		if !slices.ContainsFunc(found, func(e environment) bool { return e.name == name }) {
			found = append(found, environment{name, w})
		}
	}
	return found
}

func (e environment) stage() string {
	if e.workload != nil {
		return e.workload.Environment
	}
	return e.name
}

// workstation matches the profiles with which a developer runs a service.
var workstation = lazy.Regexp(`(?i)^(dev|development|docker|compose|debug|h2|mock)$`)

func isLocalProfile(profile string) bool {
	return deploy.IsLocal(profile) || matches(workstation, profile)
}

// chooseEnvironment settles on the one that was asked for, or on the only one. Otherwise it lists them, and is false.
func (s *Service) chooseEnvironment(workloads []*deploy.Workload) bool {
	all, asked := environmentsOf(workloads), s.hints.Environment
	profiles, overriding := s.repo.profilesOf(s.source)
	left, _ := narrowed(all, func(e environment) bool { return !deploy.IsLocal(e.stage()) })
	if len(all) == 0 && len(overriding) > 0 && s.activeProfiles() == nil {
		if !slices.ContainsFunc(overriding, deploy.IsProduction) {
			overriding = append(overriding, deploy.Default)
		}
		all = list.Map(overriding, func(profile string) environment { return environment{name: profile} })
		left = all
	}
	if named, found := narrowed(all, func(e environment) bool { return e.name == asked }); found {
		left = named
	} else if named, found := narrowed(all, func(e environment) bool {
		return strings.EqualFold(e.stage(), asked) || e.workload != nil && e.workload.File.Path == asked
	}); found {
		left = named
	} else if slices.Contains(profiles, asked) && len(workloads) <= 1 {
		s.profiles, left = []string{asked}, all[:len(workloads)]
	} else if asked != "" {
		names := list.Map(all, func(e environment) string { return e.name })
		if len(workloads) <= 1 {
			names = list.Distinct(append(names, profiles...))
		}
		s.refusal = unknownEnvironment(asked, names)
		return false
	} else if own, found := narrowed(left, func(e environment) bool {
		return e.workload != nil && e.workload.File.Abs() == cmp.Or(s.named, s.given).Abs()
	}); found {
		left = own
	}
	if len(left) > 1 {
		s.Environments = list.Map(left, func(e environment) string { return e.name })
		return false
	}
	for _, e := range left {
		if s.Environment, s.workload = e.name, e.workload; e.workload == nil {
			s.profiles = []string{e.name}
		}
	}
	s.others = list.Filter(workloads, func(w *deploy.Workload) bool { return w != s.workload && !deploy.IsLocal(w.Environment) })
	return true
}

func unknownEnvironment(asked string, names []string) error {
	const few = 20
	if len(names) == 0 {
		return ref.Errorf("there is no environment %s: no values file, overlay or profile of this service was found; leave out %s",
			quote.Name(asked), ref.Environment)
	}
	return ref.Errorf("there is no environment %s; the service has %s", quote.Name(asked), words.Series(quote.Nearest(asked, names), few))
}

// tunedKey matches the keys that tell a profile's file with a consumer's settings from one with other addresses.
var tunedKey = lazy.Regexp(`max.?poll|concurrency|(session.?timeout|heartbeat.?interval|assignment.?strategy)|stream\.threads|` +
	`(group.?id|\.group)$`)

// profilesOf lists those of a framework's module, and those among them that may be deployed and change how a consumer runs.
func (r *Repository) profilesOf(source *Source) (all, overriding []string) {
	if source.parsed.Language == "" && !isApplicationFile(source.File) {
		return nil, nil
	}
	if own := profileOf(source); own != "" {
		return []string{own}, nil
	}
	for _, file := range r.applicationFiles(source, func(string) bool { return true }) {
		for _, section := range file.parsed.Sections {
			inSection := valueIn(section, springProfile)
			for _, e := range section.Entries {
				profile := profileOf(file) + inSection + quarkusProfile().FindStringSubmatch(e.Key)[1]
				if profile == "" {
					continue
				}
				if all = append(all, profile); !isLocalProfile(profile) && matches(tunedKey, dotted(e.Key)) {
					overriding = append(overriding, profile)
				}
			}
		}
	}
	return list.Distinct(all), list.Distinct(overriding)
}
