package service

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// A Loop is a poll loop, or a listener that a framework's loop calls.
type Loop struct {
	observation.Location
	Client *clients.Client
}

// Loops lists those of all the source code that was read.
func (r *Repository) Loops() (loops []Loop) {
	for _, module := range slices.Sorted(maps.Keys(r.members)) {
		loops = append(loops, r.loopsOf(module)...)
	}
	return loops
}

func (r *Repository) loopsOf(module string) []Loop {
	return remember(r.memory, "loops of "+module, func() []Loop {
		// SmallRye's annotations serve other brokers too.
		if !slices.ContainsFunc(r.members[module], holding("afka", "sarama", "kgo")) {
			return nil
		}
		return r.loopsIn(r.codeFiles(module, "afka", "sarama", "franz-go", "messaging", "Consumer"))
	})
}

func (r *Repository) loopsIn(files []workspace.File) (loops []Loop) {
	for _, file := range files {
		for _, c := range clients.All {
			if signs := c.Signs; !slices.Contains(signs.Languages, configfile.LanguageOf(file.Path)) || signs.Imports == nil ||
				!signs.Imports().Match(file.Data) || !signs.Loops().Match(file.Data) {
				continue
			}
			if source := r.open(file); source != nil {
				loops = append(loops, source.loops(c, c.Signs.Loops())...)
			}
			break
		}
	}
	return loops
}

func (s *Source) loops(c *clients.Client, sign *regexp.Regexp) (loops []Loop) {
	for _, found := range sign.FindAllStringIndex(s.parsed.Code, -1) {
		at := s.at(s.parsed.LineAt(found[0]))
		at.Symbol = s.parsed.SymbolAt(found[0])
		if len(loops) == 0 || loops[len(loops)-1].Location != at {
			loops = append(loops, Loop{at, c})
		}
	}
	return loops
}

// Loops lists those that run the consumer, as far as its module shows: its listeners, its binding's function, or else all of its client's.
func (s *Service) Loops() (loops []Loop) {
	if s.consumer == nil {
		return nil
	}
	if function, _, isFunction := strings.Cut(s.consumer.layout.Binding, "-in-"); isFunction {
		bean := regexp.MustCompile(`\b(Consumer|Function)<[^;={]*>\s+` + regexp.QuoteMeta(function) + `\s*\(|\bfun ` + regexp.QuoteMeta(function) + `\s*\(`)
		for _, source := range s.repo.code(s.source, function) {
			loops = append(loops, source.loops(s.Client, bean)...)
		}
		return loops
	}
	for _, listener := range s.listening {
		at := listener.source.at(listener.entries().Line)
		at.Symbol = listener.entries().Name
		loops = append(loops, Loop{at, s.Client})
	}
	if len(loops) > 0 {
		return loops
	}
	return list.Filter(s.repo.loopsOf(s.module()), func(l Loop) bool { return l.Client.ID == s.Client.ID })
}

var (
	commitCall = lazy.Regexp(`(?i)commit\w*\s*\(|sendOffsetsToTransaction|send_offsets_to_transaction|\.(seek|assign)\w*\s*\(`)
	storeCall  = lazy.Regexp(`(?i)store_?(offset|message)|offsets_?store`)
)

// MayCommit is false only where the consumer's poll loop is in the module, and nothing there commits or keeps offsets of its own.
func (s *Service) MayCommit() bool { return s.mayCall(commitCall) }

// MayStore is MayCommit for librdkafka's storing of offsets.
func (s *Service) MayStore() bool { return s.mayCall(storeCall) || s.mayCall(commitCall) }

func (s *Service) mayCall(call lazy.Pattern) bool {
	return len(s.Loops()) == 0 || slices.ContainsFunc(s.repo.members[s.module()], func(file workspace.File) bool {
		return configfile.IsCode(file.Path) && call().MatchString(disabling().ReplaceAllString(string(file.Data), ""))
	})
}

// MayConsume is false for a config file whose module polls nowhere, though it has Kafka code or no client: a producer's, or a config server's.
func (s *Service) MayConsume() bool {
	return s.source.parsed.Language != "" || len(s.Loops()) > 0 || !s.listsOthers && len(s.repo.code(s.source, "Producer", "KafkaTemplate")) == 0
}

// MayInherit reports whether the consumer may get commit settings that were not read: these are not all that the client gets, or
// other code has some.
func (s *Service) MayInherit() bool {
	c := cmp.Or(s.inCode, s.consumer)
	return c.entries().Open || !s.passesOn(c) ||
		slices.ContainsFunc(s.repo.codeAndLibraries(s.source, commitKeys...), func(code *Source) bool {
			// In its own file, a key that is in no other consumer's settings is set where it was not seen.
			return code != c.source || len(s.consumer.all(clients.AutoCommit)) == 0 && len(s.offered) == 1
		})
}

var commitKeys = []string{clients.AutoCommit, clients.AutoStore, "EnableAutoCommit", "EnableAutoOffsetStore"}

var disabling = lazy.Regexp(`DisableAutoCommit`)

// module is that of the file that was given, since the consumer may be built in a library.
func (s *Service) module() string { return s.repo.moduleOf(s.given.File) }

// Module is the folder of the service. It is blank unless that has a build file, and so is sure to be a program of its own.
func (s *Service) Module() string {
	if len(s.repo.manifests[s.module()]) == 0 {
		return ""
	}
	return s.module()
}

// Partitions counts those of the consumer's topics, where Strimzi's KafkaTopics in the workspace declare them all. It is zero otherwise.
func (s *Service) Partitions() (total int) {
	counts := remember(s.repo.memory, "partitions", func() map[string]int {
		counts := map[string]int{}
		for _, p := range allPlaces(s.repo.sources(s.repo.others, holding("kind: KafkaTopic"))...) {
			if name := valueIn(p.entries(), topicName); valueIn(p.entries(), kindKey) == "KafkaTopic" {
				n, _ := strconv.Atoi(valueIn(p.entries(), partitionsKey))
				counts[name] = max(counts[name], n)
			}
		}
		return counts
	})
	for topic := range strings.SplitSeq(s.Values[clients.Topics], ",") {
		if counts[strings.TrimSpace(topic)] == 0 {
			return 0
		}
		total += counts[strings.TrimSpace(topic)]
	}
	return total
}

var (
	kindKey       = lazy.Regexp(`^kind$`)
	topicName     = lazy.Regexp(`^(metadata\.name|spec\.topicname)$`)
	partitionsKey = lazy.Regexp(`^spec\.partitions$`)
)

// Lines gives the line at a place, and the one above it.
func (r *Repository) Lines(at observation.Location) (above, own string) {
	file := remember(r.memory, "lines of "+at.File, func() *configfile.File {
		read, _ := r.roots.Read(at.File) // one that cannot be read has no lines
		return configfile.AsText("", read.Data)
	})
	return file.Line(at.Line - 1), file.Line(at.Line)
}
