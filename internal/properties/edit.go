package properties

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafkalag/internal/patch"
)

// A Change sets a key, or removes it. Neither the key nor the value may need escaping.
type Change struct {
	Key, Value string
	Remove     bool
}

// Diff gives the unified diff that makes the changes, for a file at path. It is empty if there are none.
func (f *File) Diff(path string, changes []Change) (string, error) {
	if len(changes) > 0 && !f.verbatim {
		return "", errors.New("the file is saved as UTF-16, which neither Java nor git reads as text; save it as UTF-8")
	}
	return patch.Unified(path, f.text(), f.with(changes).text())
}

func (f *File) with(changes []Change) *File {
	edited := *f
	edited.lines = slices.Clone(f.lines)
	for _, c := range changes {
		switch i := edited.last(c.Key); {
		case c.Remove:
			edited.lines = slices.DeleteFunc(edited.lines, func(l line) bool { return l.isEntry && l.key == c.Key })
		case i >= 0:
			edited.lines[i] = edited.lines[i].withValue(c.Value)
		default:
			edited.add(c)
		}
	}
	return &edited
}

// layout splits an entry with a plain key into its indent, key and separator.
var layout = regexp.MustCompile(`^([ \t\f]*)([\w.-]+)([ \t\f]*[=:][ \t\f]*|[ \t\f]+)`)

func (l line) withValue(value string) line {
	head := layout.FindString(l.raw)
	if head == "" {
		head = l.key + "="
	}
	return line{raw: head + value + l.ending(), isEntry: true, key: l.key, value: value}
}

func (l line) ending() string {
	return l.raw[len(strings.TrimRight(l.raw, "\r\n")):]
}

// add puts a new key after the last Kafka setting that is harmless to show, and in its style. With none
// it goes last, but before a line with no line end, which would become part of the change and may be secret.
func (f *File) add(c Change) {
	indent, separator, newline, at, styled := "", "=", "\n", 0, false
	for i, l := range f.lines {
		if i == 0 && l.ending() != "" {
			newline = l.ending()
		}
		if continues(strings.TrimSuffix(strings.TrimSuffix(l.raw, "\n"), "\r")) && l.isEntry {
			break // it is the last line, and would swallow the next
		}
		if style := layout.FindStringSubmatch(l.raw); style != nil && l.isEntry && l.harmless() {
			indent, separator, at, styled = style[1], style[3], i+1, true
		} else if !styled && l.ending() != "" {
			at = i + 1
		}
	}
	added := line{raw: indent + c.Key + separator + c.Value, isEntry: true, key: c.Key, value: c.Value}
	if at > 0 && f.lines[at-1].ending() == "" {
		f.lines[at-1].raw += newline // the file still ends without one
	} else {
		added.raw += newline
	}
	f.lines = slices.Insert(f.lines, at, added)
}

func (f *File) text() []patch.Text {
	parts := []patch.Text{{Content: f.mark}}
	for _, l := range f.lines {
		parts = append(parts, patch.Text{Content: l.raw, Private: !l.harmless()})
	}
	return parts
}

var (
	// plainSetting matches the Kafka settings that never hold a secret. Any other key might.
	plainSetting = regexp.MustCompile(`^((group|max|fetch|session|heartbeat|auto|enable|partition|isolation|request|` +
		`reconnect|retry|metadata|connections|receive|send|check)\.[a-z.]+|(key|value)\.deserializer|client\.(id|rack)|` +
		`bootstrap\.servers|security\.protocol|topics?)$`)
	secretWord = regexp.MustCompile(`(?i)pass|pwd|secret|token|credential|jaas|login|auth|api|\bkeys?\b[^.]|key$|user|@|-----`)
	// prose is a comment of words and short numbers, as opposed to a setting or a pasted key that was commented out.
	prose = regexp.MustCompile(`^[\s#!*=-]*((\pL[\pL'’.-]{0,29}|\d{1,7})[,.;)]*(\s+\(?|$))*[\s#*=-]*$`)
)

// harmless reports whether the line may be shown, and would come through JSON and a terminal unchanged.
func (l line) harmless() bool {
	unprintable := func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	if strings.ContainsFunc(l.raw, unprintable) || secretWord.MatchString(strings.TrimSpace(l.raw)) {
		return false
	}
	if l.isEntry {
		return plainSetting.MatchString(l.key)
	}
	return prose.MatchString(l.raw)
}
