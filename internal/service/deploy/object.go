package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// A mapping is decoded YAML. Those of a file are shared between releases, so none is changed in place.
type mapping = map[string]any

// An object is one of Kubernetes. Kustomize's prefix and suffix are kept apart, since references go by the name without them.
type object struct {
	body           mapping
	prefix, suffix string
	// file is the manifest that it was first read from, where that is needed.
	file *workspace.File
}

func (o object) kind() string     { return textAt(o.body, "kind") }
func (o object) name() string     { return textAt(o.body, "metadata", "name") }
func (o object) fullName() string { return o.prefix + o.name() + o.suffix }

func (o object) node(from *release) node {
	return node{value: o.body, id: o.kind() + " " + o.fullName(), from: from, object: o.name(), affixes: o.prefix + " " + o.suffix}
}

var documentBreak = lazy.Regexp(`(?m)^---.*$`)

// decode reads YAML as Helm and Kubernetes do. It is nil for text that is not YAML.
func (x *Index) decode(text string) []any {
	documents, known := x.decoded[text]
	if known {
		return documents
	}
	documents = []any{}
	for _, part := range documentBreak().Split(text, -1) {
		var document any
		if yaml.Unmarshal([]byte(part), &document) != nil {
			documents = nil
			break
		}
		if document != nil {
			documents = append(documents, document)
		}
	}
	x.decoded[text] = documents
	return documents
}

// first is the first document of a text, or nil.
func (x *Index) first(text string) mapping {
	if documents := x.decode(text); len(documents) > 0 {
		return mappingAt(documents[0])
	}
	return nil
}

func objectsIn(documents []any) (objects []object) {
	for _, document := range documents {
		switch kind := textAt(document, "kind"); {
		case kind == "List":
			objects = append(objects, objectsIn(listAt(document, "items"))...)
		case kind != "":
			objects = append(objects, object{body: mappingAt(document)})
		}
	}
	return objects
}

func objectsFrom(file *workspace.File, documents []any) []object {
	objects := objectsIn(documents)
	for i := range objects {
		objects[i].file = file
	}
	return objects
}

func valueAt(value any, path ...string) any {
	for _, key := range path {
		parent, _ := value.(mapping)
		value = parent[key]
	}
	return value
}

func mappingAt(value any, path ...string) mapping {
	found, _ := valueAt(value, path...).(mapping)
	return found
}

func listAt(value any, path ...string) []any {
	found, _ := valueAt(value, path...).([]any)
	return found
}

// textAt is blank for what is not a scalar.
func textAt(value any, path ...string) string {
	switch found := valueAt(value, path...).(type) {
	case string:
		return found
	case float64:
		return strconv.FormatFloat(found, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(found)
	}
	return ""
}

// A node is a place in a release's objects, which may be empty. Its id stays the same when the release is rendered again.
type node struct {
	value any
	id    string
	// object is the name of the one that it is in, without its affixes.
	object, affixes string
	from            *release
}

func (n node) at(path ...string) node {
	n.value, n.id = valueAt(n.value, path...), n.id+"\x00"+strings.Join(path, "\x00")
	return n
}

func (n node) text() string { return textAt(n.value) }

func (n node) keys() []string { return slices.Sorted(maps.Keys(mappingAt(n.value))) }

// items go by their names, so that the removal of one moves no other.
func (n node) items() (items []node) {
	for i, value := range listAt(n.value) {
		item := n
		item.value, item.id = value, n.id+"\x00"+cmp.Or(textAt(value, "name"), strconv.Itoa(i))
		items = append(items, item)
	}
	return items
}

// leaves gives each scalar of some objects by its id.
func leaves(objects []object) map[string]any {
	found := map[string]any{}
	var walk func(node)
	walk = func(n node) {
		switch n.value.(type) {
		case nil:
		case mapping:
			for _, key := range n.keys() {
				walk(n.at(key))
			}
		case []any:
			for _, item := range n.items() {
				walk(item)
			}
		default:
			found[n.id] = n.value
		}
	}
	for _, o := range objects {
		walk(o.node(nil))
	}
	return found
}

// checksum matches the annotations with which a chart has a change of configuration restart the pods.
var checksum = lazy.Regexp(`(?i)\x00annotations\x00.*(checksum|hash|sha)`)

// changedBesides names an object that differs outside one node. It is blank if there is none.
func changedBesides(id string, before, after map[string]any) string {
	for _, other := range slices.Sorted(func(yield func(string) bool) {
		maps.Keys(before)(yield)
		maps.Keys(after)(yield)
	}) {
		if before[other] != after[other] && other != id && !strings.HasPrefix(other, id+"\x00") && !checksum().MatchString(other) {
			name, _, _ := strings.Cut(other, "\x00")
			return name
		}
	}
	return ""
}

func sameType(a, b any) bool { return fmt.Sprintf("%T", a) == fmt.Sprintf("%T", b) }

// bearsOnPods matches the objects that say what runs, with which settings and how many times.
var bearsOnPods = lazy.Regexp(`kind["']?:\s*["']?(Deployment|StatefulSet|Rollout|Pod\b|ClowdApp|ConfigMap|Secret|HorizontalPod|` +
	`ScaledObject|List)`)

// objectsOf leaves other objects as text, which is enough to see that they change.
func (x *Index) objectsOf(text string) (objects []object) {
	var others strings.Builder
	for _, part := range documentBreak().Split(text, -1) {
		if bearsOnPods().MatchString(part) {
			objects = append(objects, objectsIn(x.decode(part))...)
		} else {
			others.WriteString(part)
		}
	}
	return append(objects, object{body: mapping{"kind": "another", "metadata": mapping{"name": "object"}, "text": others.String()}})
}
