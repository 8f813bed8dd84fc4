// Package mcptest calls the tools as an agent does, and holds every answer to the rules that all of them share.
package mcptest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
)

// Canary begins every password and record value in tests. No answer may hold it.
const Canary = "canary-"

// Args are a tool's arguments.
type Args = map[string]any

// An Agent is a session with one server.
type Agent struct {
	*client.Client
	Tools []mcp.Tool
	// Results has the whole schema of each tool's result, of which the tool's own is the first level.
	Results map[string]json.RawMessage
	schemas map[string]*jsonschema.Schema
}

// Connect starts a session on c, and ends it with the test.
func Connect(t testing.TB, c *client.Client) *Agent {
	t.Helper()
	t.Cleanup(func() { _ = c.Close() })
	check(t, c.Start(context.Background()))
	_, err := c.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}})
	check(t, err)
	list, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	check(t, err)
	a := &Agent{Client: c, Tools: list.Tools, schemas: map[string]*jsonschema.Schema{}}
	read, err := c.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "schema://kafka-lag/results.json"}})
	check(t, err)
	check(t, json.Unmarshal([]byte(read.Contents[0].(mcp.TextResourceContents).Text), &a.Results))
	compiler := jsonschema.NewCompiler()
	for _, tool := range list.Tools {
		both := []any{generic(t, tool).(map[string]any)["outputSchema"], generic(t, a.Results[tool.Name])}
		check(t, compiler.AddResource(tool.Name, map[string]any{"allOf": both}))
		a.schemas[tool.Name], err = compiler.Compile(tool.Name)
		check(t, err)
	}
	return a
}

// Call fails the test on a tool error.
func (a *Agent) Call(t testing.TB, tool string, args Args) Answer {
	t.Helper()
	answer, err := a.Try(t, tool, args)
	check(t, err)
	return answer
}

// Try returns a tool error.
func (a *Agent) Try(t testing.TB, tool string, args Args) (Answer, error) {
	t.Helper()
	text, reply := a.send(t, tool, args)
	if reply.IsError {
		return Answer{}, fmt.Errorf("%s %v: %s", tool, args, text)
	}
	limit := 8000
	if args["limit"] != nil {
		limit = 20_000
	}
	if len(text) > limit || !strings.HasPrefix(text, `{"summary":"`) {
		t.Errorf("%s must open with its summary and stay within %d bytes; it has %d: %.200s", tool, limit, len(text), text)
	}
	structured := generic(t, reply.StructuredContent)
	if diff := cmp.Diff(generic(t, json.RawMessage(text)), structured); diff != "" {
		t.Errorf("%s: the text and the structured content differ:\n%s", tool, diff)
	}
	check(t, a.schemas[tool].Validate(structured))
	answer := Answer{Text: text}
	check(t, json.Unmarshal([]byte(text), &answer))
	return answer, nil
}

// Fitting gives those of the arguments that a tool takes.
func Fitting(tool mcp.Tool, all Args) Args {
	args := maps.Clone(all)
	maps.DeleteFunc(args, func(name string, _ any) bool { return tool.InputSchema.Properties[name] == nil })
	return args
}

// Refusal gives the text of a tool error, and fails the test if there is none.
func (a *Agent) Refusal(t testing.TB, tool string, args Args) string {
	t.Helper()
	text, reply := a.send(t, tool, args)
	if !reply.IsError {
		t.Fatalf("%s %v should have been refused: %s", tool, args, text)
	}
	return text
}

func (a *Agent) send(t testing.TB, tool string, args Args) (string, *mcp.CallToolResult) {
	t.Helper()
	reply, err := a.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: args}})
	check(t, err)
	text := mcp.GetTextFromContent(reply.Content[0])
	if strings.Contains(text, Canary) {
		t.Errorf("%s let out a secret or a payload: %s", tool, text)
	}
	return text, reply
}

