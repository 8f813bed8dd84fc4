//go:build kafka && slow && linux

package actions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/recording"
)

// An engineer does what each answer says first, and nothing else.
type engineer struct {
	t     *testing.T
	agent *mcptest.Agent
	// services are those of the scene, and at is the one that is being diagnosed.
	services []*service
	at       *service
	// dumps is true where each diagnosis comes with a thread dump and a scrape.
	dumps bool
	// taken counts the diagnoses.
	taken int
}

func newEngineer(t *testing.T, services ...*service) *engineer {
	flags := []string{"--bootstrap-server", services[0].kafka.Plain}
	for _, v := range services {
		flags = append(flags, "--workspace", v.workspace)
	}
	agent := services[0].binary.ServeWith(t, []string{"XDG_CACHE_HOME=" + t.TempDir()}, flags...)
	return &engineer{t: t, agent: agent, services: services, at: services[0]}
}

// An answer adds the fields that only this suite reads.
type answer struct {
	mcptest.Answer
	CallAgainSeconds int `json:"call_again_seconds"`
	Upstream         []struct{ Group string }
	Change           struct{ Effect string }
}

func (e *engineer) call(tool string, args mcptest.Args) answer {
	e.t.Helper()
	a := answer{Answer: e.agent.Call(e.t, tool, args)}
	must(e.t, json.Unmarshal([]byte(a.Text), &a))
	e.t.Logf("%s %s: %s", time.Now().Format(time.TimeOnly), tool, a.Text)
	return a
}

// patience is how long an answer may put the engineer off.
const patience = 150 * time.Second

// wait takes as long as an answer says to.
func (e *engineer) wait(since time.Time, seconds int, a answer) {
	e.t.Helper()
	pause := time.Duration(seconds) * time.Second
	if time.Since(since)+pause > patience {
		e.t.Fatalf("still no answer after %s: %s", patience, a.Summary)
	}
	time.Sleep(pause)
}

// A step is what one diagnosis must say, and what verify_fix must then say of its first action.
type step struct {
	// action begins the first remedy. upstream is the group that the answer points to, and blank where it must point to none.
	cause, action, upstream string
	// effect is blank where the action is no deploy, or may have any.
	effect string
	// spare is true where the step before may have been enough.
	spare bool
}

// diagnose asks until a fault is named, and gives its first remedy.
func (e *engineer) diagnose(want step) rule.Remedy {
	e.t.Helper()
	for began := time.Now(); ; {
		files := []string{}
		if e.dumps {
			files = e.at.evidence()
		}
		a := e.call("diagnose_group", mcptest.Args{"group": e.at.name, "log_paths": files})
		if len(a.Findings) == 0 || a.Findings[0].Severity == "info" {
			e.wait(began, cmp.Or(a.CallAgainSeconds, 15), a)
			continue
		}
		e.record(want, files)
		f, upstream := a.Findings[0], ""
		if len(a.Upstream) > 0 {
			upstream = a.Upstream[0].Group
		}
		if f.Code != want.cause || !strings.HasPrefix(f.Remedies[0].Action, want.action) || upstream != want.upstream {
			e.t.Errorf("want %+v, got %s with upstream %q and %q", want, f.Code, upstream, f.Remedies[0].Action)
		}
		return f.Remedies[0]
	}
}

// verify asks until waiting would not help.
func (e *engineer) verify(v *service, effect string) answer {
	e.t.Helper()
	for began := time.Now(); ; {
		a := e.call("verify_fix", mcptest.Args{"group": v.name})
		final := a.Passed || a.WaitSeconds == 0
		// An early answer may not know the effect, and must not give another.
		if got := a.Change.Effect; effect != "" && got != effect && (final || got != "unknown" && got != "") {
			e.t.Errorf("want the effect %s, got %q: %s", effect, got, a.Summary)
		}
		if final {
			return a
		}
		e.wait(began, a.WaitSeconds, a)
	}
}

