// Package lazy keeps work out of start-up, which is half the time of a small call.
package lazy

import (
	"regexp"
	"sync"
)

// A Pattern is a regular expression that is compiled when first used.
type Pattern func() *regexp.Regexp

// Regexp is for constant expressions: a faulty one panics when first used.
func Regexp(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