func generic(t testing.TB, v any) any {
	t.Helper()
	encoded, err := json.Marshal(v)
	check(t, err)
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	check(t, err)
	return decoded
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An Answer has the public fields of every tool's result, spelled out again so that renaming one fails a test.
type Answer struct {
	Text    string `json:"-"`
	Summary string
	Cluster string
	Skipped []observation.Gap
	LeftOut struct{ Rows int } `json:"left_out"`

	Groups []struct {
		Group, State, Status, Finding string
		TotalLag                      *int64 `json:"total_lag"`
		Partial                       bool   `json:"total_lag_is_partial"`
	}

	Type, State, Assignor string
	LikelyClient          string `json:"likely_client"`
	MemberCount           *int   `json:"member_count"`
	Members               []struct {
		ClientID           string `json:"client_id"`
		SessionTimeoutMs   int    `json:"session_timeout_ms"`
		RebalanceTimeoutMs int    `json:"rebalance_timeout_ms"`
		PartitionCount     int    `json:"partition_count"`
	}

	TotalLag      *int64 `json:"total_lag"`
	Partial       bool   `json:"total_lag_is_partial"`
	Unknown       int    `json:"unknown_partitions"`
	MaxLagSeconds *int64 `json:"max_lag_seconds"`
	Partitions    []Row
	Unsubscribed  []struct{ Topic string }

	Source         string
	Rebalances     int
	CoversSeconds  int `json:"covers_seconds"`
	WatchedSeconds int `json:"watched_seconds"`
	Events         []struct {
		Kind         string
		Joined, Left []string
	}
	Commits     struct{ Records int64 }
	LagOverTime []struct {
		SecondsAgo int `json:"seconds_ago"`
		Lag        int64
		LagAtMost  int64 `json:"lag_at_most"`
		Members    *int
	} `json:"lag_over_time"`
	Prometheus struct {
		Exporter   string
		LagBeganAt time.Time `json:"lag_began_at"`
	}

	Status   string
	Findings []Finding

	Client            string
	Settings          []struct{ Key, Value, Reason string }
	MsPerRecord       float64 `json:"processing_ms_per_record"`
	ConsumersNeeded   int     `json:"consumers_needed"`
	PartitionsNeeded  int     `json:"partitions_needed"`
	Diff              string
	Rollout, Warnings []string

	Passed      bool
	WaitSeconds int `json:"wait_seconds"`
	Checks      []diagnose.Check

	Files                []struct{ Name, Content string }
	Unsupported, Assumed []string
}

// A Row is one partition's lag.
type Row struct {
	Topic                         string
	Partition                     int
	Committed, End, Lag, Retained *int64
	LagSeconds                    *int64 `json:"lag_seconds"`
	Expired                       int64
	HeldBack                      int64 `json:"held_back"`
	UpperBound                    bool  `json:"upper_bound"`
}

// A Finding is one entry of a diagnosis.
type Finding struct {
	Code, Severity, Confidence, Message string
	Evidence                            []string
	Numbers                             map[string]float64
	Locations                           []observation.Location
	Remedies                            []rule.Remedy
}

// Codes lists the findings in their order.
func (a Answer) Codes() []string {
	var codes []string
	for _, finding := range a.Findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

// Expect is an error unless the diagnosis has this status, and this finding first.
func (a Answer) Expect(status, code string) error {
	if a.Status != status || len(a.Findings) == 0 || a.Findings[0].Code != code {
		return fmt.Errorf("want %s with %s first, got %s", status, code, a.Text)
	}
	return nil
}

// Setting is the value proposed for a key, or blank.
func (a Answer) Setting(key string) string {
	for _, s := range a.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// Skips reports whether the answer lists a check as skipped.
func (a Answer) Skips(check observation.Part) bool {
	return slices.ContainsFunc(a.Skipped, func(g observation.Gap) bool {
		return g.Part == check || slices.Contains(strings.Split(g.Others, ","), string(check))
	})
}
