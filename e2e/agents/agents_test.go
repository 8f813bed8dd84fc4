//go:build kafka && slow

package agents

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kafkalag"
	"kafkalag/internal/app/demo"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/tools"
)

const (
	claudeVersion, codexVersion = "2.1.358", "0.177.4"
	// agentsVariable is set inside the network namespace. It says where the agents are.
	agentsVariable = "KAFKA_LAG_TEST_AGENTS"
	// verifyPatience is many times what the fixed service needs to pass.
	verifyPatience = 2 * time.Minute
)

// An agent is a real coding agent.
type agent struct {
	// name is as install takes it, and program a pattern below node_modules.
	name, program string
	modelPath     string
	// addPlugin is its word for installing a plugin.
	addPlugin string
	// prompt gives what makes it work on one prompt, with the model at a URL.
	prompt func(modelURL, prompt string) (args, env []string)
	speak  func(*model) speaker
}

// A speaker is a model as one agent knows it. What its methods return is what the agent sent to the model.
type speaker interface {
	readSkill() string
	define(tool string) string
	call(tool string, args object) string
	// say gives the events of a last answer.
	say(text string) []object
}

// TestRealAgents runs itself again in a network namespace that has only loopback, so that no agent can reach its maker.
func TestRealAgents(t *testing.T) {
	if os.Getenv(agentsVariable) == "" {
		runIsolated(t)
		return
	}
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 || interfaces[0].Flags&net.FlagLoopback == 0 {
		t.Fatalf("the agents run only where there is nothing but loopback; here there is %v, %v", interfaces, err)
	}
	repository := serveRepository(t)
	for _, a := range []agent{claudeCode, codex} {
		t.Run(a.name+"/install", func(t *testing.T) {
			t.Parallel()
			u := newUser(t, a)
			ok(t, run(u.command(binary, "install", a.name, "--bootstrap-server", u.broker)))
			u.askForTheFix()
		})
		t.Run(a.name+"/plugin", func(t *testing.T) {
			t.Parallel()
			u := newUser(t, a)
			clusters := filepath.Join(u.home, ".config", "kafka-lag", "clusters")
			ok(t, os.MkdirAll(clusters, 0o700))
			ok(t, os.WriteFile(filepath.Join(clusters, "demo.properties"), []byte("bootstrap.servers="+u.broker), 0o600))
			ok(t, run(u.command(u.program, "plugin", "marketplace", "add", repository)))
			ok(t, run(u.command(u.program, "plugin", a.addPlugin, "kafka-lag@kafka-lag")))
			u.askForTheFix()
		})
	}
}

// runIsolated also gives the test its own processes, so that none outlives it.
func runIsolated(t *testing.T) {
	agents, err := kafkatest.Cached("agents-"+claudeVersion+"-"+codexVersion, func(dir string) error {
		return run(exec.Command("npm", "install", "--ignore-scripts", "--no-audit", "--prefix", dir,
			"@anthropic-ai/claude-code@"+claudeVersion, "@openai/codex@"+codexVersion))
	})
	ok(t, err)
	isolated := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc",
		"sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.run=^TestRealAgents$", "-test.v", "-test.timeout=8m", "-test.parallel=4")
	isolated.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), distVariable + "=" + dist, agentsVariable + "=" + agents}
	isolated.Stdout, isolated.Stderr = t.Output(), t.Output()
	ok(t, isolated.Run())
}

// serveRepository gives a git URL with the files of the checkout as they are now. Neither agent takes a file:// URL.
func serveRepository(t *testing.T) string {
	root := t.TempDir()
	source, err := filepath.Abs(checkout)
	ok(t, err)
	runIn(t, root, "git", "init", "--quiet", "--bare", "kafka-lag.git")
	git := []string{"--git-dir", filepath.Join(root, "kafka-lag.git"), "--work-tree", source, "-c", "user.name=test", "-c", "user.email=test@localhost"}
	runIn(t, root, "git", append(git, "add", "--all")...)
	runIn(t, root, "git", append(git, "commit", "--quiet", "--message", "The checkout")...)
	program, err := exec.LookPath("git")
	ok(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(backend)
	t.Cleanup(server.Close)
	return server.URL + "/kafka-lag.git"
}

// A user has an empty home, an agent, kafka-lag on the PATH, and a project whose service is in the demo's storm.
type user struct {
	*testing.T
	agent                          agent
	program, home, project, broker string
}

func newUser(t *testing.T, a agent) user {
	programs, _ := filepath.Glob(filepath.Join(os.Getenv(agentsVariable), "node_modules", a.program))
	if len(programs) == 0 {
		t.Fatalf("npm installed no %s", a.program)
	}
	incident, err := demo.Start(t.Context())
	ok(t, err)
	t.Cleanup(incident.Close)
	config := incident.Configure(tools.Config{})
	return user{t, a, programs[0], t.TempDir(), config.Workspace[0], config.Cluster.BootstrapServers}
}

func (u user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), program, args...)
	cmd.Dir, cmd.Env = u.project, []string{"HOME=" + u.home, "PATH=" + filepath.Dir(binary) + ":/usr/bin:/bin"}
	cmd.WaitDelay = time.Second // what an agent started may hold its output open
	return cmd
}

func (u user) askForTheFix() {
	m := newModel(u.T, u.agent.modelPath)
	args, env := u.agent.prompt(m.url, "order_processing_group is 50,000 behind; fix it.")
	cmd := u.command(u.program, args...)
	cmd.Env = append(cmd.Env, env...)
	go func() {
		output, _ := cmd.CombinedOutput()
		m.ended <- string(output)
	}()
	m.await()
	model := u.agent.speak(m)
	u.followTheSkill(model)
	const lastWords = "The storm is over."
	m.replies <- model.say(lastWords)
	u.expect("the agent's output", <-m.ended, lastWords)
}

func (u user) followTheSkill(model speaker) {
	const group = "order_processing_group"
	_, procedure, _ := strings.Cut(kafkalag.Skill, "\n# ")
	u.expect("the skill", model.readSkill(), strings.TrimSpace(procedure))
	u.expect("the definition", model.define("diagnose_group"), "Call this first")
	u.expect("the diagnosis", model.call("diagnose_group", object{"group": group}), `"code":"rebalance-storm"`)

	model.define("tune_consumer")
	tuning := model.call("tune_consumer", object{"group": group, "config_path": "consumer.properties"})
	u.expect("the tuning", tuning, `-max.poll.records=1000\n+max.poll.records=`)
	var tuned struct{ Diff string }
	_, fields, _ := strings.Cut(tuning, "{") // an agent may put words of its own around a result
	ok(u.T, json.NewDecoder(strings.NewReader("{"+fields)).Decode(&tuned))

	model.define("verify_fix")
	u.expect("the first verification", model.call("verify_fix", object{"group": group, "window_seconds": 0}), `"passed":false`)
	apply := u.command("git", "apply", "--unidiff-zero")
	apply.Stdin = strings.NewReader(tuned.Diff)
	ok(u.T, run(apply))
	var verified string
	for began := time.Now(); !strings.Contains(verified, `"passed":true`) && time.Since(began) < verifyPatience; {
		verified = model.call("verify_fix", object{"group": group, "window_seconds": 5})
	}
	u.expect("the last verification", verified, `"passed":true`)
}

func (u user) expect(what, got, want string) {
	u.Helper()
	if !strings.Contains(got, want) {
		u.Fatalf("%s lacks %.200q: %.3000s", what, want, cmp.Or(got, "it is empty"))
	}
}
