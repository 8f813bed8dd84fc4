package service

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// What code sets outranks every name in a config file, and an annotation outranks a factory.
const annotationRank, factoryRank = -200, -100

// outranking makes code a layer above the config files.
func outranking(c *consumer, rank int) *consumer {
	c.wins = true
	for i := range c.settings {
		c.settings[i].name.rank += rank
	}
	return c
}

// findListeners reads each @KafkaListener in the module and its libraries.
func (s *Service) findListeners() (listeners []*consumer) {
	layout := s.Client.Annotation
	if layout == nil {
		return nil
	}
	for _, source := range s.repo.codeAndLibraries(s.source, "@KafkaListener") {
		scanned := s.scan(source, layout)
		for _, p := range placesIn(source, func(section *configfile.Section) bool { return section.Listener }) {
			listener := &consumer{place: p, layout: layout}
			if i := slices.IndexFunc(scanned, func(c *consumer) bool { return c.place == p }); i >= 0 {
				listener = scanned[i]
			}
			if off := p.entries().Last("idIsGroup"); off != nil && off.Value == "false" {
				listener.settings = slices.DeleteFunc(listener.settings, func(found setting) bool { return found.Key == "id" })
			}
			listener.layers, listener.near = []*consumer{listener}, p.entries().Entries[0]
			listeners = append(listeners, outranking(listener, annotationRank))
		}
	}
	return listeners
}

// listenersOn lists those that a consumer's settings reach.
func (s *Service) listenersOn(c *consumer) []*consumer {
	return slices.DeleteFunc(slices.Clone(s.listeners), func(l *consumer) bool {
		if c.stemGroup() != "" {
			return !s.isBlockOf(c, l)
		}
		return c.layout.Binding != "" || slices.ContainsFunc(s.blocks, func(block *consumer) bool { return s.isBlockOf(block, l) && s.groupOf(l) != "" })
	})
}

// stemGroup is the group for which one of Micronaut's blocks is named. It is blank for any other consumer.
func (c *consumer) stemGroup() string {
	if c.layout.StemGroup != nil {
		if name := c.layout.StemGroup().FindStringSubmatch(c.stem); name != nil && name[1] != "default" {
			return name[1]
		}
	}
	return ""
}

// isBlockOf reports whether a listener may be in a block's group. One that names none is in the application's.
func (s *Service) isBlockOf(block, listener *consumer) bool {
	group := s.groupOf(listener)
	if len(listener.all(clients.GroupID)) == 0 {
		group = expand(s.layers, "${micronaut.application.name}")
	}
	return group == "" || configfile.Fold(group) == configfile.Fold(block.stemGroup())
}

// inGroup reports whether a consumer is a group's, itself or through a listener.
func (s *Service) inGroup(c *consumer, group string) bool {
	return s.groupOf(c) == group || slices.ContainsFunc(s.listenersOn(c), func(l *consumer) bool { return s.groupOf(l) == group })
}

// chooseListeners settles on those of the group. Without a group it takes all, if they share one.
func (s *Service) chooseListeners(base *consumer) {
	all := s.listenersOn(base)
	groupOf := func(l *consumer) string {
		if len(l.all(clients.GroupID)) > 0 {
			return s.groupOf(l)
		}
		return s.groupOf(base)
	}
	switch only, group := s.hints.only, s.hints.Group; {
	case len(all) == 0:
	case only != nil:
		s.listening = all[only.listener:][:1]
	case group != "":
		if s.listening = slices.DeleteFunc(slices.Clone(all), func(l *consumer) bool { return groupOf(l) != group }); len(s.listening) == 0 && len(all) == 1 {
			s.listening = all
		}
	case !slices.ContainsFunc(all, func(l *consumer) bool { return groupOf(l) != groupOf(all[0]) }):
		s.listening = all
	}
	if len(all) > len(s.listening) && s.hints.only == nil {
		s.warn("The module has %s. A change to their shared settings reaches all that do not override it.", words.Count(len(all), "listener"))
	}
}

// layerListeners gives the consumer once for each listener, with that listener's attributes on top.
func (s *Service) layerListeners() {
	bases := s.chosen()
	for i, listener := range s.listening {
		for j, base := range bases {
			c := *base
			c.layers = append([]*consumer{listener}, base.layers...)
			switch {
			case i == 0 && j == 0:
				s.consumer, s.alike = &c, nil
			case maps.Equal(s.inForce(s.consumer), s.inForce(&c)):
				s.alike = append(s.alike, &c)
			default:
				s.warn("The listener on line %d of %s has settings of its own, which were not checked.", listener.near.Line, quote.Name(listener.source.Path))
			}
		}
	}
}

// textOf gives the text of an entry, looking for a constant in the rest of the module too. It is blank where that is not known.
func (s *Service) textOf(found setting) string {
	if !found.Unknown {
		return expand(s.layers, found.Value)
	}
	owner, name, qualified := strings.Cut(found.Value, ".")
	if found.in.source.parsed.Language == "" || !qualified || s.repo == nil {
		return ""
	}
	text := ""
	for _, source := range s.repo.code(found.in.source, "class "+owner, "object "+owner, "interface "+owner) {
		text = cmp.Or(text, source.parsed.Constants[name])
	}
	return expand(s.layers, text)
}
