package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kafkalag/internal/app"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

// forAgents bounds a watch, which must end within the deadline.
func forAgents(job app.Job) app.Job {
	job.Arguments = slices.Clone(job.Arguments)
	if i := slices.IndexFunc(job.Arguments, func(arg app.Argument) bool { return arg.Name == ref.WindowSeconds }); i >= 0 {
		job.Arguments[i].Max = observation.LongWatch.Seconds()
	}
	return job
}

// toolOf adapts a job to MCP. Annotations, the deadline and the size cap are here, so that no job can forget them.
func toolOf(a *app.App, config Config, job app.Job) server.ServerTool {
	job = forAgents(job)
	definition := mcp.Tool{
		Name: job.Name, Description: strings.TrimSpace(job.Description + " " + job.AgentAdvice),
		RawInputSchema: mustJSON(inputSchema(a.Offer(job))), RawOutputSchema: mustJSON(outputSchema(job)),
		Annotations: mcp.ToolAnnotation{
			Title: job.Title, ReadOnlyHint: new(true), DestructiveHint: new(false), IdempotentHint: new(true), OpenWorldHint: new(false),
		},
	}
	return server.ServerTool{Tool: definition, Handler: func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		roots, question := workspaceOf(ctx, config, req)
		if question != nil {
			return question, nil
		}
		answer, err := call(ctx, a.In(roots), job, req)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil // a protocol error would never reach the model
		}
		return mcp.NewToolResultStructured(answer, string(answer)), nil
	}}
}

func call(ctx context.Context, a *app.App, job app.Job, req mcp.CallToolRequest) (json.RawMessage, error) {
	given, err := object(req.GetRawArguments())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, app.Deadline)
	defer cancel()
	result, err := job.Run(a, app.Call{Context: ctx, Progress: progressReporter(ctx, req)}, given)
	if err != nil {
		return nil, err
	}
	if limit := given[string(ref.Limit)]; limit != nil && limit != "" {
		return fit(result, largestSize)
	}
	return fit(result, usualSize)
}

// object gives arguments as JSON has them, however the transport or the caller holds them.
func object(arguments any) (given map[string]any, err error) {
	if encoded, err := encode(arguments); err != nil || json.Unmarshal(encoded, &given) != nil {
		return nil, errors.New("the arguments must be a JSON object")
	}
	return given, nil
}

func progressReporter(ctx context.Context, req mcp.CallToolRequest) func(done, total time.Duration) {
	if req.Params.Meta == nil || req.Params.Meta.ProgressToken == nil {
		return nil
	}
	return func(done, total time.Duration) {
		// A report that cannot be sent is no reason to stop watching.
		_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress", map[string]any{
			"progressToken": req.Params.Meta.ProgressToken,
			"progress":      done.Round(time.Millisecond).Seconds(),
			"total":         total.Seconds(),
			"message":       fmt.Sprintf("Watching the group: %.0f of %.0f s", done.Seconds(), total.Seconds()),
		})
	}
}

func encode(v any) (json.RawMessage, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(b.Bytes()), err
}

// mustJSON is for schemas, which always encode.
func mustJSON(v any) json.RawMessage {
	encoded, err := encode(v)
	if err != nil {
		panic(err)
	}
	return encoded
}
