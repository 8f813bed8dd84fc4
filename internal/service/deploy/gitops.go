package deploy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/service/workspace"
)

// gitOpsReleases has one for each of Argo CD's Applications and Flux's HelmReleases that gives values to a chart in the workspace.
func gitOpsReleases(x *Index) (found []*release) {
	for _, file := range slices.Concat(x.manifests("argoproj.io/", "helm:"), x.manifests("kind: HelmRelease")) {
		for i, o := range objectsIn(x.decode(string(file.Data))) {
			c, helm := x.chartOf(file, o)
			if c == nil {
				continue
			}
			environment := environmentOf(file.Path)
			if files := listAt(helm, "valueFiles"); environment == Default && len(files) > 0 {
				environment = valuesEnvironment(textAt(files[len(files)-1]))
			}
			found = append(found, &release{home: file, environment: environment, render: func(r *renderer) []object {
				documents, _ := r.documents(file.Abs())
				if objects := objectsIn(documents); i < len(objects) {
					_, helm := r.chartOf(file, objects[i])
					return r.install(c, cmp.Or(textAt(helm, "releaseName"), o.name()), r.valuesOf(c, file, helm)...)
				}
				return nil
			}})
		}
	}
	return found
}

// chartOf also gives the part of the object that holds the values.
func (x *Index) chartOf(file workspace.File, o object) (*chart, mapping) {
	spec := mappingAt(o.body, "spec")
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
