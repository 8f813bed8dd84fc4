package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
)

// longestWatch is for a person, whom no client's timeout binds. It is the look-back: what a longer watch saw first would not be judged.
const longestWatch = defaultLookBack

// A Session calls the tools without MCP, one at a time. What only an agent needs is lifted:
// a result has no size cap, and a watch may last for an hour.
type Session struct{ box *toolbox }

// An Answer is what a tool gave.
type Answer struct {
	// Result is the JSON object that an agent would get.
	Result json.RawMessage
	// Observation is what the tool judged. It is nil unless that was one group.
	Observation *diagnose.Observation
}

// NewSession accepts any Config. Trouble with it comes back from Call.
func NewSession(config Config) *Session {
	config.NoSampling = true // a longer watch does the same, in sight of the person
	box := newToolbox(config)
	box.cluster.latest = new(atomic.Pointer[observation.Observation])
	return &Session{box}
}

// Call runs the tool of that name. It tells progress, which may be nil, how much of a watch has passed.
func (s *Session) Call(ctx context.Context, name string, args map[string]any, progress func(done, total time.Duration)) (Answer, error) {
	if progress == nil {
		progress = func(_, _ time.Duration) {}
	}
	t, found := s.box.named(name)
	if !found {
		return Answer{}, fmt.Errorf("there is no tool %q", name)
	}
	result, err := t.directly(call{ctx, progress}, args)
	seen := s.box.cluster.latest.Swap(nil)
	if err != nil {
		return Answer{}, err
	}
	return Answer{mustJSON(result), (*diagnose.Observation)(seen)}, nil
}

// Choices lists the values of a tool's argument, if it has a fixed set of them.
func (s *Session) Choices(name, argument string) (values []string) {
	if t, found := s.box.named(name); found {
		if property, found := t.input().Properties.Get(argument); found {
			for _, value := range property.Enum {
				values = append(values, fmt.Sprint(value))
			}
		}
	}
	return values
}

func (box *toolbox) named(name string) (boundTool, bool) {
	for _, t := range box.tools() {
		if t.name == name {
			return t, true
		}
	}
	return boundTool{}, false
}

func (t tool[A, R]) directly(box *toolbox, c call, given map[string]any) (result *R, err error) {
	defer survive(t.name, &err)
	input := schemaOf[A]()
	if window, watches := input.Properties.Get("window_seconds"); watches {
		window.Maximum = json.Number(strconv.FormatInt(wholeSeconds(longestWatch), 10))
	}
	var args A
	if err := decodeArguments(input, given, &args); err != nil {
		return nil, err
	}
	limit := deadline
	if window, watches := any(args).(interface{ duration() *time.Duration }); watches && window.duration() != nil {
		limit += *window.duration()
	}
	return t.runWithin(limit, box, c, args)
}

// A witness is a cluster that keeps its latest observation for a Session, so that a plot shows the very data that was judged.
type witness struct {
	*kafka.Cluster
	// latest is nil in a server, which keeps none.
	latest *atomic.Pointer[observation.Observation]
}

func (w *witness) Observe(ctx context.Context, group string, scope kafka.Scope, inquiry kafka.Inquiry) (*observation.Observation, error) {
	o, err := w.Cluster.Observe(ctx, group, scope, inquiry)
	if w.latest != nil {
		w.latest.Store(o)
	}
	return o, err
}
