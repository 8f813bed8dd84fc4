package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// gap explains what an error kept from view. The right is what to grant where access was denied.
func gap(part observation.Part, what string, err error, right string) observation.Gap {
	g := observation.Gap{Part: part, Reason: fmt.Sprintf("%s: %s.", what, connection.Reason(err))}
	if denied(err) {
		g.Remedy = "Grant this user " + right + "."
	}
	return g
}

func denied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) || errors.Is(err, kerr.ClusterAuthorizationFailed)
}

// addGap keeps one gap of each kind, however many partitions share it.
func addGap(o *observation.Observation, g observation.Gap) {
	const fewOfAPart = 3
	alike := 0
	for _, other := range o.Gaps {
		if other == g {
			return
		}
		if other.Part == g.Part {
			alike++
		}
	}
	if alike < fewOfAPart {
		o.Gaps = append(o.Gaps, g)
	}
}

// ErrUnknownGroup means that the cluster answered, and has no such group.
var ErrUnknownGroup = errors.New("there is no group")

// nearestNames is how many groups an error offers in place of an unknown one.
const nearestNames = 5

func unknownGroup(id string, listed []listedGroup) error {
	if len(listed) == 0 {
		return fmt.Errorf("%w %s: this user sees no groups at all; check the cluster, and the user's Describe right on groups", ErrUnknownGroup, quote.Name(id))
	}
	distance := map[string]int{}
	var names []string
	for _, g := range listed {
		wanted, name := strings.ToLower(quote.Text(id)), strings.ToLower(quote.Text(g.ID))
		if !strings.Contains(name, wanted) {
			distance[g.ID] = levenshtein.ComputeDistance(wanted, name)
		}
		names = append(names, g.ID)
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b)) })
	names = names[:min(len(names), nearestNames)]
	for i, name := range names {
		names[i] = quote.Name(name)
	}
	return ref.Errorf("%w %s; the nearest: %s. %s shows all", ErrUnknownGroup, quote.Name(id), words.Series(names, nearestNames), ref.ListGroups)
}
