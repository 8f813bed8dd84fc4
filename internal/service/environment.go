package service

import (
	"path"
	"slices"
	"strings"

	"kafkalag/internal/service/clients"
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

// applicationFiles are those of a profile, or the main ones, in the folder of such a file or else in the module. Properties come first, as they win.
func (r *Repository) applicationFiles(beside *Source, keep func(profile string) bool) []*Source {
	found := r.sources(r.members[r.moduleOf(beside.File)], func(file workspace.File) bool {
		name := profileFile().FindStringSubmatch(path.Base(file.Path))
		return name != nil && keep(name[1]) && (!isApplicationFile(beside.File) || path.Dir(file.Path) == path.Dir(beside.Path))
	})
	slices.SortStableFunc(found, func(a, b *Source) int { return strings.Compare(path.Ext(a.Path), path.Ext(b.Path)) })
	return found
}

func isMain(profile string) bool { return profile == "" }

// readEnvironment lists the places from which a framework takes its properties, the strongest first.
func (s *Service) readEnvironment() {
	if s.workload = s.findWorkload(); s.workload != nil {
		s.environment = s.workload.variables
	}
	if s.source.parsed.Language == "" && !isApplicationFile(s.source.File) {
		return
	}
	var main []place
	for _, source := range s.repo.applicationFiles(s.source, isMain) {
		main = append(main, backward(placesIn(source, func(*configfile.Section) bool { return true }))...)
	}
	if own := profileOf(s.source); own != "" {
		s.profiles = []string{own}
	} else {
		s.profiles = activeProfiles(slices.Concat(s.environment, main))
	}
	for _, profile := range s.likelyProfiles() {
		files := s.repo.applicationFiles(s.source, func(other string) bool { return other == profile && other != "" })
		for _, source := range files {
			s.environment = append(s.environment, placesIn(source, func(*configfile.Section) bool { return true })...)
		}
		if len(s.profiles) > 0 && profile == s.profiles[len(s.profiles)-1] {
			break
		}
	}
	s.environment = append(s.environment, slices.DeleteFunc(main, func(p place) bool {
		profile := valueIn(p.entries(), springProfile)
		return profile != "" && !s.deploys(profile)
	})...)
}

func backward[T any](items []T) []T {
	slices.Reverse(items)
	return items
}

// activeProfiles are those that the strongest place turns on, the one that wins first.
func activeProfiles(places []place) []string {
	for _, p := range places {
		if list := valueIn(p.entries(), activeProfile); list != "" {
			return backward(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }))
		}
	}
	return nil
}

// deploys reports whether a profile is active, or has the usual name for production where none is.
func (s *Service) deploys(profile string) bool {
	return slices.Contains(s.profiles, profile) || len(s.profiles) == 0 && slices.Contains(production, profile)
}

// overrides lists the places that win over the source.
func (s *Service) overrides() []place {
	if at := slices.IndexFunc(s.environment, func(p place) bool { return p.source == s.source }); at >= 0 {
		return s.environment[:at]
	}
	return s.environment
}

// layerOverrides puts a Deployment's variables and the deployed profile's file above a framework's consumer.
func (s *Service) layerOverrides(c *consumer) {
	var above []*consumer
	for _, p := range s.overrides() {
		for _, other := range s.scan(p.source, c.layout) {
			if other.place != p || configfile.Fold(other.core) != configfile.Fold(c.core) || len(other.settings) == 0 {
				continue
			}
			other.wins, above = true, append(above, other)
			if profile := profileOf(p.source); profile != "" {
				s.warn("The profile %s is assumed to be the one deployed, so its settings are used.", quote.Name(profile))
			}
		}
	}
	c.layers = slices.Concat(above, c.layers)
}

// property finds the entry that decides one of a framework's properties.
func (s *Service) property(name string) (place, *configfile.Entry) {
	for _, p := range s.environment {
		for _, e := range slices.Backward(p.entries().Entries) {
			if configfile.Fold(e.Key) == configfile.Fold(name) {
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
		p, e := s.property(name[1])
		if e == nil || e == found.Entry {
			break
		}
		found.Entry, found.in = e, &consumer{place: p, layout: clients.SpringBoot, wins: true}
	}
	return found
}

// expand gives a text with its placeholders filled in, or blank if one is not known.
func (s *Service) expand(text string) string {
	for range mostHops {
		text = placeholder().ReplaceAllStringFunc(text, func(match string) string {
			if _, e := s.property(placeholder().FindStringSubmatch(match)[1]); e != nil && !e.Unknown {
				return e.Value
			} else if v := parseValue(match); v.known {
				return v.text
			}
			return match
		})
	}
	return parseValue(text).text
}
