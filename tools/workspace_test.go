package tools

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A rootsClient speaks to a server on stdio, in one era of the protocol. Its answer to roots/list is JSON-RPC's result or error.
type rootsClient struct {
	modern bool
	answer func() map[string]any
}

// review gives the server's last message about a call of review_consumer.
func (c rootsClient) review(t *testing.T, config Config) string {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	ended := make(chan error)
	go func() { ended <- Serve(t.Context(), config, fromClient, toClient) }()
	defer func() { _ = toServer.Close(); ok(t, <-ended) }()
	replies := bufio.NewReader(fromServer)
	exchange := func(message map[string]any) string {
		message["jsonrpc"] = "2.0"
		fmt.Fprintf(toServer, "%s\n", mustJSON(message))
		reply, err := replies.ReadString('\n')
		ok(t, err)
		return reply
	}
	capabilities, params := arguments{}, arguments{"name": "review_consumer"}
	if c.answer != nil {
		capabilities["roots"] = arguments{}
	}
	if c.modern {
		params["_meta"] = arguments{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities}
	} else {
		exchange(arguments{"id": "hello", "method": "initialize", "params": arguments{
			"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": arguments{"name": "test", "version": "1"},
		}})
	}
	reply := exchange(arguments{"id": "call", "method": "tools/call", "params": params})
	if !strings.Contains(reply, `"roots/list"`) {
		return reply
	}
	var question struct {
		ID     any
		Result struct{ RequestState string }
	}
	ok(t, json.Unmarshal([]byte(reply), &question))
	answer := c.answer()
	if !c.modern {
		answer["id"] = question.ID
		return exchange(answer)
	}
	if params["requestState"] = question.Result.RequestState; answer["result"] != nil {
		params["inputResponses"] = arguments{rootsQuestion: answer["result"]}
	}
	return exchange(arguments{"id": "again", "method": "tools/call", "params": params})
}

func TestTheWorkspaceComesFromTheClientsRoots(t *testing.T) {
	folder := func(name string) string {
		dir := filepath.Join(t.TempDir(), "a "+name)
		ok(t, os.MkdirAll(filepath.Join(dir, ".claude-plugin"), 0o700))
		ok(t, os.WriteFile(filepath.Join(dir, name+".properties"), []byte("group.id="+name+"\nmax.poll.records=90000\n"), 0o600))
		return dir
	}
	opened, current, chosen, home, plugin := folder("opened"), folder("current"), folder("chosen"), folder("home"), folder("plugin")
	ok(t, os.CopyFS(filepath.Join(plugin, ".claude-plugin"), os.DirFS("../.claude-plugin")))
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	roots := func(folders ...string) func() map[string]any {
		listed := []arguments{{"uri": "file://elsewhere" + filepath.ToSlash(chosen)}, {"uri": "git:" + filepath.ToSlash(chosen)}}
		for _, dir := range folders {
			uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
			listed = append(listed, arguments{"uri": uri.String()})
		}
		return func() map[string]any { return arguments{"result": arguments{"roots": listed}} }
	}
	refusal := func() map[string]any { return arguments{"error": arguments{"code": -32601, "message": "no"}} }
	finds := Config{FindsProject: true}
	for name, c := range map[string]struct {
		config    Config
		startedIn string
		answer    func() map[string]any
		want      string
	}{
		"roots":                  {finds, current, roots(opened), "opened.properties"},
		"roots of no project":    {finds, current, roots(home, plugin, filepath.Join(home, "gone"), opened), "opened.properties"},
		"no usable root":         {finds, current, roots(), "current.properties"},
		"a refusal":              {finds, current, refusal, "current.properties"},
		"no roots offered":       {finds, current, nil, "current.properties"},
		"the operator's choice":  {Config{Workspace: []string{chosen}}, current, roots(opened), "chosen.properties"},
		"started in the plugin":  {finds, plugin, nil, "no workspace is set"},
		"the plugin, with roots": {finds, plugin, roots(opened), "opened.properties"},
	} {
		for _, modern := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", modern ", modern), func(t *testing.T) {
				t.Setenv("CLAUDE_PROJECT_DIR", "")
				t.Chdir(c.startedIn)
				reply := rootsClient{modern, c.answer}.review(t, c.config)
				if !strings.Contains(reply, c.want) || strings.Contains(strings.ReplaceAll(reply, c.want, ""), ".properties") {
					t.Errorf("want only %s in %s", c.want, reply)
				}
			})
		}
	}
}
