package terminal

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"kafkalag/diagnose"
	"kafkalag/internal/app"
)

var noon = time.Date(2026, 3, 7, 12, 0, 0, 0, time.UTC)

// replayRounds shows a round each second. An error among them is one that failed.
func replayRounds(t *testing.T, w *Watch, rounds ...any) {
	for i, round := range rounds {
		result, _ := round.(app.Result)
		failure, _ := round.(error)
		ok(t, w.Show(noon.Add(time.Duration(i)*time.Second), result, failure))
	}
}

func TestAPipeGetsALineForEachChange(t *testing.T) {
	verified := func(summary string, stable bool) *app.Verification {
		return &app.Verification{Summary: summary, Checks: []diagnose.Check{{Passed: stable}, {Passed: true}}}
	}
	lost := errors.New("no\nanswer\x1b[2J")
	rounds := []any{verified("For 2 s.", false), verified("For 4 s.", false), lost, lost, verified("For 10 s.", false), verified("Passed.", true)}
	var out, errs strings.Builder
	replayRounds(t, New(&out).Watch(New(&errs), false), rounds...)
	want := "2026-03-07T12:00:00Z For 2 s.\n2026-03-07T12:00:02Z Failed: no answer\\x1b[2J\n2026-03-07T12:00:04Z For 10 s.\n2026-03-07T12:00:05Z Passed.\n"
	if out.String() != want || errs.Len() > 0 {
		t.Errorf("got %q and %q", out.String(), errs.String())
	}
	out.Reset()
	replayRounds(t, New(&out).Watch(New(&errs), true), rounds...)
	if strings.Count(out.String(), "\n") != 3 || strings.Count(out.String(), `{"summary"`) != 3 || strings.Count(errs.String(), "kafka-lag: no") != 1 {
		t.Errorf("only results belong among the JSON: %q and %q", out.String(), errs.String())
	}
}

func TestAFailedRoundIsDrawnAboveTheLastAnswerWithinTheTerminal(t *testing.T) {
	const columns, height = 40, 7
	var out strings.Builder
	screen := &Screen{out: &out, width: narrowest, isTerminal: true, size: func() (int, int) { return columns, height }}
	answer := &app.Verification{Group: "evil\x1b[2J", Checks: make([]diagnose.Check, 9), Warnings: []string{strings.Repeat("long ", 30)}}
	answer.Checks[0].Detail = strings.Repeat("wide ", 7)
	replayRounds(t, screen.Watch(screen, false), answer, errors.New("no answer"))
	frame := out.String()[strings.LastIndex(out.String(), ansi.CursorHomePosition):]
	lines := strings.Split(ansi.Strip(frame), "\n")
	if len(lines) != height || !strings.Contains(lines[0], "As of 12:00:00") || !strings.Contains(lines[1], "no answer") || lines[3] != `NOT PASSED evil\x1b[2J` {
		t.Errorf("got %q", lines)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) > columns {
			t.Errorf("this would wrap: %q", line)
		}
	}
}
