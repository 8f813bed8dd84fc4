package deploy

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// composeKind is that of a Compose service, which is written as a Deployment.
const composeKind = "service"

func composeReleases(x *Index) (found []*release) {
	for _, file := range x.manifests("services:") {
		services := mappingAt(x.first(string(file.Data)), "services")
		if !slices.ContainsFunc(slices.Collect(maps.Values(services)), func(s any) bool {
			return valueAt(s, "image") != nil || valueAt(s, "build") != nil || valueAt(s, "environment") != nil
		}) {
			continue
		}
		found = append(found, &release{home: file, environment: environmentOf(file.Path), compose: true,
			render: func(r *renderer) (objects []object) {
				var override mapping
				if text, found := r.text(strings.TrimSuffix(file.Abs(), path.Ext(file.Path)) + ".override" + path.Ext(file.Path)); found {
					override = r.first(text)
				}
				text, _ := r.text(file.Abs())
				services := mappingAt(r.first(text), "services")
				for _, name := range slices.Sorted(maps.Keys(services)) {
					objects = append(objects, r.composeService(filepath.Dir(file.Abs()), name, services[name], valueAt(override, "services", name)))
				}
				return objects
			}})
	}
	return slices.DeleteFunc(found, func(r *release) bool { return strings.Contains(r.home.Path, ".override.") })
}

// composeService merges a service's definitions, of which the last wins.
func (r *renderer) composeService(dir, name string, definitions ...any) object {
	container, spec, variables := mapping{"name": name}, mapping{}, mapping{}
	body := mapping{"kind": composeKind, "metadata": mapping{"name": name}, "spec": spec}
	take := func(into mapping, key string, value any) {
		if textAt(value) != "" {
			into[key] = value
		}
	}
	for _, d := range definitions {
		for _, file := range append(slices.Clone(listAt(d, "env_file")), valueAt(d, "env_file")) {
			if name := textAt(file) + textAt(file, "path"); name != "" {
				text, _ := r.text(filepath.Join(dir, name))
				inFile, _ := godotenv.Unmarshal(text)
				for key, value := range inFile {
					variables[key] = value
				}
			}
		}
	}
	for _, d := range definitions {
		take(container, "image", valueAt(d, "image"))
		take(body, "build", valueAt(d, "build"))
		take(body, "build", valueAt(d, "build", "context"))
		take(spec, "replicas", valueAt(d, "scale"))
		take(spec, "replicas", valueAt(d, "deploy", "replicas"))
		if command := valueAt(d, "command"); command != nil {
			container["args"] = append(slices.Clone(listAt(command)), textAt(command))
		}
		maps.Copy(variables, mappingAt(d, "environment"))
		for _, item := range listAt(d, "environment") {
			if key, value, assigned := strings.Cut(textAt(item), "="); assigned {
				variables[key] = value
			} else {
				variables[key] = nil
			}
		}
	}
	var env []any
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		value := textAt(variables[key])
		if variables[key] == nil { // Compose takes it from the shell
			value = "${" + key + "}"
		}
		env = append(env, mapping{"name": key, "value": value})
	}
	container["env"], spec["template"] = env, mapping{"spec": mapping{"containers": []any{container}}}
	return object{body: body}
}
