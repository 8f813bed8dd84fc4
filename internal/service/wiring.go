package service

import (
	"cmp"
	"slices"
	"strings"

	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
)

// bootsContainerFactory is the bean that a listener uses unless it names another.
const bootsContainerFactory = "kafkaListenerContainerFactory"

var (
	// fromBoot matches code that starts from Spring Boot's properties.
	fromBoot = lazy.Regexp(`\b(build(Consumer|Streams)Properties|getConfigurationProperties|configurationProperties|updateConfigs|(consumer|getConsumer\(\))\.buildProperties|ConsumerFactoryCustomizer)\b`)
	// factoryBean matches the head of a bean that takes the place of Boot's ConsumerFactory. Boot's own container factory takes only an untyped one.
	factoryBean = lazy.Regexp(`(?s)@Bean.*(ConsumerFactory\w*\s*(<[^()]*>)?\s+\w+\s*\(|\)\s*:\s*\w*ConsumerFactory)`)
	typed       = lazy.Regexp(`ConsumerFactory<\s*(\w[^,]*)?,\s*(\w*)`)
	identifier  = lazy.Regexp(`\w+`)
)

// A method is one of a source's.
type method struct {
	configfile.Method
	source *Source
}

func (m method) holds(c *consumer) bool {
	return c.source == m.source && c.near.Line >= m.First && c.near.Line <= m.Last
}

func (m method) isBean(name string) bool {
	_, annotations, _ := strings.Cut(m.Head, "@Bean")
	annotations, _, _ = strings.Cut(annotations, m.Name+"(")
	return strings.Contains(m.Head+m.Code, "ContainerFactory") && m.Name == name || strings.Contains(annotations, `"`+name+`"`)
}

// A wiring is where the listeners of one container factory get their settings.
type wiring struct {
	// container is the code of the container factory. It is empty where Boot makes that.
	container []method
	// built are the settings that code gives the ConsumerFactory.
	built []*consumer
	// bypass is the file that makes one without Boot's properties, or nil.
	bypass *Source
}

// isLike reports whether one change reaches the listeners of both.
func (w wiring) isLike(other wiring) bool {
	if w.bypass == nil && other.bypass == nil && !slices.ContainsFunc(slices.Concat(w.built, other.built), (*consumer).hasSettings) {
		return true
	}
	return (w.bypass == nil) == (other.bypass == nil) && slices.Equal(w.built, other.built)
}

// findWirings gives them by the name of each container factory that a listener uses. The factories may lie in a library of the workspace.
func (s *Service) findWirings() map[string]wiring {
	sources := s.repo.codeAndLibraries(s.source, "ConsumerFactory", "ContainerFactory", "ConsumerConfig", "ReceiverOptions", "group.id")
	var methods []method
	for _, source := range sources {
		for _, m := range source.parsed.Methods() {
			methods = append(methods, method{m, source})
		}
	}
	found, inCode := map[string]wiring{}, s.consumersIn(sources)
	for _, name := range s.containersOf(s.listeners) {
		found[name] = wire(name, len(s.listeners) > 0, methods, inCode)
	}
	return found
}

// containersOf names the container factories of some listeners, and Boot's for none.
func (s *Service) containersOf(listeners []*consumer) (names []string) {
	for _, l := range listeners {
		name := bootsContainerFactory
		if named := l.entries().Last("containerFactory"); named != nil {
			name = cmp.Or(s.textOf(setting{Entry: named, in: l}), named.Value)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return []string{bootsContainerFactory}
	}
	return names
}

func wire(name string, listens bool, methods []method, inCode []*consumer) wiring {
	w := wiring{container: reach(methods, func(m method) bool { return m.isBean(name) })}
	makers, bootsOwn := w.container, len(w.container) == 0 && name == bootsContainerFactory && listens
	if !slices.ContainsFunc(makers, method.makesFactory) { // it is injected
		makers = reach(methods, func(m method) bool { return matches(factoryBean, m.Head) && (!bootsOwn || isUntyped(m.Head)) })
	}
	if len(makers) == 0 && (bootsOwn || len(w.container) > 0) {
		return w
	}
	// Settings that no such method holds are in a field, or in a class that is not told by name.
	built, reached := narrowed(inCode, func(c *consumer) bool { return slices.ContainsFunc(makers, func(m method) bool { return m.holds(c) }) })
	code := ""
	for _, m := range makers {
		code += m.Head + m.Code
	}
	if !reached && len(makers) > 0 {
		built, _ = narrowed(built, func(c *consumer) bool { return c.source == makers[0].source })
		if code += makers[0].source.parsed.Code; matches(fromBoot, code) {
			return w
		}
	}
	if w.built = built; len(makers) > 0 {
		w.bypass = makers[0].source
	} else if len(built) > 0 {
		w.bypass, code = built[0].source, built[0].source.parsed.Code
	}
	if matches(fromBoot, code) {
		w.bypass = nil
	}
	return w
}

func (m method) makesFactory() bool { return strings.Contains(m.Code, "DefaultKafkaConsumerFactory") }

func isUntyped(head string) bool {
	types := typed().FindStringSubmatch(head)
	return types == nil || !slices.ContainsFunc(types[1:], func(name string) bool {
		return !slices.Contains([]string{"", "Object", "Any"}, strings.TrimSpace(name))
	})
}

// reach gives the methods that pass, and those that they name in turn. A name means the method of its own file, if there is one.
func reach(methods []method, first func(method) bool) []method {
	byName := map[string][]method{}
	for _, m := range methods {
		byName[m.Name] = append(byName[m.Name], m)
	}
	reached := slices.DeleteFunc(slices.Clone(methods), func(m method) bool { return !first(m) })
	for i := 0; i < len(reached); i++ {
		for _, word := range identifier().FindAllString(reached[i].Code, -1) {
			named, _ := narrowed(byName[word], func(m method) bool { return m.source == reached[i].source })
			for _, m := range named {
				if !slices.Contains(reached, m) {
					reached = append(reached, m)
				}
			}
		}
	}
	return reached
}
