package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

const (
	// maxFileSize is well above the few megabytes to which Claude Code's file grows with use.
	maxFileSize = 64 << 20
	// maxLinks is as many as Linux follows.
	maxLinks = 40
)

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
	missing := ""
	for links := 0; links <= maxLinks; {
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return filepath.Join(resolved, missing), err
		}
		target, _ := os.Readlink(path)
		if target == "" {
			path, missing = filepath.Dir(path), filepath.Join(filepath.Base(path), missing)
			continue
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.EvalSymlinks(filepath.Dir(path)) // it exists, as the link is in it
			target = filepath.Join(folder, target)
		}
		path, links = filepath.Clean(target), links+1
	}
	return "", errors.New("its symbolic links form a loop")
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
		return content{}, fmt.Errorf("it is not a regular file of at most %d MB", maxFileSize>>20)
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
	mode := fs.FileMode(0o600)
	old, _ := os.Stat(c.path)
	switch {
	case old != nil:
		mode = old.Mode()
	case shared:
		mode = 0o644
	}
	if err := atomicwriter.WriteFile(c.path, []byte(c.after.text), mode); err != nil {
		return err
	}
	if old != nil {
		keepOwner(c.path, old)
	}
	return nil
}
