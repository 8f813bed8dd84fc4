package service

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// A value is what an entry says once its placeholders are looked through.
type value struct {
	// text is the value, or the default of its placeholder, which stands between head and tail.
	head, text, tail string
	// variable is the one that may override it, or that decides it if it is not known.
	variable string
	known    bool
}

var (
	// withDefault is ${NAME:default} of Spring and Quarkus, or ${NAME:-default} of the shell and Compose.
	withDefault = lazy.Regexp(`^(\$\{([\w.-]+):-?|\$\{(\w+)-)(.*)\}$`)
	// reference is any other way to take a value from elsewhere, Kafka's config providers and templates included.
	reference = lazy.Regexp(`\$\{(?:env:)?([\w.-]+)[:}]|\$\(?(\w+)|\{\{|#\{|^@[\w.-]+@$`)
	// notDefault follows the colon in ${env:NAME}, ${file:path:key} and ${NAME:?message}.
	notDefault = lazy.Regexp(`^\$\{(env:[A-Za-z_]|[\w.-]+:[?+/]|[\w.-]+:[^${}]*:)|^\$\{\w+(-[a-z]\w*)+\}$`)
)

func parseValue(text string) value {
	if match := withDefault().FindStringSubmatch(text); match != nil && !notDefault().MatchString(text) {
		v := parseValue(match[4])
		v.head, v.tail, v.variable = match[1]+v.head, v.tail+"}", cmp.Or(match[2], match[3])
		v.known = v.known && v.text != "" && !strings.Contains(v.text, "}")
		return v
	}
	if match := reference().FindStringSubmatch(text); match != nil {
		return value{variable: cmp.Or(match[1], match[2])}
	}
	return value{text: text, known: true}
}

func (s *Service) readValues() error {
	s.Values = map[string]string{}
	if group := s.groupOf(s.consumer); group != "" {
		s.Values[clients.GroupID] = group
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(s.Client.Settings)), slices.Sorted(maps.Keys(s.Client.Refuses))) {
		found := s.consumer.all(key)
		if len(found) == 0 || key == clients.GroupID {
			continue
		}
		v := parseValue(found[0].Value)
		if found[0].Unknown || !v.known || !s.Client.Has(key) {
			s.Values[key] = clients.Unknown
			continue
		}
		var err error
		if s.Values[key], err = s.plain(found[0], v.text); err != nil {
			return fmt.Errorf("%s on line %d %w", s.Client.Name(key), found[0].Line, err)
		}
		if since := s.consumer.layout.Own[key].Since; found[0].name.own && since != "" && s.Version == "" {
			s.warn("%s needs Spring Boot %s or later, and no build file shows the version. Earlier versions ignore it, and need %s.",
				found[0].name.text, since, s.consumer.layout.New+key)
		}
	}
	return nil
}

// plain turns a value from the client's spelling into that of package clients. Its error never quotes it.
func (s *Service) plain(found setting, text string) (string, error) {
	key := found.name.key
	switch {
	case key == clients.Strategy:
		return s.assignors(found, text), nil
	case s.Client.Settings[key].Default != 0:
		return s.number(found, text)
	}
	for plain, word := range s.Client.Settings[key].Words {
		if text == word {
			return plain, nil
		}
	}
	return strings.ToLower(text[strings.LastIndex(text, ".")+1:]), nil // .NET's AutoOffsetReset.Latest
}

func (s *Service) number(found setting, text string) (string, error) {
	key := found.name.key
	if key == clients.MaxPollRecords && text == "-1" && s.Client.Name(key) != key {
		return text, nil // Confluent's JavaScript client: no limit
	}
	n, err := strconv.ParseInt(text, 10, 64)
	takesUnits := clients.IsTime(key) && (found.name.own || s.Client.GoDurations)
	form := "with no unit, separator, quotes or comment after it"
	if takesUnits {
		form = "of milliseconds, or a duration such as 45s"
		if err != nil {
			n, err = parseMillis(text)
		} else if found.in.entries().Style == configfile.Code && s.Client.GoDurations {
			return "", fmt.Errorf("is a bare number, which Go reads as nanoseconds; multiply it by time.Millisecond")
		}
	}
	least, most := int64(1), int64(cmp.Or(s.Client.Settings[key].Most, math.MaxInt32))
	if key == clients.FetchBytes || key == clients.PartitionBytes {
		least = 0
	}
	if err != nil || n < least || n > most {
		return "", fmt.Errorf("must be a whole number from %d to %d, %s; the %s client would not start", least, most, form, s.Client.ID)
	}
	return strconv.FormatInt(n, 10), nil
}

// parseMillis reads 45s, 10m and the like, and ISO 8601's PT5M.
func parseMillis(text string) (int64, error) {
	text = strings.TrimPrefix(strings.ToLower(text), "pt")
	if days, inDays := strings.CutSuffix(strings.TrimPrefix(text, "p"), "d"); inDays {
		d, err := time.ParseDuration(days + "h")
		return 24 * d.Milliseconds(), err
	}
	d, err := time.ParseDuration(text)
	return d.Milliseconds(), err
}

var (
	assignorWord = lazy.Regexp(`[\w.$-]+`)
	// ownAssignor matches, folded, the ways in which the libraries and their imports name their own.
	ownAssignor = lazy.Regexp(`^(?:orgapachekafkaclientsconsumer|kgo|sarama(?:new)?balancestrategy|partitionassign(?:ers|mentstrategy))?` +
		`(range|roundrobin|sticky|cooperativesticky)(?:(?:partition)?assignor|balancer)?(?:class\w*)?$`)
	// listSyntax is what holds them together in code.
	listSyntax = lazy.Regexp(`^(listof|arraysaslist|collectionssingletonlist|saramabalancestrategy|class\w*)$`)
)

func (s *Service) assignors(found setting, text string) string {
	var names []string
	for _, word := range assignorWord().FindAllString(text, -1) {
		own := ownAssignor().FindStringSubmatch(configfile.Fold(word))
		switch {
		case own != nil:
			name := strings.Replace(own[1], "cooperative", "cooperative-", 1)
			spelled := s.Client.Assignors.Names[name]
			if spelled == "" {
				name = clients.Custom
			}
			if names = append(names, name); !found.Expression && s.Client.Assignors.List == "" && word != spelled {
				s.warn("Line %d has an assignor name that the %s client refuses at start-up. Valid names are %s.", found.Line, s.Client.ID,
					strings.Join(slices.Sorted(maps.Values(s.Client.Assignors.Names)), ", "))
			}
		case !listSyntax().MatchString(configfile.Fold(word)):
			names = append(names, clients.Custom)
		}
	}
	return strings.Join(names, ",")
}

// noteIgnoredKeys names the keys that look like settings and do nothing.
func (s *Service) noteIgnoredKeys() {
	const few = 3
	layout, count := s.consumer.layout, 0
	for _, layer := range s.consumer.layers {
		for _, e := range layer.entries().Entries {
			known := slices.ContainsFunc(layer.settings, func(found setting) bool { return found.Entry == e })
			if count < few && matches(layout.Ignored, dotted(e.Key)) && !known && !layout.Bound().MatchString(configfile.Fold(e.Key)) {
				count++
				s.warn("Spring Boot silently ignores %s, on line %d. Kafka's own keys belong under %s, with plain milliseconds.",
					quote.Name(e.Key), e.Line, strings.TrimSuffix(layout.New, "."))
			}
		}
	}
}
