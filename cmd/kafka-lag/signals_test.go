//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// reading starts a command, and returns once it has read most of a log from standard input, which stays open.
func reading(t *testing.T, cmd *exec.Cmd) (endInput func() error) {
	stdin, err := cmd.StdinPipe()
	noError(t, err)
	noError(t, cmd.Start())
	const overAPipesBuffer = 2 << 20
	_, err = stdin.Write(bytes.Repeat([]byte(pollTimeout), overAPipesBuffer/len(pollTimeout)))
	noError(t, err)
	return stdin.Close
}

func TestNoSignalLeavesAPipedLogBehind(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGKILL} {
		temporary := t.TempDir()
		cmd := person{T: t}.command("offline", "TMPDIR="+temporary)
		endInput := reading(t, cmd)
		noError(t, cmd.Process.Signal(signal))
		_ = endInput()
		_ = cmd.Wait()
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("%v left %v behind", signal, left)
		}
	}
}

func TestAHangUpLeavesNothingOfTheDemo(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	cmd := person{T: t}.command("demo", "TMPDIR="+temporary)
	terminal := onTerminal(t, cmd)
	_, err := terminal.ReadString('\n') // it speaks once the incident is staged
	noError(t, err)
	noError(t, cmd.Process.Signal(syscall.SIGHUP))
	rest(cmd, terminal)
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestAHangUpIsIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	var stdout strings.Builder
	cmd := person{T: t}.command("offline")
	cmd.Path, cmd.Args, cmd.Stdout = "/bin/sh", append([]string{"sh", "-c", `trap "" HUP; exec "$@"`, "sh"}, cmd.Args...), &stdout
	endInput := reading(t, cmd)
	noError(t, cmd.Process.Signal(syscall.SIGHUP))
	noError(t, endInput())
	if _ = cmd.Wait(); !strings.Contains(stdout.String(), "billing") {
		t.Errorf("got %q", stdout.String())
	}
}

func TestANamedPipeIsReadOnceAndIsNoConfigFile(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	pipe := filepath.Join(p.folder, "app.log")
	noError(t, syscall.Mkfifo(pipe, 0o600))
	go func() { _ = os.WriteFile(pipe, []byte("hello\n"), 0o600) }()
	p.expect("offline app.log app.log", 3, `Nothing in "app.log" was recognised`)
	p.expect("tune --config-path app.log --processing-ms-per-record 5", 3, `--config-path cannot read "app.log"; give the file itself`)
	p.expect("review -", 3, `cannot read standard input; give the file itself`)
}
