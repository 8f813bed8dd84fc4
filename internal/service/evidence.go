package service

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

var (
	// localFile matches those that a developer's machine reads: .env, Compose, and the profiles and samples that are named so.
	localFile   = lazy.Regexp(`(?i)^\.env|compose[\w.-]*\.ya?ml$|[._-](dev|development|local|test|docker|example|sample|template)(\.\w+)?$`)
	localFolder = lazy.Regexp(`(?i)^(docs?|scripts?|hack|bench(marks?)?|fixtures?|mocks?|playground|tutorials?)$`)
)

// isLocal is true for a file that nothing shows to be deployed, and whose path says that it is not. A folder that was asked for is no sign.
func (r *Repository) isLocal(file workspace.File) bool {
	if slices.ContainsFunc(r.readersOf(file), func(w *deploy.Workload) bool { return deploy.IsProduction(w.Environment) }) {
		return false
	}
	if name := path.Base(file.Path); matches(localFile, name) && !deploy.IsProduction(name) && !configfile.IsCode(name) {
		return true
	}
	folders, _, _ := strings.Cut("/"+path.Dir(file.Path)+"/", "/src/main/")
	for dir := folders; len(dir) > 1; dir = path.Dir(dir) {
		isAsked := func(asked string) bool { return workspace.Within(filepath.Join(file.Root, dir), asked) }
		if (deploy.IsLocal(path.Base(dir)) || matches(localFolder, path.Base(dir))) && !slices.ContainsFunc(r.asked, isAsked) {
			return true
		}
	}
	return false
}

// Doubt says why a value at one of the consumer's places may not be what production runs with. It is blank if nothing does.
func (s *Service) Doubt(at observation.Location) string {
	file := workspace.File{Root: s.source.Root, Path: at.File}
	switch {
	case s.repo.isLocal(file):
		return quote.Name(at.File) + " seems to be for development or tests"
	case s.consumer == nil || configfile.IsCode(at.File):
		return ""
	case cmp.Or(s.unreadLayer(), s.unreadServer()) != "":
		return cmp.Or(s.unreadLayer(), s.unreadServer())
	case s.consumer.layout.Unbound && s.inCode == nil && !s.passesOn(s.consumer) && s.source.parsed.Language == "" &&
		(s.consumer.near == nil || !s.isNamed(s.consumer.near.Key, s.source)):
		return "no code is seen to hand these settings to a consumer"
	}
	return ""
}

// GroupIsDefault is true where the group id is only the default of a variable, and no deployment shows whether that is set.
func (s *Service) GroupIsDefault() bool {
	found := s.consumer.all(clients.GroupID)
	return len(found) > 0 && (s.workload == nil || s.workload.Compose) && parseValue(s.follow(found[0]).Value).variable != ""
}

func (s *Service) unreadLayer() string {
	if s.workload == nil {
		return ""
	}
	return cmp.Or(s.workload.Unread, s.workload.Settings().Unread)
}

// unreadServer is blank unless the service imports from a config server, and the workspace lacks what that serves.
func (s *Service) unreadServer() string {
	if !slices.ContainsFunc(s.imports(), func(name string) bool { return strings.Contains(name, "configserver:") }) ||
		slices.ContainsFunc(s.repo.members[s.module()], func(file workspace.File) bool { return s.repo.served[file.Abs()] != "" }) {
		return ""
	}
	return "the service takes its settings from a config server, whose files are not in the workspace"
}

// Count counts each consumer once, however many files and environments configure it.
// One program that runs in several groups counts for each.
func Count(services []*Service) (count int) {
	type consumer struct{ module, id string }
	groups := map[consumer]map[string][]string{}
	for _, s := range services {
		c, stage := cmp.Or(s.inCode, s.consumer), s.source.Path
		id := consumer{s.module(), fmt.Sprint(deploy.WithoutEnvironment(c.source.Path), c.layout.Binding, c.core)}
		if c.entries().Style == configfile.Code || c.entries().Style == configfile.Environment {
			id.id += fmt.Sprint(c.section)
		}
		if len(s.listening) > 0 {
			id.id = fmt.Sprint(s.listening[0].source.Path, s.listening[0].section)
		}
		if s.workload != nil {
			stage += s.workload.Environment
		} else {
			stage += s.Environment
		}
		if groups[id] == nil {
			groups[id] = map[string][]string{}
		}
		if group := s.Values[clients.GroupID]; !slices.Contains(groups[id][stage], group) {
			groups[id][stage] = append(groups[id][stage], group)
		}
	}
	for _, stages := range groups {
		most := 0
		for _, inStage := range stages {
			most = max(most, len(inStage))
		}
		count += most
	}
	return count
}
