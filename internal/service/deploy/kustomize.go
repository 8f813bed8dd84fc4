package deploy

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// kustomizeReleases are the overlays, less the objects that install a chart, which are releases of their own.
func kustomizeReleases(x *Index) []*release {
	found := overlays(x)
	for _, overlay := range found {
		build := overlay.render
		overlay.render = func(r *renderer) []object {
			return slices.DeleteFunc(build(r), func(o object) bool {
				c, _ := r.chartOf(o)
				return c != nil
			})
		}
	}
	return found
}

// overlays has a release for each kustomization that is named for an environment, or that no other builds on.
func overlays(x *Index) (found []*release) {
	isBase := map[string]bool{}
	for _, file := range x.files {
		if !slices.Contains(kustomizationNames, path.Base(file.Path)) || x.open(file.Abs()) == nil {
			continue
		}
		dir, k := filepath.Dir(file.Abs()), x.first(string(x.open(file.Abs()).Data))
		environment := environmentOf(file.Path)
		for _, base := range slices.Concat(listAt(k, "resources"), listAt(k, "bases")) {
			base := filepath.Join(dir, textAt(base))
			theirs := environmentOf(path.Join(x.shown(base), "file"))
			isBase[base] = isBase[base] || theirs == Default || theirs == environment || !environmentWord().MatchString(theirs)
		}
		if textAt(k, "kind") != "Component" {
			found = append(found, &release{home: file, environment: environment,
				render: func(r *renderer) []object { return r.build(dir, nil, nil) }})
		}
	}
	return slices.DeleteFunc(found, func(r *release) bool { return isBase[filepath.Dir(r.home.Abs())] })
}

// A kustomization is one that is being built.
type kustomization struct {
	*renderer
	fields    mapping
	dir, file string
	objects   []object
}

// mostInputs is far more files than one overlay reads. It bounds bases that are included over and over.
const mostInputs = 20_000

// build takes the steps in Kustomize's order. A component starts from the objects of its user. It is nil for no kustomization.
func (r *renderer) build(dir string, objects []object, within []string) []object {
	k := &kustomization{renderer: r, dir: dir, objects: append([]object{}, objects...)}
	for _, name := range kustomizationNames {
		if text, found := r.text(filepath.Join(dir, name)); found {
			k.fields, k.file = r.first(text), filepath.Join(dir, name)
			break
		}
	}
	if k.fields == nil || slices.Contains(within, dir) || len(r.inputs) > mostInputs {
		return nil
	}
	within = append(slices.Clip(within), dir)
	for _, name := range k.names("resources", "bases") {
		if documents, isFile := r.documents(filepath.Join(dir, name)); isFile {
			k.objects = append(k.objects, objectsFrom(r.open(filepath.Join(dir, name)), documents)...)
		} else if built := r.build(filepath.Join(dir, name), nil, within); built != nil {
			k.objects = append(k.objects, built...)
		} else {
			r.missing = r.cannotRead("the base "+quote.Name(withoutUser(name)), k.file)
		}
	}
	k.inflateCharts()
	k.generate("configMapGenerator", "ConfigMap")
	k.generate("secretGenerator", "Secret")
	for _, name := range k.names("components") {
		if built := r.build(filepath.Join(dir, name), k.objects, within); built != nil {
			k.objects = built
		} else {
			k.cannotApply("the component " + quote.Name(withoutUser(name)))
		}
	}
	k.patch("patchesStrategicMerge")
	k.patch("patches")
	k.rename()
	k.patch("patchesJson6902")
	for _, entry := range listAt(k.fields, "replicas") {
		k.merge(mapping{"kind": "Deployment|StatefulSet", "name": valueAt(entry, "name")},
			mapping{"spec": mapping{"replicas": valueAt(entry, "count")}})
	}
	k.noteOtherSteps()
	return k.objects
}

// credentials matches what may be secret in an address.
var credentials = lazy.Regexp(`[^/]*@|\?.*`)

func withoutUser(address string) string { return credentials().ReplaceAllString(address, "") }

func (k *kustomization) names(fields ...string) (names []string) {
	for _, field := range fields {
		for _, name := range listAt(k.fields, field) {
			names = append(names, textAt(name))
		}
	}
	return names
}

