//go:build unix

package install

import (
	"os"

	"github.com/gofrs/flock"
)

// lockOf locks the folder itself, which leaves no file behind. A configuration file could not be locked, since it is replaced.
func lockOf(folder string) *flock.Flock { return flock.New(folder, flock.SetFlag(os.O_RDONLY)) }
