package service

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// A place is one section of a file.
type place struct {
	source  *Source
	section int
}

func (p place) entries() *configfile.Section { return p.source.parsed.Sections[p.section] }

func placesIn(source *Source, keep func(*configfile.Section) bool) (places []place) {
	for i, section := range source.parsed.Sections {
		if keep(section) {
			places = append(places, place{source, i})
		}
	}
	return places
}

// profileFile matches the files of Spring Boot, Quarkus and Micronaut. Its group is the profile.
var profileFile = lazy.Regexp(`^application(?:-(.+))?\.(?:properties|ya?ml)$`)

func isApplicationFile(file workspace.File) bool {
	return profileFile().MatchString(path.Base(file.Path))
}

func profileOf(source *Source) string {
	if name := profileFile().FindStringSubmatch(path.Base(source.Path)); name != nil {
		return name[1]
	}
	return ""
}

// applicationFiles are those of a profile, or the main ones, in the folder of such a file or else in the module.
// Properties come first, as they win.
func (r *Repository) applicationFiles(beside *Source, keep func(profile string) bool) []*Source {
	found := r.sources(r.members[r.moduleOf(beside.File)], func(file workspace.File) bool {
		name := profileFile().FindStringSubmatch(path.Base(file.Path))
		return name != nil && keep(name[1]) && (!isApplicationFile(beside.File) || path.Dir(file.Path) == path.Dir(beside.Path))
	})
	slices.SortStableFunc(found, func(a, b *Source) int { return strings.Compare(path.Ext(a.Path), path.Ext(b.Path)) })
	return found
}

func isMain(profile string) bool { return profile == "" }

// layerKinds give the places from which a service takes its settings, the strongest first. Each may look at the layers before it.
var layerKinds = []func(*Service) []place{
	containerVariables, strongerValuesFiles, imageVariables, mountedFiles, dotNetEnvironmentFile, profileFiles, importedFiles, mainFiles,
}

func (s *Service) readLayers() {
	s.layers = nil
	for _, kind := range layerKinds {
		s.layers = append(s.layers, kind(s)...)
	}
}

// allPlaces has the last section of a file first, as it wins.
func allPlaces(sources ...*Source) (places []place) {
	for _, source := range sources {
		places = append(places, backward(placesIn(source, func(*configfile.Section) bool { return true }))...)
	}
	return places
}

func (s *Service) rendered(keep func(mounted string) bool) (sources []*Source) {
	if s.workload == nil {
		return nil
	}
	for _, layer := range s.workload.Settings().Layers {
		if keep(layer.Mounted) {
			sources = append(sources, &Source{File: s.workload.File, parsed: layer.File, rendered: layer})
		}
	}
	return sources
}

func containerVariables(s *Service) []place {
	return allPlaces(s.rendered(func(mounted string) bool { return mounted == "" })...)
}

// strongerValuesFiles are those of an environment, for a consumer whose keys are a chart's values.
func strongerValuesFiles(s *Service) []place {
	if s.workload == nil || s.consumer == nil || s.consumer.entries().Style != configfile.Tree || path.Base(s.source.Path) != "values.yaml" {
		return nil
	}
	inputs := s.workload.Inputs()
	own := slices.IndexFunc(inputs, func(file workspace.File) bool { return file.Abs() == s.source.Abs() })
	return allPlaces(s.repo.sources(inputs[:max(0, own)], nil)...)
}

func imageVariables(s *Service) []place {
	return allPlaces(s.repo.sources(s.repo.dockerfiles, func(file workspace.File) bool {
		return path.Base(file.Path) == "Dockerfile" && filepath.Dir(file.Abs()) == s.module()
	})...)
}

// mountedFiles are a framework's own, or those that it is pointed to, or have the name of the service's file.
func mountedFiles(s *Service) (places []place) {
	active := s.activeProfiles()
	for _, source := range s.rendered(func(mounted string) bool { return mounted != "" }) {
		name := profileFile().FindStringSubmatch(source.rendered.Mounted)
		isLocated := s.Client.Expands && hasEntry(s.workload, func(e *configfile.Entry) bool {
			return strings.Contains(e.Value, "/"+source.rendered.Mounted) && strings.Contains(dotted(e.Key), "config")
		})
		if isLocated || source.rendered.Mounted == path.Base(s.source.Path) ||
			name != nil && (name[1] == "" || slices.Contains(active, name[1])) {
			places = append(places, inProfiles(allPlaces(source), active)...)
		}
	}
	return places
}

