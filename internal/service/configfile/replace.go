package configfile

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"kafkalag/internal/list"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/patch"
	"kafkalag/internal/text/quote"
)

// AsText is Parse for a file that may have no format, such as a template. It then has no sections.
func AsText(path string, data []byte) *File {
	if f, err := Parse(path, data); err == nil {
		return f
	}
	return newFile(path, data, bytes.TrimPrefix(data, []byte(byteOrderMark)))
}

// Bytes is the file's content.
func (f *File) Bytes() []byte { return []byte(f.mark + f.Text) }

// A replacement is a change that was made by its offsets.
type replacement struct {
	Edit
	// harmless are the lines that it took or gave, and may be shown.
	harmless []string
}

// plainLine matches a line that has nothing but names and punctuation around one value, which is marked by a zero byte.
var plainLine = lazy.Regexp(`^[\s{-]*(["']?[\w.%\[\]/-]+["']?\s*[:=]\s*)+(\{\{[\w\s.$|(-]*)?["']?\x00["']?([\w\s.$|)-]*\}\})?["',}\s]*$`)

// Replace gives the file with a part of its bytes replaced: the value of a key, or whole lines that hold one.
func (f *File) Replace(start, end int, text string, c Change) (*File, error) {
	if !f.verbatim {
		return nil, errors.New("the file is saved as UTF-16, which git does not read as text; save it as UTF-8")
	}
	at := span{max(0, start-len(f.mark)), end - len(f.mark)}
	edited := AsText(f.path, []byte(f.mark+f.Text[:at.start]+text+f.Text[at.end:]))
	r := replacement{Edit: Edit{File: quote.Text(f.path), Line: f.LineAt(at.start), Action: "set", Key: quote.Text(c.Key), New: c.Value}}
	admit := func(lines, value string) {
		for line := range strings.Lines(lines) {
			i := strings.LastIndex(line, value)
			if i >= 0 && Harmless(c.Key, value) && plainLine().MatchString(line[:i]+"\x00"+line[i+len(value):]) || namesVariable(line, c.Key) {
				r.harmless = append(r.harmless, line)
			}
		}
	}
	switch {
	case c.Remove:
		r.Action = "remove"
		admit(f.at(at), c.Old)
	case at.start == at.end:
		r.Action = "add"
		// What is added is known. It needs a line of context, since tools differ on where a hunk with none goes.
		r.harmless = append(slices.Collect(strings.Lines(text)),
			list.Filter([]string{f.Line(r.Line - 1), f.Line(r.Line)}, heading().MatchString)...)
	default:
		admit(f.Line(r.Line-1), "\x00")
		admit(f.Line(r.Line), f.at(at))
		admit(edited.Line(r.Line), c.Value)
	}
	if r.Action != "add" && Harmless(c.Key, c.Old) {
		r.Old = quote.Text(c.Old)
	}
	edited.changes, edited.replaced = f.changes, append(slices.Clip(f.replaced), r)
	return edited, nil
}

func namesVariable(line, key string) bool {
	return strings.Trim(strings.TrimPrefix(strings.TrimLeft(line, " -"), "name:"), " \"'\r\n") == key
}

// admitReplaced clears the lines that replacements know to be harmless.
func admitReplaced(lines []patch.Line, replaced []replacement) []patch.Line {
	for _, r := range replaced {
		for _, harmless := range r.harmless {
			for i := range lines {
				lines[i].Private = lines[i].Private && strings.TrimPrefix(lines[i].Content, byteOrderMark) != harmless
			}
		}
	}
	return lines
}
