package quote

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest quotes names, those most like a mistyped one first: the ones that contain it, then the others by edit distance.
func Nearest(mistyped string, names []string) []string {
	wanted, distance := strings.ToLower(Text(mistyped)), map[string]int{}
	for _, name := range names {
		if lower := strings.ToLower(Text(name)); !strings.Contains(lower, wanted) {
			distance[name] = levenshtein.ComputeDistance(wanted, lower)
		}
	}
	sorted := slices.SortedFunc(slices.Values(names), func(a, b string) int { return cmp.Or(distance[a]-distance[b], cmp.Compare(a, b)) })
	for i, name := range sorted {
		sorted[i] = Name(name)
	}
	return sorted
}