// resolve follows the answers until every service of the scene passes, which must take the steps that are given.
func (e *engineer) resolve(steps ...step) {
	e.t.Helper()
	for i, want := range steps {
		if changed := e.follow(e.diagnose(want)); !changed {
			continue
		}
		if !e.verify(e.at, want.effect).Passed {
			continue
		}
		if i+1 < len(steps) && !steps[i+1].spare {
			e.t.Errorf("it passed before the step %+v", steps[i+1])
		}
		for _, v := range e.services {
			if v != e.at && !e.verify(v, "").Passed {
				e.t.Errorf("%s did not recover with %s", v.name, e.at.name)
			}
		}
		return
	}
	e.t.Errorf("%d steps did not fix it", len(steps))
}

// follow reads an action as an agent would, and reports whether it changed anything.
func (e *engineer) follow(r rule.Remedy) (changed bool) {
	e.t.Helper()
	var match []string
	says := func(pattern string) bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(r.Action)
		return match != nil
	}
	switch v := e.at; {
	case says(`^Scale (?:the service|back) to (\d+) consumers?`):
		v.change("Scale the service", settings{concurrency: match[1]})
	case says(`^Raise (spring\.\S+[a-z])(?:[^.]*? to (?:at least )?(\d+))?`):
		v.change("Enlarge the pool", settings{match[1]: cmp.Or(match[2], fmt.Sprint(v.settings()[concurrency]))})
	case says(`^Batch the writes`):
		v.change("Batch the writes", settings{listenerType: "batch"})
	case says(`^Roll back`):
		e.rollBack(r.Command)
	case says(`^Give the call at example\.shop\.Orders\.store .* check the system that it calls`):
		v.postgres.endBlockers(e.t, v.name)
	case says(`^Take a thread dump`):
		e.dumps = true
		return false
	case says(`^Diagnose group "([\w-]+)"`):
		e.turnTo(match[1])
		return false
	default:
		e.t.Fatalf("cannot follow %q", r.Action)
	}
	return true
}

func (e *engineer) turnTo(group string) {
	for _, v := range e.services {
		if v.name == group {
			e.at = v
			return
		}
	}
	e.t.Fatalf("%s has nothing to do with %s", group, e.at.name)
}

// rollBack reverts the first commit that the remedy's command lists.
func (e *engineer) rollBack(command string) {
	log := exec.Command("sh", "-c", command)
	log.Dir = e.at.workspace
	commit := regexp.MustCompile(`\b[0-9a-f]{7,40}\b`).FindString(run(e.t, log))
	if commit == "" {
		e.t.Fatalf("%q lists no commit", command)
	}
	e.at.git("revert", "--no-edit", commit)
	e.at.deploy()
}

// record keeps what a diagnosis saw in the user's cache folder, and with -record where it is replayed.
func (e *engineer) record(want step, files []string) {
	e.taken++
	name := fmt.Sprint(e.services[0].name, "-", e.taken)
	cache, err := os.UserCacheDir()
	must(e.t, err)
	dir := filepath.Join(cache, "kafka-lag", "actions")
	must(e.t, os.MkdirAll(dir, 0o700))
	capture := exec.Command(string(e.at.binary), "capture", e.at.name, "--bootstrap-server", e.at.kafka.Plain, "--output", "-")
	capture.Env = append(os.Environ(), "XDG_CACHE_HOME="+e.t.TempDir())
	text := run(e.t, capture)
	for _, file := range files {
		more, err := os.ReadFile(file)
		must(e.t, err)
		text += string(more)
	}
	must(e.t, os.WriteFile(filepath.Join(dir, name+".txt"), []byte(text), 0o600))
	if !*record || want.cause == "input-stopped" { // what matters there is the other groups, which a capture lacks
		return
	}
	evidence, err := offline.Read(e.t.Context(), e.at.name, offline.Input{Name: name, Reader: strings.NewReader(text)})
	must(e.t, err)
	seen, err := evidence.Observations(e.t.Context())
	must(e.t, err)
	truth := recording.Truth{Cause: want.cause, FirstAction: want.action}
	r := recording.Recording{Kafka: e.at.kafka.Version, FullRights: true, Truth: truth, Observation: seen[0]}
	must(e.t, r.Save(filepath.Join("..", "..", "diagnose", "testdata", "actions", name+".json.gz")))
}
