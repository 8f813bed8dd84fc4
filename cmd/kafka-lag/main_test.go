package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv("BE_KAFKA_LAG") != "" {
		main()
		return
	}
	_ = os.Setenv("KAFKA_LAG_CACHE_DIR", os.DevNull) // no folder can be made there, so no test has the samples of another, or the user's
	_ = os.Setenv(configVariable, os.DevNull)        // nor the user's clusters
	m.Run()
}

func program(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), "BE_KAFKA_LAG=1", "KAFKA_BOOTSTRAP_SERVERS=", "KAFKA_COMMAND_CONFIG=", "KAFKA_LAG_OFFLINE=")
	return cmd
}

func TestDemoTellsTheWholeStory(t *testing.T) {
	t.Parallel()
	out, err := program(t, "demo").CombinedOutput()
	story := regexp.MustCompile(`(?s)Rebalances.*●.*rebalance-storm \(critical, sure\).*NOT PASSED.*` +
		`\n-max.poll.records=1000\n\+max.poll.records=\d{3}\n.*\nPASSED`)
	if err != nil || !story.Match(out) || bytes.Contains(out, []byte("? history")) {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestTheDemoIsRefusedOffline(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	const refusal = `^stderr:\n.*--offline.*KAFKA_LAG_OFFLINE`
	for _, line := range []string{"demo", "serve --demo"} {
		p.expect(line+" --offline", 3, refusal)
		p.expectOf(p.command(line, "KAFKA_LAG_OFFLINE=1"), 3, refusal)
	}
}

func TestServeWritesOnlyProtocol(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{"": "no broker is set", "--demo": "order_processing_group"} {
		server := program(t, strings.Fields("serve "+flags)...)
		stdin, _ := server.StdinPipe()
		stdout, _ := server.StdoutPipe()
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		replies := bufio.NewScanner(stdout)
		for _, exchange := range [][2]string{
			{`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`, "Kafka consumer lag"},
			{`not JSON`, `"error"`},
			{`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_groups","arguments":[1]}}`, "JSON object"},
			{`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"list_groups"}}`, want},
		} {
			fmt.Fprintln(stdin, exchange[0])
			if !replies.Scan() || !json.Valid(replies.Bytes()) || !strings.Contains(replies.Text(), exchange[1]) {
				t.Fatalf("%s: want %q in %s", exchange[0], exchange[1], replies.Text())
			}
		}
		_ = stdin.Close()
		if replies.Scan() {
			t.Errorf("stray output: %s", replies.Text())
		}
		if err := server.Wait(); err != nil {
			t.Errorf("the server should end cleanly when its input does: %v", err)
		}
	}
}
