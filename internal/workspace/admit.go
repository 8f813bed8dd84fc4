package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kafkalag/internal/manifest"
	"kafkalag/internal/quote"
)

// Admit gives roots from which a file can be read, and its path for them. It is for a file that a person
// named, relative to the current folder: the roots are a fence for agents, never for the operator.
func (roots Roots) Admit(path string) (Roots, string, error) {
	target, err := resolve(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot read %s: %w", quote.Name(path), err)
	}
	folders, _ := roots.resolved() // with none, nothing contains the file; a root that is wrong is reported when it is read
	if root, _ := containing(folders, target); root == "" {
		roots = append(slices.Clip(roots), projectOf(target))
	}
	return roots, target, nil
}

// projectOf is the nearest folder above a file that is a repository or has a manifest, from which
// the client is detected and a diff is applied. Failing that, it is the file's own folder.
func projectOf(file string) string {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(dir)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" || manifest.Is(e.Name()) }) {
			return dir
		}
	}
	return filepath.Dir(file)
}
