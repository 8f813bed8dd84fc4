package deploy

import (
	"path"
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

// Default is the environment of files that name none.
const Default = "default"

// These match a word of a name.
const (
	productionWords = `prod|production|prd|live`
	localWords      = `local|localhost|localdev|minikube|kind|k3d|tilt|skaffold|tests?|testing|e2e|it|ci|examples?|samples?|demos?|` +
		`quickstart|ephemeral`
	otherWords = `staging|stage|stg|preprod|nonprod|uat|qa|dev|develop|development|sandbox|perf`
)

var (
	productionName  = lazy.Regexp(`(?i)(^|[._-])(` + productionWords + `)\d*($|[._-])`)
	notProduction   = lazy.Regexp(`(?i)(pre|non).prod`)
	localName       = lazy.Regexp(`(?i)(^|[._-])(` + localWords + `)\d*($|[._-])`)
	environmentWord = lazy.Regexp(`(?i)(?:^|[._-])(` + productionWords + `|` + localWords + `|` + otherWords + `)\d*($|[._-])`)
	// environmentsFolder holds a folder or a file for each environment.
	environmentsFolder = lazy.Regexp(`^(overlays?|envs?|environments?|clusters?|stages)$`)
)

// IsProduction reports whether an environment has one of the usual names for that.
func IsProduction(environment string) bool {
	return productionName().MatchString(environment) && !notProduction().MatchString(environment) && !IsLocal(environment)
}

// IsLocal reports whether an environment is named as one on a developer's machine, for tests or as an example.
func IsLocal(environment string) bool { return localName().MatchString(environment) }

// environmentOf goes by the path of a file: a folder that is named for an environment, else such a word in its own name.
func environmentOf(file string) string {
	folders := strings.Split(path.Dir(file), "/")
	for i, folder := range slices.Backward(folders) {
		if i > 0 && environmentsFolder().MatchString(folders[i-1]) || environmentWord().MatchString(folder) && startsWithEnvironment(folder) {
			return folder
		}
	}
	if word := environmentWord().FindStringSubmatch(stem(file)); word != nil {
		return word[1]
	}
	return Default
}

// startsWithEnvironment tells prod-eu from kafka-demo, which is more often the name of a project.
func startsWithEnvironment(name string) bool {
	return environmentWord().FindStringSubmatchIndex(name)[2] == 0 || productionName().MatchString(name)
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// WithoutEnvironment is a path less the words that name environments, which is the same for the files of each.
func WithoutEnvironment(file string) string {
	parts := strings.FieldsFunc(file, func(r rune) bool { return strings.ContainsRune("/._-", r) })
	return strings.Join(slices.DeleteFunc(parts, environmentWord().MatchString), " ")
}
