package install

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafkalag"
	"kafkalag/internal/install/mcpconfig"
	"kafkalag/skill"
)

const (
	program     = "/opt/bin/kafka-lag"
	claudeSkill = ".claude/skills/" + skill.Name + "/SKILL.md"
	sharedSkill = ".agents/skills/" + skill.Name + "/SKILL.md"
)

var broker = Setting{Flag: "--bootstrap-server", Variable: "KAFKA_BOOTSTRAP_SERVERS", Values: []string{"b:9092"}, Typed: true}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A machine is a temporary folder with home/ and project/, outside which no agent's file is looked for.
type machine struct {
	*testing.T
	root string
}

func newMachine(t *testing.T, files map[string]string) machine {
	root, err := filepath.EvalSymlinks(t.TempDir())
	ok(t, err)
	m := machine{t, root}
	for variable, value := range map[string]string{"HOME": m.path("home"), "USERPROFILE": m.path("home"), "APPDATA": m.path("home/.config"), "CODEX_HOME": "", "CLAUDE_CONFIG_DIR": ""} {
		t.Setenv(variable, value)
	}
	ok(t, os.Mkdir(m.path("home"), 0o700))
	ok(t, os.Mkdir(m.path("project"), 0o700))
	t.Chdir(m.path("project"))
	for name, text := range files {
		m.write(name, text)
	}
	return m
}

func (m machine) path(name string) string { return filepath.Join(m.root, name) }

