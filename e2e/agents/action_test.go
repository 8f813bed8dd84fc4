//go:build kafka

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

// reviewStep gives the script of the action's last step.
func reviewStep(t *testing.T) string {
	var action struct {
		Runs struct{ Steps []struct{ ID, Run string } }
	}
	ok(t, yaml.Load([]byte(read(t, checkout, "action.yml")), &action))
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("the runner would paste text into the script of %s", step.ID)
		}
	}
	return action.Runs.Steps[len(action.Runs.Steps)-1].Run
}

func TestTheActionReviewsARepository(t *testing.T) {
	const oddName = "-a $(touch ran) *.properties"
	script, repository, temp := reviewStep(t), t.TempDir(), t.TempDir()
	ok(t, os.Symlink(filepath.Dir(binary), filepath.Join(temp, "kafka-lag")))
	for name, settings := range map[string]string{
		"fine.properties":   "group.id=fine\nmax.poll.records=100\n",
		oddName:             "group.id=slow\nmax.poll.records=90000\n",
		"broken.properties": "group.id=broken\nsession.timeout.ms=10000\nheartbeat.interval.ms=20000\n",
	} {
		ok(t, os.WriteFile(filepath.Join(repository, name), []byte(settings), 0o600))
	}
	for _, c := range []struct {
		paths, failOn string
		exit          int
		output, shown string
	}{
		{"fine.properties", "warning", 0, "0", ""},
		{"fine.properties\n" + oddName + "\n", "warning", 1, "1", "poll-interval-risk"},
		{oddName, "critical", 0, "1", "poll-interval-risk"},
		{"", "critical", 2, "2", "does-not-start"},
		{"missing.properties", "critical", 3, "3", ""},
	} {
		output, sarif := filepath.Join(t.TempDir(), "output"), filepath.Join(t.TempDir(), "the findings.sarif")
		step := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
		step.Dir, step.Env = repository, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + temp, "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + output,
			"REVIEW_PATHS=" + c.paths, "FAIL_ON=" + c.failOn, "SARIF_FILE=" + sarif,
		}
		log, _ := step.CombinedOutput()
		fenced := regexp.MustCompile(`(?s)^::stop-commands::(\w{32})\n.*` + c.shown + `.*\n::(\w{32})::\n$`).FindStringSubmatch(string(log))
		if fenced == nil || fenced[1] != fenced[2] || step.ProcessState.ExitCode() != c.exit ||
			read(t, output) != "exit-code="+c.output+"\n" || !strings.Contains(read(t, sarif), c.shown) {
			t.Errorf("%+v: exit code %d, %s\n%s", c, step.ProcessState.ExitCode(), read(t, output), log)
		}
	}
	if _, err := os.Stat(filepath.Join(repository, "ran")); err == nil {
		t.Error("a path was run as a command")
	}
}
