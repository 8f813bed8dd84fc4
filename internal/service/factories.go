package service

import (
	"cmp"
	"slices"
	"strings"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
)

// bootsContainerFactory is the bean that a listener uses unless it names another.
const bootsContainerFactory = "kafkaListenerContainerFactory"

var (
	// fromBoot matches code that starts from Spring Boot's properties.
	fromBoot = lazy.Regexp(`\b(buildConsumerProperties|getConfigurationProperties|configurationProperties|updateConfigs|consumer\.buildProperties|getConsumer\(\)\.buildProperties)\b`)
	// untyped is the only kind of ConsumerFactory that Boot's own container factory takes.
	untyped    = lazy.Regexp(`\bConsumerFactory<\s*(Object|Any|\?|\*)\s*,\s*(Object|Any|\?|\*)\s*>`)
	configurer = lazy.Regexp(`ContainerFactoryConfigurer\b`)
)

// containerFactory is the code of the listener's container factory, with the methods that it uses. Its source is nil where Boot makes it.
func (s *Service) containerFactory() (source *Source, body configfile.Body) {
	name := bootsContainerFactory
	if len(s.listening) > 0 {
		if named := s.listening[0].entries().Last("containerFactory"); named != nil {
			name = cmp.Or(s.textOf(setting{Entry: named, in: s.listening[0]}), named.Value)
		}
	}
	for _, source := range s.repo.code(s.source, "ListenerContainerFactory") {
		if body := source.parsed.Bean(name); len(body) > 0 {
			return source, body
		}
	}
	return nil, nil
}

// consumersInCode lists those that the module's code configures, in the files that have any of the words.
func (s *Service) consumersInCode(words ...string) (found []*consumer) {
	for _, source := range s.repo.code(s.source, words...) {
		if !slices.Contains(s.Client.Signs.Languages, source.parsed.Language) || !mayConfigure(source.File) {
			continue
		}
		trial := &Service{source: source, Client: s.Client}
		trial.findConsumers()
		found = append(found, slices.DeleteFunc(trial.consumers, func(c *consumer) bool { return c.certainty() < 2 })...)
	}
	return found
}

// followFactories goes to a ConsumerFactory that the code builds, where Spring uses that one.
func (s *Service) followFactories() {
	container, body := s.containerFactory()
	built, _ := narrowed(s.consumersInCode("ConsumerFactory", "ReceiverOptions"), func(c *consumer) bool { return c.source == container && body.Has(c.near.Line) })
	if container == nil && len(s.listeners) > 0 {
		built = slices.DeleteFunc(built, func(c *consumer) bool {
			return !untyped().MatchString(c.source.parsed.Code) && !strings.Contains(c.source.parsed.Code, "ConsumerFactoryCustomizer")
		})
	}
	switch {
	case len(built) == 0 || s.source.parsed.Language != "":
	case fromBoot().MatchString(built[0].source.parsed.Code):
		if s.consumer != nil && len(built) == 1 {
			s.consumer.layers = append([]*consumer{outranking(built[0], factoryRank)}, s.consumer.layers...)
		}
	default:
		if s.consumer != nil {
			s.noteBypassed(s.consumer, "The code builds its ConsumerFactory without Spring Boot's properties", func(key string) bool { return s.Client.Has(key) })
		}
		bypassed := s.consumer
		s.consumer, s.alike, s.Candidates, s.consumers, s.source = nil, nil, nil, built, built[0].source
		if s.choose(s.hints.Group, nil); s.consumer != nil {
			s.source = s.consumer.source
			s.keepContainerSettings(bypassed)
		}
	}
	if s.consumer != nil && container != nil {
		s.layerContainer(container, body)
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

// layerContainer adds what the code sets on its container factory, which has Boot's settings only if it asks for them.
func (s *Service) layerContainer(source *Source, body configfile.Body) {
	if !configurer().MatchString(source.parsed.Code) {
		s.ownContainer = true
		s.noteBypassed(s.consumer, "The code builds its container factory without Spring Boot's configurer", isContainerSetting)
		for _, layer := range s.consumer.layers {
			layer.settings = slices.DeleteFunc(layer.settings, func(found setting) bool { return isContainerSetting(found.name.key) })
		}
	}
	for _, c := range s.scan(source, clients.ContainerFactory) {
		if body.Has(c.near.Line) {
			s.consumer.layers = append([]*consumer{outranking(c, factoryRank)}, s.consumer.layers...)
		}
	}
}
