package configfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func isTOML(text string) bool { return toml.Unmarshal(withLineFeeds(text), new(map[string]any)) == nil }

// withLineFeeds ends each line as TOML must, and keeps the offsets.
func withLineFeeds(text string) []byte {
	return []byte(strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text))
}

// readTOML gives each element of an array of tables a section of its own, since they share their keys.
func (f *File) readTOML() error {
	if err := toml.Unmarshal(withLineFeeds(f.Text), new(map[string]any)); err != nil {
		line := 1
		if failed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = failed.Position()
		}
		return fmt.Errorf("it is not valid TOML at or near line %d", line)
	}
	var parser unstable.Parser
	parser.Reset(withLineFeeds(f.Text))
	top := f.newTOMLSection()
	section, table, array := top, "", ""
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			f.readTOMLPair(section, node, table, false)
			continue
		}
		name, _ := tomlKey(node)
		if table = name + "."; node.Kind == unstable.ArrayTable {
			section, array = f.newTOMLSection(), table
		} else if !strings.HasPrefix(table, array) {
			section = top
		}
	}
	return parser.Error()
}

func tomlKey(node *unstable.Node) (name string, at span) {
	var parts []string
	for keys := node.Key(); keys.Next(); {
		raw := keys.Node().Raw
		if at.end = int(raw.Offset + raw.Length); len(parts) == 0 {
			at.start = int(raw.Offset)
		}
		parts = append(parts, string(keys.Node().Data))
	}
	return strings.Join(parts, "."), at
}

func (f *File) readTOMLPair(section *Section, node *unstable.Node, table string, inline bool) {
	name, key := tomlKey(node)
	e, value := &Entry{Key: table + name, key: key, inList: inline}, node.Value()
	start := len(f.Text) - len(strings.TrimLeft(f.Text[key.end:], " \t="))
	switch value.Kind {
	case unstable.InlineTable:
		for pairs := value.Children(); pairs.Next(); {
			if pairs.Node().Kind == unstable.KeyValue {
				f.readTOMLPair(section, pairs.Node(), e.Key+".", true)
			}
		}
		return
	case unstable.Array:
		e.whole, e.Elsewhere, e.Unknown = span{key.start, max(start, int(node.Raw.Offset+node.Raw.Length))}, noSingleValue, true
	case unstable.String:
		e.Value, e.value = string(value.Data), span{start, start + int(value.Raw.Length)}
	default:
		e.Value, e.value = strings.ReplaceAll(string(value.Data), "_", ""), span{start, start + len(value.Data)}
	}
	if !e.Unknown {
		e.whole, e.spell = span{key.start, e.value.end}, func(c Change) string { return quotedUnlessBare(c.Value, value.Kind == unstable.String) }
	}
	section.Entries = append(section.Entries, e)
}

func (f *File) newTOMLSection() *Section {
	section := &Section{Style: Tree}
	section.add = func(c Change) (edit, error) { return f.addBesideNear(section, c) }
	f.Sections = append(f.Sections, section)
	return section
}

// addBesideNear writes a key into the table of a neighbour, in quotes if that has them.
func (f *File) addBesideNear(section *Section, c Change) (edit, error) {
	model := section.model(c)
	if model == nil {
		return edit{}, errNoPlace
	}
	own := strings.NewReplacer(`"`, "", `'`, "").Replace(f.at(model.key))
	name, inTable := strings.CutPrefix(c.Key, strings.TrimSuffix(model.Key, own))
	if !inTable {
		return edit{}, errNoPlace
	}
	if strings.ContainsAny(f.at(model.key), `"'`) {
		name = strings.TrimSuffix(name, c.Leaf) + `"` + c.Leaf + `"`
	}
	// A table of Kafka's own keys is mostly a map of strings.
	return f.beside(model, f.copyOf(model, name, quotedUnlessBare(c.Value, strings.ContainsAny(f.at(model.value), `"'`))))
}

func quotedUnlessBare(value string, always bool) string {
	if always || !bareValue().MatchString(value) {
		return `"` + value + `"`
	}
	return value
}
