package service

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/list"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/service/manifest"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

var (
	applicationName = lazy.Regexp(`^(spring|quarkus|micronaut)\.application\.name$`)
	// fillerWord stands in one of a service's names and not in another.
	fillerWord = lazy.Regexp(`^(services?|svc|ms|app|application|microservice|deployment|chart|helm|release|name)$`)
)

// wordsOf gives the words of a name that tell it from others, each followed by a dash.
func wordsOf(name string) (words string) {
	for _, w := range word().FindAllString(name, -1) {
		if w = strings.ToLower(w); !fillerWord().MatchString(w) {
			words += w + "-"
		}
	}
	return words
}

// A likeness is how surely a workload runs a module.
type likeness int

const (
	unlike likeness = iota
	// liesInside is a workload in the module's folder, alikeInPart one with a prefix or a suffix, and inFolder one whose chart has
	// the module's name.
	liesInside
	alikeInPart
	inFolder
	sameName
)

// A namedWorkload has its names and hints as wordsOf gives them.
type namedWorkload struct {
	*deploy.Workload
	names, hints []string
	// module is that of its file.
	module string
}

func (w namedWorkload) likeness(module string, names []string) likeness {
	has := func(own []string, alike func(own, name string) bool) bool {
		return slices.ContainsFunc(own, func(own string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return name != "" && alike(own, name) })
		})
	}
	equal := func(own, name string) bool { return own == name }
	switch {
	case w.Builds == module || has(w.names, equal):
		return sameName
	case has(w.hints, equal):
		return inFolder
	case has(w.names, func(own, name string) bool {
		return len(own) > len(name) && (strings.HasSuffix(own, name) && own[len(own)-len(name)-1] == '-' || strings.HasPrefix(own, name))
	}):
		return alikeInPart
	}
	return unlike
}

func (r *Repository) workloads() []namedWorkload {
	return remember(r.afterEdits, "workloads", func() []namedWorkload {
		return list.Map(r.deployments().Workloads(), func(w *deploy.Workload) namedWorkload {
			return namedWorkload{w, list.Map(w.Names, wordsOf), list.Map(w.Hints, wordsOf), r.moduleOf(w.File)}
		})
	})
}

// isClaimed is true for a workload that is named for another module.
func (r *Repository) isClaimed(w namedWorkload, module string) bool {
	modules := remember(r.memory, "modules by name", func() map[string]string {
		byName := map[string]string{}
		for module := range r.manifests {
			byName[wordsOf(filepath.Base(module))] = module
		}
		delete(byName, "")
		return byName
	})
	return w.Builds != "" && !workspace.Within(w.Builds, module) ||
		slices.ContainsFunc(w.names, func(name string) bool { return modules[name] != "" && !workspace.Within(modules[name], module) })
}

// workloadsOf lists what runs a file's module: in each environment, those that are likest to it.
// Compose counts only where nothing else deploys the module, and a folder only where no name fits.
func (r *Repository) workloadsOf(source *Source, group string) (found []*deploy.Workload) {
	module := r.moduleOf(source.File)
	names := []string{wordsOf(filepath.Base(module))}
	for _, file := range r.manifests[module] {
		names = append(names, remember(r.memory, "name in "+file.Abs(), func() string { return wordsOf(manifest.Name(file.Data)) }))
	}
	for _, file := range r.applicationFiles(source, isMain) {
		for _, section := range file.parsed.Sections {
			names = append(names, wordsOf(valueIn(section, applicationName)))
		}
	}
	likenesses, best := map[*deploy.Workload]likeness{}, map[string]likeness{}
	release := func(w *deploy.Workload) string { return w.Environment + " " + path.Dir(w.File.Path) }
	groupWords := wordsOf(group)
	for _, w := range r.workloads() {
		l := w.likeness(module, names)
		if l == unlike && group != "" && slices.Contains(w.names, groupWords) {
			l = alikeInPart
		}
		// In a repository of one service, its name may be the prefix or the folder of every workload.
		if l == unlike && r.holds(module, w.module) || l == inFolder && module == source.Root {
			l = liesInside
		}
		if l != unlike && (l == sameName || !r.isClaimed(w, module)) {
			found, likenesses[w.Workload], best[release(w.Workload)] = append(found, w.Workload), l, max(l, best[release(w.Workload)])
		}
	}
	found, _ = narrowed(found, func(w *deploy.Workload) bool { return !w.Compose })
	found, _ = narrowed(found, func(w *deploy.Workload) bool { return likenesses[w] > liesInside || isBuiltAlike(w, found, likenesses) })
	// Among several programs that only lie in the module's folder, one needs a sign of Kafka.
	if slices.ContainsFunc(found, func(w *deploy.Workload) bool { return w.Name != found[0].Name }) {
		found = list.Filter(found, func(w *deploy.Workload) bool {
			return likenesses[w] > liesInside || mayUseKafka(w) || runs(w, source, module) || isBuiltAlike(w, found, likenesses)
		})
	}
	if module != source.Root { // the workers of a repository's only service may have other names
		found = list.Filter(found, func(w *deploy.Workload) bool { return likenesses[w] == best[release(w)] })
	}
	return inEachEnvironment(found,
		func(w *deploy.Workload) bool {
			return group != "" && hasEntry(w, func(e *configfile.Entry) bool { return e.Value == group })
		},
		func(w *deploy.Workload) bool { return likenesses[w] > liesInside || w.Unread == "" },
		mayUseKafka,
		func(w *deploy.Workload) bool { return runs(w, source, module) },
	)
}

