// Package workspace is the only way in which tools read files: below the roots that the operator chose.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/text/quote"
)

// MaxFileSize is a hundred times any real consumer configuration.
const MaxFileSize = 1 << 20

// Roots are the folders that tools may read.
type Roots []string

// Default is the agent's project, else the current folder. Some clients start servers
// in the home folder or the root, which would open everything, so those give no root.
func Default() Roots {
	if project := os.Getenv("CLAUDE_PROJECT_DIR"); project != "" {
		return Roots{project}
	}
	dir, err := resolve(".")
	home, _ := os.UserHomeDir()
	if realHome, _ := resolve(home); err != nil || home != "" && dir == realHome || dir == filepath.Dir(dir) {
		return nil
	}
	return Roots{dir}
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
		data, err := readBelow(root, name)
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

// Beside lists the files in a folder of the root from which f was read. A folder that cannot be listed has none.
func (f File) Beside(dir string) []string {
	entries, _ := os.ReadDir(filepath.Join(f.Root, filepath.FromSlash(dir)))
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() {
			paths = append(paths, filepath.Join(f.Root, filepath.FromSlash(dir), entry.Name()))
		}
	}
	return paths
}

// generated folders hold copies and other people's code.
var generated = []string{"node_modules", "vendor", "target", "build", "dist", "venv", "site-packages", "__pycache__"}

// Walk reads each file whose name is wanted. It passes over links, hidden and generated folders, and what cannot be read.
func (roots Roots) Walk(ctx context.Context, wanted func(name string) bool, visit func(File)) error {
	folders, err := roots.resolved()
	if err != nil {
		return err
	}
	seen := map[string]bool{} // one root may lie in another
	for _, root := range folders {
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch whole := filepath.Join(root, path); {
			case err != nil:
			case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || slices.Contains(generated, entry.Name())):
				return fs.SkipDir
			case entry.Type().IsRegular() && wanted(entry.Name()) && !seen[whole]:
				seen[whole] = true
				if data, err := readBelow(root, filepath.FromSlash(path)); err == nil {
					visit(File{Root: root, Path: path, Data: data})
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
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

func readBelow(folder, name string) ([]byte, error) {
	file, err := openBelow(folder, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileSize {
		return nil, errors.New("it is over the limit of 1 MB for a config file")
	}
	return io.ReadAll(io.LimitReader(file, MaxFileSize))
}