var dotNetEnvironment = lazy.Regexp(`^(aspnetcore|dotnet)\.environment$`)

func dotNetEnvironmentFile(s *Service) []place {
	if path.Base(s.source.Path) != "appsettings.json" {
		return nil
	}
	name := "Production"
	for _, p := range slices.Backward(s.layers) {
		name = cmp.Or(valueIn(p.entries(), dotNetEnvironment), name)
	}
	return allPlaces(s.repo.sources(s.repo.members[s.module()], func(file workspace.File) bool {
		return strings.EqualFold(file.Path, path.Join(path.Dir(s.source.Path), "appsettings."+name+".json"))
	})...)
}

func profileFiles(s *Service) (places []place) {
	for _, profile := range s.deployedProfiles() {
		places = append(places, allPlaces(s.frameworkFiles(func(other string) bool { return other == profile })...)...)
	}
	return places
}

// imports are the places from which Spring takes further files, which override the one that names them.
func (s *Service) imports() []string {
	if _, e := property(slices.Concat(containerVariables(s), mainFiles(s)), "spring.config.import"); e != nil {
		return append(strings.Split(e.Value, ","), e.Items...)
	}
	return nil
}

// importedFiles are those on the class path, and the one that a config server in the workspace keeps for the service.
func importedFiles(s *Service) (places []place) {
	for _, name := range slices.Backward(s.imports()) {
		_, resource, isResource := strings.Cut(name, "classpath:")
		for _, module := range append([]string{s.module()}, s.repo.librariesOf(s.module())...) {
			places = append(places, inProfiles(allPlaces(s.repo.sources(s.repo.members[module], func(file workspace.File) bool {
				return isResource && strings.HasSuffix(file.Path, "/resources/"+strings.TrimLeft(resource, "/")) ||
					strings.Contains(name, "configserver:") && s.repo.served[file.Abs()] == s.module()
			})...), s.deployedProfiles())...)
		}
	}
	return places
}

func mainFiles(s *Service) []place {
	return inProfiles(allPlaces(s.frameworkFiles(isMain)...), s.deployedProfiles())
}

func (s *Service) frameworkFiles(keep func(profile string) bool) []*Source {
	if s.source.parsed.Language == "" && !isApplicationFile(s.source.File) {
		return nil
	}
	return s.repo.applicationFiles(s.source, keep)
}

// inProfiles drops the documents of other profiles.
func inProfiles(places []place, profiles []string) []place {
	return slices.DeleteFunc(places, func(p place) bool {
		profile := valueIn(p.entries(), springProfile)
		return profile != "" && !slices.Contains(profiles, profile)
	})
}

func backward[T any](items []T) []T {
	slices.Reverse(items)
	return items
}

// activeProfiles are those that were asked for, or else that the strongest layer turns on, the one that wins first.
func (s *Service) activeProfiles() []string {
	if own := profileOf(s.source); own != "" {
		return []string{own}
	} else if s.profiles != nil {
		return s.profiles
	}
	places := allPlaces(s.source)
	if s.repo != nil {
		places = slices.Concat(containerVariables(s), imageVariables(s), allPlaces(s.rendered(isApplicationName)...),
			allPlaces(s.frameworkFiles(isMain)...), places)
	}
	for _, p := range places {
		for _, e := range slices.Backward(p.entries().Entries) {
			if strings.Contains(e.Key, "rofile") || strings.Contains(e.Key, "ROFILE") || strings.HasPrefix(dotted(e.Key), "micronaut") {
				if names := expand(places, e.Value+strings.Join(e.Items, ",")); names != "" && matches(activeProfile, dotted(e.Key)) {
					return backward(strings.FieldsFunc(names, func(r rune) bool { return r == ',' || r == ' ' }))
				}
			}
		}
	}
	return nil
}

func isApplicationName(name string) bool { return profileFile().MatchString(name) }

// deployedProfiles are the active ones. With none, production's is taken, unless a workload shows that Spring runs without one.
func (s *Service) deployedProfiles() []string {
	if active := s.activeProfiles(); active != nil {
		return active
	} else if s.workload != nil && !s.workload.Compose && s.Client.BuildsFactories && s.unreadLayer() == "" {
		return nil
	}
	return production
}

