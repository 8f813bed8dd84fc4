package demo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"kafkalag/internal/app"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// verifyTries leaves room for a slow machine, on which the first check after the deploy may come too early.
const verifyTries = 4

// Tell runs the whole story through the tools: diagnose, tune, deploy, verify. It shows their answers as the commands do.
func Tell(ctx context.Context, stdout, stderr io.Writer) error {
	incident, err := Start(ctx)
	if err != nil {
		return err
	}
	defer incident.Close()
	a, subject := app.New(incident.Configure(app.Config{NoSampling: true})), app.GroupArg{Group: group}
	n := narrator{ctx, terminal.New(stdout), terminal.New(stderr)}

	n.Say("An embedded cluster is up, with a simulated service that has fallen behind. It has no __consumer_offsets topic to read the past from, so kafka-lag watches the group live.")
	n.Step("1. What is wrong?", "kafka-lag diagnose "+group)
	if _, err := show(n, a.Diagnose, app.DiagnoseArgs{GroupArg: subject}); err != nil {
		return err
	}
	n.Say("")
	n.Say("Meanwhile the service has thrown CommitFailedException %s.", words.Count(incident.service.failedCommits.Load(), "time"))

	n.Step("2. Does it pass as it is?", "kafka-lag verify "+group+" --window-seconds 0")
	if _, err := show(n, a.Verify, app.VerifyArgs{GroupArg: subject, WindowArg: app.WindowArg{WindowSeconds: new(0)}}); err != nil {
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

	title := "4. A person applies the diff and redeploys. Did it work?"
	for range verifyTries {
		n.Step(title, "kafka-lag verify "+group)
		verified, err := show(n, a.Verify, app.VerifyArgs{GroupArg: subject})
		if err != nil {
			return err
		}
		if verified.Passed {
			n.Say("")
			n.Say("To let your own agent try this cluster, register: kafka-lag serve --demo")
			return nil
		}
		title = "And now?"
	}
	return errors.New("the fix did not pass verification")
}

// A narrator shows results, and the progress of a watch on a screen of its own.
type narrator struct {
	ctx context.Context
	*terminal.Screen
	progress *terminal.Screen
}

func show[A any, R app.Result](n narrator, job func(app.Call, A) (R, error), args A) (R, error) {
	ctx, cancel := context.WithTimeout(n.ctx, app.Deadline)
	defer cancel()
	progress, wipe := n.progress.Progress()
	result, err := job(app.Call{Context: ctx, Audience: ref.Person, Progress: progress}, args)
	if wipe(); err != nil {
		return result, err
	}
	return result, n.Show(result)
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
	for in.service.deploys.Load() == deploys && ctx.Err() == nil {
		pause(ctx, deployInterval)
	}
	return ctx.Err()
}
