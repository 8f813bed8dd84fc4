package service

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// Source code that configures a consumer has one of the first words, in lower case, or else one of each of the other lists.
var (
	configuring = []string{"group.id", "consumergroup", "consumer.group", "kafkalistener", "max.poll", "max_poll", "consumerconfig",
		"key.deserializer", "karafka::app", "application.id"}
	anyGroup   = []string{"group_id", "groupid", "application_id"}
	ofMessages = []string{"kafka", "consumer", "broker", "topic", "stream"}
)

// describesAPI matches the start of a large kind of file that names settings and sets none.
var describesAPI = lazy.Regexp(`(?m)^\s{0,4}"?(openapi|swagger|asyncapi)"?\s*:\s*"?'?\d|^kind: CustomResourceDefinition`)

func mayConfigure(file workspace.File) bool {
	const head = 1000
	if !configfile.IsCode(file.Path) {
		return !describesAPI().Match(file.Data[:min(head, len(file.Data))])
	}
	text := folded(file.Data)
	return mentions(text, configuring) || mentions(text, anyGroup) && mentions(text, ofMessages)
}

// Find gives the files that configure a group, one for each service.
func (r *Repository) Find(hints Hints) []*Source {
	mention := holding(strings.TrimPrefix(hints.Group, "connect-")) // a connector's file holds only its name
	modules := map[string]bool{}
	for _, file := range r.files {
		modules[r.moduleOf(file)] = modules[r.moduleOf(file)] || mention(file)
	}
	isDeployedWith := func(source *Source) bool {
		return slices.ContainsFunc(r.workloadsOf(source, hints.Group), func(w *deploy.Workload) bool {
			return hasEntry(w, func(e *configfile.Entry) bool { return e.Value == hints.Group })
		})
	}
	inDeployment := slices.ContainsFunc(r.deployments().Workloads(), func(w *deploy.Workload) bool {
		return slices.ContainsFunc(w.Inputs(), mention)
	})
	hints.Environment = ""
	var found []*Service
	seen := map[*Source]bool{}
	for _, file := range r.files {
		isLikely := mention(file) && mayConfigure(file) ||
			modules[r.moduleOf(file)] && (isApplicationFile(file) || holding("ConsumerFactory")(file))
		mayBeGiven := inDeployment && (isApplicationFile(file) || configfile.IsCode(file.Path)) && mayConfigure(file)
		if !isLikely && !mayBeGiven {
			continue
		}
		if source := r.open(file); source != nil && (isLikely || isDeployedWith(source)) {
			if source = r.standsFor(source, hints); !seen[source] {
				seen[source] = true
				found = append(found, list.First(list.Filter(r.inEach(source, hints), func(s *Service) bool { return s.serves(hints.Group) }), 1)...)
			}
		}
	}
	var sources []*Source
	for _, s := range distinct(found) {
		sources = append(sources, s.given)
	}
	return sources
}

// standsFor is the framework's file for one that only overrides it, and otherwise the file itself.
func (r *Repository) standsFor(source *Source, hints Hints) *Source {
	s := &Service{repo: r, hints: hints, given: source, source: source}
	s.detect()
	return cmp.Or(s.mainFile(), source)
}

// inEach loads a service in each of its environments.
func (r *Repository) inEach(source *Source, hints Hints) []*Service {
	s := r.load(source, hints)
	if len(s.Environments) == 0 {
		return []*Service{s}
	}
	return list.Map(s.Environments, func(name string) *Service {
		hints.Environment = name
		return r.load(source, hints)
	})
}

// serves goes by any mention of the group for a client that is given it apart from its settings.
func (s *Service) serves(group string) bool {
	if s.consumer != nil && s.groupOf(s.consumer) == group {
		return true
	}
	return len(s.serving(group)) > 0
}

func (s *Service) serving(group string) []*consumer {
	if file := s.source.parsed; file.Language != "" && (!s.Client.Has(clients.GroupID) || file.Language == "ruby") &&
		(strings.Contains(file.Text, `"`+group+`"`) || strings.Contains(file.Text, `'`+group+`'`)) {
		return s.consumers
	}
	return slices.DeleteFunc(slices.Clone(s.consumers), func(c *consumer) bool { return !s.inGroup(c, group) })
}

// distinct drops the services that another stands for: those whose file it takes settings from, and the profiles that are not deployed.
// A deployment's file, or a developer's, counts only where it is all that is known of a consumer.
func distinct(all []*Service) (kept []*Service) {
	slices.SortStableFunc(all, func(a, b *Service) int { return a.detours() - b.detours() })
	// These are the kept ones, by their module, their workload's name and their group.
	related := map[string][]*Service{}
	for _, s := range all {
		keys := []string{s.module(), "group " + s.Values[clients.GroupID]}
		if s.workload != nil {
			keys = append(keys, "workload "+s.workload.Name)
		}
		if slices.ContainsFunc(keys, func(key string) bool {
			return key != "group " && slices.ContainsFunc(related[key], func(other *Service) bool {
				return other.given != s.given && other.covers(s)
			})
		}) || s.isFragment() && len(kept) > 0 && kept[0].detours() < variables {
			continue
		}
		kept = append(kept, s)
		for _, key := range keys {
			if last := len(related[key]) - 1; last < 0 || related[key][last].given != s.given || related[key][last].source != s.source ||
				len(s.listening) == 0 {
				related[key] = append(related[key], s)
			}
		}
	}
	return kept
}

