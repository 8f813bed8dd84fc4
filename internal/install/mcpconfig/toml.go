package mcpconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const tomlServers = "mcp_servers"

type tomlText struct {
	text    string
	decoded any
	// items are those below tomlServers, in the order of the text.
	items []tomlItem
}

// A tomlItem is a table's header, or a key with its value.
type tomlItem struct {
	// path is the whole key, with that of the tables around it.
	path []string
	// lastKey and value are where the last part of the key and the value begin.
	start, lastKey, value, end int
	isHeader, isInline         bool
}

func parseTOML(text string) (syntax, error) {
	var decoded map[string]any
	if err := toml.Unmarshal([]byte(text), &decoded); err != nil {
		if located, isLocated := errors.AsType[*toml.DecodeError](err); isLocated {
			line, column := located.Position()
			return nil, fmt.Errorf("it is not valid TOML at line %d, column %d", line, column)
		}
		return nil, errors.New("it is not valid TOML")
	}
	t := &tomlText{text: text, decoded: decoded[tomlServers]}
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			t.collect(node, table, false)
		} else {
			table = t.collect(node, nil, false)
		}
	}
	return t, nil
}

// collect notes a header, or a key and those in its inline table. It gives the path.
func (t *tomlText) collect(node *unstable.Node, table []string, isInline bool) []string {
	item := tomlItem{path: slices.Clone(table), isHeader: node.Kind != unstable.KeyValue, isInline: isInline}
	for key := node.Key(); key.Next(); {
		raw := key.Node().Raw
		if len(item.path) == len(table) {
			item.start = int(raw.Offset)
		}
		item.path = append(item.path, string(key.Node().Data))
		item.lastKey, item.end = int(raw.Offset), int(raw.Offset+raw.Length)
	}
	if item.path[0] != tomlServers {
		return item.path
	}
	if !item.isHeader {
		item.value = len(t.text) - len(strings.TrimLeft(t.text[item.end:], " \t="))
		item.end = int(node.Raw.Offset + node.Raw.Length)
	}
	t.items = append(t.items, item)
	if !item.isHeader && node.Value().Kind == unstable.InlineTable {
		for child := node.Value().Children(); child.Next(); {
			t.collect(child.Node(), item.path, true)
		}
	}
	return item.path
}

func (t *tomlText) servers() any { return t.decoded }

// find looks for a key with a value.
func (t *tomlText) find(path ...string) (tomlItem, bool) {
	for _, item := range t.items {
		if !item.isHeader && slices.Equal(item.path[1:], path) {
			return item, true
		}
	}
	return tomlItem{}, false
}

func (t *tomlText) add(name string, fields []Field) string {
	lines := make([]string, len(fields))
	for i, field := range fields {
		lines[i] = field.Key + " = " + encode(field.Value)
	}
	// No header may add to an inline table.
	if list, isInline := t.find(); isInline {
		server := name + " = { " + strings.Join(lines, ", ") + " }"
		if len(t.items) > 1 {
			server += ","
		}
		return t.text[:list.value+1] + server + t.text[list.value+1:]
	}
	newline, text := newlineOf(t.text), withLastLineEnded(t.text)
	if text != "" {
		text += newline
	}
	return text + "[" + tomlServers + "." + name + "]" + newline + strings.Join(lines, newline) + newline
}

// set writes a new key as the command's is written: in a table, inline or dotted.
func (t *tomlText) set(name string, field Field) string {
	if old, exists := t.find(name, field.Key); exists {
		return t.text[:old.value] + encode(field.Value) + t.text[old.end:]
	}
	command, _ := t.find(name, "command")
	separator := newlineOf(t.text) + indentAt(t.text, command.start)
	if command.isInline {
		separator = ", "
	}
	return t.text[:command.lastKey] + field.Key + " = " + encode(field.Value) + separator + t.text[command.start:]
}

// remove takes the server's keys and headers, wherever they stand. Lines that hold only a comment stay.
func (t *tomlText) remove(name string) string {
	kept, done := "", 0
	for _, item := range t.items {
		if len(item.path) < 2 || item.path[1] != name || item.start < done {
			continue
		}
		var rest string
		kept, rest = item.cut(kept+t.text[done:item.start], t.text[item.end:])
		done = len(t.text) - len(rest)
	}
	return kept + t.text[done:]
}

// cut takes from the text around an item what goes with it: the comma of an inline one, the line of any other, and the empty line above a header.
func (item tomlItem) cut(head, tail string) (string, string) {
	if item.isInline {
		if rest, found := strings.CutPrefix(strings.TrimLeft(tail, " \t"), ","); found {
			return head, rest
		}
		return strings.TrimSuffix(strings.TrimRight(head, " \t"), ","), tail
	}
	head = head[:lineStart(head, len(head))]
	if above := lineStart(head, max(0, len(head)-1)); item.isHeader && strings.TrimSpace(head[above:]) == "" {
		head = head[:above]
	}
	_, tail, _ = strings.Cut(tail, "\n")
	return head, tail
}
