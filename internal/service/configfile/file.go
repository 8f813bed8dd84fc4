// Package configfile reads the files in which services keep their settings, and edits them so that
// only the lines that must change do. It knows their syntax, and nothing of what a key means.
package configfile

import (
	"bytes"
	"errors"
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
	// Code is source code with its comments blanked and its strings filled with quotes. Its offsets are those of Text.
	Code string
	// Constants holds the literals that source code gives a name.
	Constants map[string]string

	path, mark string
	// verbatim is false where the file had to be decoded, so that its bytes are not its text.
	verbatim   bool
	lineStarts []int
	// literals are the strings and comments of source code.
	literals []span
	// changes are those that made this copy from the file that was read.
	changes  []Change
	replaced []replacement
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
	// Name is that of the container, service, ConfigMap or listener, or blank.
	Name    string
	Style   Style
	Entries []*Entry
	// Extends names the ConfigMaps from which a container takes further variables.
	Extends []string
	// ConfigMap is true for the variables of one. The files that it holds follow it.
	ConfigMap bool
	// Listener is true for the attributes of a @KafkaListener.
	Listener bool
	// Line is where a Listener begins.
	Line int
	// Head is the code that leads up to the section's bracket, or that declares its variable.
	Head string
	// Bracket is the offset of that bracket, or zero.
	Bracket int
	// Open is true where the code also copies settings in from elsewhere.
	Open bool

	// loads is true where it does so by a call, which may read them from outside the repository.
	loads bool
	// declaration is the statement that makes the variable on which the entries are set.
	declaration *Entry

	add func(Change) (edit, error)
}

// An Entry is one key with its value, unquoted.
type Entry struct {
	Key, Value string
	Line       int
	// Items are those of a list in YAML.
	Items []string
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
	// injected locates the placeholder of the @Value from which a variable is filled, or the default of an environment variable.
	// It is empty for any other value. variable locates the name of that environment variable.
	injected, variable span
}

// Verbatim reports whether the file spells a name, dots and all, as the last part of the entry's key.
func (f *File) Verbatim(e *Entry, name string) bool {
	return strings.Trim(f.at(e.key), `"'[]`) == name
}

const noSingleValue = "it has no single value here"

type span struct{ start, end int }

// Parse reads a file in the format that its extension shows, or its content where many formats share the extension. Its errors name a line and never quote it.
func Parse(path string, data []byte) (*File, error) {
	read := readerFor(path)
	if read == nil {
		return nil, ErrFormat
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not a text file; save it as UTF-8")
	}
	f := newFile(path, data, text)
	if err := read(f); err != nil {
		return nil, err
	}
	for _, s := range f.Sections {
		for _, e := range s.Entries {
			e.Line = f.LineAt(e.whole.start)
		}
	}
	return f, nil
}

func newFile(path string, data, text []byte) *File {
	f := &File{Text: string(text), path: path, verbatim: bytes.HasSuffix(data, text), lineStarts: []int{0}}
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		f.mark = byteOrderMark
	}
	for i, b := range text {
		if b == '\n' || b == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			f.lineStarts = append(f.lineStarts, i+1)
		}
	}
	return f
}

// Last is the entry that decides a key, or nil.
func (s *Section) Last(key string) *Entry {
	for _, e := range slices.Backward(s.Entries) {
		if e.Key == key {
			return e
		}
	}
	return nil
}

var lineEnd = lazy.Regexp(`\r\n|\r|\n`)

func (f *File) at(s span) string { return f.Text[s.start:s.end] }

// LineAt numbers lines from one.
func (f *File) LineAt(offset int) int {
	line, _ := slices.BinarySearch(f.lineStarts, offset+1)
	return line
}

// Line is blank for a number that the file does not have.
func (f *File) Line(n int) string {
	if n < 1 || n > len(f.lineStarts) {
		return ""
	}
	return f.at(f.lines(span{f.lineStarts[n-1], f.lineStarts[n-1]}))
}

// lines widens s to whole lines, with the last one's line end.
func (f *File) lines(s span) span {
	whole := span{f.lineStarts[f.LineAt(s.start)-1], len(f.Text)}
	if last := f.LineAt(s.end); last < len(f.lineStarts) {
		whole.end = f.lineStarts[last]
	}
	return whole
}

// before is what stands on the line ahead of an offset.
func (f *File) before(offset int) string { return f.Text[f.lineStarts[f.LineAt(offset)-1]:offset] }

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
