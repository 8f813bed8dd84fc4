package configfile

import (
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

// HOCON and Logstash's pipelines both nest keys in braces. Their parsers for Go give no
// positions, and HOCON's opens the files that an include names, so they are read by tokens.
var (
	hocon    = syntax{lineComment: "#", otherComment: "//", quotings: []quoting{rawBlock, double}}
	logstash = syntax{lineComment: "#", quotings: []quoting{{open: `"`, multiline: true}, {open: `'`, multiline: true}}, slashes: true}

	hoconKey = lazy.Regexp(`^([\w."%-]+)[ \t]*(\+=\s*|[=:]\s*|\s*\{)`)
	// hoconInclude takes in another file, whose keys override those above it.
	hoconInclude = lazy.Regexp(`^include[ \t]+[^\n=:{]*`)
	kafkaPlugin  = lazy.Regexp(`\bkafka\s*\{`)
	inputBlock   = lazy.Regexp(`\binput\s*$`)
	logstashKey  = lazy.Regexp(`(\w+)\s*=>\s*`)
	logstashWord = lazy.Regexp(`^("+|[\w.-]+)`)
)

// A block is a pair of braces, with the path that leads to it.
type block struct {
	path   string
	inside span
	leaves []*Entry
}

type hoconReader struct {
	*source
	section *Section
	blocks  []*block
}

func (f *File) readHOCON() error {
	s, err := f.tokens(hocon)
	if err != nil {
		return err
	}
	r := &hoconReader{source: s, section: &Section{Style: Tree}}
	r.section.add, f.Sections = r.add, []*Section{r.section}
	all := s.trimmed(span{0, len(s.code)})
	if strings.HasPrefix(s.code[all.start:], "{") {
		all = span{all.start + 1, s.closer[all.start]}
	}
	return r.read(&block{inside: all})
}

// deepestBlock is far beyond any real file. It bounds the length of a key.
const deepestBlock = 64

func (r *hoconReader) read(b *block) error {
	r.blocks = append(r.blocks, b)
	for at := b.inside.start; ; {
		rest := strings.TrimLeft(r.code[at:b.inside.end], " \t\n,")
		if at = b.inside.end - len(rest); rest == "" {
			return nil
		}
		if include := hoconInclude().FindString(rest); include != "" {
			at += len(include)
			continue
		}
		head := hoconKey().FindStringSubmatch(rest)
		if head == nil || strings.Count(b.path, ".") > deepestBlock {
			return fmt.Errorf("it is not valid HOCON at or near line %d", r.LineAt(at))
		}
		key := span{at, at + len(head[1])}
		name, value := b.path+strings.ReplaceAll(r.at(key), `"`, ""), r.hoconValue(at+len(strings.TrimSuffix(head[0], "{")), b.inside.end)
		at = max(value.end, key.end+len(head[2]))
		// A block may follow what it extends, as in ${akka.kafka.consumer} { … }.
		if open := r.around(max(value.start, value.end-1)); open >= value.start && r.code[open] == '{' && r.code[open-1] != '$' {
			if err := r.read(&block{path: name + ".", inside: span{open + 1, value.end - 1}}); err != nil {
				return err
			}
			continue
		}
		e := r.blockEntry(name, key, value)
		e.inList = strings.HasPrefix(strings.TrimLeft(r.code[at:], " \t"), ",") || strings.TrimSpace(r.before(key.start)) != ""
		r.section.Entries, b.leaves = append(r.section.Entries, e), append(b.leaves, e)
	}
}

func (r *hoconReader) hoconValue(start, limit int) span {
	end := start
	for ; end < limit && r.code[end] != '\n' && r.code[end] != ','; end++ {
		if closer, opens := r.closer[end]; opens {
			end = closer
		}
	}
	return r.trimmed(span{start, end})
}

func (s *source) blockEntry(name string, key, value span) *Entry {
	raw := s.at(value)
	e := &Entry{Key: name, Value: strings.Trim(raw, `"'`), key: key, value: value, whole: span{key.start, value.end}}
	if strings.HasPrefix(raw, "[") || strings.Contains(s.code[value.start:value.end], "${") {
		e.Elsewhere, e.Unknown = noSingleValue, true
	}
	e.spell = func(c Change) string { return quotedUnlessBare(c.Value, raw != e.Value) }
	return e
}

// add writes a key into the deepest block on its path, and the last of those, which wins.
func (r *hoconReader) add(c Change) (edit, error) {
	home := r.blocks[0]
	for _, b := range r.blocks {
		if strings.HasPrefix(c.Key, b.path) && len(b.path) >= len(home.path) {
			home = b
		}
	}
	return r.addToBlock(home, c, c.Key[len(home.path):]+" = "+quotedUnlessBare(c.Value, false), ", ")
}

func (s *source) addToBlock(b *block, c Change, entry, separator string) (edit, error) {
	model := (&Section{Entries: b.leaves}).model(c)
	if model != nil {
		if _, alone := s.alone(model); alone {
			return s.lineAfter(model.whole, s.before(model.whole.start)+entry), nil
		}
	}
	first := s.trimmed(b.inside)
	switch ahead := s.before(first.start); {
	case first.start == first.end && s.LineAt(b.inside.start) < s.LineAt(b.inside.end):
		return s.lineAfter(span{b.inside.start, b.inside.start}, s.before(b.inside.end)+"  "+entry), nil
	case first.start == first.end:
		return edit{span{b.inside.start, b.inside.start}, " " + entry + " "}, nil
	case strings.TrimSpace(ahead) == "":
		separator = s.newline() + ahead
	}
	return edit{span{first.start, first.start}, entry + separator}, nil
}

// LogstashInput begins each key of a Kafka input in a Logstash pipeline.
const LogstashInput = "input.kafka."

// readLogstash gives each Kafka input a section.
func (f *File) readLogstash() error {
	s, err := f.tokens(logstash)
	if err != nil {
		return err
	}
	for _, plugin := range kafkaPlugin().FindAllStringIndex(s.code, -1) {
		open := plugin[1] - 1
		if outer := s.around(open); outer < 0 || !inputBlock().MatchString(s.ahead(outer)) {
			continue
		}
		b := &block{inside: span{open + 1, s.closer[open]}}
		for _, found := range logstashKey().FindAllStringSubmatchIndex(s.code[open:b.inside.end], -1) {
			key, start := span{open + found[2], open + found[3]}, open+found[1]
			if end := max(start+len(logstashWord().FindString(s.code[start:])), s.closer[start]+1); s.around(key.start) == open {
				b.leaves = append(b.leaves, s.blockEntry(LogstashInput+s.at(key), key, span{start, end}))
			}
		}
		f.Sections = append(f.Sections, &Section{Style: Tree, Entries: slices.Clone(b.leaves), add: func(c Change) (edit, error) {
			return s.addToBlock(b, c, strings.TrimPrefix(c.Key, LogstashInput)+" => "+quotedUnlessBare(c.Value, true), " ") // before 7.8 it takes numbers only as text
		}})
	}
	return nil
}
