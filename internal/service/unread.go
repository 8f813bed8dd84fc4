package service

import (
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/service/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// A Remark is something that is wrong at one place.
type Remark struct {
	observation.Location
	Message string
}

// kafkaWord is in the folded keys that are meant for Kafka. Others may be the service's own, which its code reads.
var kafkaWord = lazy.Regexp(`maxpoll|timeout|heartbeat|assignment|autocommit|fetch|concurrency|ackmode|instanceid|groupprotocol|offsetreset`)

// isNamed reports whether another file in the module names a key, as @Value("${key}") or os.getenv("KEY") does.
func (s *Service) isNamed(key string, in *Source) bool {
	return slices.ContainsFunc(s.repo.members[s.module()], func(file workspace.File) bool {
		return holding("${"+key+"}", "${"+key+":")(file) || file.Abs() != in.Abs() && configfile.IsCode(file.Path) && holding(`"`+key+`"`, `'`+key+`'`, "env."+key)(file)
	})
}

func (s *Service) noteUnread(in *Source, e *configfile.Entry, format string, args ...any) {
	const few = 3
	remark := Remark{in.at(e.Line), s.hints.Audience.Sprintf(format, args...)}
	if slices.Contains(s.Unread, remark) || !kafkaWord().MatchString(configfile.Fold(e.Key)) || s.isNamed(e.Key, in) {
		return
	}
	if s.Unread = append(s.Unread, remark); len(s.Unread) <= few {
		s.warn("%s", remark.Message)
	}
}

// noteIgnoredKeys names the keys that look like settings and do nothing.
func (s *Service) noteIgnoredKeys() {
	for _, layer := range s.consumer.layers {
		for _, e := range layer.entries().Entries {
			layout := layer.layout
			if layout.Binding != "" && !matches(layout.Ignored, dotted(e.Key)) {
				layout = clients.SpringBoot
			}
			known := slices.ContainsFunc(layer.settings, func(found setting) bool { return found.Entry == e })
			if matches(layout.Ignored, dotted(e.Key)) && !known && !matches(layout.Bound, configfile.Fold(e.Key)) {
				s.noteUnread(layer.source, e, "%s silently ignores %s, on line %d. %s", layout.Framework, quote.Name(e.Key), e.Line, homeOf(e.Key, layout))
			}
		}
	}
}

func homeOf(key string, layout *clients.Layout) string {
	for plain, word := range map[string]string{clients.Threads: "concurrency", clients.AckMode: "ackmode"} {
		if strings.HasSuffix(configfile.Fold(key), word) {
			return "The key is " + layout.Extra[plain][0] + "."
		}
	}
	return "Kafka's own keys belong under " + strings.TrimSuffix(layout.New, ".") + ", with plain milliseconds."
}

// noteBypassed names Spring Boot's keys that code keeps from the consumer.
func (s *Service) noteBypassed(c *consumer, why string, bypassed func(key string) bool) {
	for _, layer := range c.layers {
		for _, found := range layer.settings {
			if layer.layout == clients.SpringBoot && bypassed(found.name.key) {
				s.noteUnread(layer.source, found.Entry, "%s, so nothing reads %s, on line %d. Set it in that code.", why, quote.Name(found.Key), found.Line)
			}
		}
	}
}

// dotNetKey matches, folded, the properties of .NET's ConsumerConfig.
var dotNetKey = lazy.Regexp(`^(bootstrapservers|group(id|instanceid|protocol)|client(id|rack)|autooffsetreset|enable\w+|allowautocreatetopics|securityprotocol|` +
	`(sasl|ssl|socket|fetch|queued)\w+|\w+(ms|bytes)|partitionassignmentstrategy|isolationlevel|debug|acks)$`)

// passesOn reports whether a new key would reach the client: the file has Kafka's own keys, or those of .NET's class, and no code picks them out one by one.
func (s *Service) passesOn(c *consumer) bool {
	section := c.entries()
	if section.Style == configfile.Code || c.layout != clients.Bare {
		return true
	}
	verbatim, bound := false, s.Client.Signs.OwnKeys != nil && section.Style == configfile.Tree
	for _, e := range section.Entries {
		name, below := strings.CutPrefix(e.Key, c.stem)
		if !below {
			continue
		}
		if c.stem != "" && (s.isNamed(e.Key, c.source) || s.isNamed(strings.ReplaceAll(e.Key, ".", ":"), c.source)) {
			return false
		}
		verbatim = verbatim || (name == "bootstrap.servers" || s.Client.Has(name) && strings.Contains(name, ".")) && c.source.parsed.Verbatim(e, name)
		bound = bound && name != strings.ToLower(name) && dotNetKey().MatchString(configfile.Fold(name))
	}
	return verbatim && section.Style != configfile.Environment && s.Client.Snippet == "" || bound
}

// layerCode joins a file of the service's own keys to the one consumer in its code, where new settings then go.
func (s *Service) layerCode() {
	inCode := s.consumersInCode("afka", "sarama", "kgo")
	if len(inCode) != 1 {
		return
	}
	code := inCode[0]
	code.settings = slices.DeleteFunc(code.settings, func(found setting) bool { return found.Unknown && len(s.consumer.all(found.name.key)) > 0 })
	code.wins, s.inCode, s.consumer.layers = true, code, append([]*consumer{code}, s.consumer.layers...)
}
