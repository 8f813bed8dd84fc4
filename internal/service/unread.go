package service

import (
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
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
	return remember(s.repo.memory, "named "+s.module()+key+" "+in.Abs(), func() bool {
		return slices.ContainsFunc(s.repo.members[s.module()], holding("${"+key+"}", "${"+key+":")) ||
			slices.ContainsFunc(s.repo.codeFiles(s.module(), `"`+key+`"`, `'`+key+`'`, "env."+key), func(file workspace.File) bool {
				return file.Abs() != in.Abs()
			})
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
				s.noteUnread(layer.source, e, "%s silently ignores %s, on line %d. %s", layout.Framework, quote.Name(e.Key),
					layer.source.at(e.Line).Line, homeOf(e.Key, layout))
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
				s.noteUnread(layer.source, found.Entry, "%s, so nothing reads %s, on line %d. Set it in that code.", why, quote.Name(found.Key),
					layer.source.at(found.Line).Line)
			}
		}
	}
}
