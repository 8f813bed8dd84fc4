//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
)

// onTerminal starts a command on a terminal that is 64 columns wide, and that answers no query.
func onTerminal(t *testing.T, cmd *exec.Cmd) *bufio.Reader {
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 64, Rows: 24})
	noError(t, err)
	t.Cleanup(func() { _ = terminal.Close() })
	return bufio.NewReader(terminal)
}

func rest(cmd *exec.Cmd, terminal io.Reader) string {
	shown, _ := io.ReadAll(terminal) // Linux ends a terminal with an error
	_ = cmd.Wait()
	return string(shown)
}

func TestColourIsForTerminals(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	for env, coloured := range map[string]bool{"TERM=xterm": true, "NO_COLOR=yes please": false, "TERM=dumb": false} {
		cmd := p.command("groups", env)
		shown := rest(cmd, onTerminal(t, cmd))
		if strings.Contains(shown, "\x1b") != coloured || strings.Contains(shown, "\x1b[2J") || !strings.Contains(shown, "billing") {
			t.Errorf("%s: %q", env, shown)
		}
		for line := range strings.SplitSeq(shown, "\r\n") {
			if !coloured && utf8.RuneCountInString(line) > 64 {
				t.Errorf("wider than the terminal: %s", line)
			}
		}
	}
	if forced, _ := p.command("groups", "CLICOLOR_FORCE=1").Output(); !strings.Contains(string(forced), "\x1b[1m") {
		t.Errorf("got %q", forced)
	}
	p.expectOf(p.command("groups", "CLICOLOR_FORCE=1", "NO_COLOR=1"), 0, "billing")
}

func TestALongWatchShowsProgressAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	var stdout strings.Builder
	cmd := newPerson(t).command("diagnose billing --window-seconds 600", "NO_COLOR=1")
	cmd.Stdout = &stdout
	terminal := onTerminal(t, cmd)
	progress, err := terminal.ReadString('s')
	if noError(t, err); !strings.HasPrefix(progress, "\rWatching the group") || !strings.HasSuffix(progress, " of 600 s") {
		t.Errorf("got %q", progress)
	}
	noError(t, cmd.Process.Signal(os.Interrupt))
	if shown := rest(cmd, terminal); !strings.HasSuffix(shown, "  \rkafka-lag: interrupted\r\n") || stdout.Len() > 0 || cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("got %q, %q and exit code %d", shown, stdout.String(), cmd.ProcessState.ExitCode())
	}
}

func TestAWatchRedrawsInPlaceAndGivesTheTerminalBack(t *testing.T) {
	t.Parallel()
	const enter, home, leave = "\x1b[?1049h", "\x1b[H", "\x1b[?1049l"
	p := newPerson(t)
	cmd := p.command("diagnose billing --watch", "NO_COLOR=1")
	terminal := onTerminal(t, cmd)
	var shown string
	await := func(text string) {
		for !strings.Contains(shown, text) {
			line, err := terminal.ReadString('\n')
			noError(t, err)
			shown += line
		}
	}
	await("UNKNOWN billing")
	p.commit("billing", 500)
	await("commit-past-end")
	noError(t, cmd.Process.Signal(os.Interrupt))
	drawn, after, _ := strings.Cut(shown+rest(cmd, terminal), leave)
	if !strings.HasPrefix(drawn, enter+home) || !strings.Contains(drawn, "more lines, shown when the watch ends") {
		t.Errorf("got %q", drawn)
	}
	for frame := range strings.SplitSeq(drawn, home) {
		if strings.Count(frame, "\n") >= 24 {
			t.Errorf("this would scroll: %q", frame)
		}
	}
	if !strings.Contains(after, "Skipped checks") || !strings.HasSuffix(after, "\nkafka-lag: interrupted\r\n") || strings.Contains(after, "\x1b") || cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("want the last page in full and exit code 3, got %d and %q", cmd.ProcessState.ExitCode(), after)
	}
}

func TestServeSaysNothingToATerminal(t *testing.T) {
	t.Parallel()
	cmd := person{T: t}.command("serve")
	cmd.Stdin = strings.NewReader("")
	terminal, err := pty.StartWithAttrs(cmd, nil, nil)
	noError(t, err)
	defer terminal.Close()
	if shown := rest(cmd, terminal); shown != "" || !cmd.ProcessState.Success() {
		t.Errorf("got %q", shown)
	}
}

func TestOfflineAsksForAPaste(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	cmd := person{T: t}.command("offline", "TMPDIR="+temporary)
	terminal := onTerminal(t, cmd)
	if prompt, _ := terminal.ReadString('\n'); !strings.Contains(prompt, "Ctrl-D") {
		t.Errorf("got %q", prompt)
	}
	noError(t, cmd.Process.Signal(os.Interrupt))
	shown := rest(cmd, terminal)
	if left, _ := os.ReadDir(temporary); !strings.Contains(shown, "interrupted") || len(left) > 0 {
		t.Errorf("got %q, and %v was left behind", shown, left)
	}
}
