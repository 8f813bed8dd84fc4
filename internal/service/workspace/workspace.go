// Package workspace is the only way in which tools read files: below the roots that the operator chose.
package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kafkalag/internal/text/quote"
)

// MaxFileSize is a hundred times any real consumer configuration.
const MaxFileSize = 1 << 20

// ErrTooLarge comes with the start of the file, which shows what kind it is.
var ErrTooLarge = errors.New("it is over the limit of 1 MB for a config file")

// Roots are the folders that tools may read.
type Roots []string

// Default is the agent's project, else the current folder. Agents are also started in the home folder or the root, and those give no root.
func Default() Roots {
	dir, err := filepath.Abs(os.Getenv("CLAUDE_PROJECT_DIR"))
	if err != nil || HoldsHome(dir) {
		return nil
	}
	return Roots{dir}
}

// HoldsHome reports whether a folder is the home folder, one above it, or the root of a file system. To open it would open everything.
func HoldsHome(folder string) bool {
	folder, err := resolve(folder)
	if err != nil {
		return false
	}
	// Names are not compared, since some file systems ignore case.
	info, _ := os.Stat(folder)
	home, err := os.UserHomeDir()
	if err == nil {
		home, err = resolve(home)
	}
	for ; err == nil && home != filepath.Dir(home); home = filepath.Dir(home) {
		if above, _ := os.Stat(home); os.SameFile(info, above) {
			return true
		}
	}
	return folder == filepath.Dir(folder)
}

// ExpandHome expands the tilde that no shell has: one in an MCP client's JSON, or in --flag=~/path.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// A File is one that was read. Path is relative to Root, with forward slashes and links resolved.
type File struct {
	Root, Path string
	Data       []byte
}

// Read reads a file given by an absolute path, or relative to the first root that has it.
func (roots Roots) Read(path string) (File, error) {
	var file File
	err := roots.find(path, func(root, name string) error {
		data, err := readAll(openBelow(root, name))
		file = File{Root: root, Path: filepath.ToSlash(name), Data: data}
		return err
	})
	return file, err
}

// find calls use for each root below which the path lies, until the file exists.
func (roots Roots) find(path string, use func(root, name string) error) error {
	folders, err := roots.resolved()
	if err != nil {
		return err
	}
	outside := false
	for _, base := range folders {
		target := path
		if !filepath.IsAbs(path) {
			target = filepath.Join(base, path)
		}
		if resolved, err := resolve(target); err == nil {
			target = resolved
		}
		root, name := containing(folders, target)
		if root == "" {
			outside = true
			continue
		}
		err := use(root, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", quote.Name(path), err)
		}
		return nil
	}
	where := quote.Text(strings.Join(folders, ", "))
	if outside {
		return fmt.Errorf("%s is outside the workspace (%s); give a path below it, or add its folder with --workspace", quote.Name(path), where)
	}
	return fmt.Errorf("there is no file %s in the workspace (%s); give a path relative to that", quote.Name(path), where)
}

// Abs is the file's absolute path.
func (f File) Abs() string { return filepath.Join(f.Root, filepath.FromSlash(f.Path)) }

// Resolve gives the absolute path of a file or a folder, which is found as Read finds it.
func (roots Roots) Resolve(path string) (abs string, err error) {
	err = roots.find(path, func(root, name string) error {
		abs = filepath.Join(root, name)
		_, err := os.Stat(abs)
		return withoutPath(err)
	})
	return abs, err
}

// ByRoot gives the absolute paths below each root that has any. No paths stand for the roots themselves.
func (roots Roots) ByRoot(paths []string) (map[string][]string, error) {
	folders, err := roots.resolved()
	if len(paths) == 0 {
		paths = folders
	}
	byRoot := map[string][]string{}
	for _, path := range paths {
		abs, err := roots.Resolve(path)
		if err != nil {
			return nil, err
		}
		root, _ := containing(folders, abs)
		byRoot[root] = append(byRoot[root], abs)
	}
	return byRoot, err
}

// Within reports whether a path is another, or lies below it.
func Within(folder, path string) bool {
	root, _ := containing([]string{folder}, path)
	return root != ""
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (roots Roots) resolved() ([]string, error) {
	if len(roots) == 0 {
		return nil, errors.New("no workspace is set, so no file may be read; set --workspace or KAFKA_LAG_WORKSPACE")
	}
	folders := make([]string, len(roots))
	for i, root := range roots {
		var err error
		if folders[i], err = resolve(root); err != nil {
			return nil, fmt.Errorf("the workspace %s does not exist; correct --workspace", quote.Name(root))
		}
	}
	return folders, nil
}

func resolve(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

func containing(folders []string, target string) (root, name string) {
	for _, folder := range folders {
		if rel, err := filepath.Rel(folder, target); err == nil && filepath.IsLocal(rel) {
			return folder, rel
		}
	}
	return "", ""
}

func readAll(file *os.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var read bytes.Buffer
	if info, err := file.Stat(); err == nil {
		read.Grow(int(min(info.Size(), MaxFileSize)) + bytes.MinRead)
	}
	_, err = read.ReadFrom(io.LimitReader(file, MaxFileSize+1))
	data := read.Bytes()
	if len(data) > MaxFileSize {
		return data, ErrTooLarge
	}
	return data, err
}
