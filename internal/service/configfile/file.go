// Package configfile reads the files in which services keep their settings, and edits them so that
// only the lines that must change do. It knows their syntax, and nothing of what a key means.
package configfile

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kafkalag/internal/text/lazy"
)

const byteOrderMark = "\ufeff"

// A File is a parsed config file.
type File struct {
	Sections []*Section
	// Language is that of source code, and blank for any other file.
	Language string
	// Text is the content, less any byte-order mark.
	Text string

	path, mark string
	// verbatim is false where the file had to be decoded, so that its bytes are not its text.
	verbatim   bool
	lineStarts []int
	// literals are the strings and comments of source code.
	literals []span
}

// A Style is how a Section spells its keys.
type Style int

// Properties and trees have dotted keys; those of a tree are the paths to its values.
const (
	Properties Style = iota
	Tree
	Environment
	Code
)

// A Section is settings that are read together: a document, a container's environment, an options object.
type Section struct {
	// Name is that of the container, service or ConfigMap, or blank.
	Name    string
	Style   Style
	Entries []*Entry
	// Extends names the ConfigMaps from which a container takes further variables.
	Extends []string

	add func(Change) (edit, error)
}

// An Entry is one key with its value, unquoted.
type Entry struct {
	Key, Value string
	Line       int
	// Elsewhere says why the value cannot be edited here, and is blank for a literal.
	Elsewhere string
	// Expression is true where Value is source code, and Unknown where the file does not hold it.
	Expression, Unknown bool

	// whole holds key, value and their punctuation.
	whole, key, value span
	// spell writes a new value for the value span. It is nil where the value goes in as it is.
	spell func(Change) string
	// inList is true where commas separate the entry from its neighbours.
	inList bool
	// merged is true for an entry that YAML copies in from an anchor. A key of the same name overrides it.
	merged bool
	// withParents is where the keys begin that hold nothing but this entry, or zero.
	withParents int
}

type span struct{ start, end int }

// ErrFormat is returned for a file whose name shows no format that is read.
var ErrFormat = errors.New("its file type is not supported; use .properties, .conf, .yaml, .json, .env, " +
	"or Java, Kotlin, Scala, Python, JavaScript, TypeScript, Go, C# or Rust source")

var envName = lazy.Regexp(`^\.env($|[.-])|\.env$`)

func readerFor(name string) func(*File) error {
	name = strings.ToLower(path.Base(name))
	switch ext := path.Ext(name); {
	case languages[ext].name != "":
		return func(f *File) error { return f.readSource(languages[ext]) }
	case ext == ".yaml", ext == ".yml":
		return (*File).readYAML
	case ext == ".json":
		return (*File).readJSON
	case envName().MatchString(name):
		return (*File).readDotenv
	case slices.Contains([]string{".properties", ".conf", ".config", ".cfg"}, ext):
		return func(f *File) error { return f.readProperties(span{0, len(f.Text)}, "") }
	}
	return nil
}

// Readable reports whether a file's name shows a format that is read.
func Readable(name string) bool { return readerFor(name) != nil }

// Parse reads a file in the format that its path shows. Its errors name a line and never quote it.
func Parse(path string, data []byte) (*File, error) {
	read := readerFor(path)
	if read == nil {
		return nil, ErrFormat
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not a text file; save it as UTF-8")
	}
	f := &File{Text: string(text), path: path, verbatim: bytes.HasSuffix(data, text), lineStarts: []int{0}}
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		f.mark = byteOrderMark
	}
	for _, end := range lineEnd().FindAllStringIndex(f.Text, -1) {
		f.lineStarts = append(f.lineStarts, end[1])
	}
	if err := read(f); err != nil {
		return nil, err
	}
	for _, s := range f.Sections {
		for _, e := range s.Entries {
			e.Line = f.lineAt(e.whole.start)
		}
	}
	return f, nil
}

// last is the entry that decides a key, or nil.
func (s *Section) last(key string) *Entry {
	for _, e := range slices.Backward(s.Entries) {
		if e.Key == key {
			return e
		}
	}
	return nil
}

var lineEnd = lazy.Regexp(`\r\n|\r|\n`)

func (f *File) at(s span) string { return f.Text[s.start:s.end] }

// lineAt numbers lines from one.
func (f *File) lineAt(offset int) int {
	line, _ := slices.BinarySearch(f.lineStarts, offset+1)
	return line
}

// lines widens s to whole lines, with the last one's line end.
func (f *File) lines(s span) span {
	whole := span{f.lineStarts[f.lineAt(s.start)-1], len(f.Text)}
	if last := f.lineAt(s.end); last < len(f.lineStarts) {
		whole.end = f.lineStarts[last]
	}
	return whole
}

// before is what stands on the line ahead of an offset.
func (f *File) before(offset int) string { return f.Text[f.lineStarts[f.lineAt(offset)-1]:offset] }

func (f *File) newline() string {
	if end := lineEnd().FindString(f.Text); end != "" {
		return end
	}
	return "\n"
}

// ascii stands a letter in for every other byte, so that a parser's columns are byte offsets whatever the encoding.
func ascii(text string) []byte {
	masked := []byte(text)
	for i, b := range masked {
		if b > '~' {
			masked[i] = 'x'
		}
	}
	return masked
}
