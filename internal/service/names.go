package service

import (
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
)

// A name is one way to spell a setting in a layout.
type name struct {
	// key is the Java key, and text the spelling.
	key, text string
	// rank is 0 for the name that wins where a file has several.
	rank int
	// own is true for a framework's own name, whose times take units.
	own bool
}

// dotted is the form of a key that the patterns of package clients match. It keeps each byte in its place.
func dotted(key string) string {
	form := []byte(key)
	for i, b := range form {
		if b == '_' {
			form[i] = '.'
		} else if b >= 'A' && b <= 'Z' {
			form[i] = b - 'A' + 'a'
		}
	}
	return string(form)
}

// namesIn lists a layout's names by their folded form. Outside source code, the Java keys stand for any client's.
func (s *Service) namesIn(layout *clients.Layout, style configfile.Style) map[string][]name {
	names := map[string][]name{}
	add := func(n name) { names[configfile.Fold(n.text)] = append(names[configfile.Fold(n.text)], n) }
	keys := slices.Concat(slices.Sorted(maps.Keys(s.Client.Settings)), slices.Sorted(maps.Keys(s.Client.Refuses)))
	for i, prefix := range layout.Prefixes {
		for _, key := range keys {
			add(name{key: key, text: prefix + s.Client.Name(key), rank: 2 * i})
		}
		for _, key := range append(keys, clients.GroupID) {
			if style != configfile.Code && !layout.OwnNamesOnly {
				add(name{key: key, text: prefix + key, rank: 2 * i})
			}
		}
	}
	for key, own := range layout.Own {
		if !clients.Before(s.Version, own.Since) {
			add(name{key: key, text: own.Name, rank: 2*len(layout.Prefixes) - 3, own: true})
		}
	}
	for key, extra := range layout.Extra {
		for i, text := range extra {
			add(name{key: key, text: text, rank: i - len(extra), own: style != configfile.Code && !layout.Flat})
		}
	}
	if layout.GroupKey != "" {
		add(name{key: clients.GroupID, text: layout.GroupKey})
	}
	return names
}

// longestKey is twice any real one. It bounds the search for a name in a key.
const longestKey = 300

// recognise splits a key into a stem and the longest name that ends it.
func recognise(in *Source, key string, layout *clients.Layout, style configfile.Style, names map[string][]name) (stem string, n name, found bool) {
	for i := 0; i < len(key) && len(key) <= longestKey; i++ {
		if i > 0 && key[i-1] != '.' && key[i-1] != '_' {
			continue
		}
		for _, n := range names[configfile.Fold(key[i:])] {
			if spellsFreely(in, layout, style, key[:i]) || spelledAs(key[i:], n, style) {
				return key[:i], n, true
			}
		}
	}
	return "", name{}, false
}

// spellsFreely is true where the service's own code, not a library, gives a key its meaning. .NET has a property for each.
func spellsFreely(in *Source, layout *clients.Layout, style configfile.Style, stem string) bool {
	if style == configfile.Code {
		return in.parsed.Language == "c#" && layout == clients.Bare
	}
	return layout == clients.Bare && (style != configfile.Properties || stem != "")
}

var (
	brackets = strings.NewReplacer(".[", ".", "[", ".", "]", "")
	relaxed  = strings.NewReplacer("-", "", "_", "")
)

// spelledAs follows Spring Boot's relaxed binding for its own names, and is exact for those that reach Kafka.
func spelledAs(text string, n name, style configfile.Style) bool {
	switch {
	case style == configfile.Environment:
		return text == n.text || dotted(text) == dotted(strings.ReplaceAll(n.text, "-", ".")) || dotted(text) == dotted(strings.ReplaceAll(n.text, "-", ""))
	case n.own:
		return strings.EqualFold(relaxed.Replace(text), relaxed.Replace(n.text))
	}
	return strings.Replace(brackets.Replace(text), ".consumerProperties.", ".consumer-properties.", 1) == n.text
}

var word = lazy.Regexp(`[A-Z]?[a-z0-9]+|[A-Z]+`)

// inStyleOf spells a name with the case and the separator of a sample.
func inStyleOf(sample, text string) string {
	parts := word().FindAllString(text, -1)
	for i := range parts {
		parts[i] = strings.ToLower(parts[i])
	}
	switch at := strings.IndexAny(sample, "._-"); {
	case sample == strings.ToUpper(sample):
		return strings.ToUpper(strings.Join(parts, "_"))
	case at >= 0:
		return strings.Join(parts, sample[at:at+1])
	case sample == strings.ToLower(sample):
		return text
	}
	for i, part := range parts {
		if i > 0 || sample[0] <= 'Z' {
			parts[i] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return strings.Join(parts, "")
}