func (k *kustomization) cannotApply(what string) {
	k.unread = cmp.Or(k.unread, k.cannotRead(what, k.file))
}

func (k *kustomization) inflateCharts() {
	for _, entry := range listAt(k.fields, "helmCharts") {
		name := textAt(entry, "name")
		values := []mapping{mappingAt(entry, "valuesInline")}
		for _, file := range append([]any{valueAt(entry, "valuesFile")}, listAt(entry, "additionalValuesFiles")...) {
			if text, found := k.text(filepath.Join(k.dir, textAt(file))); found {
				values = append(values, k.first(text))
			}
		}
		values[0], values[min(1, len(values)-1)] = values[min(1, len(values)-1)], values[0] // the inline ones override valuesFile alone
		dir := filepath.Join(k.dir, cmp.Or(textAt(k.fields, "helmGlobals", "chartHome"), "charts"), name)
		if c := k.chartAt(dir); c != nil {
			k.objects = append(k.objects, k.install(c, cmp.Or(textAt(entry, "releaseName"), name), values...)...)
		} else {
			k.missing = k.cannotRead("the chart "+quote.Name(name), k.file)
		}
	}
}

func (k *kustomization) generate(field, kind string) {
	for _, entry := range listAt(k.fields, field) {
		name, data, whole := textAt(entry, "name"), mapping{}, true
		read := func(file string) string {
			text, found := k.text(filepath.Join(k.dir, file))
			whole = whole && found
			return text
		}
		for _, file := range append(slices.Clone(listAt(entry, "envs")), valueAt(entry, "env")) {
			if file == nil {
				continue
			}
			for line := range strings.Lines(read(textAt(file))) {
				if key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key != "" && key[0] != '#' {
					data[key] = value
				}
			}
		}
		for _, literal := range listAt(entry, "literals") {
			key, value, _ := strings.Cut(textAt(literal), "=")
			data[key] = strings.Trim(value, `"'`)
		}
		for _, file := range listAt(entry, "files") {
			key, source, named := strings.Cut(textAt(file), "=")
			if !named {
				key, source = path.Base(key), key
			}
			data[key] = read(source)
		}
		made := object{body: mapping{"kind": kind, "metadata": mapping{"name": name}, "data": data}}
		if i := slices.IndexFunc(k.objects, func(o object) bool { return o.kind() == kind && o.isNamed(name) }); i >= 0 &&
			valueAt(entry, "behavior") != nil {
			made = k.objects[i]
			k.objects = slices.Delete(k.objects, i, i+1)
			if textAt(entry, "behavior") == "merge" {
				data = mappingAt(merged(mappingAt(made.body, "data"), data, false))
			}
			made.body = maps.Clone(made.body)
			made.body["data"] = data
		}
		if whole { // else it counts as one that the repository lacks
			k.objects = append(k.objects, made)
		}
	}
}

// rename adds the prefix, the suffix and the labels, by which later patches may select an object.
func (k *kustomization) rename() {
	for i := range k.objects {
		k.objects[i].prefix = textAt(k.fields, "namePrefix") + k.objects[i].prefix
		k.objects[i].suffix += textAt(k.fields, "nameSuffix")
	}
	for _, labels := range append(slices.Clone(listAt(k.fields, "labels")), mapping{"pairs": k.fields["commonLabels"]}) {
		if pairs := mappingAt(labels, "pairs"); pairs != nil {
			k.merge(mapping{}, mapping{"metadata": mapping{"labels": pairs}})
		}
	}
}

// changesSettings matches a replacement or a transformer that may reach the replicas or a consumer's settings.
var changesSettings = lazy.Regexp(`(?i)replica|patch|poll|concurren|timeout|heartbeat|threads|profile`)

// noteOtherSteps looks at those that are not carried out here.
func (k *kustomization) noteOtherSteps() {
	for _, field := range []string{"replacements", "transformers"} {
		for _, step := range listAt(k.fields, field) {
			text, found := toYAML(step), true
			if name := cmp.Or(textAt(step, "path"), textAt(step)); name != "" && !strings.Contains(name, "\n") {
				text, found = k.text(filepath.Join(k.dir, name))
			}
			if !found || changesSettings().MatchString(text) {
				k.cannotApply("a step under " + field)
			}
		}
	}
}
