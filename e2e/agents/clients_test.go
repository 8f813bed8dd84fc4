//go:build kafka

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kafkalag/internal/app/demo"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/tools"
)

var packages = []string{
	"@modelcontextprotocol/sdk@1.32.3", "@modelcontextprotocol/client@2.6.0", "@modelcontextprotocol/inspector@2.12.0",
	"typescript@7.1.2", "@types/node@20.19.43",
}

// compiledCheck type-checks testdata/check.mts beside the packages, and gives the path of the script.
func compiledCheck(t *testing.T) string {
	cached, err := kafkatest.Cached(strings.NewReplacer("@modelcontextprotocol/", "mcp-", "@types/", "").Replace(strings.Join(packages, "-")), func(dir string) error {
		npm := exec.Command("npm", append([]string{"install", "--loglevel=error", "--ignore-scripts", "--no-audit", "--prefix", dir}, packages...)...)
		npm.Stderr = os.Stderr
		return npm.Run()
	})
	ok(t, err)
	dir := t.TempDir()
	ok(t, os.CopyFS(dir, os.DirFS("testdata")))
	ok(t, os.Symlink(filepath.Join(cached, "node_modules"), filepath.Join(dir, "node_modules")))
	runIn(t, dir, filepath.Join(dir, "node_modules/.bin/tsc"), "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node", "check.mts")
	return filepath.Join(dir, "check.mjs")
}

// Each client starts the server from the entry that install wrote, on the demo's cluster.
func TestOfficialClients(t *testing.T) {
	t.Parallel()
	check, home := compiledCheck(t), t.TempDir()
	incident, err := demo.Start(t.Context())
	ok(t, err)
	t.Cleanup(incident.Close)
	config := incident.Configure(tools.Config{})
	runIn(t, home, binary, "install", "claude-code", "--project", "--bootstrap-server", config.Cluster.BootstrapServers, "--workspace", config.Workspace[0])
	for _, client := range []string{"sdk-1", "sdk-2-legacy", "sdk-2-modern", "inspector-legacy", "inspector-modern"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			t.Log(runIn(t, t.TempDir(), "node", check, client, filepath.Join(home, ".mcp.json")))
		})
	}
}