// isBuiltAlike is true for a workload with the image of one that is named for the module.
func isBuiltAlike(w *deploy.Workload, all []*deploy.Workload, likenesses map[*deploy.Workload]likeness) bool {
	return slices.ContainsFunc(all, func(other *deploy.Workload) bool { return likenesses[other] > liesInside && other.Image == w.Image })
}

// holds is true for a module itself, and for a folder in it that is no module of its own.
func (r *Repository) holds(module, other string) bool {
	return other == module || strings.HasPrefix(other, module) && os.IsPathSeparator(other[len(module)]) && len(r.manifests[other]) == 0
}

// mainFilesBy has the application files of the services that each workload runs.
func (r *Repository) mainFilesBy() map[*deploy.Workload][]*Source {
	return remember(r.afterEdits, "main files", func() map[*deploy.Workload][]*Source {
		found := map[*deploy.Workload][]*Source{}
		for _, main := range r.sources(r.files, isApplicationFile) {
			if profileOf(main) == "" {
				for _, w := range r.workloadsOf(main, "") {
					found[w] = append(found[w], main)
				}
			}
		}
		return found
	})
}

// runs reports whether a workload's name or command has the name of a source file, or of its folder, as for cmd/worker/main.go.
func runs(w *deploy.Workload, source *Source, module string) bool {
	name := strings.TrimSuffix(path.Base(source.Path), path.Ext(source.Path))
	if name == "main" || name == "index" || name == "__main__" {
		name = path.Base(path.Dir(source.Path))
	}
	return source.parsed.Language != "" && wordsOf(name) != "" && name != filepath.Base(module) && name != "kafka" &&
		strings.Contains("-"+wordsOf(w.Name+" "+w.Command), "-"+wordsOf(name))
}

func mayUseKafka(w *deploy.Workload) bool {
	signs := []string{"kafka", "bootstrap", "broker", "topic", "consumer"}
	return w.Unread != "" || w.Settings().Unread != "" || mentions(folded([]byte(w.Name)), []string{"consumer", "worker"}) ||
		hasEntry(w, func(e *configfile.Entry) bool { return mentions(folded([]byte(e.Key)), signs) })
}

func hasEntry(w *deploy.Workload, is func(*configfile.Entry) bool) bool {
	return slices.ContainsFunc(w.Settings().Layers, func(layer *deploy.Layer) bool {
		return slices.ContainsFunc(layer.Sections, func(section *configfile.Section) bool { return slices.ContainsFunc(section.Entries, is) })
	})
}

// inEachEnvironment narrows the workloads that have different names by one sign after another.
// Those of one name are the same program, deployed in several ways.
func inEachEnvironment(all []*deploy.Workload, signs ...func(*deploy.Workload) bool) (kept []*deploy.Workload) {
	for _, environment := range list.Distinct(list.Map(all, func(w *deploy.Workload) string { return w.Environment })) {
		left := list.Filter(all, func(w *deploy.Workload) bool { return w.Environment == environment })
		for _, sign := range signs {
			if shown, found := narrowed(left, sign); len(left) > 1 && found {
				left = list.Filter(left, func(w *deploy.Workload) bool {
					return slices.ContainsFunc(shown, func(other *deploy.Workload) bool { return other.Name == w.Name })
				})
			}
		}
		kept = append(kept, left...)
	}
	return kept
}

// readersOf lists the workloads in whose release a file has a part.
func (r *Repository) readersOf(file workspace.File) []*deploy.Workload {
	if configfile.IsCode(file.Path) || isApplicationFile(file) && len(r.manifests[r.moduleOf(file)]) > 0 {
		return nil
	}
	return remember(r.afterEdits, "readers", func() map[string][]*deploy.Workload {
		readers := map[string][]*deploy.Workload{}
		for _, w := range r.deployments().Workloads() {
			for _, input := range w.Inputs() {
				if earlier := readers[input.Abs()]; len(earlier) == 0 || earlier[len(earlier)-1] != w {
					readers[input.Abs()] = append(earlier, w)
				}
			}
		}
		return readers
	})[file.Abs()]
}

// workloadsWith lists those that get the settings of a consumer in a deployment's file.
func (r *Repository) workloadsWith(c *consumer) []*deploy.Workload {
	found := slices.Clip(r.readersOf(c.source.File))
	if c.entries().ConfigMap {
		for _, w := range r.deployments().Workloads() { // a ConfigMap in a manifest of its own
			if !slices.Contains(found, w) && slices.Contains(w.Settings().ConfigMaps, c.entries().Name) {
				found = append(found, w)
			}
		}
	}
	if c.near == nil {
		return found
	}
	return inEachEnvironment(found,
		func(w *deploy.Workload) bool {
			return hasEntry(w, func(e *configfile.Entry) bool { return e.Key == c.near.Key })
		},
		func(w *deploy.Workload) bool { return slices.Contains(w.Names, c.entries().Name) },
		func(w *deploy.Workload) bool {
			return hasEntry(w, func(e *configfile.Entry) bool { return e.Key == c.near.Key && e.Value == c.near.Value })
		},
		mayUseKafka,
	)
}
