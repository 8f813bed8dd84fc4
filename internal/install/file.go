package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// maxFileSize is well above the few megabytes to which Claude Code's file grows with use.
const maxFileSize = 64 << 20

// A content is what a file holds, if it exists.
type content struct {
	text   string
	exists bool
}

// A change is one file, before and after. Its path has links resolved, so that they stay links.
type change struct {
	path          string
	before, after content
	// public are the words that a configuration's diff may show. Other files have no diff.
	public []string
}

// open gives a change that changes nothing yet.
func open(path string) (*change, error) {
	resolved, err := resolve(path)
	if err != nil {
		return nil, err
	}
	current, err := read(resolved)
	return &change{path: resolved, before: current, after: current}, err
}

// resolve follows links, also to what does not exist yet.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return resolved, err
	}
	folder, err := resolve(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	path = filepath.Join(folder, filepath.Base(path))
	target, _ := os.Readlink(path)
	if target == "" {
		return path, nil
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(folder, target)
	}
	if target == path {
		return "", errors.New("it is a link to itself")
	}
	return resolve(target)
}

func read(path string) (content, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	}
	if err != nil {
		return content{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return content{}, fmt.Errorf("it is not a plain file of at most %d MB", maxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	return content{string(data), true}, err
}

// apply replaces the file in one step, with its mode and owner. A new one is private unless it is to be shared.
func (c *change) apply(shared bool) error {
	if current, err := read(c.path); err != nil || current != c.before {
		return errors.New("another program has just changed it; run the command again")
	}
	if !c.after.exists {
		return os.Remove(c.path)
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o755); err != nil {
		return err
	}
	old, _ := os.Stat(c.path)
	if err := atomic.WriteFile(c.path, strings.NewReader(c.after.text)); err != nil {
		return err
	}
	switch {
	case old != nil:
		keepOwner(c.path, old)
	case shared:
		return os.Chmod(c.path, 0o644)
	}
	return nil
}