// isFragment is true for keys in a developer's file, or in a deployment's with no group, that show no client.
func (s *Service) isFragment() bool {
	return s.Assumed && (s.detours() == localVariables || s.detours() == variables && s.Values != nil && s.Values[clients.GroupID] == "")
}

// The kinds of file that can stand for a service, the most direct first.
const (
	mainFile = iota
	profilesFile
	ownFile
	sourceCode
	variables
	localVariables
)

func (s *Service) detours() int {
	isVariables := s.consumer != nil && s.consumer.entries().Style == configfile.Environment && s.source == s.given
	switch name := profileFile().FindStringSubmatch(path.Base(s.given.Path)); {
	case name != nil && name[1] == "":
		return mainFile
	case name != nil:
		return profilesFile
	case s.given.parsed.Language != "":
		return sourceCode
	case s.repo.isLocal(s.given.File) && (isVariables || s.consumer != nil && s.consumer.layout.Unbound):
		return localVariables
	case isVariables || s.isInDeployment():
		return variables
	}
	return ownFile
}

func (s *Service) covers(other *Service) bool {
	switch {
	case s.source == other.source, s.detours() == mainFile && other.detours() == profilesFile && s.module() == other.module():
		return s.module() == other.module()
	case s.consumer == nil:
		return false
	case len(s.listening) > 0 && len(other.listening) > 0 && s.module() == other.module():
		return true
	case other.detours() >= variables && s.detours() < other.detours() && (other.Assumed || library(s.Client) == library(other.Client)) &&
		(other.consumer == nil || other.consumer.layout != clients.Connector):
		return true
	case other.detours() == variables && s.workload != nil && s.workload == other.workload && other.consumer != nil:
		return s.consumer.layout.Binding == other.consumer.layout.Binding
	}
	return slices.ContainsFunc(s.consumer.layers, func(layer *consumer) bool {
		return layer.source == other.source && (other.consumer == nil || layer.section == other.consumer.section)
	})
}

// All gives a service for each consumer and each listener, in each environment that is not local.
// Its Invalid is set where the client would refuse a value.
func (r *Repository) All(ctx context.Context, hints Hints) []*Service {
	var all []*Service
	isRun := map[*deploy.Workload]bool{}
	own := list.Filter(r.files, func(file workspace.File) bool { return r.needs(r.moduleOf(file)) && mayConfigure(file) })
	// The files of deployments come last, and are passed over where a service has read them as its layers.
	slices.SortStableFunc(own, func(a, b workspace.File) int { return min(1, len(r.readersOf(a))) - min(1, len(r.readersOf(b))) })
	for _, file := range own {
		if readers := r.readersOf(file); ctx.Err() != nil ||
			len(readers) > 0 && !slices.ContainsFunc(readers, func(w *deploy.Workload) bool { return !isRun[w] }) {
			continue
		}
		if source := r.open(file); source != nil && (source.parsed.Language == "" || r.standsFor(source, hints) == source) {
			for _, s := range r.consumersOf(source, hints) {
				if all = append(all, s); !s.isInDeployment() {
					isRun[s.workload] = true
				}
			}
		}
	}
	return distinct(all)
}

func (r *Repository) consumersOf(source *Source, hints Hints) (found []*Service) {
	survey := r.survey(source, hints)
	for _, hints.Environment = range survey.Environments {
		found = append(found, r.consumersOf(source, hints)...)
	}
	for i, c := range survey.offered {
		if survey.named != nil || !survey.isDeployed(c, survey.offered) {
			continue
		}
		for listener := range max(1, len(survey.listenersOn(c))) {
			hints.only = &choice{i, listener}
			each := []*Service{survey.settle(hints.only)}
			if len(each[0].Environments) > 0 {
				each = r.inEach(source, hints)
			}
			found = append(found, list.Filter(each, func(s *Service) bool { return s.consumer != nil && s.isConsumer() })...)
		}
	}
	return found
}

// Neighbours are the services outside the paths that were asked for whose config files name one of these services' groups.
func (r *Repository) Neighbours(services []*Service, hints Hints) (found []*Service) {
	groups := list.Distinct(list.Map(services, func(s *Service) string { return s.Values[clients.GroupID] }))
	groups = list.Filter(groups, func(group string) bool { return group != "" })
	namesGroup := func(file workspace.File) bool { return !r.needs(r.moduleOf(file)) && mentions(file.Data, groups) }
	for _, source := range r.sources(r.files, namesGroup) {
		found = append(found, r.consumersOf(source, hints)...)
	}
	return distinct(found)
}

// isConsumer is false for a file that only could have one: it names no group, sets nothing, and no code listens.
func (s *Service) isConsumer() bool {
	c := s.consumer
	if len(c.settings) == 1 && c.settings[0].name.key == clients.OffsetReset && c.layout == clients.Bare && s.Client.StoresEarly {
		return false // its block of topic settings
	}
	return s.groupOf(c) != "" || c.layout.Binding != "" || c.layout.AnyStem != "" && c.near != nil || len(s.listening) > 0 ||
		c.entries().Style == configfile.Code && c.certainty() == 2 || slices.ContainsFunc(c.layers, (*consumer).hasSettings)
}
