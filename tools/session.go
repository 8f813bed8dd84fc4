package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app"
)

// A Session calls the tools from Go, without MCP. A result has no size cap, and a watch may last for an hour.
type Session struct{ app *app.App }

// An Answer is what a tool gave.
type Answer struct {
	// Result is the JSON object that an agent would get.
	Result json.RawMessage
	// Observation is what the tool analysed. It is nil unless that was one group.
	Observation *diagnose.Observation
}

// NewSession accepts any Config, and samples no group between calls. Call reports what is wrong with the Config.
func NewSession(config Config) *Session {
	config.NoSampling = true
	return &Session{app.New(config)}
}

// Call runs the tool of that name. It tells progress, which may be nil, how much of a watch has passed.
func (s *Session) Call(ctx context.Context, name string, args map[string]any, progress func(done, total time.Duration)) (Answer, error) {
	job, found := named(name)
	if !found {
		return Answer{}, fmt.Errorf("there is no tool %q", name)
	}
	given, err := object(args)
	if err != nil {
		return Answer{}, err
	}
	result, err := job.Run(s.app, app.Call{Context: ctx, Progress: progress}, given)
	if err != nil {
		return Answer{}, err
	}
	encoded, err := encode(result)
	return Answer{encoded, (*diagnose.Observation)(result.Observed())}, err
}

// Choices lists the values of a tool's argument, if it has a fixed set of them.
func (s *Session) Choices(name, argument string) []string {
	job, found := named(name)
	if !found {
		return nil
	}
	for _, arg := range s.app.Offer(job).Arguments {
		if string(arg.Name) == argument {
			return slices.Clone(arg.Choices)
		}
	}
	return nil
}

func named(name string) (app.Job, bool) {
	if i := slices.IndexFunc(app.Jobs, func(job app.Job) bool { return job.Name == name }); i >= 0 {
		return app.Jobs[i], true
	}
	return app.Job{}, false
}
