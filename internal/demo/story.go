package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"kafkalag/diagnose"
	"kafkalag/diagnose/tuning"
	"kafkalag/internal/words"
	"kafkalag/tools"
)

// verifyTries leaves room for a slow machine, on which the first look after the deploy may come too early.
const verifyTries = 4

// Tell runs the whole story through the tools: diagnose, tune, deploy, verify. All that it prints of them is their answer.
func Tell(ctx context.Context, out io.Writer) error {
	incident, err := Start(ctx)
	if err != nil {
		return err
	}
	defer incident.Close()
	a, err := newAgent(ctx, incident.Configure(tools.Config{}), out)
	if err != nil {
		return err
	}
	defer a.mcp.Close()

	fmt.Fprintln(out, "An embedded cluster is up, with a simulated service that has fallen behind.")
	fmt.Fprintln(out, "It has no offsets log to read the past from, so the tools watch it live.")
	a.heading("1. What is wrong?")
	if err := a.diagnose(ctx); err != nil {
		return err
	}
	a.say("", "Meanwhile the service has thrown CommitFailedException %s.", words.Count(incident.service.failedCommits.Load(), "time"))

	a.heading("2. Does it pass as it is?")
	if _, err := a.verify(ctx, map[string]any{"group": group, "window_seconds": 0}); err != nil {
		return err
	}

	a.heading("3. Which settings cure it?")
	diff, err := a.tune(ctx)
	if err != nil {
		return err
	}

	a.heading("4. A person applies the diff and redeploys. Did it work?")
	if err := incident.deploy(ctx, diff); err != nil {
		return err
	}
	for range verifyTries {
		if passed, err := a.verify(ctx, map[string]any{"group": group}); err != nil {
			return err
		} else if passed {
			a.heading("To let your own agent try this cluster, register: kafka-lag serve --demo")
			return nil
		}
	}
	return errors.New("the fix did not pass verify_fix")
}

func (a *agent) diagnose(ctx context.Context) error {
	var result struct {
		Summary  string
		Findings []diagnose.Finding
	}
	if err := a.call(ctx, "diagnose_group", map[string]any{"group": group}, &result); err != nil {
		return err
	}
	a.say("", "%s", result.Summary)
	for _, finding := range result.Findings {
		fmt.Fprintf(a.out, "\n   %s (%s, %s)\n", finding.Code, finding.Severity, finding.Confidence)
		for _, evidence := range finding.Evidence {
			a.say("- ", "%s", evidence)
		}
	}
	fmt.Fprintln(a.out)
	return nil
}

func (a *agent) verify(ctx context.Context, args map[string]any) (bool, error) {
	var result struct {
		Passed bool
		Checks []diagnose.Check
	}
	if err := a.call(ctx, "verify_fix", args, &result); err != nil {
		return false, err
	}
	a.say("", "passed: %t", result.Passed)
	for _, check := range result.Checks {
		mark := "[no]  "
		if check.Passed {
			mark = "[yes] "
		}
		a.say(mark, "%s: %s", check.Name, check.Detail)
	}
	return result.Passed, nil
}

func (a *agent) tune(ctx context.Context) (string, error) {
	var result struct {
		tuning.Plan
		Summary, Diff string
	}
	if err := a.call(ctx, "tune_consumer", map[string]any{"group": group, "config_path": configName}, &result); err != nil {
		return "", err
	}
	if result.Diff == "" {
		return "", fmt.Errorf("tune_consumer gave no diff: %s", result.Summary)
	}
	a.say("", "%s ms a record. %s", words.Number(result.MsPerRecord), result.Basis)
	for _, s := range result.Settings {
		a.say("- ", "%s: %s", s.Key, s.Reason)
	}
	fmt.Fprintf(a.out, "\n%s", result.Diff)
	return result.Diff, nil
}

// deploy applies the diff to the service's config file, and waits until the service runs on it.
func (in *Incident) deploy(ctx context.Context, diff string) error {
	files, _, err := gitdiff.Parse(strings.NewReader(diff))
	if err != nil {
		return err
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
