package configfile

import (
	"cmp"
	"slices"

	"kafkalag/internal/text/patch"
	"kafkalag/internal/text/quote"
)

// An Edit gives a change without quoting its line.
type Edit struct {
	File string `json:"file"`
	// Line is the key's in the file as it is. A new key goes beside that line.
	Line   int    `json:"line"`
	Action string `json:"action" jsonschema:"enum=set,enum=add,enum=remove"`
	Key    string `json:"key"`
	// Old is blank unless it is known to be harmless.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

// Diff gives the unified diff to an edited copy. It is empty if they are alike. Its context is always
// harmless. It is private if a line that changes is not known to be, and must then not be shown.
func (f *File) Diff(edited *File) (diff string, private bool) {
	before, after := f.classified(edited.changes), edited.classified(edited.changes)
	before, after = admitReplaced(before, edited.replaced), admitReplaced(after, edited.replaced)
	return patch.Unified(f.path, before, edited.mark+edited.Text), patch.ChangesPrivate(before, after)
}

// Edits lists the changes that made an edited copy.
func (f *File) Edits(edited *File) (edits []Edit) {
	for _, r := range edited.replaced {
		edits = append(edits, r.Edit)
	}
	lineOfAdded := map[string]int{}
	for _, c := range edited.changes {
		section := f.Sections[c.Section]
		edit := Edit{File: quote.Text(f.path), Action: "set", Key: quote.Text(c.Key), New: c.Value}
		if e := edited.Sections[c.Section].Last(c.Key); e != nil && f.Language != "" {
			edit.New = edited.spelling(e)
		}
		olds := slices.DeleteFunc(slices.Clone(section.Entries), func(e *Entry) bool { return e.Key != c.Key || e.merged })
		switch {
		case c.Remove:
			edit.Action = "remove"
		case len(olds) > 0:
			olds = olds[len(olds)-1:]
		default:
			edit.Action, edit.Line = "add", cmp.Or(lineOfAdded[c.Near], section.lineFor(c))
			edits, lineOfAdded[c.Key] = append(edits, edit), edit.Line
		}
		for _, old := range olds {
			edit.Line, edit.Old = f.LineAt(cmp.Or(old.written().start, old.whole.start)), ""
			if value := f.spelling(old); Harmless(c.Key, value) {
				edit.Old = quote.Text(value)
			}
			if !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
		}
	}
	return edits
}

// spelling is an entry's value. In source code it is the literal, such as True or 45 * time.Second.
func (f *File) spelling(e *Entry) string {
	if f.Language == "" {
		return e.Value
	}
	return f.at(e.written())
}

// lineFor is that of the entry beside which a new key belongs.
func (s *Section) lineFor(c Change) int {
	if near := cmp.Or(s.Last(c.Near), s.model(c)); near != nil {
		return near.Line
	}
	if len(s.Entries) > 0 {
		return s.Entries[0].Line
	}
	return 1
}
