package deploy

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

func (k *kustomization) patch(field string) {
	for _, entry := range listAt(k.fields, field) {
		text := cmp.Or(textAt(entry, "patch"), textAt(entry))
		documents := k.decode(text)
		if name := cmp.Or(textAt(entry, "path"), textAt(entry)); name != "" && !strings.Contains(name, "\n") {
			var found bool
			if documents, found = k.documents(filepath.Join(k.dir, name)); !found {
				k.cannotApply("the patch " + quote.Name(withoutUser(name)))
			}
		}
		for _, document := range documents {
			target := mappingAt(entry, "target")
			if target == nil {
				target = mapping{"kind": valueAt(document, "kind"), "name": regexp.QuoteMeta(textAt(document, "metadata", "name"))}
			}
			if operations := listAt(document); operations != nil {
				k.operate(target, operations)
			} else if patch := maps.Clone(mappingAt(document)); patch != nil {
				patch["metadata"] = merged(patch["metadata"], mapping{"name": nil}, false)
				delete(patch, "kind")
				k.merge(target, patch)
			}
		}
	}
}

// selected gives the indexes of a target's objects.
func (k *kustomization) selected(target mapping) (found []int) {
	pattern := func(key string) *regexp.Regexp {
		compiled, err := regexp.Compile("^(?:" + cmp.Or(textAt(target, key), ".*") + ")$")
		if err != nil {
			k.cannotApply("the target of a patch")
			return regexp.MustCompile("^$")
		}
		return compiled
	}
	kind, name := pattern("kind"), pattern("name")
	for i, o := range k.objects {
		if kind.MatchString(o.kind()) && (name.MatchString(o.name()) || name.MatchString(o.fullName())) &&
			selects(textAt(target, "labelSelector"), mappingAt(o.body, "metadata", "labels")) &&
			selects(textAt(target, "annotationSelector"), mappingAt(o.body, "metadata", "annotations")) {
			found = append(found, i)
		}
	}
	if literal, whole := name.LiteralPrefix(); len(found) == 0 && k.missing != "" && kind.MatchString("Deployment") &&
		textAt(target, "name") != "" {
		if !whole {
			literal = textAt(target, "name")
		}
		k.objects = append(k.objects, unseenWorkload(literal, k.missing))
		return []int{len(k.objects) - 1}
	}
	return found
}

func (o object) isNamed(name string) bool { return o.name() == name || o.fullName() == name }

// requirement is one of a label selector. Its groups are a leading !, the key, the operator and the values.
var requirement = lazy.Regexp(`(!?)([\w./-]+)\s*(?:(!=|==?|notin\b|in\b)\s*(\([^)]*\)|[\w.-]*))?`)

func selects(selector string, labels mapping) bool {
	for _, r := range requirement().FindAllStringSubmatch(selector, -1) {
		holds := labels[r[2]] != nil
		if r[3] != "" {
			holds = holds && slices.Contains(strings.FieldsFunc(r[4], func(c rune) bool {
				return strings.ContainsRune("(), ", c)
			}), textAt(labels[r[2]]))
		}
		if holds == (r[1] == "!" || r[3] == "!=" || r[3] == "notin") {
			return false
		}
	}
	return true
}

func (k *kustomization) merge(target, patch mapping) {
	for _, i := range slices.Backward(k.selected(target)) {
		// Kustomize knows how to merge the lists of Kubernetes' own kinds alone.
		isBuiltIn := !slices.Contains([]string{"Rollout", "DeploymentConfig", "ClowdApp", "HelmRelease", "Application"}, k.objects[i].kind())
		if k.objects[i].body = mappingAt(merged(k.objects[i].body, patch, isBuiltIn)); k.objects[i].body == nil {
			k.objects = slices.Delete(k.objects, i, i+1)
		}
	}
}

// mergedByName are the lists whose items a strategic merge matches by name. It replaces the others that matter here.
var mergedByName = []string{"containers", "initContainers", "env", "volumes"}

// merged lays a patch over a value. A null removes a key.
func merged(base, patch any, strategic bool) any {
	changes, isMapping := patch.(mapping)
	if !isMapping {
		return patch
	}
	result := mapping{}
	switch changes["$patch"] {
	case "delete":
		return nil
	case "replace":
	default:
		maps.Copy(result, mappingAt(base))
	}
	for key, change := range changes {
		if items, isList := change.([]any); isList && strategic && slices.Contains(mergedByName, key) {
			result[key] = mergedItems(listAt(result[key]), items)
		} else if result[key] = merged(result[key], change, strategic); result[key] == nil || key == "$patch" {
			delete(result, key)
		}
	}
	return result
}

// mergedItems puts the patch's first, as Kustomize does. A JSON patch that comes later counts on that order.
func mergedItems(base, patch []any) (result []any) {
	rest := slices.Clone(base)
	for _, change := range patch {
		name := textAt(change, "name")
		if name == "" && textAt(change, "$patch") == "replace" {
			rest = nil
			continue
		}
		var old any
		if i := slices.IndexFunc(rest, func(item any) bool { return textAt(item, "name") == name }); i >= 0 {
			old, rest = rest[i], slices.Delete(rest, i, i+1)
		}
		if item := merged(old, change, true); item != nil {
			result = append(result, item)
		}
	}
	return append(result, rest...)
}

// operate applies a JSON patch. Kustomize's lets a replacement add a key.
func (k *kustomization) operate(target mapping, operations []any) {
	for _, i := range k.selected(target) {
		document, _ := json.Marshal(k.objects[i].body)
		for _, operation := range operations {
			patched, err := applied(document, operation)
			if err != nil && textAt(operation, "op") == "replace" {
				patched, err = applied(document, merged(operation, mapping{"op": "add"}, false))
			}
			if err == nil {
				document = patched
			} else if changesSettings().MatchString(toYAML(operation)) && k.objects[i].body[unseen] == nil {
				k.cannotApply("a JSON patch")
			}
		}
		k.objects[i].body = nil
		_ = json.Unmarshal(document, &k.objects[i].body) // the library wrote it
	}
}

func applied(document []byte, operation any) ([]byte, error) {
	text, _ := json.Marshal([]any{operation}) // it was decoded from JSON
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	return patch.Apply(document)
}
