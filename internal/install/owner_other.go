//go:build !unix

package install

import "io/fs"

// keepOwner has nothing to do where a new file takes its permissions from its folder.
func keepOwner(string, fs.FileInfo) {}