func (m machine) write(name, text string) {
	ok(m.T, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	ok(m.T, os.WriteFile(m.path(name), []byte(text), 0o600))
}

// state maps each file, link and folder to its mode and content.
func (m machine) state() map[string]string {
	state := map[string]string{}
	ok(m.T, fs.WalkDir(os.DirFS(m.root), ".", func(name string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		state[name] = info.Mode().String() + " " + m.text(name)
		return err
	}))
	return state
}

func (m machine) text(name string) string {
	data, _ := os.ReadFile(m.path(name))
	return string(data)
}

func (m machine) expect(want map[string]string) {
	m.Helper()
	if diff := cmp.Diff(want, m.state()); diff != "" {
		m.Error(diff)
	}
}

func (m machine) server(file, name string) mcpconfig.Server {
	m.Helper()
	parsed, err := mcpconfig.Parse(file, m.text(file))
	ok(m.T, err)
	return parsed.Servers[name]
}

func (m machine) apply(plan *Plan, err error) string {
	m.Helper()
	ok(m.T, err)
	var out strings.Builder
	ok(m.T, plan.Apply(&out))
	return out.String()
}

func (m machine) show(plan *Plan, err error) string {
	m.Helper()
	ok(m.T, err)
	var out strings.Builder
	plan.Show(&out)
	return out.String()
}

func (m machine) install(target Target) string { return m.apply(Install(target, []Setting{broker})) }

func user(agent string) Target { return Target{Agent: agent, Name: DefaultName, Program: program} }

func TestEachAgentGetsItsFiles(t *testing.T) {
	for _, c := range []struct {
		agent     string
		isProject bool
		configs   []string
		skill     string
		entry     mcpconfig.Server
		workspace string
	}{
		{"claude-code", false, []string{"home/.claude.json"}, "home/" + claudeSkill, mcpconfig.Server{"type": "stdio"}, ""},
		{"claude-code", true, []string{"project/.mcp.json"}, "project/" + claudeSkill, mcpconfig.Server{"type": "stdio"}, ""},
		{"cursor", false, []string{"home/.cursor/mcp.json"}, "home/" + sharedSkill, mcpconfig.Server{"type": "stdio"}, "${workspaceFolder}"},
		{"cursor", true, []string{"project/.cursor/mcp.json"}, "project/" + sharedSkill, mcpconfig.Server{"type": "stdio"}, "${workspaceFolder}"},
		{"codex", false, []string{"home/.codex/config.toml"}, "home/" + sharedSkill, mcpconfig.Server{"tool_timeout_sec": int64(120)}, ""},
		{"codex", true, []string{"project/.codex/config.toml"}, "project/" + sharedSkill, mcpconfig.Server{"tool_timeout_sec": int64(120)}, "project"},
		{"windsurf", false, []string{"home/.config/devin/mcp_config.json", "home/.codeium/windsurf/mcp_config.json"}, "home/" + sharedSkill, mcpconfig.Server{}, ""},
		{"windsurf", true, []string{"project/.devin/mcp_config.json"}, "project/" + sharedSkill, mcpconfig.Server{}, "project"},
	} {
		t.Run(c.configs[0], func(t *testing.T) {
			m := newMachine(t, nil)
			target, empty := Target{c.agent, DefaultName, c.isProject, program}, m.state()
			if shown := m.show(Install(target, []Setting{broker})); !strings.Contains(shown, `"b:9092"`) || strings.Contains(shown, "…") {
				t.Errorf("the diff must show the whole entry:\n%s", shown)
			}
			m.expect(empty)

			m.install(target)
			args := []any{"serve", "--bootstrap-server", "b:9092"}
			if c.workspace != "" {
				args = append(args, "--workspace", strings.Replace(c.workspace, "project", m.path("project"), 1))
			}
			maps.Copy(c.entry, mcpconfig.Server{"command": program, "args": args})
			for _, file := range c.configs {
				if diff := cmp.Diff(c.entry, m.server(file, DefaultName)); diff != "" {
					t.Error(diff)
				}
			}
			if m.text(c.skill) != kafkalag.Skill {
				t.Error("the skill is missing")
			}
			installed := m.state()
			if out := m.install(target); !strings.HasPrefix(out, "Nothing to change.") {
				t.Error(out)
			}
			m.show(Uninstall(target))
			m.expect(installed)

			for range 2 {
				m.apply(Uninstall(target))
				m.expect(empty)
			}
		})
	}
}

func TestUninstallGivesBackTheOriginalBytes(t *testing.T) {
	large := `{"history": [` + strings.Repeat("\n  \""+strings.Repeat("a prompt ", 50)+"\",", 5000) + "\n]}"
	for file, texts := range map[string][]string{
		"home/.cursor/mcp.json": {
			"", "\n", "\ufeff", "// nothing yet", "{}", "{ }\r\n", "{\n}\n", `{"a":1}`, `{"mcpServers":{}}`, "{\n  \"mcpServers\": {}\n}\n", "{\n\t\"mcpServers\": null\n}",
			"{ \"mcpServers\": { \"a\": {}\n} }", "\ufeff{ // mine\r\n     \"mcpServers\": {\r\n  /* old */\r\n  \"a\": {\"args\": [1,],},\r\n},\r\n}", large,
		},
		"home/.codex/config.toml": {"", "\n\n", "\ufeff", "# mine", "model = 'x'", "[mcp_servers]\r\n", "[mcp_servers.a]\r\ncommand = 'a'\r\n\r\n[tui]\r\na = 1", "mcp_servers = { }"},
	} {
		for _, text := range texts {
			for _, order := range [][]string{{"one", "two"}, {"two", "one"}} {
				m := newMachine(t, map[string]string{file: text})
				agent, original := strings.Split(file, "/")[1][1:], m.state()
				for _, name := range []string{"one", "two"} {
					m.install(Target{agent, name, false, program})
					if m.server(file, name).Command() != program {
						t.Errorf("%.100q lacks %s", text, name)
					}
				}
				if got := m.text(file); strings.Contains(text, "\r\n") && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
					t.Errorf("line ends are mixed in %q", got)
				}
				for _, name := range order {
					m.apply(Uninstall(Target{agent, name, false, program}))
				}
				m.expect(original)
			}
		}
	}
}

func TestUninstallKeepsWhatWasAddedSince(t *testing.T) {
	const file = "home/.claude.json"
	m := newMachine(t, nil)
	m.install(user("claude-code"))
	m.write(file, strings.Replace(m.text(file), "{", `{"theme": "dark",`, 1))
	m.apply(Uninstall(user("claude-code")))
	if got := m.text(file); got != "{\"theme\": \"dark\",\n  \"mcpServers\": {\n  }\n}\n" {
		t.Error(got)
	}
}

