// Package seeded makes property tests draw the same cases on every run. Import it for
// that effect, and pass -rapid.seed to try others.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // it defines the flags
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}
