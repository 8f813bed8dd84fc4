package workspace

import (
	"errors"
	"io/fs"
	"os"
)

// Open opens a file of any size, which is found as Read finds it.
func (roots Roots) Open(path string) (*os.File, error) {
	var file *os.File
	err := roots.find(path, func(root, name string) (err error) {
		file, err = openBelow(root, name)
		return err
	})
	return file, err
}

// openBelow goes through os.Root, so that a link made after the check cannot lead outside either.
func openBelow(folder, name string) (*os.File, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is a folder or a device; give the path of the file itself")
	}
	return root.Open(name)
}
