// Package gap records in an observation what a failed request left unknown.
package gap

import (
	"context"
	"errors"
	"fmt"
	"net"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
)

// Of gives the gap that an error caused. what says what is unknown, and acl is what to grant if access was denied.
func Of(part observation.Part, what string, err error, acl string) observation.Gap {
	g := observation.Gap{Part: part, Reason: fmt.Sprintf("%s: %s.", what, connection.Reason(err))}
	if errors.Is(err, context.DeadlineExceeded) && !errors.As(err, new(*net.OpError)) {
		g.Reason = what + ": the time allowed for that step ran out."
	}
	if client.Denied(err) {
		g.Remedy = observation.Grant + acl + "."
	}
	return g
}

// Add adds a gap unless the observation has it already, or has three of the same part.
func Add(o *observation.Observation, g observation.Gap) {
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

// Note adds a gap that has no remedy.
func Note(o *observation.Observation, part observation.Part, reason string) {
	Add(o, observation.Gap{Part: part, Reason: reason})
}
