package tools

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kafkalag/internal/app/offline"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
	"kafkalag/internal/testkit/recording"
)

const pastedHeader = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n"

func pastedRow(group string, committed, end int, owner string) string {
	return pastedHeader + fmt.Sprintln(group, "orders 0", committed, end, end-committed, owner)
}

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		ok(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestOfflineTakesTextAndPathsInAnyForm(t *testing.T) {
	const owner = "m /10.0.0.1 c"
	first, second := pastedRow("g", 0, 9000, owner), pastedRow("g", 4000, 9100, owner)
	dir := folderWith(t, map[string]string{"1.txt": first, "2.txt": second})
	agent := agentFor(t, Config{Workspace: workspace.Roots{dir}})
	for _, args := range []arguments{
		{"text": first + second},
		{"paths": []string{"1.txt", filepath.Join(dir, "2.txt"), "./2.txt", ""}},
		{"paths": "1.txt", "text": second, "group": "g"},
		{"paths": `["1.txt", "2.txt"]`},
	} {
		answer := agent.Call(t, "diagnose_offline", args)
		if ok(t, answer.Expect("UNKNOWN", "catching-up")); *answer.TotalLag != 5100 || answer.Source != "pastes" || answer.MaxLagSeconds != nil || strings.Contains(answer.Text, "covers_seconds") {
			t.Errorf("%v: %s", args, answer.Text)
		}
	}
	one := agent.Call(t, "diagnose_offline", arguments{"text": pastedRow("a;b", 9000, 9000, owner)})
	if one.Status != "UNKNOWN" || !strings.Contains(one.Text, `--describe --group 'a;b'`) {
		t.Errorf("one paste is not OK, and the answer says what to run: %s", one.Text)
	}
}

func TestOfflinePicksTheWorstGroupAndNamesTheOthers(t *testing.T) {
	text := pastedRow("large", 0, 90_000, "m /10.0.0.1 c") + pastedRow("gone", 0, 900, "- - -")
	for i := range 300 {
		text += pastedRow(fmt.Sprint(strings.Repeat("z", 240), i), 0, 5, "m /10.0.0.1 c")
	}
	agent := agentFor(t, Config{})
	worst := agent.Call(t, "diagnose_offline", arguments{"text": text})
	if ok(t, worst.Expect("STOP", "no-consumers")); !strings.Contains(worst.Summary, `worst of 302 groups in the input. Choose another with group: "large" (UNKNOWN)`) {
		t.Error(worst.Summary)
	}
	if named := agent.Call(t, "diagnose_offline", arguments{"text": text, "group": "large"}); *named.TotalLag != 90_000 {
		t.Error(named.Text)
	}
}

func TestOfflineRefusals(t *testing.T) {
	outside := filepath.Join(folderWith(t, map[string]string{"paste.txt": pastedRow("g", 0, 900, "- - -")}), "paste.txt")
	dir := folderWith(t, map[string]string{".env": "PASSWORD=canary-\n", "huge.log": ""})
	ok(t, os.Symlink(outside, filepath.Join(dir, "link")))
	ok(t, os.Truncate(filepath.Join(dir, "huge.log"), offline.MaxBytes+1))
	agent := agentFor(t, Config{Workspace: workspace.Roots{dir}})
	for _, c := range []struct {
		paths any
		want  string
	}{
		{outside, "outside the workspace"},
		{"link", "outside the workspace"},
		{"none.log", "there is no file"},
		{".", "it is a folder"},
		{"huge.log", "over the limit of 1 GB"},
		{[]any{"a", 1}, "must be a list of strings"},
		{strings.Fields(strings.Repeat(".env ", 201)), "at most 200 files"},
	} {
		for tool, args := range map[string]arguments{"diagnose_offline": {"paths": c.paths}, "diagnose_group": {"group": "g", "log_paths": c.paths}} {
			if text := agent.Refusal(t, tool, args); !strings.Contains(text, c.want) {
				t.Errorf("%s: want %q in %s", tool, c.want, text)
			}
		}
	}
	if text := agent.Refusal(t, "diagnose_offline", arguments{"text": " \n"}); !strings.Contains(text, "there is no input") {
		t.Error(text)
	}
	if answer := agent.Call(t, "diagnose_offline", arguments{"paths": ".env"}); answer.Status != "UNKNOWN" || !answer.Skips("input") {
		t.Error(answer.Text)
	}
}

func TestLogsThatDoNotHelpALiveDiagnosisAreNamed(t *testing.T) {
	fake, _ := fakeCluster(t, 1, "g")
	dir := folderWith(t, map[string]string{"other.log": "Stabilized group other generation 1\n", "notes.txt": "canary-\n"})
	agent := agentFor(t, Config{Cluster: connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}, Workspace: workspace.Roots{dir}})
	answer := agent.Call(t, "diagnose_group", arguments{"group": "g", "window_seconds": 0, "log_paths": []string{"other.log", "notes.txt"}})
	if *answer.TotalLag != 5 || !answer.Skips("logs") || !answer.Skips("input") {
		t.Error(answer.Text)
	}
}

