package mcptest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
)

// A Binary is the path of the built program.
type Binary string

// Cache is the variable that says where the program saves its samples.
const Cache = "KAFKA_LAG_CACHE_DIR"

// Config is the variable that says where the program looks for the user's clusters.
const Config = "KAFKA_LAG_CONFIG_DIR"

// Build compiles the program into a folder. From then on, a program that this process starts has no cache folder and no config
// folder unless it is given one, so that no test has the samples of another, or the user's samples or clusters.
func Build(dir string) (Binary, error) {
	if err := errors.Join(os.Setenv(Cache, os.DevNull), os.Setenv(Config, os.DevNull)); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kafka-lag")
	if out, err := exec.Command("go", "build", "-o", path, "kafkalag/cmd/kafka-lag").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return Binary(path), nil
}

// Serve starts a server that has seen nothing yet. When the test ends, so does the server, and its log must hold no Canary.
func (b Binary) Serve(t testing.TB, flags ...string) *Agent {
	t.Helper()
	return b.ServeWith(t, nil, flags...)
}

// ServeWith adds variables, each as NAME=value, to the server's environment.
func (b Binary) ServeWith(t testing.TB, env []string, flags ...string) *Agent {
	t.Helper()
	var log bytes.Buffer
	cmd := exec.Command(string(b), append([]string{"serve"}, flags...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &log
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // a call that the test gave up on may still be watching
		_ = cmd.Wait()
		if strings.Contains(log.String(), Canary) || strings.Contains(log.String(), "panic") {
			t.Errorf("the server's log holds a secret, a payload or a panic: %s", log.String())
		}
	})
	return Connect(t, client.NewClient(transport.NewIO(out, in, nil)))
}
