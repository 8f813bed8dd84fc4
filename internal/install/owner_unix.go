//go:build unix

package install

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters when root installs for a user, who could no longer read a private file.
func keepOwner(path string, old fs.FileInfo) {
	owner := old.Sys().(*syscall.Stat_t)
	_ = os.Chown(path, int(owner.Uid), int(owner.Gid)) // others may not give a file away, and can read their own
}
