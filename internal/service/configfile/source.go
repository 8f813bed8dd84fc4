package configfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

// A source is code with its comments blanked and each string filled with quotes, so that
// brackets and commas mean what they seem to. Its offsets are those of the file.
type source struct {
	*File
	code string
	// opener gives the bracket around each offset, or -1, and closer the end of each bracket.
	opener []int32
	closer map[int]int
	// sections are found by their bracket, and by the variable that holds them.
	sections map[owner]*Section
}

type owner struct {
	bracket  int
	variable string
}

func (f *File) tokens(language syntax) (*source, error) {
	s := &source{File: f, closer: map[int]int{}, sections: map[owner]*Section{}}
	if err := s.blankLiterals(language); err != nil {
		return nil, err
	}
	return s, s.matchBrackets()
}

func (f *File) readSource(language syntax) error {
	s, err := f.tokens(language)
	if err != nil {
		return err
	}
	f.Language, f.Code = language.name, s.code
	for _, found := range keyPattern().FindAllStringIndex(s.code, -1) {
		s.readEntry(span{found[0], found[1]})
	}
	s.resolveInjected() // before the constants, since Spring overwrites what a field starts with
	s.resolveConstants()
	s.readListeners()
	s.findOpenSections()
	s.findBranches()
	f.Sections = slices.DeleteFunc(f.Sections, func(section *Section) bool { return len(section.Entries) == 0 })
	return nil
}

func (s *source) matchBrackets() error {
	s.opener = make([]int32, len(s.code)+1)
	open := -1
	for i := range len(s.code) {
		s.opener[i] = int32(open)
		if strings.IndexByte("([{", s.code[i]) >= 0 {
			open = i
		} else if kind := strings.IndexByte(")]}", s.code[i]); kind >= 0 {
			if open < 0 || s.code[open] != "([{"[kind] {
				return fmt.Errorf("line %d closes a bracket that is not open", s.LineAt(i))
			}
			s.closer[open], open = i, s.around(open)
		}
	}
	if open >= 0 {
		return fmt.Errorf("line %d opens a bracket that is never closed", s.LineAt(open))
	}
	return nil
}

func (s *source) around(offset int) int { return int(s.opener[offset]) }

// ahead is the code that leads up to an offset, as far back as any pattern looks.
func (s *source) ahead(offset int) string {
	const reach = 120
	return s.code[max(0, offset-reach):offset]
}

var (
	// keyPattern matches a string or a dotted name, bare or given a prefix by Kafka Streams.
	keyPattern = lazy.Regexp(`(?:[\w.]*[cC]onsumerPrefix\([\w."]+\))|"+|[A-Za-z_][\w.]*`)
	// The ways in which code gives a key a value.
	setterCall = lazy.Regexp(`([\w.]*?)\.?\b(put|setProperty|[sS]et|SetKey|entry)\(\s*$`)
	subscript  = lazy.Regexp(`([\w.]+)\[\s*$`)
	pairsCall  = lazy.Regexp(`Map\.(<.*>)?of$`)
	comma      = lazy.Regexp(`^\s*,\s*`)
	assigned   = lazy.Regexp(`^\s*\]\s*=\s*`)
	paired     = lazy.Regexp(`^[ \t]*(:=|:|=>|=| to | -> )\s*`)
	// oneSetting matches the methods of Spring's containers and KafkaFlow's builder that take one setting.
	oneSetting = lazy.Regexp(`(^|\.)(setConcurrency|setAckMode|WithGroupId|WithMaxPollIntervalMs)$`)
	// holder matches the variable to which a literal is given.
	holder = lazy.Regexp(`([\w.]+)\s*(:[\w\[\], <>.]+)?:?=\s*[\w.&<>, ]*$`)
)

