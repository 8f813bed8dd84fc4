package mcpconfig

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var fields = []Field{{"command", "/bin/k"}, {"args", []string{"serve", "-x"}}}

func parsed(t *testing.T, path, text string) *File {
	t.Helper()
	f, err := Parse(path, text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func expect(t *testing.T, f *File, err error, want string) {
	t.Helper()
	if err != nil {
		t.Fatalf("for %q: %v", want, err)
	}
	if diff := cmp.Diff(want, f.String()); diff != "" {
		t.Error(diff)
	}
}

// Each case marks with « and » what the edit adds.
var additions = []struct{ path, text string }{
	{"a.json", "{\n  \"mcpServers\": {«\n    \"k\": {\n      \"command\": \"/bin/k\",\n      \"args\": [\"serve\", \"-x\"]\n    },»\n    \"a\": {}\n  }\n}\n"},
	{"a.json", "\ufeff{\r\n\t\"mcpServers\": { // mine«\r\n\t\t\"k\": {\r\n\t\t\t\"command\": \"/bin/k\",\r\n\t\t\t\"args\": [\"serve\", \"-x\"]\r\n\t\t},»\r\n\t\t/* a */ \"a\": {},\r\n\t},\r\n} // end"},
	{"a.json", `{"x":1e999,"mcpServers":{«"k": {"command": "/bin/k","args": ["serve", "-x"]},»"a":{}}}`},
	{"a.json", "{\n   \"mcpServers\": {«\n      \"k\": {\n         \"command\": \"/bin/k\",\n         \"args\": [\"serve\", \"-x\"]\n      }»\n      // none\n   }\n}"},
	{"a.toml", "«[mcp_servers.k]\ncommand = \"/bin/k\"\nargs = [\"serve\", \"-x\"]\n»"},
	{"a.toml", "\ufeff# mine\r\nnote = '''\r\n[mcp_servers.k]\r\n'''\r\n«\r\n[mcp_servers.k]\r\ncommand = \"/bin/k\"\r\nargs = [\"serve\", \"-x\"]\r\n»"},
	{"a.toml", "mcp_servers.a.command = 'a'\n«\n[mcp_servers.k]\ncommand = \"/bin/k\"\nargs = [\"serve\", \"-x\"]\n»"},
	{"a.toml", `mcp_servers = {«k = { command = "/bin/k", args = ["serve", "-x"] },» a = { command = "a" } }`},
	{"a.toml", `mcp_servers = {«k = { command = "/bin/k", args = ["serve", "-x"] }»}`},
}

// sides gives a marked text without and with what is marked.
func sides(marked string) (without, with string) {
	for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
		if with += part; i%2 == 0 {
			without += part
		}
	}
	return without, with
}

func TestAddingAndRemovingTouchNothingElse(t *testing.T) {
	for _, c := range additions {
		without, with := sides(c.text)
		f, err := parsed(t, c.path, without).With("k", fields)
		expect(t, f, err, with)
		f, err = f.With("k", fields)
		expect(t, f, err, with)
		f, err = f.Without("k")
		expect(t, f, err, without)
	}
}

func TestRemovesAServerInAnyLayout(t *testing.T) {
	for _, c := range []struct{ path, text string }{
		{"a.json", "{\"mcpServers\": {\n  \"a\": {}«,» // a's\n  // k's«\n  \"k\": {\n    \"env\": {}\n  }»\n}}"},
		{"a.json", "{\"mcpServers\": { // note\n  «\"k\": {},» \"a\": {}}}"},
		{"a.json", `{"mcpServers": {"a": {}, «"\u006b": {}» /* , */ «,» "b": {},}}`},
		{"a.toml", "a = 1\n«\n  [ mcp_servers . \"k\" ] # k's\n  command = 'k'\n  args = [\n 'x', # ]\n]\n»\n# b's\n[mcp_servers.kb]\nx = 1\n«[mcp_servers.k.env]\nA = 'b'»"},
		{"a.toml", "[mcp_servers]\n«k = { command = 'k', env = { A = 'b' } }\n»a.command = 'a'\n"},
		{"a.toml", "«mcp_servers.k.command = 'k'\n»a = 1\n«mcp_servers.k.args = []\n»"},
		{"a.toml", "mcp_servers = { a = {}«, k.command = 'k', k.args = []» }"},
	} {
		without, with := sides(c.text)
		f, err := parsed(t, c.path, with).Without("k")
		expect(t, f, err, without)
	}
}

func TestSettingKeepsAServersOtherFields(t *testing.T) {
	for _, c := range []struct{ path, before, after string }{
		{"a.json", `{"mcpServers": {"k": {"command": /* c */ "old", "env": {"A": "b"}}}}`,
			`{"mcpServers": {"k": {"args": ["serve", "-x"],"command": /* c */ "/bin/k", "env": {"A": "b"}}}}`},
		{"a.toml", "[mcp_servers.k]\n command='old' # c\n args = [\n'a',\n] # d\n enabled = false\n",
			"[mcp_servers.k]\n command=\"/bin/k\" # c\n args = [\"serve\", \"-x\"] # d\n enabled = false\n"},
		{"a.toml", "[mcp_servers]\r\n k.command = '/bin/k'\r\n", "[mcp_servers]\r\n k.args = [\"serve\", \"-x\"]\r\n k.command = '/bin/k'\r\n"},
		{"a.toml", "mcp_servers.k = { command = 'old' }", `mcp_servers.k = { args = ["serve", "-x"], command = "/bin/k" }`},
	} {
		f, err := parsed(t, c.path, c.before).With("k", fields)
		expect(t, f, err, c.after)
	}
}

func TestErrorsGiveThePlaceAndQuoteNothing(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.json", "{\n \"token\": canary\n}", "JSON at line 2, column 11"},
		{"a.json", `{"a": "canary`, "JSON at line"},
		{"a.json", `["canary"]`, "not a JSON object"},
		{"a.json", `{"mcpServers": ["canary"]}`, "does not map names to servers"},
		{"a.json", `{"mcpServers": {"canary": {}, "canary": {}}}`, "two servers with the same name"},
		{"a.json", "\xff\xfe{\x00}\x00", "UTF-8"},
		{"a.json", strings.Repeat("[", 1e7), "nested"},
		{"a.toml", "a = " + strings.Repeat("[", 1e7), "TOML at line 1"},
		{"a.toml", "a = 1\ntoken = canary\n", "TOML at line 2"},
		{"a.toml", "canary = 1\ncanary = 2\n", "TOML"},
		{"a.toml", "[[mcp_servers]]\n", "does not map names to servers"},
	} {
		if _, err := Parse(c.path, c.text); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%.80q: want %q, got %v", c.text, c.want, err)
		}
	}
}

