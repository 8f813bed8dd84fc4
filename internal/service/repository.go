package service

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/manifest"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/quote"
)

// A Source is a config file or source code, parsed.
type Source struct {
	workspace.File
	parsed *configfile.File
}

func (s *Source) at(line int) observation.Location {
	return observation.Location{File: s.Path, Line: line}
}

// A Repository is the files of the workspace that bear on Kafka consumers. It parses each when it is first needed.
type Repository struct {
	roots workspace.Roots
	files []workspace.File
	// manifests are by their folder, members by their module's, and parsed by their own path. All are absolute.
	manifests, members       map[string][]workspace.File
	parsed                   map[string]*Source
	listed                   map[string]manifest.Dependencies
	deployments, dockerfiles []workspace.File
	// served has the module of each file that lies outside it.
	served map[string]string
	// edited stands in for parsed, so that a patch can be read back.
	edited map[string]*Source
	// unread are by their absolute path.
	unread map[string]UnreadFile
}

// telling are the words of which a file that bears on a consumer has at least one, in lower case.
var telling = []string{"kafka", "consumer", "bootstrap", "group.id", "group_id", "group-id", "groupid", "max.poll", "max_poll", "connector.class",
	"sarama", "franz-go", "@incoming", "java.util.function", "application.id", "replicacount", "kind:", "services:"}

func mentions(lower []byte, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(lower, []byte(word)) })
}

// Scan reads the workspace, and the given paths in it even where they would be passed over. One that ctx cuts short gives what it has read, and the error.
func Scan(ctx context.Context, roots workspace.Roots, into ...string) (*Repository, error) {
	r := &Repository{
		roots: roots, manifests: map[string][]workspace.File{}, members: map[string][]workspace.File{},
		parsed: map[string]*Source{}, listed: map[string]manifest.Dependencies{},
		unread: map[string]UnreadFile{}, served: map[string]string{},
	}
	wanted := func(name string) bool { return configfile.Readable(name) || manifest.Is(name) || isDockerfile(name) }
	err := roots.Search(ctx, workspace.Search{Wanted: wanted, Into: into, Visit: func(file workspace.File, err error) {
		switch {
		case err != nil:
			r.noteUnread(file, err)
		case isDockerfile(file.Path):
			r.dockerfiles = append(r.dockerfiles, file)
		case manifest.Is(file.Path):
			r.manifests[filepath.Dir(file.Abs())] = append(r.manifests[filepath.Dir(file.Abs())], file)
		case profileFile().MatchString(path.Base(file.Path)), mentions(folded(file.Data), telling):
			r.files = append(r.files, file)
		}
	}})
	r.findServed()
	for _, file := range r.files {
		r.members[r.moduleOf(file)] = append(r.members[r.moduleOf(file)], file)
		if ext := path.Ext(file.Path); (ext == ".yaml" || ext == ".yml") && mentions(file.Data, []string{"kind:", "services:", "replicaCount:"}) {
			r.deployments = append(r.deployments, file)
		}
	}
	return r, err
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

func isDockerfile(name string) bool { return strings.HasPrefix(path.Base(name), "Dockerfile") }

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
	return &Source{file, parsed}, nil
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
			source = &Source{file, parsed}
		} else {
			r.noteUnread(file, err)
		}
		r.parsed[abs] = source
	}
	return source
}

// sources opens those of the files that keep accepts.
func (r *Repository) sources(files []workspace.File, keep func(workspace.File) bool) (found []*Source) {
	for _, file := range files {
		if keep(file) {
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

// code opens the source code in a file's module that has any of the words.
func (r *Repository) code(beside *Source, words ...string) []*Source {
	return r.sources(r.members[r.moduleOf(beside.File)], func(file workspace.File) bool { return configfile.IsCode(file.Path) && holding(words...)(file) })
}

// codeAndLibraries adds that of the workspace's other modules that the module's manifest names.
func (r *Repository) codeAndLibraries(beside *Source, words ...string) []*Source {
	found, own := r.code(beside, words...), r.moduleOf(beside.File)
	for _, module := range slices.Sorted(maps.Keys(r.manifests)) {
		name := filepath.Base(module)
		if module != own && !workspace.Within(module, own) && len(r.members[module]) > 0 && !workspace.Within(own, module) &&
			slices.ContainsFunc(r.manifests[own], holding(">"+name+"</artifactId>", ":"+name+`"`, ":"+name+"'", name+".csproj")) {
			found = append(found, r.code(&Source{File: r.members[module][0]}, words...)...)
		}
	}
	return found
}

// FolderOf is that of the service to which a file belongs.
func (r *Repository) FolderOf(s *Source) string { return r.moduleOf(s.File) }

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
	listed, read := r.listed[file.Abs()]
	if !read {
		listed = manifest.Read(file.Path, file.Data)
		r.listed[file.Abs()] = listed
	}
	return listed
}
