package service

import (
	"cmp"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
)

// A consumer is the settings in one section that share a stem.
type consumer struct {
	place
	layout *clients.Layout
	// stem is as the file writes it. core is its dotted form, less any profile.
	stem, core, profile string
	settings            []setting
	// near is the entry beside which new ones go.
	near *configfile.Entry
	// layers are itself and those whose settings it inherits, the strongest first.
	layers []*consumer
	// wins is true for a layer elsewhere in the module that overrides the consumer's own file, and is edited in its place.
	wins bool
}

// copies gives consumers, and their layers, that can be changed without changing these.
func copies(consumers []*consumer) []*consumer {
	made := map[*consumer]*consumer{}
	var copyOf func(*consumer) *consumer
	copyOf = func(c *consumer) *consumer {
		if made[c] == nil {
			own := *c
			made[c] = &own
			own.layers = list.Map(c.layers, copyOf)
			own.settings = list.Map(c.settings, func(s setting) setting { return setting{s.Entry, s.name, &own} })
		}
		return made[c]
	}
	return list.Map(consumers, copyOf)
}

// A setting is an entry that was recognised.
type setting struct {
	*configfile.Entry
	name name
	in   *consumer
}

func (c *consumer) hasSettings() bool {
	return slices.ContainsFunc(c.settings, func(s setting) bool { return s.name.key != clients.GroupID && !namesTopics(s.name.key) })
}

