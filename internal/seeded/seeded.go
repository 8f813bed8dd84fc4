// Package seeded, imported by a test for its effect, makes property tests draw the same
// cases on every run. Pass -rapid.seed to try others.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // it defines the flags
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}
