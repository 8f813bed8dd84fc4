//go:build kafka && slow

// Package remember asks twice about real groups with Describe alone, from separate processes, and then reads their histories.
// It takes 8 minutes:
//
//	go test -tags kafka,slow ./e2e/remember -count=1 -timeout 20m -v [-pages FOLDER]
package remember

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/app"
	"kafkalag/internal/list"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/testkit/stage"
)

var pages = flag.String("pages", "", "a folder in which to leave the post-mortem pages")

const ms, sec, pollInterval = time.Millisecond, time.Second, 300 * time.Second

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "50") // the cases mostly wait
	os.Exit(m.Run())
}

// A user has one group and a cache folder.
type user struct {
	*testing.T
	*stage.Run
	binary mcptest.Binary
	// describer and admin are the flags that connect with Describe alone, and with every right.
	describer, admin []string
	cache            string
}

// group has two Java consumers that could each take all of its 10 records a second.
func group(change func(*scenario.Scenario)) scenario.Scenario {
	s := scenario.Scenario{
		Topics: []scenario.Topic{{Name: "orders", Partitions: 4, Producer: scenario.Producer{Rate: 10}}},
		Group:  scenario.Defaults(scenario.Eager, 2),
		Client: scenario.Client{Library: scenario.Java, AutoCommit: true, CommitInterval: 2 * sec, MaxPollRecords: 5, FetchRecords: 1000},
		Work:   scenario.Work{PerRecord: 20 * ms},
	}
	change(&s)
	return s
}

func hang(member int) func(*scenario.Scenario) {
	return func(s *scenario.Scenario) { s.Work.Hang = &scenario.Hang{At: 20 * sec, Member: member, Polls: true} }
}

func twice(status rule.Status, code string) func(user) {
	return func(u user) { u.twoRuns(status, code) }
}

var cases = map[string]struct {
	scenario.Scenario
	ask func(user)
}{
	"healthy":     {group(func(*scenario.Scenario) {}), twice(rule.StatusOK, "")},
	"stalled":     {group(hang(scenario.Everyone)), twice(rule.StatusStop, "group-stalled")},
	"one-stalled": {group(hang(0)), twice(rule.StatusError, "member-stalled")},
	"deployed": {group(func(s *scenario.Scenario) {
		s.Operators.Deploy = &scenario.Deploy{At: 200 * sec, Step: 10 * sec, Down: 2 * sec}
	}), twice(rule.StatusUnknown, "")},
	// Each life is longer than a run, and shorter than the time between two.
	"restarting-kip-848": {group(func(s *scenario.Scenario) {
		s.Group = scenario.Defaults(scenario.KIP848, 1)
		s.Operators.Kills, s.Operators.Restart.Delay = &scenario.Kills{From: 40 * sec, After: 70 * sec, Leaves: true}, sec
	}), twice("", "rebalance-storm")},
	"restarting-and-stuck": {group(func(s *scenario.Scenario) {
		s.Group.Members, s.Work.Latency = 1, &scenario.Latency{At: 15 * sec, Member: scenario.Everyone, Factor: 10_000}
		s.Operators.Kills, s.Operators.Restart.Delay = &scenario.Kills{From: 40 * sec, After: 160 * sec, Leaves: true}, sec
	}), twice(rule.StatusStop, "rebalance-storm")},
	"saturated": {group(func(s *scenario.Scenario) {
		s.Topics[0].Partitions, s.Topics[0].Producer.Rate, s.Work = 8, 24, scenario.Work{PerRecord: 100 * ms, SinkRate: 12}
		s.Operators.Scales = []scenario.Scale{{At: 130 * sec, Members: 4}}
	}), user.restartedServer},
	"two-episodes": {group(func(s *scenario.Scenario) {
		s.Topics[0].Producer.Steps = []scenario.Step{{At: 230 * sec, Factor: 5}, {At: 350 * sec, Factor: 1}}
		s.Work.PerRecord = 70 * ms
		s.Operators.Scales = []scenario.Scale{{At: 40 * sec, Members: 0}, {At: 150 * sec, Members: 2}, {At: 345 * sec, Members: 4}}
		s.Operators.Deploy = &scenario.Deploy{At: 415 * sec, Step: 2 * sec, Down: sec}
	}), user.postMortem},
}

func TestOnRealKafka(t *testing.T) {
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	release, err := kafkatest.Fetch(kafkatest.Version(), t.TempDir())
	must(t, err)
	const properties = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=%s\nsasl.password=%s"
	broker, config := stage.NewBroker(t, release), filepath.Join(t.TempDir(), "client.properties")
	must(t, os.WriteFile(config, fmt.Appendf(nil, properties, kafkatest.Describer, kafkatest.Password), 0o600))
	cache := t.TempDir() // which all share, as one user's runs do
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.Kind = name
			c.ask(user{
				T: t, Run: broker.Start(t, c.Scenario), binary: binary, cache: cache,
				describer: []string{"--bootstrap-server", broker.SASL, "--command-config", config},
				admin:     []string{"--bootstrap-server", broker.Plain},
			})
		})
	}
}

