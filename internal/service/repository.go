package service

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/service/manifest"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// A Source is a config file or source code, parsed.
type Source struct {
	workspace.File
	parsed *configfile.File
	// rendered is set for what a deployment gives a container. File is then the release's, and each value has an origin of its own.
	rendered *deploy.Layer
	// signs are nil until they are first needed.
	signs []sign
}

// at is where a line of the source comes from.
func (s *Source) at(line int) observation.Location {
	if s.rendered == nil {
		return observation.Location{File: s.Path, Line: line}
	}
	for _, section := range s.parsed.Sections {
		if i := slices.IndexFunc(section.Entries, func(e *configfile.Entry) bool { return e.Line == line }); i >= 0 {
			return originOf(s.rendered.Values[section.Entries[i]])
		}
	}
	return observation.Location{File: s.Path, Line: 1}
}

func originOf(v *deploy.Value) observation.Location {
	file, line := v.Origin()
	return observation.Location{File: file.Path, Line: max(1, line)}
}

// A Repository is the files of the workspace that bear on Kafka consumers. It parses each when it is first needed.
type Repository struct {
	roots workspace.Roots
	// asked are the absolute paths that the caller is interested in. needed has the modules whose code was read, and is nil for all.
	asked  []string
	needed map[string]bool
	files  []workspace.File
	// manifests are by their folder, members by their module's, and parsed by their own path. All are absolute.
	manifests, members map[string][]workspace.File
	parsed             map[string]*Source
	// others are all files that are not code, and have their data only if they are among files too.
	others, dockerfiles []workspace.File
	deployments         func() *deploy.Index
	// served has the module of each file that lies outside it.
	served map[string]string
	// edited stands in for parsed, so that a patch can be read back.
	edited map[string]*Source
	// unread are by their absolute path.
	unread map[string]UnreadFile
	// memory keeps results that no edit changes, and afterEdits the others.
	memory, afterEdits map[string]any
}

func remember[T any](memory map[string]any, key string, find func() T) T {
	found, known := memory[key].(T)
	if !known {
		found = find()
		memory[key] = found
	}
	return found
}

// A file that bears on a consumer has at least one of these words, in lower case. The last few count only outside source code.
var (
	tellingInCode = []string{"kafka", "consumer", "bootstrap", "group.id", "group_id", "group-id", "groupid", "max.poll", "max_poll",
		"connector.class", "sarama", "franz-go", "@incoming", "java.util.function", "application.id"}
	telling = slices.Concat(tellingInCode, []string{"replicacount", "kind:", "services:"})
)

func mentions(lower []byte, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(lower, []byte(word)) })
}

// Scan reads the workspace, and the given paths in it even where they would be passed over.
// With paths, it reads only the code that they need.
// One that ctx cuts short gives what it has read, and the error.
func Scan(ctx context.Context, roots workspace.Roots, paths ...string) (*Repository, error) {
	r := &Repository{
		roots: roots, asked: paths, manifests: map[string][]workspace.File{}, members: map[string][]workspace.File{},
		parsed: map[string]*Source{}, unread: map[string]UnreadFile{}, served: map[string]string{},
		memory: map[string]any{}, afterEdits: map[string]any{},
	}
	r.deployments = sync.OnceValue(func() *deploy.Index { return deploy.NewIndex(roots, r.others) })
	var code []workspace.File
	err := roots.Search(ctx, workspace.Search{
		Into:   paths,
		Wanted: func(file string) bool { return configfile.Readable(file) || manifest.Is(file) || deploy.Wants(file) },
		Needed: func(file workspace.File) bool {
			return manifest.Is(file.Path) || configfile.Readable(file.Path) && !configfile.IsCode(file.Path)
		},
		Visit: func(file workspace.File, err error) {
			if configfile.IsCode(file.Path) && err == nil {
				code = append(code, file)
			} else {
				r.take(file, err)
			}
		},
	})
	r.findServed()
	if r.findNeeded(code); err == nil {
		err = roots.Search(ctx, workspace.Search{
			Into: paths, Wanted: configfile.IsCode, Visit: r.take,
			Needed: func(file workspace.File) bool { return r.needs(r.moduleOf(file)) },
		})
	}
	slices.SortStableFunc(r.files, func(a, b workspace.File) int { return strings.Compare(a.Path, b.Path) })
	for _, file := range r.files {
		r.members[r.moduleOf(file)] = append(r.members[r.moduleOf(file)], file)
	}
	return r, err
}