func TestLinksAndModesStay(t *testing.T) {
	m := newMachine(t, map[string]string{"dotfiles/claude.json": "{}\n", "home/.cursor/other": ""})
	ok(t, os.Chmod(m.path("dotfiles/claude.json"), 0o440))
	ok(t, os.Symlink("../dotfiles/claude.json", m.path("home/.claude.json")))
	ok(t, os.Symlink("../../dotfiles/not-yet.json", m.path("home/.cursor/mcp.json")))
	original := m.state()
	m.install(user("claude-code"))
	m.install(user("cursor"))
	state := m.state()
	for file, mode := range map[string]string{"home/.claude.json": "L", "home/.cursor/mcp.json": "L", "dotfiles/claude.json": "-r--r-----", "dotfiles/not-yet.json": "-rw-------"} {
		if !strings.HasPrefix(state[file], mode) || !strings.Contains(state[file], program) {
			t.Errorf("%s: %s", file, state[file])
		}
	}
	m.apply(Uninstall(user("claude-code")))
	m.apply(Uninstall(user("cursor")))
	m.expect(original)
}

func TestSkillStaysUntilItsLastEntryGoes(t *testing.T) {
	m := newMachine(t, map[string]string{"home/.agents/skills/other/SKILL.md": "theirs", "home/.claude/settings.json": "{}"})
	ok(t, os.Symlink("../.agents/skills", m.path("home/.claude/skills")))
	original := m.state()
	targets := []Target{user("cursor"), {"cursor", "prod", false, program}, user("windsurf"), user("codex"), user("claude-code")}
	for _, target := range targets {
		m.install(target)
	}
	for _, target := range targets {
		if m.text("home/"+sharedSkill) != kafkalag.Skill {
			t.Fatalf("the skill went before %v", target)
		}
		m.apply(Uninstall(target))
	}
	m.expect(original)
}

func TestSkillIsUpgradedUnlessEdited(t *testing.T) {
	m := newMachine(t, nil)
	current := kafkalag.Skill
	kafkalag.Skill = "an earlier version"
	m.install(user("codex"))
	kafkalag.Skill = current
	if m.install(user("codex")); m.text("home/"+sharedSkill) != current {
		t.Error("the skill was not upgraded")
	}
	m.write("home/"+sharedSkill, "our own rules")
	for _, out := range []string{m.install(user("codex")), m.apply(Uninstall(user("codex")))} {
		if m.text("home/"+sharedSkill) != "our own rules" || !strings.Contains(out, "so it stays") {
			t.Errorf("the edit must stay, with a note:\n%s", out)
		}
	}
}

func TestVariablesMoveTheUsersFiles(t *testing.T) {
	m := newMachine(t, nil)
	t.Setenv("CODEX_HOME", m.path("codex"))
	t.Setenv("CLAUDE_CONFIG_DIR", m.path("claude"))
	m.install(user("codex"))
	m.install(user("claude-code"))
	for _, file := range []string{"codex/config.toml", "home/" + sharedSkill, "claude/.claude.json", "claude/skills/" + skill.Name + "/SKILL.md"} {
		if m.text(file) == "" {
			t.Errorf("%s is missing", file)
		}
	}
}