// command runs one on the group, and reads its result.
func (u user) command(result any, as []string, line string) {
	words := strings.Fields(line)
	cmd := exec.CommandContext(u.Context(), string(u.binary), slices.Concat(words[:1], []string{u.Kind, "--json"}, words[1:], as)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), mcptest.Cache+"="+u.cache), os.Stderr
	out, _ := cmd.Output() // the exit code is the group's status
	u.Logf("at %.0f s, %s: %s", time.Since(u.Zero).Seconds(), line, out)
	must(u.T, json.Unmarshal(out, result))
}

func (u user) diagnose(as []string, flags string) (status rule.Status, code string) {
	var d struct {
		Status   rule.Status
		Findings []struct{ Code, Severity string }
	}
	if u.command(&d, as, "diagnose "+flags); len(d.Findings) > 0 && d.Findings[0].Severity != "info" {
		code = d.Findings[0].Code
	}
	return d.Status, code
}

// twoRuns takes any status where none is given.
func (u user) twoRuns(wantStatus rule.Status, wantCode string) {
	u.Await(35 * sec)
	// The epoch of a KIP-848 group shows that no member has left yet.
	if status, _ := u.diagnose(u.describer, ""); status != rule.StatusUnknown && u.Group.Protocol != scenario.KIP848 {
		u.Errorf("one run should settle nothing, and gave %s", status)
	}
	u.Await(time.Since(u.Zero) + pollInterval)
	if status, code := u.diagnose(u.describer, ""); status != cmp.Or(wantStatus, status) || code != wantCode {
		u.Errorf("the second run gave %s %s", status, code)
	}
	if status, _ := u.diagnose(u.describer, "--no-sampling --window-seconds 2"); status != rule.StatusUnknown {
		u.Errorf("without the samples it gave %s", status)
	}
}

// restartedServer kills each server.
func (u user) restartedServer() {
	serve := func(name, cache, want string, at ...time.Duration) {
		u.T.Run(name, func(t *testing.T) {
			u.Await(at[0])
			agent := u.binary.ServeWith(t, []string{mcptest.Cache + "=" + cache}, u.describer...)
			var answer mcptest.Answer
			for _, age := range at {
				u.Await(age)
				answer = agent.Call(t, "diagnose_group", mcptest.Args{"group": u.Kind})
			}
			if t.Log(answer.Text); !slices.Contains(answer.Codes(), want) {
				t.Errorf("want %s", want)
			}
		})
	}
	serve("the first server", u.cache, "sink-saturated", 40*sec, 240*sec)
	serve("its successor", u.cache, "sink-saturated", 300*sec)
	serve("one without its samples", u.TempDir(), "too-few-consumers", 0)
	before := u.Zero.Add(125 * sec).UTC().Format(time.RFC3339)
	if _, code := u.diagnose(u.describer, "--at "+before); code != "too-few-consumers" {
		u.Errorf("before the step, by the first server's samples, it gave %s", code)
	}
}

// postMortem asks after the recovery, from the offsets log and from the samples of a server that has since been killed.
func (u user) postMortem() {
	u.T.Run("a server samples it", func(t *testing.T) {
		u.Await(15 * sec)
		agent := u.binary.ServeWith(t, []string{mcptest.Cache + "=" + u.cache}, u.describer...)
		agent.Call(t, "describe_group", mcptest.Args{"group": u.Kind})
		u.Await(435 * sec)
	})
	for view, as := range map[string][]string{"offsets-log": u.admin, "samples": u.describer} {
		var h app.History
		u.command(&h, as, "history --window-seconds 0 --report "+filepath.Join(cmp.Or(*pages, u.TempDir()), view+".html"))
		causes := list.Map(h.Episodes, func(e app.Episode) string { return e.Cause })
		// With Describe alone, a group that has been empty for under two minutes may be between two rounds of a storm.
		if want := []string{map[string]string{"offsets-log": "no-consumers"}[view], "too-few-consumers"}; !slices.Equal(causes, want) {
			u.Errorf("from %s the causes are %q", view, causes)
			continue
		}
		for i, staged := range []struct{ began, ended time.Duration }{{40 * sec, 210 * sec}, {230 * sec, 400 * sec}} {
			e := h.Episodes[i]
			if !u.near(e.BeganAt, staged.began, 15*sec) || !u.near(e.EndedAt, staged.ended, 25*sec) || len(e.Changes) < 2 {
				u.Errorf("from %s, want %v since %s, and got %+v", view, staged, u.Zero, e)
			}
			if status, code := u.diagnose(as, "--at "+e.DiagnosedAt); status != e.Status || code != e.Cause {
				u.Errorf("from %s, a diagnosis as of then gives %s %s, and the episode %s %s", view, status, code, e.Status, e.Cause)
			}
		}
	}
}

func (u user) near(text string, age, within time.Duration) bool {
	at, err := time.Parse(time.RFC3339, text)
	return err == nil && (at.Sub(u.Zero)-age).Abs() <= within
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
