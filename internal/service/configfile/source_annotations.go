package configfile

import (
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

// ListenerProperty begins the key of each string in the properties of a @KafkaListener.
const ListenerProperty = "properties."

var (
	listenerHead = lazy.Regexp(`@KafkaListener\s*$`)
	stringToken  = lazy.Regexp(`"+`)
	// propertyText is "key=value" or "key:value". Its groups are the two.
	propertyText = lazy.Regexp(`^"\s*([\w.-]+)\s*[=: ]\s*([^"]*)"$`)
	// constantProperty is ConsumerConfig.KEY_CONFIG + "=value".
	constantProperty = lazy.Regexp(`([\w.]+_CONFIG)\s*\+\s*$`)
	constantsValue   = lazy.Regexp(`^"[=:]\s*([^"]*)"$`)
	// micronautProperty is @Property(name = KEY, value = "value").
	micronautProperty = lazy.Regexp(`^Property\s*\(\s*name\s*=\s*([\w."-]+)\s*,\s*value\s*=\s*"([^"]*)"`)
	propertyCall      = lazy.Regexp(`\bProperty\s*\(`)
	declaredName      = lazy.Regexp(`\b(?:class|object)\s+(\w+)|(?:^|[^@\w.])(\w+)\s*\(`)
)

// readListeners marks the sections that are a @KafkaListener's attributes, and reads the Kafka properties among them.
func (s *source) readListeners() {
	for home, section := range s.sections {
		if home.bracket < 0 || home.variable != "" || !listenerHead().MatchString(s.ahead(home.bracket)) {
			continue
		}
		at := strings.LastIndexByte(s.code[:home.bracket], '@')
		section.Listener, section.Name, section.Line = true, s.SymbolAt(at), s.LineAt(at)
		list := section.Last("properties")
		if list != nil {
			section.Entries = slices.Concat(slices.DeleteFunc(section.Entries, func(e *Entry) bool { return e == list }), s.listenerProperties(list.value))
		}
		section.add = func(c Change) (edit, error) {
			name, isProperty := strings.CutPrefix(c.Key, ListenerProperty)
			if !isProperty {
				return s.add(section, c)
			}
			return s.addListenerProperty(section, list, `"`+name+"="+c.Value+`"`)
		}
	}
}

// SymbolAt is the method or class that an annotation at an offset stands on. It is blank for any other code.
func (f *File) SymbolAt(offset int) string {
	const reach = 2000
	code, depth := []byte(f.Code[offset:min(len(f.Code), offset+reach)]), 0
	for i, b := range code {
		if b == ')' {
			depth--
		}
		if depth > 0 {
			code[i] = ' '
		}
		if b == '(' {
			depth++
		}
	}
	if found := declaredName().FindSubmatch(code); found != nil && code[0] == '@' {
		return string(found[1]) + string(found[2])
	}
	return ""
}

func (s *source) listenerProperties(list span) (entries []*Entry) {
	add := func(key string, whole span, start, end int) {
		value := span{whole.start + start, whole.start + end}
		entries = append(entries, &Entry{Key: ListenerProperty + key, Value: s.unescaped(s.at(value)), whole: whole, value: value, inList: true, spell: func(c Change) string { return s.escaped(c.Value) }})
	}
	for _, call := range propertyCall().FindAllStringIndex(s.code[list.start:list.end], -1) {
		whole := span{list.start + call[0], s.closer[list.start+call[1]-1] + 1}
		if found := micronautProperty().FindStringSubmatchIndex(s.at(whole)); found != nil {
			add(s.keyName(span{whole.start + found[2], whole.start + found[3]}), whole, found[4], found[5])
		}
	}
	for _, token := range stringToken().FindAllStringIndex(s.code[list.start:list.end], -1) {
		text := span{list.start + token[0], list.start + token[1]}
		ahead := s.ahead(text.start)
		if found := propertyText().FindStringSubmatchIndex(s.at(text)); found != nil {
			add(s.at(text)[found[2]:found[3]], text, found[4], found[5])
		} else if name, value := constantProperty().FindStringSubmatch(ahead), constantsValue().FindStringSubmatchIndex(s.at(text)); name != nil && value != nil {
			start := text.start - len(name[0])
			add(s.keyName(span{start, start + len(name[1])}), span{start, text.end}, len(name[0])+value[2], len(name[0])+value[3])
		} else {
			continue
		}
		if strings.HasPrefix(strings.TrimSpace(s.code[text.end:list.end]), "+") {
			last := entries[len(entries)-1]
			last.Unknown, last.Elsewhere = true, computed
		}
	}
	return entries
}

func (s *source) addListenerProperty(section *Section, list *Entry, text string) (edit, error) {
	opening, closing := "{", "}"
	if s.Language == "kotlin" {
		opening, closing = "[", "]"
	}
	if list == nil {
		return s.add(section, Change{Key: "properties", Value: opening + text + closing, Expression: true, Near: section.Entries[0].Key})
	}
	if !strings.HasPrefix(s.at(list.value), opening) {
		return edit{list.value, opening + text + ", " + s.at(list.value) + closing}, nil
	}
	first := s.trimmed(span{list.value.start + 1, list.value.end - 1})
	if first.start == first.end {
		return edit{first, text}, nil
	}
	return s.beside(&Entry{whole: first, inList: true}, text)
}

// unescaped undoes the backslash that keeps Kotlin from filling in one of Spring's placeholders.
func (f *File) unescaped(text string) string { return strings.ReplaceAll(text, `\$`, "$") }

func (s *source) escaped(text string) string {
	if s.Language == "kotlin" {
		return strings.ReplaceAll(text, "$", `\$`)
	}
	return text
}

// injected is Spring's @Value("${key}") on a field or a parameter, in Java or Kotlin.
var injected = lazy.Regexp(`@Value\(\s*(?:value\s*=\s*)?"\\?(\$\{[^"]*\})"\s*\)\s*(?:[\w<>.\[\]]+\s+)*(\w+)\s*[;,):=]`)

// resolveInjected gives a variable that Spring fills the placeholder that it is filled from.
func (s *source) resolveInjected() {
	placeholders := map[string]span{}
	for _, found := range injected().FindAllStringSubmatchIndex(s.Text, -1) {
		if s.code[found[0]] == '@' {
			placeholders[s.Text[found[4]:found[5]]] = span{found[2], found[3]}
		}
	}
	for _, section := range s.Sections {
		for _, e := range section.Entries {
			if at, found := placeholders[strings.TrimPrefix(e.Value, "this.")]; found && e.Unknown {
				e.Value, e.Expression, e.Unknown, e.Elsewhere = s.at(at), false, false, ""
				e.injected = at
			}
		}
	}
}
