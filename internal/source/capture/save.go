package capture

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Save writes the whole file or none. Unless overwrite is true, it fails with fs.ErrExist where the path is taken.
func Save(path string, data []byte, overwrite bool) error {
	partial, err := os.CreateTemp(filepath.Dir(path), ".kafka-lag-capture-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(data)
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if !overwrite {
		// A link cannot replace a file, even one made this instant. Where the file system has none, a check has to do.
		if os.Link(partial.Name(), path) == nil {
			return nil
		}
		if _, err := os.Lstat(path); err == nil {
			return fs.ErrExist
		}
	}
	return os.Rename(partial.Name(), path)
}
