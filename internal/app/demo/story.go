package demo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalag/internal/app"
	"kafkalag/internal/observation"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/text/ref"
)

const (
	// verifyInterval is how often the fix is checked, and verifyPatience for how long, with room for a slow machine.
	verifyInterval, verifyPatience = time.Second, 2 * time.Minute
)

// Tell runs the whole story through the tools: diagnose, tune, deploy, verify. It shows their answers as the commands do.
func Tell(ctx context.Context, stdout, stderr io.Writer) error {
	incident, err := Start(ctx)
	if err != nil {
		return err
	}
	defer incident.Close()
	a, subject := app.New(incident.Configure(app.Config{NoSampling: true})), app.GroupArg{Group: group}
	n := narrator{ctx, terminal.New(stdout), terminal.New(stderr)}

	n.Say("An embedded cluster is up, with a simulated service that has fallen behind. " +
		"kafka-lag reads what happened from __consumer_offsets.")
	if err := incident.awaitMembers(ctx); err != nil {
		return err
	}
	atOnce := app.WindowArg{WindowSeconds: new(0)}
	n.Step("1. What is wrong?", "kafka-lag diagnose "+group+" --window-seconds 0")
	if _, err := show(n, a.Diagnose, app.DiagnoseArgs{GroupArg: subject, WindowArg: atOnce}); err != nil {
		return err
	}

	n.Step("2. Does it pass as it is?", "kafka-lag verify "+group+" --window-seconds 0")
	if _, err := show(n, a.Verify, app.VerifyArgs{GroupArg: subject, WindowArg: atOnce}); err != nil {
		return err
	}

	n.Step("3. Which settings fix it?", "kafka-lag tune "+group+" --config-path "+configName)
	tuned, err := show(n, a.Tune, app.TuneArgs{Group: group, ConfigPath: configName})
	if err != nil {
		return err
	}
	if err := incident.deploy(ctx, tuned.Diff); err != nil {
		return err
	}

	n.Step("4. A person applies the diff and redeploys. Did it work?", "kafka-lag verify "+group+" --watch")
	verified, err := awaitPass(ctx, a, app.VerifyArgs{GroupArg: subject, WindowArg: atOnce})
	if err != nil {
		return err
	}
	if err := n.Show(verified); err != nil {
		return err
	}
	if !verified.Passed {
		return errors.New("the fix did not pass verification")
	}
	n.Say("")
	n.Say("To try this cluster yourself, or with your agent: kafka-lag serve --demo")
	return nil
}

// awaitPass gives the first verification that passes, or the last one.
func awaitPass(ctx context.Context, a *app.App, args app.VerifyArgs) (verified *app.Verification, err error) {
	began := time.Now()
	ended := until(ctx, verifyInterval, func() bool {
		verified, err = call(ctx, nil, a.Verify, args)
		return err != nil || verified.Passed || time.Since(began) > verifyPatience
	})
	return verified, cmp.Or(ended, err)
}

// until fails only if ctx ends first.
func until(ctx context.Context, interval time.Duration, done func() bool) error {
	for !done() {
		if !pause(ctx, interval) {
			return ctx.Err()
		}
	}
	return nil
}

// A narrator shows results, and the progress of a watch on a screen of its own.
type narrator struct {
	ctx context.Context
	*terminal.Screen
	progress *terminal.Screen
}

func call[A, R any](ctx context.Context, progress func(done, total time.Duration), job func(app.Call, A) (R, error), args A) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, app.Deadline)
	defer cancel()
	return job(app.Call{Context: ctx, Audience: ref.Person, Progress: progress}, args)
}

func show[A any, R app.Result](n narrator, job func(app.Call, A) (R, error), args A) (R, error) {
	progress, wipe := n.progress.Progress()
	result, err := call(n.ctx, progress, job, args)
	if wipe(); err != nil {
		return result, err
	}
	return result, n.Show(result)
}

// awaitMembers returns once all have joined.
func (in *Incident) awaitMembers(ctx context.Context) error {
	_, err := in.kafka.WaitGroupInfo(ctx, group, func(g *kfake.GroupInfo) bool {
		return g.State == observation.Stable && len(g.Members) == consumers
	})
	return err
}

// deploy applies the diff to the service's config file, and waits until the service runs on it.
func (in *Incident) deploy(ctx context.Context, diff string) error {
	files, _, err := gitdiff.Parse(strings.NewReader(diff))
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return errors.New("tuning gave no diff")
	}
	var patched bytes.Buffer
	if err := gitdiff.Apply(&patched, bytes.NewReader(brokenConfig), files[0]); err != nil {
		return err
	}
	deploys := in.service.deploys.Load()
	if err := os.WriteFile(in.configPath(), patched.Bytes(), 0o600); err != nil {
		return err
	}
	return until(ctx, deployInterval, func() bool { return in.service.deploys.Load() != deploys })
}