// overrides lists the places that win over the source.
func (s *Service) overrides() []place {
	if at := slices.IndexFunc(s.layers, func(p place) bool { return p.source == s.source }); at >= 0 {
		return s.layers[:at]
	}
	return s.layers
}

// layerOverrides puts the consumer's keys in the stronger layers above those of its file.
func (s *Service) layerOverrides(c *consumer) {
	var above []*consumer
	for _, p := range s.overrides() {
		for _, other := range s.scan(p.source, c.layout) {
			if other.place != p {
				continue
			}
			other.settings = list.Filter(other.settings, func(found setting) bool { return s.overridesWith(c, found) })
			if len(other.settings) == 0 {
				continue
			}
			other.wins, above = true, append(above, other)
			if profile := profileOf(p.source); profile != "" && s.activeProfiles() == nil {
				s.warn("The profile %s is assumed to be the one deployed, so its settings are used.", quote.Name(profile))
			}
		}
	}
	// What all consumers share stays below what one has of its own, wherever it is set.
	isShared := func(layer *consumer) bool {
		return matches(c.layout.Shared, layer.core) && !matches(c.layout.Shared, c.core)
	}
	all := slices.Concat(above, c.layers)
	c.layers = append(slices.DeleteFunc(slices.Clone(all), isShared), list.Filter(all, isShared)...)
}

// overridesWith reports whether a setting in a stronger layer reaches a consumer.
func (s *Service) overridesWith(c *consumer, found setting) bool {
	other := found.in
	if other.source.rendered != nil && len(s.repo.readersOf(s.source.File)) > 0 && other.source.at(found.Line).File == s.source.Path {
		return false // it is the file's own
	}
	sameStem := configfile.Fold(other.core) == configfile.Fold(c.core)
	if !c.layout.Unbound {
		return sameStem || matches(c.layout.Shared, other.core)
	}
	isVariable, inCode := other.entries().Style == configfile.Environment, c.entries().Style == configfile.Code
	if sameStem && !inCode && (!isVariable || c.core != "" || c.entries().Style == configfile.Environment) {
		return true
	}
	// The service's code names the variable, and it is the likeliest source of what that code computes.
	own := c.all(found.name.key)
	return isVariable && other.certainty() > 0 && (!inCode || len(own) > 0 && own[0].Unknown) && s.isNamed(found.Key, other.source) &&
		(!clients.IsTime(found.name.key) || strings.HasSuffix(found.Key, "MS"))
}

// property finds the entry that decides one of a framework's properties, or a variable.
func property(layers []place, name string) (place, *configfile.Entry) {
	name = configfile.Fold(name)
	for _, p := range layers {
		for _, e := range slices.Backward(p.entries().Entries) {
			if len(e.Key) >= len(name) && configfile.Fold(e.Key) == name {
				return p, e
			}
		}
	}
	return place{}, nil
}

var (
	placeholder      = lazy.Regexp(`\$\{([\w.-]+)(:[^{}]*)?\}`)
	wholePlaceholder = lazy.Regexp(`^\$\{([\w.-]+)(:.*)?\}$`)
)

// mostHops bounds a chain of placeholders, which may be a loop.
const mostHops = 5

// follow gives the entry that a setting takes its value from, through any placeholders.
func (s *Service) follow(found setting) setting {
	for range mostHops {
		name := wholePlaceholder().FindStringSubmatch(found.Value)
		if name == nil || found.Unknown {
			break
		}
		p, e := property(s.layers, name[1])
		if e == nil || e == found.Entry {
			break
		}
		found.Entry, found.in = e, &consumer{place: p, layout: clients.Bare, wins: true}
		if s.Client.Expands {
			found.in.layout = clients.SpringBoot
		}
	}
	return found
}

// expand gives a text with its placeholders filled in, or blank if one is not known.
func expand(layers []place, text string) string {
	for range mostHops {
		text = placeholder().ReplaceAllStringFunc(text, func(match string) string {
			if _, e := property(layers, placeholder().FindStringSubmatch(match)[1]); e != nil && !e.Unknown {
				return e.Value
			} else if v := parseValue(match); v.known {
				return v.text
			}
			return match
		})
	}
	return parseValue(text).text
}
