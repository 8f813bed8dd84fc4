package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/invopop/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const (
	// deadline holds the longest watch, and ends before the 60 s at which some clients give up.
	deadline = 55 * time.Second
	// usualSize is about 2,000 tokens. largestSize still fits twice into the tightest client's 10,000.
	usualSize, largestSize = 8000, 20_000
)

// A tool is a function from arguments A to a result R, with what a model needs to choose it.
type tool[A, R any] struct {
	name, title, description string
	run                      func(*toolbox, call, A) (*R, error)
}

// A call is one request in flight.
type call struct {
	context.Context
	// progress reports how much of a watch has passed.
	progress func(done, total time.Duration)
}

// A shrinker is a result that can leave out rows, and says so when it does.
type shrinker interface {
	// shrink is false once nothing more can go.
	shrink() bool
}

// A pager is arguments with which the caller can ask for more than the usual size.
type pager interface{ wantsMore() bool }

// A boundTool is a tool with its toolbox, and the two ways to reach it. Neither costs anything until it is used.
type boundTool struct {
	name     string
	input    func() *jsonschema.Schema
	overMCP  func() server.ServerTool
	directly func(call, map[string]any) (any, error)
}

func (t tool[A, R]) bind(box *toolbox) boundTool {
	return boundTool{
		name:     t.name,
		input:    schemaOf[A],
		overMCP:  func() server.ServerTool { return t.overMCP(box) },
		directly: func(c call, args map[string]any) (any, error) { return t.directly(box, c, args) },
	}
}

// overMCP adapts the tool to MCP. Schemas, annotations, validation, the deadline and the size cap are here, so that no tool can forget them.
func (t tool[A, R]) overMCP(box *toolbox) server.ServerTool {
	input := schemaOf[A]()
	definition := mcp.Tool{
		Name: t.name, Description: t.description, RawInputSchema: mustJSON(input), RawOutputSchema: mustJSON(schemaOf[R]()),
		Annotations: mcp.ToolAnnotation{
			Title: t.title, ReadOnlyHint: new(true), DestructiveHint: new(false), IdempotentHint: new(true), OpenWorldHint: new(false),
		},
	}
	return server.ServerTool{Tool: definition, Handler: func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer, err := t.answer(ctx, box, input, req)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil // a protocol error would never reach the model
		}
		return mcp.NewToolResultStructured(answer, string(answer)), nil
	}}
}

func (t tool[A, R]) answer(ctx context.Context, box *toolbox, input *jsonschema.Schema, req mcp.CallToolRequest) (answer json.RawMessage, err error) {
	defer survive(t.name, &err)
	var args A
	if err := decodeArguments(input, req.GetRawArguments(), &args); err != nil {
		return nil, err
	}
	result, err := t.runWithin(deadline, box, call{ctx, progressReporter(ctx, req)}, args)
	if err != nil {
		return nil, err
	}
	limit := usualSize
	if p, pages := any(args).(pager); pages && p.wantsMore() {
		limit = largestSize
	}
	return fit(result, limit)
}

func (t tool[A, R]) runWithin(limit time.Duration, box *toolbox, c call, args A) (*R, error) {
	ctx, cancel := context.WithTimeout(c.Context, limit)
	defer cancel()
	c.Context = ctx
	result, err := t.run(box, c, args)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("the cluster did not answer within %s; check the brokers and the link to them, or lower window_seconds", limit)
	}
	return result, err
}

// survive, deferred, turns a panic into an error: one fault must not end the server.
func survive(tool string, err *error) {
	if cause := recover(); cause != nil {
		slog.Error("tool failed", "tool", tool, "panic", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("%s failed on a fault of its own; the log on stderr has the details", tool)
	}
}

func fit(result any, limit int) (json.RawMessage, error) {
	answer := mustJSON(result)
	for s, shrinks := result.(shrinker); shrinks && len(answer) > limit && s.shrink(); {
		answer = mustJSON(result)
	}
	if len(answer) > largestSize {
		return nil, fmt.Errorf("the answer would be over %d bytes even at its shortest; ask a narrower question", largestSize)
	}
	return answer, nil
}

// fewer is how many of n rows a result keeps at each step of shrinking.
func fewer(n int) int { return n * 7 / 8 }

func progressReporter(ctx context.Context, req mcp.CallToolRequest) func(done, total time.Duration) {
	return func(done, total time.Duration) {
		if req.Params.Meta == nil || req.Params.Meta.ProgressToken == nil {
			return
		}
		// A report that cannot be sent is no reason to stop watching.
		_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress", map[string]any{
			"progressToken": req.Params.Meta.ProgressToken,
			"progress":      done.Round(time.Millisecond).Seconds(),
			"total":         total.Seconds(),
			"message":       fmt.Sprintf("Watching the group: %.0f of %.0f s", done.Seconds(), total.Seconds()),
		})
	}
}

// schemaOf inlines everything, since some clients refuse a whole tool list over one reference.
func schemaOf[T any]() *jsonschema.Schema {
	schema := (&jsonschema.Reflector{DoNotReference: true, Anonymous: true}).Reflect(new(T))
	schema.Version = ""
	return schema
}

// mustJSON is for the package's own types, which always encode.
func mustJSON(v any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(b.Bytes())
}