func TestDiffShowsNothingOfOtherServers(t *testing.T) {
	for _, c := range []struct{ path, text string }{
		{"a.json", `{"mcpServers":{"a":{"env":{"X":"canary"},"args":["-p","x\"canary"]}},"y":"canary"} // canary`},
		{"a.json", "{\"mcpServers\": { /* canary\ncanary */\n  \"a\": {\"url\": \"https://canary\"}\n}}"},
		{"a.toml", "[mcp_servers.a.env]\nX = \"\"\"\n--canary\n\"\"\"\nY = 'canary'"},
	} {
		with, _ := parsed(t, c.path, c.text).With("k", fields)
		words := []string{"k", "command", "/bin/k", "args", "serve", "-x"}
		for _, diff := range []string{Diff(c.path, c.text, with.String(), words), Diff(c.path, with.String(), c.text, words)} {
			if strings.Contains(diff, "canary") || !strings.Contains(diff, `["serve", "-x"]`) {
				t.Error(diff)
			}
		}
	}
}

func FuzzEditsKeepOtherServers(f *testing.F) {
	for _, c := range additions {
		without, with := sides(c.text)
		f.Add(without, c.path == "a.toml")
		f.Add(with, c.path == "a.toml")
	}
	f.Fuzz(func(t *testing.T, text string, isTOML bool) {
		before, err := Parse(map[bool]string{false: "a.json", true: "a.toml"}[isTOML], text)
		if err != nil {
			return
		}
		if old, exists := before.Servers["k"]; exists && old.Command() == "" {
			return
		}
		with, err := before.With("k", fields)
		if err != nil || !with.Servers["k"].has(fields[0]) || !with.Servers["k"].has(fields[1]) {
			t.Fatalf("%v: %q", err, with)
		}
		without, err := with.Without("k")
		others := maps.Clone(before.Servers)
		delete(others, "k")
		if err != nil || fmt.Sprint(without.Servers) != fmt.Sprint(others) {
			t.Fatalf("%v: %q", err, without)
		}
	})
}
