package diagnose

import (
	"context"
	"math"
	"time"

	"kafkalag/diagnose/measure"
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

// A Plan says which costly evidence is worth fetching. The zero one is that of a diagnosis.
type Plan struct {
	// Lookups, if set, gives the past log end offsets that are wanted in each round, from 0 on, until it is empty.
	Lookups func(o *observation.Observation, g *measure.Group, round int) []observation.Lookup
	// Needs, if set, takes the place of the verdict's own.
	Needs func(*Verdict) observation.Needs
	// Window, if set, is watched in full and takes the place of any other watch.
	Window *time.Duration
	// Scrapes, if set, gives the past that Prometheus holds, or nil and why. It is asked once, and only where that would add something.
	Scrapes func(context.Context, *observation.Observation) (*observation.Scrapes, []observation.Gap)
}

// ForVerification fetches what the checks of a fix ask for.
func ForVerification() Plan {
	return Plan{Needs: func(v *Verdict) observation.Needs { return v.Verify().Needs }}
}

// HistoryNeeds is what it takes to tell the group's story.
func HistoryNeeds(v *Verdict) observation.Needs {
	seconds := rule.Group{Group: v.Group}.MemberWatch()
	if known := v.Group.Known; known.Scraped { // scrapes show no rebalance
		seconds = max(0, observation.ShortWatch.Seconds()-known.Looked)
	}
	return observation.Needs{Watch: WatchFor(v.Observation, seconds)}
}

// WatchFor is how long a group should have been watched in all, after so many more seconds. It is zero where one call has no room for them.
func WatchFor(o *observation.Observation, seconds float64) time.Duration {
	total := o.Watched + measure.Duration(math.Ceil(seconds))
	if seconds == rule.Longer {
		if total = observation.LongWatch; o.Watched < observation.ShortWatch {
			total = observation.ShortWatch
		}
	}
	if total <= o.Watched || total > observation.LongWatch || o.Past {
		return 0
	}
	return total
}

// Read observes a group, watches it and observes it again while the plan needs that, and last fetches the details
// that are still needed. It gives the verdict on all of it.
func (p Plan) Read(ctx context.Context, r Reader, to ref.Audience) (*Verdict, error) {
	past := scraper{read: p.Scrapes}
	for round := 0; ; round++ {
		v, err := p.observe(ctx, r, &past, to)
		if err != nil || v.Observation.Past || r.Lost() {
			return v, err
		}
		o, needs := v.Observation, v.Needs
		if p.Needs != nil {
			needs = p.Needs(v)
		}
		if p.Window != nil {
			needs.Watch = *p.Window
		}
		if needs.Watch <= o.Watched || round == watches {
			if r.AddDetails(ctx, o, needs) {
				v = judge(o, withDetails(v.Group, o), to)
			}
			return v, ctx.Err()
		}
		if err := r.Watch(ctx, needs.Watch); err != nil {
			return nil, err
		}
	}
}

// withDetails measures again only for changelogs. The other details are for the rules alone.
func withDetails(before *measure.Group, o *observation.Observation) *measure.Group {
	if len(o.Details.Changelogs) > 0 {
		return Measure(o)
	}
	g := *before
	g.Details, g.Gaps = o.Details, o.Gaps
	return &g
}

func (p Plan) observe(ctx context.Context, r Reader, past *scraper, to ref.Audience) (*Verdict, error) {
	o, err := r.Observe(ctx)
	if err != nil {
		return nil, err
	}
	g, lookups := past.measure(ctx, o), p.Lookups
	if lookups == nil {
		lookups = func(_ *observation.Observation, g *measure.Group, round int) []observation.Lookup {
			return g.Lookups(round)
		}
	}
	for round := 0; round < lookupRounds && r.AddPastEnds(ctx, lookups(o, g, round)); round++ {
		g = Measure(o)
	}
	return judge(o, g, to), ctx.Err()
}

// A scraper keeps what Prometheus gave for the observations that follow a watch.
type scraper struct {
	read    func(context.Context, *observation.Observation) (*observation.Scrapes, []observation.Gap)
	asked   bool
	scrapes *observation.Scrapes
	gaps    []observation.Gap
}

// measure adds the scrapes to an observation whose own history is too short.
func (s *scraper) measure(ctx context.Context, o *observation.Observation) *measure.Group {
	if !s.asked {
		g := Measure(o)
		if s.read == nil || o.Scrapes != nil || !g.WantsEarlierSamples() {
			return g
		}
		s.scrapes, s.gaps = s.read(ctx, o)
	}
	s.asked, o.Scrapes, o.Gaps = true, s.scrapes, append(o.Gaps, s.gaps...)
	return Measure(o)
}
