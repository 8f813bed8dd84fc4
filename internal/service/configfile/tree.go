package configfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	// usualIndent is for a file that has no nested key to copy.
	usualIndent = 2
	// mostCopied bounds what aliases may add to a section, since a small file can nest them to billions.
	mostCopied = 10_000
)

// A branch is a mapping, with the path that leads to it.
type branch struct {
	path string
	node *yaml.Node
	// leaves are the entries that stand directly in it.
	leaves []*Entry
}

// A flattener turns nested mappings into entries with dotted keys, as Spring and Quarkus do.
type flattener struct {
	document
	section  *Section
	branches []*branch
	indent   int
	copied   int
}

func (d document) tree(top *yaml.Node, name string, style Style) *Section {
	t := &flattener{document: d, section: &Section{Name: name, Style: style}, indent: usualIndent}
	t.section.add = t.add
	t.walk(top, "", false)
	return t.section
}

func (t *flattener) walk(n *yaml.Node, path string, merged bool) {
	if merged {
		if t.copied += 1 + len(n.Content); t.copied > mostCopied {
			return
		}
	}
	if n.Kind == yaml.AliasNode {
		t.walk(n.Alias, path, true)
		return
	}
	if n.Kind == yaml.SequenceNode { // the anchors of a merge key, of which the first wins
		for _, item := range slices.Backward(n.Content) {
			t.walk(item, path, true)
		}
		return
	}
	if shared := child(n, "<<"); shared != nil {
		t.walk(shared, path, true)
	}
	b := &branch{path: path, node: n}
	if !merged {
		t.branches = append(t.branches, b)
	}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		switch {
		case key.Value == "<<":
		case isMapping(value):
			if value.Column > key.Column && value.Line > key.Line && value.Style == 0 {
				t.indent = value.Column - key.Column
			}
			count := len(t.section.Entries)
			t.walk(value, path+key.Value+".", merged)
			t.takeParent(key, value, count)
		default:
			e := t.pair(path+key.Value, key, value, t.section.Style == Environment)
			e.inList, e.merged = n.Style == yaml.FlowStyle, merged
			if merged {
				e.Elsewhere = "it is set by a YAML anchor elsewhere"
			}
			t.section.Entries, b.leaves = append(t.section.Entries, e), append(b.leaves, e)
		}
	}
}

// takeParent has the removal of an only child take its parent's line along, which would be left with no value.
func (t *flattener) takeParent(key, value *yaml.Node, count int) {
	if len(t.section.Entries) == count+1 && value.Style == 0 && value.Anchor == "" && value.Kind == yaml.MappingNode && value.Line == key.Line+1 {
		t.section.Entries[count].withParents = t.offset(key)
	}
}

// isMapping is false for {{ a template }}, which parses as a mapping whose key is one too.
func isMapping(n *yaml.Node) bool {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return n.Kind == yaml.MappingNode && (len(n.Content) == 0 || n.Content[0].Kind == yaml.ScalarNode)
}

// add writes a key into the deepest mapping on its path.
func (t *flattener) add(c Change) (edit, error) {
	if len(t.branches) == 0 {
		return edit{}, errNoPlace
	}
	home, names := t.branches[0], strings.Split(c.Key, ".")
	for _, b := range t.branches {
		depth := strings.Count(b.path, ".")
		if depth < len(names) && len(b.path) > len(home.path) && Fold(b.path) == Fold(strings.Join(names[:depth], "")) {
			home = b
		}
	}
	rest := strings.Join(names[strings.Count(home.path, "."):], ".")
	model := (&Section{Entries: home.leaves}).model(c)
	if home.node.Style == yaml.FlowStyle {
		return t.addToFlow(home, model, rest, c)
	}
	mark := ""
	if model != nil && bareValue().MatchString(model.Value) && strings.ContainsAny(t.at(model.value), `"'`) {
		mark = t.at(model.value)[:1]
	}
	first := t.offset(home.node.Content[0])
	indent := strings.Repeat(" ", len(t.before(first)))
	lines := t.nested(home, rest, c.Leaf, indent) + " " + t.quoted(c.Value, mark, t.section.Style == Environment)
	if model != nil {
		return t.lineAfter(model.whole, indent+lines), nil
	}
	if t.before(first) != indent {
		return edit{}, errNoPlace
	}
	line := t.LineAt(first)
	for strings.HasPrefix(strings.TrimSpace(t.Line(line-1)), "#") && home != t.branches[0] { // a comment stays with its key
		line--
	}
	return edit{span{t.lineStarts[line-1], t.lineStarts[line-1]}, indent + lines + t.newline()}, nil
}

// nested spells the rest of a path as the mapping spells its own: in one dotted key, or a level for each name.
func (t *flattener) nested(home *branch, rest, leaf, indent string) string {
	parents, hasLeaf := strings.CutSuffix(rest, "."+leaf)
	names := strings.Split(parents, ".")
	flat := slices.ContainsFunc(home.leaves, func(e *Entry) bool {
		own := e.Key[len(home.path):]
		return !e.merged && (own == names[0] || strings.HasPrefix(own, names[0]+"."))
	})
	if strings.HasPrefix(rest, "%") {
		return `"` + rest + `":`
	}
	if !hasLeaf || flat || child(home.node, names[0]) != nil {
		return rest + ":"
	}
	var b strings.Builder
	for _, name := range names {
		indent += strings.Repeat(" ", t.indent)
		b.WriteString(name + ":" + t.newline() + indent)
	}
	return b.String() + leaf + ":"
}

func (t *flattener) addToFlow(home *branch, model *Entry, key string, c Change) (edit, error) {
	value := `"` + c.Value + `"`
	if t.isJSON {
		key = `"` + key + `"`
	}
	if model != nil {
		return t.beside(model, key+t.Text[model.key.end:model.value.start]+value)
	}
	if len(home.node.Content) == 0 {
		inside := t.offset(home.node) + 1
		return edit{span{inside, inside}, key + ": " + value}, nil
	}
	first, _ := t.scalar(home.node.Content[0])
	return t.beside(&Entry{whole: first, inList: true}, key+": "+value)
}
