package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
)

func TestInstallCarriesOverTheSharedFlags(t *testing.T) {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	self, _ := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	run := func(line string) {
		cmd := exec.CommandContext(t.Context(), self, strings.Fields(line)...)
		cmd.Dir, cmd.Env = home, []string{"BE_KAFKA_LAG=1", "HOME=" + home, "USERPROFILE=" + home, "KAFKA_BOOTSTRAP_SERVERS=b:9092", "KAFKA_LAG_PROMETHEUS_URL=http://p:9090"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	file := person{T: t, folder: home}.write("client.properties", "client.id=me")
	run("install claude-code --name prod --command-config client.properties --workspace=~/src --workspace . --offline --no-sampling")
	run("uninstall claude-code --name prod --dry-run")
	type server struct {
		Command string
		Args    []string
	}
	var config struct{ MCPServers map[string]server }
	data, _ := os.ReadFile(filepath.Join(home, ".claude.json"))
	if err := json.Unmarshal(data, &config); err != nil {
		t.Fatal(err)
	}
	want := server{self, []string{
		"serve", "--bootstrap-server", "b:9092", "--command-config", filepath.Join(home, "client.properties"),
		"--no-sampling", "--offline", "--prometheus-url", "http://p:9090", "--workspace", filepath.Join(home, "src"), "--workspace", home,
	}}
	if diff := cmp.Diff(want, config.MCPServers["prod"]); diff != "" {
		t.Error(diff)
	}
	run("uninstall claude-code --name prod")
	noError(t, os.Remove(file))
	if left, _ := os.ReadDir(home); len(left) > 0 {
		t.Errorf("uninstall left %v", left)
	}
}

func TestCommandsAtOnceLoseNoEntry(t *testing.T) {
	t.Parallel()
	const commands = 6
	p := person{T: t, folder: t.TempDir(), broker: "b:9092"}
	original := `{"history": [` + strings.Repeat(`"a prompt",`, 20_000) + `"the last"]}` // slow to parse, so that the commands overlap
	file := p.write(".claude.json", original)
	atOnce := func(verb string) (servers map[string]any) {
		var running sync.WaitGroup
		for i := range commands {
			cmd := p.command(fmt.Sprintf("%s claude-code --name kafka-%d", verb, i),
				"HOME="+p.folder, "USERPROFILE="+p.folder, "CLAUDE_CONFIG_DIR=")
			running.Go(func() { p.expectOf(cmd, 0, "Updated") })
		}
		running.Wait()
		var config struct{ MCPServers map[string]any }
		data, err := os.ReadFile(file)
		noError(t, errors.Join(err, json.Unmarshal(data, &config)))
		return config.MCPServers
	}
	if servers := atOnce("install"); len(servers) != commands {
		t.Errorf("%d of %d entries are there", len(servers), commands)
	}
	if servers := atOnce("uninstall"); len(servers) > 0 {
		t.Errorf("%d entries stayed", len(servers))
	}
	if left, _ := os.ReadDir(p.folder); len(left) != 1 {
		t.Errorf("uninstall left %v", left)
	}
}

func TestEachPluginStartsTheServerAsInstallDoes(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	p := person{T: t, folder: home}
	p.expectOf(p.command("install codex", "HOME="+home, "USERPROFILE="+home, "CODEX_HOME="), 0, "")
	var installed struct {
		Servers map[string]map[string]any `toml:"mcp_servers"`
	}
	text, err := os.ReadFile(filepath.Join(home, ".codex", "config.toml"))
	noError(t, errors.Join(err, toml.Unmarshal(text, &installed)))
	forCodex := installed.Servers["kafka-lag"]
	forCodex["command"] = "kafka-lag"
	plain := map[string]any{"command": "kafka-lag", "args": forCodex["args"]}
	for agent, want := range map[string]map[string]any{"claude": plain, "cursor": plain, "codex": forCodex} {
		var manifest struct{ MCPServers map[string]map[string]any }
		text, err := os.ReadFile("../../." + agent + "-plugin/plugin.json")
		noError(t, errors.Join(err, json.Unmarshal(text, &manifest)))
		if got := manifest.MCPServers["kafka-lag"]; fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("the plugin for %s has\n%v\nand install writes\n%v", agent, got, want)
		}
	}
}
