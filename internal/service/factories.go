package service

import (
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

// consumersIn lists those that source code configures.
func (s *Service) consumersIn(sources []*Source) (found []*consumer) {
	for _, source := range sources {
		if !slices.Contains(s.Client.Signs.Languages, source.parsed.Language) || !mayConfigure(source.File) {
			continue
		}
		trial := &Service{source: source, Client: s.Client}
		trial.findConsumers()
		found = append(found, slices.DeleteFunc(trial.consumers, func(c *consumer) bool { return c.certainty() < 2 || !s.handsOver(c) })...)
	}
	return found
}

var consumes = lazy.Regexp(`(Kafka|Message)Listener|Consumer(Factory|Properties|<)|ReceiverOptions`)

// followFactories goes to a ConsumerFactory that the code builds, where Spring uses that one.
func (s *Service) followFactories() {
	listeners := s.listening
	if len(listeners) == 0 {
		listeners, _ = narrowed(s.listeners, func(l *consumer) bool { return s.hints.Group != "" && s.groupOf(l) == s.hints.Group })
	}
	all := s.wirings()
	var wirings []wiring
	for _, name := range s.containersOf(listeners) {
		wirings = append(wirings, all[name])
	}
	// What one listener bypasses, another may read.
	// So may a service that has this module as a library.
	bootIsRead := s.repo.isLibrary(s.module())
	containerIsRead := bootIsRead || len(s.repo.code(s.source, "getListener()")) > 0
	for _, w := range all {
		bootIsRead, containerIsRead = bootIsRead || w.bypass == nil, containerIsRead || w.isConfigured() || matches(bootsListener, w.container[0].source.parsed.Code)
	}
	switch w := wirings[0]; {
	case s.source.parsed.Language != "" && len(s.consumers) > 0:
		s.keepWired(wirings)
	case len(wirings) > 1 && s.areCopies(wirings):
		s.goToCode(w.bypass, copies(list.Distinct(slices.Concat(list.Map(wirings, func(w wiring) []*consumer { return w.built })...))))
	case slices.ContainsFunc(wirings, func(other wiring) bool { return !w.isLike(other) }):
		s.giveUp("the listeners, listed as candidates, take their settings from different places. Pass the group of the one to tune")
		for _, l := range listeners {
			s.Candidates = append(s.Candidates, s.describe(l))
		}
	case w.bypass != nil:
		if s.consumer != nil && !bootIsRead {
			s.noteBypassed(s.consumer, "The code builds its ConsumerFactory without Spring Boot's properties", s.Client.Has)
		}
		s.goToCode(w.bypass, copies(w.built))
	case s.consumer != nil && len(s.listeners) == 0 && len(s.repo.code(s.source, "afka")) > 0 &&
		!slices.ContainsFunc(s.repo.codeAndLibraries(s.source, "afka"), func(code *Source) bool { return matches(consumes, code.parsed.Code) }):
		s.giveUp("the module's code has no listener, so nothing reads Spring Boot's consumer settings")
	case s.consumer != nil:
		for _, c := range copies(w.built) {
			s.consumer.layers = append([]*consumer{outranking(c, factoryRank)}, s.consumer.layers...)
		}
	}
	if s.consumer != nil && !containerIsRead {
		s.noteBypassed(s.consumer, "The code builds its container factory without Spring Boot's configurer", isContainerSetting)
	}
	if s.consumer != nil && len(wirings) == 1 && len(wirings[0].container) > 0 {
		s.layerContainer(wirings[0])
	} else if len(wirings) == 1 && s.containersOf(listeners)[0] != bootsContainerFactory {
		s.ownContainer = true // nothing shows that Boot configures it
	}
}

// areCopies is true for factories that each build a consumer of one group with the same settings.
func (s *Service) areCopies(wirings []wiring) bool {
	return !slices.ContainsFunc(wirings, func(w wiring) bool {
		return w.bypass == nil || len(w.built) != 1 || !s.areAlike(w.built[0], wirings[0].built[0])
	})
}

// keepWired narrows the consumers of a file of code to those that the listeners use.
func (s *Service) keepWired(wirings []wiring) {
	isWired := func(c *consumer) bool {
		return slices.ContainsFunc(wirings, func(w wiring) bool {
			return slices.ContainsFunc(w.built, func(built *consumer) bool { return built.place == c.place })
		})
	}
	wired, some := narrowed(s.consumers, isWired)
	switch {
	case some && s.hints.only == nil:
		s.consumer, s.alike, s.Candidates, s.consumers = nil, nil, nil, wired
		if s.choose(s.hints.Group, nil); s.consumer != nil {
			s.chooseListeners(s.consumer)
		}
	case len(s.listeners) == 0, s.consumer != nil && isWired(s.consumer):
	case some || strings.Contains(s.source.parsed.Code, "ConsumerFactory") && len(s.repo.code(s.source, "createConsumer(", "MessageListenerContainer<", "MessageListenerContainer(", "createContainer(")) == 0:
		s.giveUp("no listener uses the ConsumerFactory in %s. Give the service's application file as %s", quote.Name(s.source.Path), ref.ConfigPath)
	}
}

// followStreams goes to the settings with which the code starts Kafka Streams, which then takes none from the framework.
func (s *Service) followStreams() {
	makers := s.repo.code(s.source, "KafkaStreamsConfiguration(", " KafkaStreams(", "APPLICATION_ID_CONFIG")
	if len(makers) > 0 && !matches(fromBoot, makers[0].parsed.Code) {
		s.goToCode(makers[0], s.consumersIn(s.repo.code(s.source, "StreamsConfig", "application.id")))
	}
}

// goToCode leaves the framework's file for the settings that a maker uses instead.
func (s *Service) goToCode(maker *Source, built []*consumer) {
	bypassed := s.consumer
	if len(built) == 0 {
		s.giveUp("%s builds the consumer without the framework's properties. The settings go into that code", quote.Name(maker.Path))
		return
	}
	s.consumer, s.alike, s.Candidates, s.consumers, s.source = nil, nil, nil, built, built[0].source
	if s.choose(s.hints.Group, nil); s.consumer != nil {
		s.source = s.consumer.source
		s.keepContainerSettings(bypassed)
	}
}

func isContainerSetting(key string) bool { return key == clients.Threads || key == clients.AckMode }

// keepContainerSettings keeps spring.kafka.listener, which a ConsumerFactory does not bypass.
func (s *Service) keepContainerSettings(bypassed *consumer) {
	if bypassed == nil || bypassed.layout != clients.SpringBoot {
		return
	}
	for _, layer := range bypassed.layers {
		layer.wins, layer.settings = true, slices.DeleteFunc(layer.settings, func(found setting) bool { return !isContainerSetting(found.name.key) })
		s.consumer.layers = append(s.consumer.layers, layer)
	}
}

var (
	configurer = lazy.Regexp(`ContainerFactoryConfigurer\b`)
	// bootsListener matches code that reads spring.kafka.listener for itself.
	bootsListener = lazy.Regexp(`\bgetListener\(\)|[pP]roperties\.listener\b`)
)

// isConfigured is true where Boot sets the container factory up.
func (w wiring) isConfigured() bool {
	return len(w.container) == 0 || matches(configurer, w.container[0].source.parsed.Code)
}

// layerContainer adds what the code sets on its container factory, which has Boot's settings only if it asks for them.
func (s *Service) layerContainer(w wiring) {
	if s.ownContainer = !w.isConfigured(); s.ownContainer {
		for _, layer := range s.consumer.layers {
			layer.settings = slices.DeleteFunc(layer.settings, func(found setting) bool { return isContainerSetting(found.name.key) })
		}
	}
	for _, c := range s.scan(w.container[0].source, clients.ContainerFactory) {
		if slices.ContainsFunc(w.container, func(m method) bool { return m.holds(c) }) {
			s.consumer.layers = append([]*consumer{outranking(c, factoryRank)}, s.consumer.layers...)
		}
	}
}
