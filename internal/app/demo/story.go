package demo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"kafkalag/internal/observation"
	"kafkalag/internal/render"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/text/words"
	"kafkalag/tools"
)

// verifyTries leaves room for a slow machine, on which the first look after the deploy may come too early.
const verifyTries = 4

// Tell runs the whole story through the tools: diagnose, tune, deploy, verify. It shows their answers as the commands do.
func Tell(ctx context.Context, stdout, stderr io.Writer) error {
	incident, err := Start(ctx)
	if err != nil {
		return err
	}
	defer incident.Close()
	n := narrator{tools.NewSession(incident.Configure(tools.Config{})), terminal.New(stdout), terminal.New(stderr)}

	n.Say("An embedded cluster is up, with a simulated service that has fallen behind. It has no offsets log to read the past from, so the tools watch it live.")
	n.Step("1. What is wrong?", "kafka-lag diagnose "+group)
	if _, err := n.show(ctx, "diagnose_group", map[string]any{"group": group}); err != nil {
		return err
	}
	n.Say("")
	n.Say("Meanwhile the service has thrown CommitFailedException %s.", words.Count(incident.service.failedCommits.Load(), "time"))

	n.Step("2. Does it pass as it is?", "kafka-lag verify "+group+" --window-seconds 0")
	if _, err := n.show(ctx, "verify_fix", map[string]any{"group": group, "window_seconds": 0}); err != nil {
		return err
	}

	n.Step("3. Which settings cure it?", "kafka-lag tune "+group+" --config-path "+configName)
	tuned, err := n.show(ctx, "tune_consumer", map[string]any{"group": group, "config_path": configName})
	if err != nil {
		return err
	}
	if err := incident.deploy(ctx, tuned.(*render.Tuning).Diff); err != nil {
		return err
	}

	title := "4. A person applies the diff and redeploys. Did it work?"
	for range verifyTries {
		n.Step(title, "kafka-lag verify "+group)
		verified, err := n.show(ctx, "verify_fix", map[string]any{"group": group})
		if err != nil {
			return err
		}
		if verified.(*render.Verification).Passed {
			n.Say("")
			n.Say("To let your own agent try this cluster, register: kafka-lag serve --demo")
			return nil
		}
		title = "And now?"
	}
	return errors.New("the fix did not pass verify_fix")
}

// A narrator shows what the tools answer, and their progress on a screen of its own.
type narrator struct {
	session *tools.Session
	*terminal.Screen
	progress *terminal.Screen
}

func (n narrator) show(ctx context.Context, tool string, args map[string]any) (render.Result, error) {
	progress, wipe := n.progress.Progress()
	answer, err := n.session.Call(ctx, tool, args, progress)
	if wipe(); err != nil {
		return nil, err
	}
	result, err := render.Read(tool, answer.Result, (*observation.Observation)(answer.Observation))
	if err != nil {
		return nil, err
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
		return errors.New("tune_consumer gave no diff")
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
