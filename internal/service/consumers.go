package service

import (
	"cmp"
	"slices"
	"strings"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// A consumer is the settings in one section that share a stem.
type consumer struct {
	source  *Source
	section int
	layout  *clients.Layout
	// stem is as the file writes it. core is its dotted form, less any profile.
	stem, core, profile string
	settings            []setting
	// near is the entry beside which new ones go.
	near *configfile.Entry
	// layers are itself and those whose settings it inherits, the strongest first.
	layers []*consumer
}

// A setting is an entry that was recognised.
type setting struct {
	*configfile.Entry
	name name
	in   *consumer
}

func (c *consumer) entries() *configfile.Section { return c.source.parsed.Sections[c.section] }

func (c *consumer) hasSettings() bool {
	return slices.ContainsFunc(c.settings, func(s setting) bool { return s.name.key != clients.GroupID })
}

// all lists the entries for a key, the one in force first.
func (c *consumer) all(key string) []setting {
	var found []setting
	for _, layer := range c.layers {
		own := slices.DeleteFunc(slices.Clone(layer.settings), func(s setting) bool { return s.name.key != key })
		slices.Reverse(own)
		slices.SortStableFunc(own, func(a, b setting) int { return cmp.Compare(a.name.rank, b.name.rank) })
		found = append(found, own...)
	}
	if c.layout.Own != nil { // Spring merges its sources key by key, and only then ranks the keys
		slices.SortStableFunc(found, func(a, b setting) int { return cmp.Compare(a.name.rank, b.name.rank) })
	}
	return found
}

var (
	quarkusProfile = lazy.Regexp(`^(?:%([^.]+)\.)?`)
	springProfile  = lazy.Regexp(`^spring\.(config\.activate\.on.?profile|profiles)$`)
	activeProfile  = lazy.Regexp(`^(spring\.profiles\.active|quarkus\.profile)$`)
	// otherStem belongs to a producer, a broker or another system. kafkaStem is a consumer's.
	otherStem = lazy.Regexp(`producer|admin|zookeeper|outgoing|restore|global\.consumer|group\.(min|max|consumer)\.`)
	kafkaStem = lazy.Regexp(`kafka|consumer`)
	// consumerOnly keys are used by no other system and no producer.
	consumerOnly = []string{clients.GroupID, clients.MaxPollRecords, clients.MaxPollInterval, clients.Strategy, clients.OffsetReset}
)

// mostConsumers is far more than a person keeps in one file. It bounds the work of comparing them.
const mostConsumers = 500

// scan groups the settings of a file by section and stem.
func (s *Service) scan(source *Source, layout *clients.Layout) []*consumer {
	var found []*consumer
	namesFor := map[configfile.Style]map[string][]name{}
	for i, section := range source.parsed.Sections {
		if namesFor[section.Style] == nil {
			namesFor[section.Style] = s.namesIn(layout, section.Style)
		}
		byStem, profile := map[string]*consumer{}, valueIn(section, springProfile)
		for _, e := range section.Entries {
			stem, n, recognised := s.recognise(e.Key, layout, section.Style, namesFor[section.Style])
			if !recognised {
				sign := layout.Sign().FindStringSubmatch(dotted(e.Key))
				if sign == nil {
					continue
				}
				stem = e.Key[:len(sign[1])]
			}
			own := quarkusProfile().FindStringSubmatch(stem)
			core := dotted(stem[len(own[0]):])
			if otherStem().MatchString(core) || !layout.Stems().MatchString(core) && !matches(layout.Shared, core) || len(found) == mostConsumers {
				continue
			}
			c := byStem[stem]
			if c == nil {
				c = &consumer{source: source, section: i, layout: layout, stem: stem, core: core, profile: cmp.Or(own[1], profile), near: e}
				byStem[stem], found = c, append(found, c)
			}
			if recognised {
				// In code, only the first setting is sure to run on every path.
				if section.Style != configfile.Code && e.Elsewhere == "" || len(c.settings) == 0 {
					c.near = e
				}
				c.settings = append(c.settings, setting{e, n, c})
			}
		}
	}
	return found
}

func matches(pattern lazy.Pattern, text string) bool {
	return pattern != nil && pattern().MatchString(text)
}

// valueIn is the value of the last key that a pattern matches, or blank.
func valueIn(section *configfile.Section, key lazy.Pattern) string {
	for _, e := range slices.Backward(section.Entries) {
		if matches(key, dotted(e.Key)) && !e.Unknown {
			return parseValue(e.Value).text
		}
	}
	return ""
}

// certainty is 2 for what can only be a Kafka consumer, 1 for what may be one, and 0 for a namesake such as a web session's timeout.
func (c *consumer) certainty() int {
	style := c.entries().Style
	named := kafkaStem().MatchString(c.core) || c.core == "" && style != configfile.Environment
	switch {
	case c.layout != clients.Bare, slices.ContainsFunc(c.settings, func(s setting) bool {
		return slices.Contains(consumerOnly, s.name.key) && (named || c.core == "" || s.name.key != clients.GroupID)
	}):
		return 2
	case named && (style != configfile.Code || len(c.settings) > 0):
		return 1
	}
	return 0
}

// findConsumers uses, for each process, the first layout that the file shows. With roots, a profile's file inherits from the one beside it.
func (s *Service) findConsumers(roots workspace.Roots) {
	var all []*consumer
	for _, layout := range append(slices.Clone(s.Client.Layouts), clients.Bare) {
		all = append(all, slices.DeleteFunc(s.scan(s.source, layout), func(c *consumer) bool {
			return c.certainty() == 0 || slices.ContainsFunc(all, c.sharesProcess)
		})...)
	}
	var defaults []*consumer
	for _, source := range s.siblings(roots, false) {
		for _, layout := range s.Client.Layouts {
			defaults = append(defaults, s.scan(source, layout)...)
		}
	}
	if len(all) == 0 && roots != nil {
		all = s.blankConsumer(defaults)
	}
	best := 0
	for _, c := range all {
		c.layers = []*consumer{c}
		for _, base := range slices.Backward(slices.Concat(defaults, all)) {
			if c.inherits(base) {
				c.layers = append(c.layers, base)
			}
		}
		slices.SortStableFunc(c.layers, func(a, b *consumer) int {
			return cmp.Or(cmp.Compare(len(b.core), len(a.core)), cmp.Compare(len(b.profile), len(a.profile)))
		})
		best = max(best, c.certainty())
	}
	for _, c := range all {
		onlyBase := slices.ContainsFunc(all, func(other *consumer) bool {
			return other != c && other.profile == c.profile && other.certainty() == best && slices.Contains(other.layers, c) &&
				(s.groupOf(c) == "" || s.groupOf(c) == s.groupOf(other))
		})
		if c.certainty() == best && !onlyBase {
			s.consumers = append(s.consumers, c)
		}
	}
}

// sharesProcess is false only for two containers.
func (c *consumer) sharesProcess(other *consumer) bool {
	return c.section == other.section || c.entries().Style != configfile.Environment || other.entries().Style != configfile.Environment
}

func (c *consumer) inherits(base *consumer) bool {
	own, other := c.entries(), base.entries()
	reaches := c.section == base.section || slices.Contains(own.Extends, other.Name) && other.Style == configfile.Environment ||
		c.layout.Own != nil && own.Style != configfile.Environment && own.Style == other.Style && own.Name == other.Name && base.section < c.section
	wider := base.core == c.core || matches(c.layout.Shared, base.core) && !matches(c.layout.Shared, c.core) ||
		c.layout == clients.Bare && base.core != "" && strings.HasPrefix(c.core, base.core)
	return base != c && (reaches || base.source != c.source) && wider && base.layout == c.layout && (base.profile == "" || base.profile == c.profile)
}

// blankConsumer stands for one that runs on defaults, where the file has one place that the client would read.
func (s *Service) blankConsumer(defaults []*consumer) []*consumer {
	sections := s.source.parsed.Sections
	if len(sections) == 0 || len(sections) > 1 && valueIn(sections[len(sections)-1], springProfile) == "" {
		return nil
	}
	c := &consumer{source: s.source, layout: clients.Bare}
	if layouts := s.Client.Layouts; len(layouts) > 0 && (layouts[0].Stems().MatchString("") || layouts[0].Stem != "") {
		c.layout, c.stem = layouts[0], layouts[0].Stem
	}
	if len(defaults) == 1 {
		c.stem = defaults[0].stem
	}
	if c.core = dotted(c.stem); sections[0].Style == configfile.Code || c.layout == clients.Bare && sections[0].Style != configfile.Properties {
		return nil
	}
	return []*consumer{c}
}