func namesTopics(key string) bool { return key == clients.Topics || key == clients.TopicsRegex }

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
	activeProfile  = lazy.Regexp(`^(spring\.profiles\.active|quarkus\.profile|micronaut\.environments)$`)
	// otherStem belongs to a producer, a broker or another system. kafkaStem is a consumer's.
	otherStem = lazy.Regexp(`producer|admin|zookeeper|outgoing|restore|global\.consumer|group\.(min|max|consumer)\.`)
	kafkaStem = lazy.Regexp(`kafka|consumer`)
	// consumerSign and producerSign match, folded, the keys that tell the two apart. consumerClass is .NET's.
	consumerSign  = lazy.Regexp(`deserializer(class)?$|^configkafka$`)
	producerSign  = lazy.Regexp(`((key|value)serializer(class)?|acks|lingerms)$`)
	consumerClass = lazy.Regexp(`\bConsumerConfig\s*(\(\))?\s*$`)
	// connectorClass shows a connector, which reads only the keys of its own layout. A source connector has no consumer.
	connectorClass = lazy.Regexp(`(^|\.)connector\.class$|^spec\.class$`)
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
		if section.Listener != (layout == s.Client.Annotation) || layout != clients.Connector && valueIn(section, connectorClass) != "" {
			continue
		}
		if namesFor[section.Style] == nil {
			namesFor[section.Style] = s.namesIn(layout, section.Style)
		}
		byStem, profile := map[string]*consumer{}, valueIn(section, springProfile)
		for _, e := range section.Entries {
			stem, n, recognised := recognise(source, e.Key, layout, section.Style, namesFor[section.Style])
			if !recognised {
				sign := layout.Sign().FindStringSubmatch(dotted(e.Key))
				if sign == nil {
					continue
				}
				stem = e.Key[:len(cmp.Or(sign[1:]...))]
			}
			own := quarkusProfile().FindStringSubmatch(stem)
			core := dotted(stem[len(own[0]):])
			if otherStem().MatchString(core) || matches(layout.Nested, stem) ||
				!layout.Stems().MatchString(core) && !matches(layout.Shared, core) || len(found) == mostConsumers {
				continue
			}
			c := byStem[stem]
			if c == nil {
				c = &consumer{place: place{source, i}, layout: layout, stem: stem, core: core, profile: cmp.Or(own[1], profile), near: e}
				byStem[stem], found = c, append(found, c)
			}
			if recognised && !namesTopics(n.key) {
				// In code, only the first setting is sure to run on every path.
				if section.Style != configfile.Code && e.Elsewhere == "" || len(c.settings) == 0 {
					c.near = e
				}
			}
			if recognised {
				c.settings = append(c.settings, setting{e, n, c})
			}
		}
	}
	for _, c := range found {
		if tasks := c.entries().Last(strimziTasks); tasks != nil && isStrimzi(c) {
			c.settings = append(c.settings, setting{tasks, name{key: clients.Threads, text: strimziTasks, rank: factoryRank}, c})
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
	has := func(sign lazy.Pattern) bool {
		return slices.ContainsFunc(c.entries().Entries, func(e *configfile.Entry) bool {
			return strings.HasPrefix(e.Key, c.stem) && matches(sign, configfile.Fold(e.Key))
		})
	}
	switch {
	case c.layout != clients.Bare, style == configfile.Code && (has(consumerSign) || matches(consumerClass, c.entries().Head)), slices.ContainsFunc(c.settings, func(s setting) bool {
		return slices.Contains(consumerOnly, s.name.key) && (named || c.core == "" || s.name.key != clients.GroupID)
	}):
		return 2
	case has(producerSign) && !has(consumerSign):
	case named && (style != configfile.Code || len(c.settings) > 0):
		return 1
	}
	return 0
}

// layouts has one for each of Spring Cloud Stream's bindings to Kafka, then the client's others.
func (s *Service) layouts(sources []*Source) []*clients.Layout {
	s.bindings = nil
	others := slices.DeleteFunc(slices.Clone(s.Client.Layouts), func(layout *clients.Layout) bool { return layout.Each != nil })
	for _, layout := range slices.DeleteFunc(slices.Clone(s.Client.Layouts), func(layout *clients.Layout) bool { return layout.Each == nil }) {
		for _, source := range sources {
			for _, section := range source.parsed.Sections {
				for _, e := range section.Entries {
					found := layout.Each().FindStringSubmatch(e.Key)
					if found == nil || len(s.bindings) == mostConsumers || s.lacksBinder {
						continue
					}
					name := cmp.Or(found[1:]...)
					if !strings.Contains(name, "-out-") && !slices.ContainsFunc(s.bindings, func(b *clients.Layout) bool { return b.Binding == name }) && !bindsElsewhere(source, section, name) {
						s.bindings = append(s.bindings, layout.For(name))
					}
				}
			}
		}
	}
	return slices.Concat(s.bindings, others)
}

// otherBinder matches the brokers besides Kafka that Spring Cloud Stream has binders for.
var otherBinder = lazy.Regexp(`(?i)rabbit|kinesis|pubsub|solace|pulsar|rocketmq`)

func bindsElsewhere(source *Source, section *configfile.Section, binding string) bool {
	if binder := section.Last("spring.cloud.stream.bindings." + binding + ".binder"); binder != nil {
		kind := section.Last("spring.cloud.stream.binders." + binder.Value + ".type")
		return matches(otherBinder, cmp.Or(kind, binder).Value)
	}
	return matches(otherBinder, source.parsed.Text) && !strings.Contains(source.parsed.Text, "kafka")
}

// usesOtherBroker is true for a SmallRye channel with another connector than Kafka's.
func (s *Service) usesOtherBroker(c *consumer) bool {
	if connector := c.entries().Last(c.stem + "connector"); connector != nil {
		return strings.HasPrefix(connector.Value, "smallrye-") && connector.Value != "smallrye-kafka"
	}
	return s.listsOthers && strings.HasPrefix(c.core, "mp.messaging.") && !strings.Contains(c.source.parsed.Text, "kafka")
}

// findConsumers uses, for each process, the first layout that the file shows. A profile's file inherits from the main one beside it.
func (s *Service) findConsumers() {
	var main []*Source
	if s.repo != nil && profileOf(s.source) != "" {
		main = s.repo.applicationFiles(s.source, isMain)
	}
	var all, defaults []*consumer
	for _, layout := range append(s.layouts(append(main, s.source)), clients.Bare) {
		// Bindings and listeners run side by side.
		rivals := slices.DeleteFunc(slices.Clone(all), func(*consumer) bool {
			return layout.Binding != "" || layout == clients.SpringBoot && len(s.listeners) > 0
		})
		all = append(all, slices.DeleteFunc(s.scan(s.source, layout), func(c *consumer) bool {
			return c.certainty() == 0 || s.usesOtherBroker(c) || slices.ContainsFunc(rivals, c.sharesProcess)
		})...)
		for _, source := range main {
			if layout != clients.Bare {
				defaults = append(defaults, s.scan(source, layout)...)
			}
		}
	}
	if len(s.listeners) > 0 && isApplicationFile(s.source.File) { // the framework configures them, whatever keys of its own the service has
		all = slices.DeleteFunc(all, func(c *consumer) bool {
			return c.layout == clients.Bare || c.stemGroup() != "" && len(s.listenersOn(c)) == 0
		})
		s.blocks = slices.DeleteFunc(slices.Clone(all), func(c *consumer) bool { return c.stemGroup() == "" })
		if len(s.blocks) > 0 && len(s.blocks) == len(all) { // other listeners run on the shared settings
			all = append(all, slices.DeleteFunc(s.blankConsumer(nil), func(c *consumer) bool { return len(s.listenersOn(c)) == 0 })...)
		}
	}
	if s.source.parsed.Language != "" && s.Client.Signs.Options != nil {
		all, _ = narrowed(all, s.standsIn)
	}
	if len(all) == 0 && s.repo != nil {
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
				(s.groupOf(c) == "" || s.groupOf(c) == s.groupOf(other)) && (other.stemGroup() == "" || len(s.listenersOn(c)) == 0)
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

// blankConsumer stands for one that runs on defaults, in a file that its framework is sure to read.
func (s *Service) blankConsumer(defaults []*consumer) []*consumer {
	sections, layouts := s.source.parsed.Sections, s.Client.Layouts
	switch {
	case len(sections) == 0 || len(sections) > 1 && valueIn(sections[len(sections)-1], springProfile) == "":
		return nil
	case len(sections[0].Entries) == 0 || sections[0].Style == configfile.Code || !s.Client.Expands:
		return nil
	case s.listsOthers && len(s.listeners) == 0 && !strings.Contains(s.source.parsed.Text, "kafka"):
		return nil
	case !isApplicationFile(s.source.File) && !slices.ContainsFunc(s.signs(), func(found sign) bool { return found.client.ID == s.Client.ID }):
		return nil
	case valueIn(sections[0], cloudStreamKey) != "" && len(s.listeners) == 0:
		return nil // its bindings only produce, or are not Kafka's
	}
	c := &consumer{place: place{source: s.source}, layout: layouts[0], stem: layouts[0].Stem}
	if len(defaults) > 0 && !slices.ContainsFunc(defaults, func(other *consumer) bool { return !other.isVariantOf(defaults[0]) }) {
		c.layout, c.stem = defaults[0].layout, defaults[0].stem
	}
	c.core = dotted(c.stem)
	return []*consumer{c}
}

var cloudStreamKey = lazy.Regexp(`^spring\.cloud\.stream\.bindings\.`)