func TestOfflineOpensNoConnection(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ok(t, err)
	defer listener.Close()
	address := listener.Addr().String()
	peers := make(chan string, 1000)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			peers <- conn.RemoteAddr().String()
			_ = conn.Close()
		}
	}()
	// The listener stands in for the brokers, the token service and Prometheus.
	dir := folderWith(t, map[string]string{
		"client.properties": "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.method=oidc\nsasl.oauthbearer.client.id=a\n" +
			"sasl.oauthbearer.client.secret=canary-\nsasl.oauthbearer.token.endpoint.url=http://" + address + "/token\n",
		"consumer.log": "Stabilized group g generation 1\n",
	})
	config := Config{
		Cluster:    connection.Settings{BootstrapServers: address, CommandConfig: filepath.Join(dir, "client.properties"), Offline: true},
		Prometheus: prometheus.Settings{URL: "http://" + address}, Workspace: workspace.Roots{dir},
	}
	agent := agentFor(t, config)
	for _, tool := range agent.Tools {
		args := arguments{}
		for name, value := range (arguments{"group": "g", "since_minutes": 1440, "processing_ms_per_record": 5, "paths": "consumer.log", "log_paths": "consumer.log"}) {
			if _, takes := tool.InputSchema.Properties[name]; takes {
				args[name] = value
			}
		}
		works := slices.Contains([]string{"diagnose_offline", "tune_consumer", "review_consumer", "plan_monitoring"}, tool.Name)
		if _, err := agent.Try(t, tool.Name, args); works != (err == nil) || err != nil && !strings.Contains(err.Error(), "--offline") {
			t.Errorf("%s must work, or say that it is offline: %v", tool.Name, err)
		}
	}
	// Connections are accepted in order, so none came before this one if it is the first.
	own, err := net.Dial("tcp", address)
	ok(t, err)
	defer own.Close()
	if first := <-peers; first != own.LocalAddr().String() {
		t.Fatal("a tool opened a connection")
	}
	config.Cluster.Offline = false
	if agentFor(t, config).Refusal(t, "list_groups", nil); len(peers) == 0 {
		t.Error("without the flag these settings do connect, or this test proves nothing")
	}
}

func TestADiagnosisGivesItsOnsetCandidatesAndHeadroom(t *testing.T) {
	for name, want := range map[string]string{
		"slow-after-a-deploy.full":  `"onset":\{"at":"20[^"]+Z","change":"members"\}`,
		"all-members-hung.describe": `"candidates":\[.*\{"code":"group-stalled","check":"[^"]+"\}.*\],"call_again_seconds":2\d\d,`,
		"burst-read-at-once.full":   `"headroom":\d`,
	} {
		r, err := recording.Load("../diagnose/testdata/quick/" + name + ".json.gz")
		ok(t, err)
		file, err := capture.Encode(r.Observation, "test")
		ok(t, err)
		if answer := agentFor(t, Config{}).Call(t, "diagnose_offline", arguments{"text": string(file)}); !regexp.MustCompile(want).MatchString(answer.Text) {
			t.Errorf("%s: want %s in %s", name, want, answer.Text)
		}
	}
}
