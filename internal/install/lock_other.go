//go:build !unix

package install

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lockOf is one file in the user's temporary folder, since Windows cannot lock a folder.
func lockOf(string) *flock.Flock {
	return flock.New(filepath.Join(os.TempDir(), "kafka-lag-install.lock"))
}
