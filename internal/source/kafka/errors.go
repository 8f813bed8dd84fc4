package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// gap explains what an error kept from view. acl is what to grant where access was denied.
func gap(part observation.Part, what string, err error, acl string) observation.Gap {
	g := observation.Gap{Part: part, Reason: fmt.Sprintf("%s: %s.", what, connection.Reason(err))}
	if errors.Is(err, context.DeadlineExceeded) && !errors.As(err, new(*net.OpError)) {
		g.Reason = what + ": the time allowed for that step ran out."
	}
	if denied(err) {
		g.Remedy = "Grant this user " + acl + "."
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
		return fmt.Errorf("%w %s: no groups are listed at all; check that this is the right cluster, and that this user has Describe on the groups", ErrUnknownGroup, quote.Name(id))
	}
	var names []string
	for _, g := range listed {
		names = append(names, g.ID)
	}
	names = quote.Nearest(id, names)[:min(len(names), nearestNames)]
	return ref.Errorf("%w %s; the nearest: %s. %s shows all", ErrUnknownGroup, quote.Name(id), words.Series(names, nearestNames), ref.ListGroups)
}