// readEntry takes a key in any of these forms: put(key, value), x[key] = value, Map.of(key, value),
// key: value, key = value, key to value, JavaScript's { key }, franz-go's kgo.Key(value), and x.setKey(value).
func (s *source) readEntry(key span) {
	bracket, ahead, rest := s.around(key.start), s.ahead(key.start), s.code[key.end:]
	e := &Entry{Key: s.keyName(key), key: key}
	home := owner{bracket: bracket}
	switch {
	case strings.HasPrefix(s.at(key), "kgo.") && strings.HasPrefix(rest, "("):
		e.value, e.whole, e.inList = s.trimmed(span{key.end + 1, s.closer[key.end]}), span{key.start, s.closer[key.end] + 1}, true
	case oneSetting().MatchString(s.at(key)) && strings.HasPrefix(rest, "("):
		e.key.start = key.start + strings.LastIndex(s.at(key), ".") + 1
		e.Key, e.value, e.whole = s.at(e.key), s.trimmed(span{key.end + 1, s.closer[key.end]}), span{e.key.start, s.closer[key.end] + 1}
	case s.isShorthand(key):
		e.value, e.whole, e.inList = key, key, true
	case comma().MatchString(rest) && bracket >= 0:
		e.value = s.valueFrom(key.end+len(comma().FindString(rest)), false)
		if call := setterCall().FindStringSubmatch(ahead); call != nil {
			e.whole, e.inList = span{key.start - len(call[0]), s.closer[bracket] + 1}, call[2] == "entry"
			if home = (owner{s.around(bracket), call[1]}); e.inList {
				home.variable = ""
			}
		} else if pairsCall().MatchString(s.ahead(bracket)) && s.commasBefore(key.start)%2 == 0 {
			e.whole, e.inList = span{key.start, e.value.end}, true
		} else {
			return
		}
	case assigned().MatchString(rest) && subscript().MatchString(ahead):
		target := subscript().FindStringSubmatch(ahead)
		e.value = s.valueFrom(key.end+len(assigned().FindString(rest)), true)
		e.whole, home = span{key.start - len(target[0]), e.value.end}, owner{s.around(bracket), target[1]}
	case paired().MatchString(rest):
		start := key.end + len(paired().FindString(rest))
		last := strings.TrimRight(ahead, " \t\n")
		e.value = s.valueFrom(start, true)
		listed := strings.HasSuffix(last, ",") || len(ahead)-len(last) == key.start-bracket-1
		e.whole, e.inList = span{key.start, e.value.end}, bracket >= 0 && listed && s.endsItem(e.value.end)
		e.inList = e.inList && (s.Language != "go" || !strings.Contains(s.code[key.end:start], "=")) // the only statement in a block
		if sign := s.code[key.end:start]; !e.inList && !strings.Contains(sign, "=") || strings.Contains(sign, "=>") && s.Language != "ruby" {
			return
		}
		if s.Language == "ruby" && strings.HasSuffix(ahead, ":") { // a symbol, as in :"group.id" => value
			last = strings.TrimRight(ahead[:len(ahead)-1], " \t\n")
			e.whole.start, e.inList = key.start-1, strings.HasSuffix(last, ",") || strings.HasSuffix(last, "{")
		}
		if variable, _, isField := strings.Cut(e.Key, "."); isField && s.Language == "go" && !e.inList {
			home.variable = variable
		}
	default:
		return
	}
	if s.declares(bracket) {
		return
	}
	if !strings.HasPrefix(s.code[e.value.start:], "=") && !strings.HasPrefix(s.code[e.value.start:], ">") { // == and =>
		s.readValue(e)
		s.file(e, home)
	}
}

func (s *source) isShorthand(key span) bool {
	bracket, last := s.around(key.start), strings.TrimRight(s.ahead(key.start), " \t\n")
	return strings.HasSuffix(s.Language, "script") && bracket >= 0 && s.code[bracket] == '{' && s.code[key.start] != '"' &&
		(strings.HasSuffix(last, ",") || strings.HasSuffix(last, "{")) && s.endsItem(key.end)
}

var (
	typeHead     = lazy.Regexp(`\b(type\s+\w+\s*=|interface\s+\w+|import|export|const|let|var)\s*$`)
	parameterEnd = lazy.Regexp(`^\s*(:[^()]*)?\)\s*(=>|\{)`)
)

// declares is true for JavaScript's braces that name types, imports or variables, and hold no values.
func (s *source) declares(bracket int) bool {
	return strings.HasSuffix(s.Language, "script") && bracket >= 0 && s.code[bracket] == '{' &&
		(typeHead().MatchString(s.ahead(bracket)) || parameterEnd().MatchString(s.code[s.closer[bracket]+1:]))
}

// endsItem reports whether a comma or a closing bracket comes next.
func (s *source) endsItem(offset int) bool {
	next := strings.TrimLeft(s.code[offset:], " \t\n")
	return next != "" && strings.IndexByte(",)]}", next[0]) >= 0
}

func (s *source) commasBefore(offset int) int {
	count := 0
	for i := s.around(offset) + 1; i < offset; i++ {
		if s.code[i] == ',' && s.opener[i] == s.opener[offset] {
			count++
		}
	}
	return count
}

// continued matches a line end that an operator carries the expression over.
var continued = lazy.Regexp(`^\s*([-+*/?:.|&]|(if|else|or|and)\b[^:\n]*\n)`)

func (s *source) valueFrom(start int, endsWithLine bool) span {
	for i := start; i < len(s.code); i++ {
		switch c := s.code[i]; {
		case strings.IndexByte("([{", c) >= 0:
			i = s.closer[i]
		case strings.IndexByte(",;)]}", c) >= 0:
			return s.trimmed(span{start, i})
		case c == '\n' && endsWithLine:
			sofar := s.trimmed(span{start, i})
			if strings.IndexByte(`+*?:|&\`, s.code[sofar.end-1]) < 0 && !continued().MatchString(s.code[i:]) {
				return sofar
			}
		}
	}
	return s.trimmed(span{start, len(s.code)})
}

func (s *source) trimmed(v span) span {
	v.start = v.end - len(strings.TrimLeft(s.code[v.start:v.end], " \t\n"))
	v.end = v.start + len(strings.TrimRight(s.code[v.start:v.end], " \t\n"))
	return v
}

var (
	kafkaConstant = lazy.Regexp(`^(\w+\.)*([A-Z_]+)_CONFIG$`)
	streamsPrefix = lazy.Regexp(`(main)?[cC]onsumerPrefix\((.*)\)$`)
)

// keyName reads ConsumerConfig.MAX_POLL_RECORDS_CONFIG as the key for which it stands.
func (s *source) keyName(key span) string {
	name, prefix := s.at(key), ""
	if wrapped := streamsPrefix().FindStringSubmatch(name); wrapped != nil {
		name, prefix = wrapped[2], strings.TrimPrefix(wrapped[1]+".consumer.", ".")
	}
	if constant := kafkaConstant().FindStringSubmatch(name); constant != nil {
		name = strings.ToLower(strings.ReplaceAll(constant[2], "_", "."))
	}
	return prefix + cmp.Or(strings.Trim(name, "\"'`"), name)
}