func TestInstallingAgainKeepsTheUsersAdditions(t *testing.T) {
	const file = "home/.codex/config.toml"
	m := newMachine(t, map[string]string{file: `[mcp_servers.kafka-lag]
command = "kafka-lag"
args = ["serve", "--prometheus-url", "https://me:canary@host"]
env = { TOKEN = "canary" }
env_vars = ["MINE"]
tool_timeout_sec = 300
`})
	settings := []Setting{broker, {Flag: "--offline", Variable: "KAFKA_LAG_OFFLINE", IsSwitch: true}}
	if shown := m.show(Install(user("codex"), settings)) + m.show(Uninstall(user("codex"))); strings.Contains(shown, "canary") {
		t.Error(shown)
	}
	m.apply(Install(user("codex"), settings))
	want := mcpconfig.Server{
		"command": program, "args": []any{"serve", "--bootstrap-server", "b:9092"},
		"env": map[string]any{"TOKEN": "canary"}, "env_vars": []any{"MINE", "KAFKA_LAG_OFFLINE"}, "tool_timeout_sec": int64(300),
	}
	if diff := cmp.Diff(want, m.server(file, DefaultName)); diff != "" {
		t.Error(diff)
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	m := newMachine(t, map[string]string{
		"home/.codeium/windsurf/mcp_config.json": "{\n\"token\": canary}",
		"home/.claude.json":                      `{"mcpServers": {"github": {"command": "npx"}}}`,
		"home/.codex/config.toml/file":           "",
	})
	ok(t, os.Symlink("missing/../.mcp.json", m.path("project/.mcp.json")))
	original := m.state()
	for want, target := range map[string]Target{
		"form a loop": {"claude-code", DefaultName, true, program},
		"mcp_config.json: it is not valid JSON at line 2": user("windsurf"),
		"not a regular file":                              user("codex"),
		"choose one of":                                   user("vim"),
		"does not run kafka-lag":                          {"claude-code", "github", false, program},
		"--name takes":                                    {"cursor", "a.b", false, program},
	} {
		_, installing := Install(target, nil)
		_, uninstalling := Uninstall(target)
		for _, err := range []error{installing, uninstalling} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
				t.Errorf("want %q, got %v", want, err)
			}
		}
	}
	m.expect(original)
}

func TestNoPasswordIsStored(t *testing.T) {
	for _, setting := range []Setting{
		{Values: []string{"a:9092,SASL_SSL://me:canary@b:9092"}},
		{Values: []string{"https://prometheus/?token=canary"}},
		{Values: []string{"sasl.password=canary"}, IsPath: true},
	} {
		m := newMachine(t, nil)
		setting.Flag, setting.Variable, setting.Typed = "--flag", "VARIABLE", true
		if _, err := Install(user("codex"), []Setting{setting}); err == nil || strings.Contains(err.Error(), "canary") {
			t.Errorf("%v: %v", setting.Values, err)
		}
		setting.Typed = false
		out := m.apply(Install(user("codex"), []Setting{setting}))
		if all := strings.Join(slices.Collect(maps.Values(m.state())), "") + out; strings.Contains(all, "canary") || !strings.Contains(all, `env_vars = ["VARIABLE"`) {
			t.Errorf("%v must be passed on by name alone: %s", setting.Values, out)
		}
	}
}

func TestAFileThatChangesMeanwhileIsNotOverwritten(t *testing.T) {
	m := newMachine(t, map[string]string{"home/.claude.json": "{}"})
	plan, err := Install(user("claude-code"), nil)
	ok(t, err)
	m.write("home/.claude.json", `{"a": 1}`)
	if err := plan.Apply(new(strings.Builder)); err == nil || m.text("home/.claude.json") != `{"a": 1}` {
		t.Errorf("%v: %s", err, m.text("home/.claude.json"))
	}
}

func TestTheHomeFolderIsNotStoredAsAProjectsWorkspace(t *testing.T) {
	m := newMachine(t, nil)
	t.Chdir(m.path("home"))
	m.install(Target{"codex", DefaultName, true, program})
	if args := m.server("home/.codex/config.toml", DefaultName).List("args"); len(args) == 0 || slices.Contains(args, "--workspace") {
		t.Error(args)
	}
}

func TestCodexPassesOnWhatAuthenticationNeeds(t *testing.T) {
	m := newMachine(t, map[string]string{"project/me@prod.properties": ""})
	m.apply(Install(user("codex"), []Setting{{Flag: "--command-config", Values: []string{"me@prod.properties"}, IsPath: true, Typed: true}}))
	server := m.server("home/.codex/config.toml", DefaultName)
	if !slices.Contains(server.List("args"), m.path("project/me@prod.properties")) || !slices.Contains(server.List("env_vars"), "AWS_PROFILE") {
		t.Error(server)
	}
}
