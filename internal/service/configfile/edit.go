package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

// A Change sets a key, or removes it. Neither the key nor the value may need escaping.
type Change struct {
	// Section is an index into File.Sections.
	Section    int
	Key, Value string
	Remove     bool
	// Old is the value that Replace takes away.
	Old string
	// Expression is true where Value is source code, to be written with no quotes.
	Expression bool
	// SetNowhere is true for a new key that no other file has, so that no settings that the code spreads in can hold it.
	SetNowhere bool
	// Leaf is the end of Key that a tree keeps as one name, dots and all.
	Leaf string
	// Near is the key beside which, and in whose style, a new one is written. It may be blank.
	Near string
}

// An edit replaces a span of the text.
type edit struct {
	span
	text string
}

var errNoPlace = errors.New("there is no safe place for it in the file")

// With gives the file after one change. The result is read back, so an edit that would not mean what it should is an error.
func (f *File) With(c Change) (*File, error) {
	if !f.verbatim {
		return nil, errors.New("the file is saved as UTF-16, which git does not read as text; save it as UTF-8")
	}
	section := f.Sections[c.Section]
	old := section.Last(c.Key)
	if c.Remove && old == nil {
		return f, nil
	}
	change, err := f.editFor(section, old, c)
	if err != nil {
		return nil, err
	}
	text := f.Text[:change.start] + change.text + f.Text[change.end:]
	if needsTime(f, c) {
		if text, err = f.withTimeImported(text); err != nil {
			return nil, err
		}
	}
	edited, err := Parse(f.path, []byte(f.mark+text))
	if err != nil || !maps.Equal(f.besides(c), edited.besides(c)) {
		return nil, errNoPlace
	}
	edited.changes, edited.replaced = append(slices.Clone(f.changes), c), f.replaced
	if c.Remove {
		return edited.With(c) // an earlier line may set it too
	}
	if !slices.ContainsFunc(edited.Sections[c.Section].Entries, func(e *Entry) bool {
		return Fold(e.Key) == Fold(c.Key) && (c.Expression || strings.EqualFold(e.Value, c.Value))
	}) {
		return nil, errNoPlace
	}
	return edited, nil
}

// besides counts the sections, and the entries that a change must leave as they are.
func (f *File) besides(c Change) map[string]int {
	counts := map[string]int{"sections": len(f.Sections)}
	for i, section := range f.Sections {
		for _, e := range section.Entries {
			// The value of an expression may hold the entry that changes. One in another section may be an alias of it.
			// The variables in a chart's values are also a part of its tree.
			twin := section.Style != f.Sections[min(c.Section, len(f.Sections)-1)].Style && section.Style != Code &&
				(strings.HasSuffix(e.Key, "."+c.Key) || strings.HasSuffix(c.Key, "."+e.Key))
			if key := Fold(e.Key); !e.Expression && !e.merged && !twin && (i != c.Section || key != Fold(c.Key)) {
				counts[fmt.Sprint(i, " ", key, "=", e.Value)]++
			}
		}
	}
	return counts
}

func (f *File) editFor(section *Section, old *Entry, c Change) (edit, error) {
	switch {
	case old == nil, old.merged && !c.Remove:
		return section.add(c)
	case old.Elsewhere != "" && (!c.Remove || old.merged || old.whole.end == old.whole.start):
		return edit{}, errors.New(old.Elsewhere)
	case c.Remove:
		return f.removal(old)
	case old.variable.end > 0 && old.injected.end > 0:
		return edit{old.injected, old.spelled(c)}, nil
	case old.injected.end > 0:
		return edit{old.injected, c.Value}, nil
	}
	return edit{old.value, old.spelled(c)}, nil
}

func (e *Entry) spelled(c Change) string {
	if e.spell == nil {
		return c.Value
	}
	return e.spell(c)
}

// Fold drops case and punctuation, in which the spellings of one key differ.
func Fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(key))
}

var (
	// lineRest matches what may follow an entry that has its line to itself.
	lineRest   = lazy.Regexp(`^[ \t\f]*([,;]?)[ \t]*((#|//)[^\r\n]*)?(\r\n|\r|\n|$)`)
	commaAfter = lazy.Regexp(`^\s*,[ \t]*`)
)

// alone reports whether nothing but a comment shares the entry's lines, and gives the comma or semicolon that ends it.
func (f *File) alone(e *Entry) (terminator string, alone bool) {
	rest := lineRest().FindStringSubmatch(f.Text[e.whole.end:])
	if rest == nil || strings.TrimSpace(f.before(e.whole.start)) != "" {
		return "", false
	}
	return rest[1], true
}