func (r *Repository) take(file workspace.File, err error) {
	switch {
	case err != nil:
		r.noteUnread(file, err)
	case configfile.IsCode(file.Path):
		if mentions(folded(file.Data), tellingInCode) {
			r.files = append(r.files, file)
		}
	case strings.HasPrefix(path.Base(file.Path), "Dockerfile"):
		r.dockerfiles = append(r.dockerfiles, file)
	case manifest.Is(file.Path):
		r.manifests[filepath.Dir(file.Abs())] = append(r.manifests[filepath.Dir(file.Abs())], file)
	case isApplicationFile(file), mentions(folded(file.Data), telling):
		r.files, r.others = append(r.files, file), append(r.others, file)
	default:
		r.others = append(r.others, workspace.File{Root: file.Root, Path: file.Path})
	}
}

// findNeeded takes the modules of the paths, and their libraries. A path with no code in its module may deploy any module.
func (r *Repository) findNeeded(code []workspace.File) {
	needed := map[string]bool{}
	for _, asked := range r.asked {
		hasCode := false
		for _, file := range slices.Concat(code, r.files) {
			if abs := file.Abs(); abs == asked || strings.HasPrefix(abs, asked+string(filepath.Separator)) {
				needed[r.moduleOf(file)] = true
			}
		}
		for _, file := range code {
			hasCode = hasCode || needed[r.moduleOf(file)]
		}
		if !hasCode {
			return
		}
	}
	for _, module := range slices.Collect(maps.Keys(needed)) {
		for _, library := range r.librariesOf(module) {
			needed[library] = true
		}
	}
	if len(needed) > 0 {
		r.needed = needed
	}
}

func (r *Repository) needs(module string) bool { return r.needed == nil || r.needed[module] }

// withEdits is the repository as it would be after them, for a service that a workload runs, or none.
func (r *Repository) withEdits(edited map[string]*Source, w *deploy.Workload) *Repository {
	after := *r
	after.edited, after.afterEdits = edited, map[string]any{}
	after.deployments = sync.OnceValue(func() *deploy.Index {
		if w == nil {
			return &deploy.Index{}
		}
		return w.After(editsOf(edited))
	})
	return &after
}

func editsOf(edited map[string]*Source) deploy.Edits {
	edits := deploy.Edits{}
	for abs, source := range edited {
		edits[abs] = source.parsed.Bytes()
	}
	return edits
}

// findServed gives a module the Spring file that bears its name, which a config server keeps for it.
func (r *Repository) findServed() {
	named := map[string][]string{}
	for module := range r.manifests {
		named[filepath.Base(module)] = append(named[filepath.Base(module)], module)
	}
	for _, file := range r.files {
		modules := named[strings.TrimSuffix(path.Base(file.Path), path.Ext(file.Path))]
		if len(modules) == 1 && !configfile.IsCode(file.Path) && holding("spring:", "spring.kafka.")(file) && !holding("kind:", "services:")(file) {
			r.served[file.Abs()] = modules[0]
		}
	}
}

// folded is text in lower case, less the zero bytes of UTF-16.
func folded(data []byte) []byte {
	lower := make([]byte, 0, len(data))
	for _, b := range data {
		if b >= 'A' && b <= 'Z' {
			b += 'a' - 'A'
		}
		if b != 0 {
			lower = append(lower, b)
		}
	}
	return lower
}

// Open reads a file in the workspace.
func Open(roots workspace.Roots, name string) (*Source, error) {
	file, err := roots.Read(name)
	if err != nil {
		return nil, err
	}
	parsed, err := configfile.Parse(file.Path, file.Data)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", quote.Name(name), err)
	}
	return &Source{File: file, parsed: parsed}, nil
}

