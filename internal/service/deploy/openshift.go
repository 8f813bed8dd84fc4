package deploy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// templateReleases has one for each file of parameters beside one of OpenShift's templates, or else one with its defaults.
func templateReleases(x *Index) (found []*release) {
	for _, file := range x.manifests("kind: Template", "objects:") {
		homes := slices.DeleteFunc(slices.Clone(x.below[filepath.Dir(file.Abs())]), func(other workspace.File) bool {
			return !x.holdsParameters(other, file)
		})
		if !slices.ContainsFunc(homes, func(home workspace.File) bool { return IsProduction(environmentOf(home.Path)) }) {
			homes = append(homes, file)
		}
		for _, home := range homes {
			found = append(found, &release{home: home, environment: environmentOf(home.Path), render: func(r *renderer) []object {
				return r.process(file, home)
			}})
		}
	}
	return found
}

var parameterFile = lazy.Regexp(`\.(params?|env|properties)$`)

// holdsParameters goes by the names, since oc refuses a file with one that the template lacks.
func (x *Index) holdsParameters(file, template workspace.File) bool {
	if !parameterFile().MatchString(file.Path) || strings.HasPrefix(path.Base(file.Path), ".") || x.open(file.Abs()) == nil {
		return false
	}
	given, _ := godotenv.UnmarshalBytes(x.open(file.Abs()).Data)
	for _, parameter := range listAt(x.first(string(template.Data)), "parameters") {
		if _, has := given[textAt(parameter, "name")]; has && len(given) == 1 {
			return true
		}
		delete(given, textAt(parameter, "name"))
	}
	return false
}

func (r *renderer) process(template, parameters workspace.File) []object {
	values := map[string]string{}
	var given map[string]string
	if parameters.Path != template.Path {
		text, _ := r.text(parameters.Abs())
		given, _ = godotenv.Unmarshal(text)
	}
	text, _ := r.text(template.Abs())
	for _, parameter := range listAt(r.first(text), "parameters") {
		name := textAt(parameter, "name")
		if value, has := given[name]; has {
			values[name] = value
		} else if valueAt(parameter, "value") != nil {
			values[name] = textAt(parameter, "value")
		}
	}
	return objectsIn(listAt(r.substitute(valueAt(r.first(text), "objects"), values)))
}

// parameterUse is ${NAME}, which gives text, or ${{NAME}}, which gives a number or any other JSON.
var parameterUse = lazy.Regexp(`\$\{\{?(\w+)\}?\}`)

func (r *renderer) substitute(value any, parameters map[string]string) any {
	switch value := value.(type) {
	case mapping:
		filled := mapping{}
		for key, item := range value {
			filled[key] = r.substitute(item, parameters)
		}
		return filled
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			filled[i] = r.substitute(item, parameters)
		}
		return filled
	case string:
		filled := parameterUse().ReplaceAllStringFunc(value, func(use string) string {
			if text, known := parameters[strings.Trim(use, "${}")]; known {
				return text
			}
			return use
		})
		if strings.HasPrefix(value, "${{") && len(r.decode(filled)) == 1 {
			return r.decode(filled)[0]
		}
		return filled
	}
	return value
}
