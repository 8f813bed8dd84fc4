//go:build kafka

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// A call is a tool with its group, if it takes one.
type call struct{ tool, group string }

// A server is the binary, spoken to as an agent does.
type server struct {
	cmd    *exec.Cmd
	mcp    *client.Client
	stderr bytes.Buffer
	// hurried forbids a watch, which calls in quick succession can prompt by catching the input between two beats.
	hurried bool
}

func (b *bench) serve(ctx context.Context, broker string) (*server, error) {
	return start(ctx, exec.Command(string(b.binary), "serve", "--bootstrap-server", broker))
}

func start(ctx context.Context, cmd *exec.Cmd) (*server, error) {
	s := &server{cmd: cmd}
	s.cmd.Stderr = &s.stderr
	in, inErr := s.cmd.StdinPipe()
	out, outErr := s.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, s.cmd.Start()); err != nil {
		return nil, err
	}
	s.mcp = client.NewClient(transport.NewIO(out, in, nil))
	if err := s.mcp.Start(ctx); err != nil {
		return nil, err
	}
	_, err := s.mcp.Initialize(ctx, mcp.InitializeRequest{})
	return s, err
}

func (s *server) call(ctx context.Context, c call) (string, error) {
	args := map[string]any{}
	if c.group != "" {
		args["group"] = c.group
	}
	if s.hurried && c.tool == "diagnose_group" {
		args["window_seconds"] = 0
	}
	return s.send(ctx, c.tool, args)
}

func (s *server) send(ctx context.Context, tool string, args map[string]any) (string, error) {
	reply, err := s.mcp.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: args}})
	if err != nil {
		return "", err
	}
	text := mcp.GetTextFromContent(reply.Content[0])
	if reply.IsError {
		return "", fmt.Errorf("%s %v: %s", tool, args, text)
	}
	return text, nil
}

var goroutineHeading = regexp.MustCompile(`(?m)^goroutine [1-9]`)

// stop ends the server by the signal on which Go lists its goroutines, and counts them. The runtime's own are among them.
func (s *server) stop() (goroutines int) {
	_ = s.cmd.Process.Signal(syscall.SIGQUIT)
	_ = s.cmd.Wait()
	_ = s.mcp.Close()
	return len(goroutineHeading.FindAllIndex(s.stderr.Bytes(), -1))
}

// megabytes reads one line of a running process's status: VmHWM is the most resident memory that it has had, VmRSS what it has now.
// The figure that a parent gets at exit would include the parent's own.
func megabytes(cmd *exec.Cmd, line string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	match := regexp.MustCompile(line + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(errors.New("memory is read from Linux's /proc"), err)
	}
	kilobytes, err := strconv.ParseFloat(string(match[1]), 64)
	return kilobytes * 1024 / 1e6, err
}
