package deploy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// gitOpsReleases has one for each of Argo CD's Applications and Flux's HelmReleases that gives values to a chart in the workspace.
// One that Kustomize builds has one for each overlay, and is read after that overlay's patches.
func gitOpsReleases(x *Index) (found []*release) {
	files := slices.Concat(x.manifests("argoproj.io/"), x.manifests("kind: HelmRelease"))
	if len(files) == 0 {
		return nil
	}
	isBuilt, overlaysOf := map[string]bool{}, map[string][]*release{}
	for _, overlay := range overlays(x) {
		built := x.run(overlay, nil)
		for _, input := range built.inputs {
			isBuilt[input.Abs()] = true
		}
		for i, o := range built.objects {
			if r := x.gitOpsRelease(o, func(r *renderer) object { return r.only(i, overlay.render(r)) }); r != nil {
				if overlay.environment != Default {
					r.environment = overlay.environment
				}
				key := o.file.Abs() + " " + o.name()
				r.home, r.manifest, overlaysOf[key] = overlay.home, o.file, append(overlaysOf[key], r)
				found = append(found, r)
			}
		}
	}
	for _, releases := range overlaysOf {
		if len(releases) == 1 { // its own file tells it from the others in the overlay
			releases[0].home = *releases[0].manifest
		}
	}
	for _, file := range slices.DeleteFunc(files, func(file workspace.File) bool { return isBuilt[file.Abs()] }) {
		for i, o := range objectsFrom(&file, x.decode(string(file.Data))) {
			if r := x.gitOpsRelease(o, func(r *renderer) object {
				documents, _ := r.documents(file.Abs())
				return r.only(i, objectsFrom(&file, documents))
			}); r != nil {
				found = append(found, r)
			}
		}
	}
	return found
}

// gitOpsRelease is nil for an object that installs no chart of the workspace. read gives the object as it is after a renderer's edits.
func (x *Index) gitOpsRelease(o object, read func(*renderer) object) *release {
	c, helm := x.chartOf(o)
	if c == nil {
		return nil
	}
	environment := environmentOf(o.file.Path)
	if files := listAt(helm, "valueFiles"); environment == Default && len(files) > 0 {
		environment = valuesEnvironment(textAt(files[len(files)-1]))
	}
	return &release{home: *o.file, environment: environment, render: func(r *renderer) []object {
		_, helm := r.chartOf(read(r))
		if helm == nil {
			return nil
		}
		if changesSettings().MatchString(strings.ReplaceAll(toYAML(helm["postRenderers"]), "patch", "")) {
			r.unread = r.cannotRead("what is under postRenderers", o.file.Abs())
		}
		return r.install(c, cmp.Or(textAt(helm, "releaseName"), o.name()), r.valuesOf(c, *o.file, helm)...)
	}}
}

// only takes one of some objects. The files of the others are then no inputs of its release.
func (r *renderer) only(i int, objects []object) object {
	if i >= len(objects) {
		return object{}
	}
	isOther := map[string]bool{}
	for _, o := range objects {
		if o.file != nil && o.file != objects[i].file {
			isOther[o.file.Path] = true
		}
	}
	r.inputs = slices.DeleteFunc(r.inputs, func(input workspace.File) bool { return isOther[input.Path] })
	return objects[i]
}

// chartOf also gives the part of the object that holds the values.
func (x *Index) chartOf(o object) (*chart, mapping) {
	spec, file := mappingAt(o.body, "spec"), o.file
	if file == nil {
		return nil, nil
	}
	for _, source := range append(slices.Clone(listAt(spec, "sources")), spec["source"]) {
		if helm := mappingAt(source, "helm"); helm != nil && textAt(source, "path") != "" {
			return x.chartAt(filepath.Join(file.Root, textAt(source, "path"))), helm
		}
	}
	if dir := textAt(spec, "chart", "spec", "chart"); dir != "" {
		return x.chartAt(filepath.Join(file.Root, dir)), spec
	}
	return nil, nil
}

// valuesOf has the strongest last.
func (r *renderer) valuesOf(c *chart, file workspace.File, helm mapping) (values []mapping) {
	var paths []string
	for _, name := range listAt(helm, "valueFiles") {
		if rest, fromRoot := strings.CutPrefix(textAt(name), "$values/"); fromRoot || strings.HasPrefix(rest, "/") {
			paths = append(paths, filepath.Join(file.Root, rest))
		} else {
			paths = append(paths, filepath.Join(c.dir, rest))
		}
	}
	for _, name := range listAt(helm, "chart", "spec", "valuesFiles") {
		paths = append(paths, filepath.Join(file.Root, textAt(name)))
	}
	for _, abs := range slices.Backward(paths) {
		text, found := r.text(abs)
		if values = append([]mapping{r.first(text)}, values...); !found && helm["ignoreMissingValueFiles"] != true {
			r.unread = r.cannotRead("a values file", file.Abs())
		}
	}
	if helm["valuesFrom"] != nil {
		r.unread = r.cannotRead("what is under valuesFrom", file.Abs())
	}
	if values = append(values, mappingAt(helm, "values"), mappingAt(helm, "valuesObject")); helm["valuesObject"] == nil {
		values = append(values, r.first(textAt(helm, "values")))
	}
	for _, parameter := range listAt(helm, "parameters") {
		var value any = textAt(parameter, "value")
		if value == "true" || value == "false" {
			value = value == "true"
		}
		for _, key := range slices.Backward(strings.Split(textAt(parameter, "name"), ".")) {
			value = mapping{key: value}
		}
		values = append(values, mappingAt(value))
	}
	return values
}

// A latePatch is one that Flux's Kustomization or Argo CD's Application lays over a folder. It is not carried out here.
type latePatch struct{ dir, why string }

// changesConsumer matches a late patch that may reach the replicas or a consumer's settings.
var changesConsumer = lazy.Regexp(`(?i)replica|max.?poll|concurrency|session.?timeout|heartbeat|profile|/spec/values\s`)

func (x *Index) findLatePatches() {
	for _, file := range slices.Concat(x.manifests("kustomize.toolkit.fluxcd.io/"), x.manifests("argoproj.io/", "kustomize:")) {
		for _, o := range objectsIn(x.decode(string(file.Data))) {
			spec := mappingAt(o.body, "spec")
			for _, source := range append(slices.Clone(listAt(spec, "sources")), spec["source"], spec) {
				steps := mappingAt(source)
				if own := mappingAt(source, "kustomize"); own != nil {
					steps = own
				}
				for _, key := range []string{"patches", "replicas"} {
					if steps[key] != nil && changesConsumer().MatchString(key+toYAML(steps[key])) {
						x.latePatches = append(x.latePatches,
							latePatch{filepath.Join(file.Root, textAt(source, "path")), x.cannotRead("what is under "+key, file.Abs())})
					}
				}
			}
		}
	}
}

// latePatchOf says why a release is not known for such a patch. It is blank if there is none.
func (x *Index) latePatchOf(r *release) string {
	for _, patch := range x.latePatches {
		if workspace.Within(patch.dir, r.home.Abs()) || slices.ContainsFunc(r.inputs, func(input workspace.File) bool {
			return filepath.Dir(input.Abs()) == patch.dir
		}) {
			return patch.why
		}
	}
	return ""
}