// open is nil for a file that cannot be parsed.
func (r *Repository) open(file workspace.File) *Source {
	abs := file.Abs()
	if source := r.edited[abs]; source != nil {
		return source
	}
	source, tried := r.parsed[abs]
	if !tried {
		if parsed, err := configfile.Parse(file.Path, file.Data); err == nil {
			source = &Source{File: file, parsed: parsed}
		} else {
			r.noteUnread(file, err)
		}
		r.parsed[abs] = source
	}
	return source
}

// sources opens those of the files that keep accepts, or all if it is nil.
func (r *Repository) sources(files []workspace.File, keep func(workspace.File) bool) (found []*Source) {
	for _, file := range files {
		if keep == nil || keep(file) {
			if source := r.open(file); source != nil {
				found = append(found, source)
			}
		}
	}
	return found
}

// holding accepts the files that have any of the words.
func holding(words ...string) func(workspace.File) bool {
	return func(file workspace.File) bool { return mentions(file.Data, words) }
}

// codeFiles lists the source code in a module that has any of the words.
func (r *Repository) codeFiles(module string, words ...string) []workspace.File {
	return remember(r.memory, fmt.Sprint("code of ", module, words), func() []workspace.File {
		return list.Filter(r.members[module], func(file workspace.File) bool {
			return configfile.IsCode(file.Path) && mentions(file.Data, words)
		})
	})
}

// code opens that of a file's module.
func (r *Repository) code(beside *Source, words ...string) []*Source {
	return r.sources(r.codeFiles(r.moduleOf(beside.File), words...), nil)
}

// codeAndLibraries adds that of the workspace's other modules on which the module depends.
func (r *Repository) codeAndLibraries(beside *Source, words ...string) []*Source {
	found := r.code(beside, words...)
	for _, library := range r.librariesOf(r.moduleOf(beside.File)) {
		found = append(found, r.sources(r.codeFiles(library, words...), nil)...)
	}
	return found
}

// FolderOf is that of the service to which a file belongs.
func (r *Repository) FolderOf(s *Source) string { return r.moduleOf(s.File) }

// moduleUse matches where Maven, Gradle and .NET name another module.
var moduleUse = lazy.Regexp(`>([\w.-]+)</artifactId>|:([\w.-]+)["']|([\w.-]+)\.csproj`)

func (r *Repository) librariesOf(own string) []string {
	byName := remember(r.memory, "modules by folder", func() map[string][]string {
		byName := map[string][]string{}
		for _, module := range slices.Sorted(maps.Keys(r.manifests)) {
			byName[filepath.Base(module)] = append(byName[filepath.Base(module)], module)
		}
		return byName
	})
	return remember(r.memory, "libraries of "+own, func() []string {
		found := []string{own}
		for i := 0; i < len(found); i++ {
			for _, file := range r.manifests[found[i]] {
				for _, use := range moduleUse().FindAllStringSubmatch(string(file.Data), -1) {
					for _, module := range byName[cmp.Or(use[1:]...)] {
						if !slices.Contains(found, module) && !workspace.Within(module, own) && !workspace.Within(own, module) {
							found = append(found, module)
						}
					}
				}
			}
		}
		return found[1:]
	})
}

// isLibrary is true for a module on which another depends.
func (r *Repository) isLibrary(module string) bool {
	return remember(r.memory, "libraries", func() map[string]bool {
		found := map[string]bool{}
		for other := range r.manifests {
			for _, library := range r.librariesOf(other) {
				found[library] = true
			}
		}
		return found
	})[module]
}

// moduleOf is the folder of the service to which a file belongs: the one above src/main, else the nearest with a manifest, else its own.
func (r *Repository) moduleOf(file workspace.File) string {
	if module := r.served[file.Abs()]; module != "" {
		return module
	}
	if above, _, found := strings.Cut("/"+file.Path, "/src/main/"); found {
		return filepath.Join(file.Root, above)
	}
	for dir := path.Dir(file.Path); ; dir = path.Dir(dir) {
		if abs := filepath.Join(file.Root, dir); len(r.manifests[abs]) > 0 {
			return abs
		} else if dir == "." {
			return filepath.Dir(file.Abs())
		}
	}
}

func (r *Repository) dependenciesIn(file workspace.File) manifest.Dependencies {
	return remember(r.memory, "dependencies in "+file.Abs(), func() manifest.Dependencies { return manifest.Read(file.Path, file.Data) })
}
