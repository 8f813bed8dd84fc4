package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kafkalag/internal/service/manifest"
	"kafkalag/internal/text/quote"
)

// Inputs are the files that a person named on the command line. Each is added to Roots, which restrict agents and never the operator.
type Inputs struct{ Roots Roots }

// Admit takes a name relative to the current folder, and gives its path for Roots.
func (in *Inputs) Admit(name string) (string, error) {
	path, err := resolve(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", quote.Name(name), err)
	}
	folders, _ := in.Roots.resolved() // with none, nothing contains the file; a root that is wrong is reported when it is read
	if root, _ := containing(folders, path); root == "" {
		in.Roots = append(slices.Clip(in.Roots), projectOf(path))
	}
	return path, nil
}

// projectOf is the nearest folder above a file that is a repository or has a manifest, from which
// the client is detected and a diff is applied. Failing that, it is the file's own folder.
func projectOf(file string) string {
	own := filepath.Dir(file)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		own = file
	}
	for dir := own; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(dir)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" || manifest.Is(e.Name()) }) {
			return dir
		}
	}
	return own
}
