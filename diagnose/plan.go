package diagnose

import (
	"context"
	"time"

	"kafkalag/diagnose/model"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

const (
	// watches is how often a need to watch is met: the short watch, then the long one.
	watches = 2
	// lookupRounds is well above what an analysis asks for. It ends one that would never stop.
	lookupRounds = 8
)

// A Reader is the way to one group: on a cluster, in the simulator or in a recording.
type Reader interface {
	// Observe gives the group as it is now.
	Observe(context.Context) (*observation.Observation, error)
	// AddPastEnds and AddDetails add to the latest observation, and report whether they changed it.
	AddPastEnds(context.Context, []observation.Lookup) bool
	AddDetails(context.Context, *observation.Observation, observation.Needs) bool
	// Watch samples the group until it has been watched for total.
	Watch(ctx context.Context, total time.Duration) error
	// Lost reports whether the cluster has stopped answering.
	Lost() bool
}

// A Plan says which costly evidence is worth fetching. Its functions may be nil.
type Plan struct {
	// Lookups gives the past log end offsets that are wanted in each round, from 0 on, until it is empty.
	Lookups func(t *model.Timeline, round int) []observation.Lookup
	Needs   func(context.Context, *model.Timeline) (observation.Needs, error)
	// Window, if set, is watched in full and takes the place of any other watch.
	Window *time.Duration
}

// ForDiagnosis fetches what the rules ask for.
func ForDiagnosis() Plan {
	return Plan{Lookups: (*model.Timeline).Lookups, Needs: func(ctx context.Context, t *model.Timeline) (observation.Needs, error) {
		d, err := rule.DiagnoseUntil(ctx, t, ref.Agent)
		return d.Needs, err
	}}
}

// ForVerification fetches what the checks of a fix ask for.
func ForVerification() Plan {
	return Plan{Lookups: (*model.Timeline).Lookups, Needs: func(ctx context.Context, t *model.Timeline) (observation.Needs, error) {
		v, err := rule.VerifyUntil(ctx, t, ref.Agent)
		return v.Needs, err
	}}
}

// Read observes a group, watches it and observes it again while the analysis needs that, and last fetches the details
// that are still needed.
func (p Plan) Read(ctx context.Context, r Reader) (*model.Timeline, error) {
	for round := 0; ; round++ {
		t, err := p.observe(ctx, r)
		if err != nil || p.Needs == nil || t.Past || r.Lost() {
			return t, err
		}
		needs, err := p.Needs(ctx, t)
		if err != nil {
			return nil, err
		}
		if p.Window != nil {
			needs.Watch = *p.Window
		}
		if needs.Watch <= t.Watched || round == watches {
			if r.AddDetails(ctx, t.Observation, needs) {
				t = model.New(t.Observation)
			}
			return t, ctx.Err()
		}
		if err := r.Watch(ctx, needs.Watch); err != nil {
			return nil, err
		}
	}
}

func (p Plan) observe(ctx context.Context, r Reader) (*model.Timeline, error) {
	o, err := r.Observe(ctx)
	if err != nil {
		return nil, err
	}
	t := model.New(o)
	for round := 0; p.Lookups != nil && round < lookupRounds && r.AddPastEnds(ctx, p.Lookups(t, round)); round++ {
		t = model.New(o)
	}
	return t, ctx.Err()
}
