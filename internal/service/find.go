package service

import (
	"context"
	"path"
	"slices"
	"strings"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
)

// configuring are the words of which source code that configures a consumer has at least one, in lower case.
var configuring = []string{"group.id", "group_id", "groupid", "consumergroup", "consumer.group", "kafkalistener", "max.poll", "max_poll", "consumerconfig",
	"key.deserializer", "karafka::app", "application.id", "application_id"}

func mayConfigure(file workspace.File) bool {
	return !configfile.IsCode(file.Path) || mentions(folded(file.Data), configuring)
}

// Find gives the files that configure a group, one for each service.
func (r *Repository) Find(hints Hints) []*Source {
	mention := holding(strings.TrimPrefix(hints.Group, "connect-")) // a connector's file holds only its name
	modules := map[string]bool{}
	for _, file := range r.files {
		modules[r.moduleOf(file)] = modules[r.moduleOf(file)] || mention(file)
	}
	var found []*Service
	for _, source := range r.sources(r.files, func(file workspace.File) bool {
		return mention(file) && mayConfigure(file) || modules[r.moduleOf(file)] && (isApplicationFile(file) || holding("ConsumerFactory")(file))
	}) {
		if s := r.locate(source, hints); s.serves(hints.Group) {
			found = append(found, s)
		}
	}
	var sources []*Source
	for _, s := range distinct(found) {
		sources = append(sources, s.given)
	}
	return sources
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
func distinct(all []*Service) (kept []*Service) {
	slices.SortStableFunc(all, func(a, b *Service) int { return a.detours() - b.detours() })
	for _, s := range all {
		if !slices.ContainsFunc(kept, func(other *Service) bool { return other.given != s.given && other.covers(s) }) {
			kept = append(kept, s)
		}
	}
	return kept
}

// detours is zero for a framework's main file, from which all the rest is reached.
func (s *Service) detours() int {
	switch name := profileFile().FindStringSubmatch(path.Base(s.given.Path)); {
	case name != nil && name[1] == "":
		return 0
	case name != nil:
		return 1
	case s.given.parsed.Language == "":
		return 2
	}
	return 3
}

func (s *Service) covers(other *Service) bool {
	switch {
	case s.source == other.source, s.detours() == 0 && other.detours() == 1 && s.module() == other.module():
		return true
	case s.consumer == nil:
		return false
	case slices.ContainsFunc(s.listening, func(l *consumer) bool {
		return slices.ContainsFunc(other.listening, func(o *consumer) bool { return o.place == l.place })
	}):
		return true
	}
	return slices.ContainsFunc(s.consumer.layers, func(layer *consumer) bool {
		return layer.source == other.source && (other.consumer == nil || layer.section == other.consumer.section)
	})
}

// All gives a service for each consumer and each listener. Its Invalid is set where the client would refuse a value.
func (r *Repository) All(ctx context.Context, hints Hints) []*Service {
	var all []*Service
	for _, source := range r.sources(r.files, func(file workspace.File) bool { return ctx.Err() == nil && mayConfigure(file) }) {
		if ctx.Err() != nil {
			break
		}
		first := r.locate(source, hints)
		for i, c := range first.offered {
			if !first.isDeployed(c, first.offered) {
				continue
			}
			for listener := 0; listener == 0 || listener < len(first.listenersOn(c)); listener++ {
				hints.only = &choice{i, listener}
				if s := r.load(source, hints); s.consumer != nil && s.isConsumer() {
					all = append(all, s)
				}
			}
		}
		hints.only = nil
	}
	return distinct(all)
}

// isConsumer is false for a file that only could have one: it names no group, sets nothing, and no code listens.
func (s *Service) isConsumer() bool {
	c := s.consumer
	if len(c.settings) == 1 && c.settings[0].name.key == clients.OffsetReset && c.layout == clients.Bare && library(s.Client) == "librdkafka" {
		return false // its block of topic settings
	}
	return s.groupOf(c) != "" || c.layout.Binding != "" || c.layout.AnyStem != "" && c.near != nil || len(s.listening) > 0 ||
		c.entries().Style == configfile.Code && c.certainty() == 2 || slices.ContainsFunc(c.layers, (*consumer).hasSettings)
}
