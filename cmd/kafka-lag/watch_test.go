package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/app"
)

func TestAWatchEndsWithTheVerdictOfItsLastWholeRound(t *testing.T) {
	young, stuck, passed := &app.Verification{WaitSeconds: 30}, &app.Verification{}, &app.Verification{Passed: true}
	for name, c := range map[string]struct {
		// rounds has nil for one that fails. The timeout ends during the round after them.
		rounds []app.Result
		shown  int
		want   error
	}{
		"it passes after a failure":     {[]app.Result{nil, stuck, young, passed, stuck}, 4, nil},
		"it is still too young":         {[]app.Result{stuck, young}, 2, exitWarning},
		"it is stuck":                   {[]app.Result{young, stuck}, 2, exitCritical},
		"the cluster was lost":          {[]app.Result{young, nil}, 2, exitFailure},
		"no round ended":                {nil, 0, exitFailure},
		"a good diagnosis does not end": {[]app.Result{&app.Diagnosis{Status: "OK"}, &app.Diagnosis{Status: "WARN"}}, 2, exitWarning},
	} {
		ctx, timeout := context.WithCancel(t.Context())
		shown := 0
		round := func() (app.Result, error) {
			if shown == len(c.rounds) {
				timeout()
			} else if c.rounds[shown] != nil {
				return c.rounds[shown], nil
			}
			return nil, errors.New("no answer")
		}
		verdict, err := repeat(ctx, 0, round, func(time.Time, app.Result, error) error { shown++; return nil })
		if timeout(); !errors.Is(verdict, c.want) || err != nil || shown != c.shown {
			t.Errorf("%s: got %v and %v after %d rounds", name, verdict, err, shown)
		}
	}
}

func TestAWatchRefusesWhatNoRoundWouldMend(t *testing.T) {
	t.Parallel()
	p := person{T: t, broker: "127.0.0.1:1", folder: t.TempDir()}
	for line, want := range map[string]string{
		"verify g --timeout 1m":                "--timeout needs --watch",
		"verify g --watch --timeout -1s":       "must not be negative",
		"verify g --watch --window-seconds 5":  "--window-seconds is for a single answer",
		"diagnose g --watch --at 5m":           "--at is for a single answer",
		"diagnose g --watch --report r.html":   "--report is for a single answer",
		"diagnose g gone.log --watch":          `cannot read "gone.log"`,
		"verify g --watch --bootstrap-server=": "no broker is set",
		"verify g --watch --offline":           "--offline",
		"offline g --watch":                    "unknown flag",
	} {
		p.expect(line, 3, "^stderr:\n.*"+want)
	}
}

func TestAPipedWatchOutlastsAFailure(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	cmd := p.command("diagnose late --watch")
	stdout, err := cmd.StdoutPipe()
	noError(t, err)
	noError(t, cmd.Start())
	lines := bufio.NewReader(stdout)
	if line, _ := lines.ReadString('\n'); !strings.Contains(line, `Z Failed: there is no group "late"`) {
		t.Errorf("got %q", line)
	}
	p.commit("late", 500)
	if line, _ := lines.ReadString('\n'); !strings.Contains(line, `Z Group "late" is `) || !strings.Contains(line, "commit-past-end") {
		t.Errorf("got %q", line)
	}
	noError(t, cmd.Process.Kill())
	_, _ = io.Copy(io.Discard, lines)
	_ = cmd.Wait()
}
