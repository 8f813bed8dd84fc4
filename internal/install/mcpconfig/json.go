package mcpconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"kafkalag/internal/text/lazy"
)

const (
	jsonServers = "mcpServers"

	// maxDepth keeps the library's recursion within the stack. It is so high that brackets in strings may count too.
	maxDepth = 100_000
)

// restOfLine matches the blanks and comments that follow a token on its line.
var restOfLine = lazy.Regexp(`^(?:[ \t]|/\*(?s:.*?)\*/|//[^\r\n]*)*`)

type jsonText struct {
	text string
	root hujson.Value
	// list is nil if the text has no list of servers.
	list    *hujson.Value
	decoded any
}

func parseJSON(text string) (syntax, error) {
	if depth(text) > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	root, err := hujson.Parse([]byte(text + "\n")) // the library wants a last comment to end its line
	if err != nil {
		// A text with nothing but blanks and comments is edited as if an empty object followed.
		text = withLastLineEnded(text) + "{}" + newlineOf(text)
		var stillErr error
		if root, stillErr = hujson.Parse([]byte(text)); stillErr != nil {
			var line, column int
			_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
			return nil, fmt.Errorf("it is not valid JSON at line %d, column %d", line, column)
		}
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	j := &jsonText{text: text, root: root, list: valueOf(&root, jsonServers)}
	if j.list == nil {
		return j, nil
	}
	standard := j.list.Clone()
	standard.Standardize()
	if json.Unmarshal(standard.Pack(), &j.decoded) != nil {
		return nil, errors.New("its " + jsonServers + " holds a value that is out of range")
	}
	if servers, isMap := j.decoded.(map[string]any); isMap && len(servers) < len(membersOf(j.list)) {
		return nil, errors.New("its " + jsonServers + " has two servers with the same name")
	}
	return j, nil
}

func depth(text string) (deepest int) {
	open := 0
	for _, r := range text {
		switch r {
		case '[', '{':
			open++
			deepest = max(deepest, open)
		case ']', '}':
			open = max(0, open-1)
		}
	}
	return deepest
}

func (j *jsonText) servers() any { return j.decoded }

func (j *jsonText) add(name string, fields []Field) string {
	server := Field{name, fields}
	if j.decoded == nil {
		return j.put(&j.root, Field{jsonServers, []Field{server}})
	}
	return j.put(j.list, server)
}

func (j *jsonText) set(name string, field Field) string { return j.put(valueOf(j.list, name), field) }

// put replaces a member's value, or adds the member in front of the others, where no existing line needs a comma.
func (j *jsonText) put(object *hujson.Value, field Field) string {
	if old := valueOf(object, field.Key); old != nil {
		return j.text[:old.StartOffset] + j.render(field.Value, j.breakAt(old.StartOffset)) + j.text[old.EndOffset:]
	}
	at := object.StartOffset + 1
	at += len(restOfLine().FindString(j.text[at:]))
	members := membersOf(object)
	var before, after string
	switch {
	case len(members) > 0 && members[0].Name.StartOffset == at:
		after = ","
	case len(members) > 0:
		before, after = j.breakAt(members[0].Name.StartOffset), ","
	case j.text[at] == '}':
		after = j.breakAt(object.StartOffset)
		fallthrough
	default:
		before = j.deeper(j.breakAt(object.StartOffset))
	}
	return j.text[:at] + before + encode(field.Key) + ": " + j.render(field.Value, before) + after + j.text[at:]
}

// breakAt begins a line that is indented like the one at an offset. A file that is all on one line stays so.
func (j *jsonText) breakAt(at int) string {
	if len(membersOf(&j.root)) > 0 && !strings.Contains(j.text[j.root.StartOffset:j.root.EndOffset], "\n") {
		return ""
	}
	return newlineOf(j.text) + indentAt(j.text, at)
}

// deeper indents a line break by one more of the file's own steps.
func (j *jsonText) deeper(lineBreak string) string {
	if lineBreak == "" {
		return ""
	}
	var step string
	if members := membersOf(&j.root); len(members) > 0 {
		step = indentAt(j.text, members[0].Name.StartOffset)
	}
	return lineBreak + cmp.Or(step, "  ")
}

// render writes fields as an object, each on its own line unless lineBreak is blank.
func (j *jsonText) render(value any, lineBreak string) string {
	fields, isObject := value.([]Field)
	if !isObject {
		return encode(value)
	}
	inner := j.deeper(lineBreak)
	members := make([]string, len(fields))
	for i, field := range fields {
		members[i] = inner + encode(field.Key) + ": " + j.render(field.Value, inner)
	}
	return "{" + strings.Join(members, ",") + lineBreak + "}"
}

// remove takes the member, one comma, and the line if nothing else is on it. Comments around the member stay.
func (j *jsonText) remove(name string) string {
	members := membersOf(j.list)
	i := indexOf(j.list, name)
	commaAfter := func(m hujson.ObjectMember) int { return m.Value.EndOffset + len(m.Value.AfterExtra) }
	head, tail := j.text[:members[i].Name.StartOffset], j.text[members[i].Value.EndOffset:]
	if comma := commaAfter(members[i]); j.text[comma] == ',' {
		tail = string(members[i].Value.AfterExtra) + j.text[comma+1:]
	} else if i > 0 {
		comma = commaAfter(members[i-1])
		head = head[:comma] + head[comma+1:]
	}
	above, startsLine := strings.CutSuffix(strings.TrimRight(head, " \t"), "\n")
	if startsLine && strings.IndexAny(tail, "\r\n") == 0 {
		head = strings.TrimSuffix(above, "\r")
	}
	return head + tail
}

func membersOf(value *hujson.Value) []hujson.ObjectMember {
	if object, isObject := value.Value.(*hujson.Object); isObject {
		return object.Members
	}
	return nil
}

func keyOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// indexOf finds the last member with a key, which is the one that the agents read. It gives -1 for none.
func indexOf(object *hujson.Value, key string) int {
	for i, member := range slices.Backward(membersOf(object)) {
		if keyOf(member) == key {
			return i
		}
	}
	return -1
}

func valueOf(object *hujson.Value, key string) *hujson.Value {
	if i := indexOf(object, key); i >= 0 {
		return &membersOf(object)[i].Value
	}
	return nil
}
