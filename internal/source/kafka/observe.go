package kafka

import (
	"context"
	"time"

	"kafkalag/internal/analysis/model"

	"kafkalag/internal/observation"
)

// watches is how often a need to watch is met: the short watch, then the long one.
const watches = 2

// Scope says which parts of an Observation are wanted, beyond one look at the group.
type Scope struct {
	// LookBack is how much history is wanted. At zero, only the members' latest record is sought.
	LookBack time.Duration
	// Timeouts asks for the members' timeouts.
	Timeouts bool
	// Lag asks for the partitions, and Ages also for the age of the worst ones: of Topic if it is set,
	// and of the page of them that begins at Skip.
	Lag, Ages bool
	Topic     string
	Skip      int
	// DeadLetters asks for the topics that are named as dead-letter topics of the group's.
	DeadLetters bool
	// Lookups, if set, gives the past ends of logs that are wanted in each round, from 0 on, until it is empty.
	Lookups func(o *observation.Observation, round int) []observation.Lookup
}

// Everything is the scope that the rules read.
func Everything(lookBack time.Duration) Scope {
	return Scope{LookBack: lookBack, Timeouts: true, Lag: true, Ages: true, DeadLetters: true, Lookups: model.Lookups}
}

// An Inquiry says when costly evidence is worth fetching. The zero one never does.
type Inquiry struct {
	Needs func(*observation.Observation) observation.Needs
	// Window, if set, is watched in full and takes the place of any other watch.
	Window *time.Duration
	// At, if set, is a past moment to observe in place of the present. Nothing is then watched, and no detail is fetched.
	At time.Time
	// Progress, if set, is told about once a second how much of a watch has passed.
	Progress func(done, total time.Duration)
}

// Observe reads a group. It watches and reads again while the inquiry needs that, and last fetches the details that it still needs.
func (c *Cluster) Observe(ctx context.Context, group string, scope Scope, inquiry Inquiry) (*observation.Observation, error) {
	if !inquiry.At.IsZero() {
		return c.observeAt(ctx, group, scope, inquiry.At)
	}
	s, err := c.begin(ctx, group, scope)
	if err != nil {
		return nil, err
	}
	defer s.client.close()
	for round := 0; ; round++ {
		o, err := s.observe(ctx)
		if err == nil {
			c.keepSampling(s, o)
		}
		if err != nil || inquiry.Needs == nil {
			return o, err
		}
		needs := inquiry.Needs(o)
		if inquiry.Window != nil {
			needs.Watch = *inquiry.Window
		}
		if needs.Watch <= o.Watched || round == watches {
			s.client.readDetails(ctx, o, needs)
			return o, ctx.Err()
		}
		if err := s.watch(ctx, needs.Watch, inquiry.Progress); err != nil {
			return nil, err
		}
	}
}
