package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"kafkalag/internal/text/lazy"
)

var (
	// passedOver folders hold copies, other people's code, or tests, whose settings are never deployed.
	passedOver = lazy.Regexp(`^(\..*|node_modules|vendor|target|build|dist|obj|venv|site-packages|__pycache__|_*tests?_*|testdata|\w+Test|.*\.\w*Tests?)$`)
	// deployment folders are read though they are hidden, or are the overlay of an environment for tests.
	deployment = lazy.Regexp(`(^|/)(\.(helm|k8s|kube\w+|kustomize|charts?|deploy\w*|openshift|rhcicd)|(overlays|envs|environments)/tests?)$`)
	testFile   = lazy.Regexp(`(_test\.(go|py)|(_spec|spec_helper|rails_helper)\.rb|\.(test|spec)\.\w+|[-.]lock\.\w+)$|^(test_.*|` +
		`conftest)\.py$`)
)

// A Search reads the files of the workspace.
type Search struct {
	// Wanted is given the path of a file from its root.
	Wanted func(file string) bool
	// Needed is false for a file that is to be visited without its data. If it is nil, all are read.
	Needed func(File) bool
	// Visit gets an error for a file or a folder that cannot be read.
	Visit func(File, error)
	// Into are absolute paths that are not passed over.
	Into []string
}

// Walk visits each file that Search would, and that can be read.
func (roots Roots) Walk(ctx context.Context, wanted func(name string) bool, visit func(File)) error {
	return roots.Search(ctx, Search{Wanted: func(file string) bool { return wanted(path.Base(file)) }, Visit: func(file File, err error) {
		if err == nil {
			visit(file)
		}
	}})
}

// Search passes over links, tests, hidden and generated folders, and what .gitignore names.
func (roots Roots) Search(ctx context.Context, w Search) error {
	folders, err := roots.resolved()
	if err != nil {
		return err
	}
	for _, folder := range slices.Compact(folders) {
		root, err := os.OpenRoot(folder)
		if err != nil {
			return err
		}
		err = w.folder(ctx, folders, root, File{Root: folder, Path: "."}, nil)
		if _ = root.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (w Search) folder(ctx context.Context, roots []string, dir *os.Root, at File, ignored []gitignore.Pattern) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		w.Visit(at, withoutPath(err))
	}
	domain := strings.FieldsFunc(at.Path, func(r rune) bool { return r == '/' || at.Path == "." })
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" && e.Type().IsRegular() }) {
		ignored = append(slices.Clip(ignored), ignorePatterns(dir, domain)...)
	}
	for _, entry := range entries {
		name, isDir := entry.Name(), entry.IsDir()
		file := File{Root: at.Root, Path: path.Join(at.Path, name)}
		if !isDir && (!entry.Type().IsRegular() || !w.Wanted(file.Path)) {
			continue
		}
		passed := isDir && passedOver().MatchString(name) && !deployment().MatchString(file.Path) ||
			!isDir && testFile().MatchString(name) ||
			gitignore.NewMatcher(ignored).Match(append(slices.Clip(domain), name), isDir)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case passed && !w.leadsInto(file.Abs()), isDir && slices.Contains(roots, file.Abs()): // one root may lie in another
		case isDir:
			inner, err := dir.OpenRoot(name)
			if err != nil {
				w.Visit(file, withoutPath(err))
				continue
			}
			err = w.folder(ctx, roots, inner, file, ignored)
			if _ = inner.Close(); err != nil {
				return err
			}
		case w.Needed != nil && !w.Needed(file):
			w.Visit(file, nil)
		default:
			file.Data, err = readAll(dir.Open(name))
			w.Visit(file, withoutPath(err))
		}
	}
	return nil
}

func (w Search) leadsInto(abs string) bool {
	return slices.ContainsFunc(w.Into, func(into string) bool { return Within(abs, into) })
}

func ignorePatterns(dir *os.Root, domain []string) (patterns []gitignore.Pattern) {
	data, _ := readAll(dir.Open(".gitignore")) // one that cannot be read ignores nothing, as in git
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}
