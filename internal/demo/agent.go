package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mitchellh/go-wordwrap"

	"kafkalag/tools"
)

// lineWidth keeps indented text within 80 columns.
const lineWidth = 74

// An agent calls the tools over MCP, as a coding agent would, and narrates to out.
type agent struct {
	mcp *client.Client
	out io.Writer
	// progress carries the server's reports to the goroutine that prints.
	progress chan struct{}
}

func newAgent(ctx context.Context, config tools.Config, out io.Writer) (*agent, error) {
	session, err := client.NewInProcessClient(tools.NewServer(config))
	if err != nil {
		return nil, err
	}
	a := &agent{mcp: session, out: out, progress: make(chan struct{}, 1)}
	session.OnNotification(func(mcp.JSONRPCNotification) {
		select {
		case a.progress <- struct{}{}:
		default:
		}
	})
	if err := session.Start(ctx); err != nil {
		return nil, err
	}
	_, err = session.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "demo", Version: "1"}}})
	return a, err
}

// call prints a dot for each second that the tool watches, and decodes its answer into result.
func (a *agent) call(ctx context.Context, tool string, args map[string]any, result any) error {
	shown, _ := json.Marshal(args)
	fmt.Fprintf(a.out, "   > %s %s\n   ", tool, shown)
	var reply *mcp.CallToolResult
	done := make(chan error)
	go func() {
		var err error
		reply, err = a.mcp.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: args, Meta: &mcp.Meta{ProgressToken: tool}}})
		done <- err
	}()
	for {
		select {
		case <-a.progress:
			fmt.Fprint(a.out, ".")
		case err := <-done:
			fmt.Fprintln(a.out)
			if err != nil {
				return err
			}
			text := mcp.GetTextFromContent(reply.Content[0])
			if reply.IsError {
				return errors.New(text)
			}
			return json.Unmarshal([]byte(text), result)
		}
	}
}

func (a *agent) heading(text string) { fmt.Fprintf(a.out, "\n%s\n", text) }

// say prints a paragraph that opens with a bullet of any width.
func (a *agent) say(bullet, format string, args ...any) {
	text := wordwrap.WrapString(fmt.Sprintf(format, args...), uint(lineWidth-len(bullet)))
	fmt.Fprintf(a.out, "   %s%s\n", bullet, strings.ReplaceAll(text, "\n", "\n   "+strings.Repeat(" ", len(bullet))))
}