func (f *File) removal(e *Entry) (edit, error) {
	terminator, alone := f.alone(e)
	ahead := strings.TrimRight(f.Text[:e.whole.start], " \t\r\n")
	comma := commaAfter().FindString(f.Text[e.whole.end:])
	// JSON and Java allow no comma after a list's last item.
	leavesComma := e.inList && comma == "" && (!alone || f.Language == "java" || f.Language == "" && strings.HasPrefix(strings.TrimSpace(f.Text), "{"))
	switch {
	case leavesComma && strings.HasSuffix(ahead, ",") && !strings.ContainsAny(f.before(len(ahead)), "#"):
		return edit{span: span{len(ahead) - 1, e.whole.end}}, nil
	case leavesComma && f.Language == "java":
		return edit{}, errNoPlace
	case alone && (terminator != "" || comma == ""):
		gone := f.lines(span{cmp.Or(e.withParents, e.whole.start), e.whole.end})
		if !strings.ContainsAny(f.Text[gone.end-1:], "\r\n") && f.endsPlainly(gone.start) {
			gone.start = len(strings.TrimSuffix(strings.TrimSuffix(f.Text[:gone.start], "\n"), "\r")) // the file still ends without one
		}
		return edit{span: gone}, nil
	case e.inList:
		return edit{span: span{e.whole.start, e.whole.end + len(comma)}}, nil
	}
	return edit{}, errors.New("it shares its line with other statements")
}

// endsPlainly reports whether the line that ends at an offset may be shown.
func (f *File) endsPlainly(offset int) bool {
	count := strings.Count(f.Text[:offset], "\n")
	return count > 0 && !f.classified(nil)[count-1].Private
}

// beside writes a new entry next to an old one, with the same indent and punctuation.
func (f *File) beside(old *Entry, entry string) (edit, error) {
	terminator, alone := f.alone(old)
	indent := f.before(old.whole.start)
	ahead := span{old.whole.start, old.whole.start}
	switch {
	case old.inList && terminator == "" && strings.TrimSpace(indent) == "":
		return edit{ahead, entry + "," + f.newline() + indent}, nil
	case alone:
		return f.lineAfter(old.whole, indent+entry+terminator), nil
	case old.inList:
		return edit{ahead, entry + ", "}, nil
	}
	return edit{}, errNoPlace
}

// lineAfter keeps a missing final newline missing.
func (f *File) lineAfter(s span, line string) edit {
	end := f.lines(s).end
	if !strings.ContainsAny(f.Text[end-1:end], "\r\n") {
		return edit{span{end, end}, f.newline() + line}
	}
	return edit{span{end, end}, line + f.newline()}
}

// copyOf is the text of an entry with another key and value in it.
func (f *File) copyOf(e *Entry, key, value string) string {
	return f.Text[e.whole.start:e.key.start] + key + f.Text[e.key.end:e.value.start] + value + f.Text[e.value.end:e.whole.end]
}

// model picks the entry whose style a new one copies: the one that the change names, else the last with one of Kafka's keys.
func (s *Section) model(c Change) *Entry {
	usable := func(e *Entry) bool { return e.key.end > e.key.start && e.value.start >= e.key.end && !e.merged }
	if near := s.Last(c.Near); near != nil && usable(near) {
		return near
	}
	for _, e := range slices.Backward(s.Entries) {
		if usable(e) && !e.Unknown && e.recognised() {
			return e
		}
	}
	return nil
}

// addLine is Section.add for a file of lines. With no model the line goes last, but ahead of one
// with no line end, which would become part of the change and may be secret.
func (f *File) addLine(s *Section, within span) func(Change) (edit, error) {
	return func(c Change) (edit, error) {
		if model := s.model(c); model != nil && !strings.HasSuffix(f.at(model.whole), `\`) {
			return f.beside(model, f.copyOf(model, c.Key, model.spelled(c)))
		}
		at, indent := f.lines(span{within.end, within.end}).start, ""
		if len(s.Entries) > 0 {
			last := s.Entries[len(s.Entries)-1]
			if indent = f.before(last.whole.start); last.whole.end >= at || strings.HasSuffix(f.at(last.whole), `\`) {
				at = f.lines(last.whole).start
			}
		}
		return edit{span{at, at}, indent + c.Key + "=" + c.Value + f.newline()}, nil
	}
}
