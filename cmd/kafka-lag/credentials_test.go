package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// forbidden gives an address to which nothing may connect.
func forbidden(t *testing.T) string {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(nil)
	server.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
			_ = conn.Close()
		}
	}
	server.Start()
	t.Cleanup(func() {
		if server.Close(); connections.Load() > 0 {
			t.Errorf("%d connections went to an address that the file is not for", connections.Load())
		}
	})
	return server.Listener.Addr().String()
}

func TestAFilesCredentialsGoOnlyToItsBrokersAndItsProxy(t *testing.T) {
	t.Parallel()
	p, other, bastion := newPerson(t), forbidden(t), forbidden(t)
	p.properties("own.properties", p.broker)
	p.properties("other.properties", other)
	p.properties("both.properties", p.broker+","+other)
	p.write("bare.properties", "client.id=me\n")
	p.write("direct.properties", "bootstrap.servers="+p.broker+"\nkafka-lag.proxy=\n")
	p.write("proxied.properties", "bootstrap.servers="+p.broker+"\nkafka-lag.proxy=socks5://me:canary@"+bastion+"\n")
	const file, brokers, proxy, answers = "KAFKA_COMMAND_CONFIG=", "KAFKA_BOOTSTRAP_SERVERS=", "KAFKA_LAG_PROXY=socks5://", `orders.*stderr:\n$`
	names := func(all ...string) string {
		return strings.ReplaceAll(regexp.QuoteMeta(strings.Join(all, " ")), " ", ".*")
	}
	for _, c := range []struct {
		flags, variables string
		code             int
		says             string
	}{
		{"--command-config own.properties", brokers + other, 0, answers},
		{"--command-config bare.properties", "", 0, answers},
		{"--command-config other.properties --bootstrap-server " + p.broker, "", 0, answers},
		{"--command-config direct.properties", proxy + other, 0, answers},
		{"--command-config= --bootstrap-server " + p.broker, file + "other.properties", 0, answers},
		{"--bootstrap-server " + p.broker, file + "both.properties", 0, answers},
		{"--bootstrap-server " + p.broker, file + "bare.properties " + brokers, 0, answers},
		{"--bootstrap-server " + p.broker + " --broker-map " + other + "=" + p.broker, file + "other.properties", 0, answers},
		{"--bootstrap-server " + other, file + "own.properties", 3, names("--bootstrap-server", other, "KAFKA_COMMAND_CONFIG", p.broker)},
		{"--bootstrap-server " + other + "," + p.broker, file + "own.properties", 3, names(other, "KAFKA_COMMAND_CONFIG")},
		{"--bootstrap-server " + other, file + "bare.properties", 3, names(other, p.broker, "KAFKA_BOOTSTRAP_SERVERS")},
		{"", file + "own.properties " + brokers + other, 3, names("KAFKA_BOOTSTRAP_SERVERS", other, "KAFKA_COMMAND_CONFIG", p.broker)},
		{"--proxy socks5://me:canary@" + other, file + "proxied.properties", 3, names("--proxy", other, "KAFKA_COMMAND_CONFIG", bastion)},
		{"", file + "direct.properties " + proxy + other, 3, names("KAFKA_LAG_PROXY", other, "no proxy")},
	} {
		p.expectOf(p.command("lag billing "+c.flags, strings.Fields(c.variables)...), c.code, c.says)
	}
	if out, _ := p.command("groups --proxy socks5://me:canary@"+other, file+"proxied.properties").CombinedOutput(); strings.Contains(string(out), "canary") {
		t.Errorf("the refusal quotes a password: %s", out)
	}
	p.expectOf(p.command("__complete lag --bootstrap-server "+other+" bil", file+"own.properties"), 0, `^:`)
}

func TestPrometheusAndConnectGetOnlyTheirOwnCredentials(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var asked []string
	serve := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			asked = append(asked, strings.TrimSpace(name+" "+strings.Split(r.URL.Path, "/")[1]+" "+r.Header.Get("Authorization")))
			w.WriteHeader(http.StatusNotFound)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	p, inFile, inVariable, typed := newPerson(t), serve("file"), serve("variable"), serve("typed")
	p.commit("connect-sink", 4)
	p.properties("bare.properties", p.broker)
	p.write("own.properties", fmt.Sprintf("bootstrap.servers=%s\nkafka-lag.prometheus-url=%[2]s\nkafka-lag.prometheus-token=file\nkafka-lag.connect-url=%[2]s\n",
		p.broker, inFile))
	variables := []string{"KAFKA_LAG_PROMETHEUS_URL=" + inVariable, "KAFKA_LAG_PROMETHEUS_TOKEN=variable", "KAFKA_LAG_CONNECT_URL=" + inVariable}
	for flags, want := range map[string]string{
		"--command-config own.properties":                            "file api Bearer file, file connectors",
		"--command-config bare.properties":                           "variable api Bearer variable, variable connectors",
		"--prometheus-url " + inVariable + "/":                       "variable api Bearer variable, variable connectors",
		"--prometheus-url " + typed + " --connect-url " + typed:      "typed api, typed connectors",
		"--prometheus-url " + typed + " --cluster a=bare.properties": "typed api",
	} {
		_ = p.command("diagnose connect-sink --window-seconds 0 "+flags, variables...).Run() // its exit code is the group's status
		mu.Lock()
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(asked))), ", "); got != want {
			t.Errorf("%s: want %s, got %s", flags, want, got)
		}
		asked = nil
		mu.Unlock()
	}
}

func TestInstallStoresNoMixedPair(t *testing.T) {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	noError(t, err)
	p := person{T: t, folder: home, broker: "stale.invalid:9092"}
	p.write("own.properties", "bootstrap.servers=own.invalid:9092\nkafka-lag.proxy=socks5://own.invalid\n"+
		"kafka-lag.prometheus-url=http://own.invalid\nkafka-lag.connect-url=http://own.invalid\n")
	stale := []string{"KAFKA_LAG_PROXY=socks5://stale.invalid", "KAFKA_LAG_PROMETHEUS_URL=http://stale.invalid", "KAFKA_LAG_CONNECT_URL=http://stale.invalid"}
	const file, noBrokers, refused = "KAFKA_COMMAND_CONFIG=own.properties", "KAFKA_BOOTSTRAP_SERVERS=", `^stderr:\n.*nothing was changed.*`
	const fileAlone = `args = \["serve", "--command-config", "[^"]*"\].*KAFKA_BOOTSTRAP_SERVERS is not stored`
	for _, c := range []struct {
		flags     string
		variables []string
		code      int
		says      string
	}{
		{"--command-config own.properties", stale, 0, fileAlone},
		{"--command-config not-yet.properties", stale, 0, fileAlone},
		{"--bootstrap-server own.invalid:9092", []string{file}, 0, `"--bootstrap-server", "own.invalid:9092", "--command-config"`},
		{"--prometheus-url http://typed.invalid", nil, 0, `env_vars = [^\n]*"KAFKA_LAG_PROMETHEUS_URL"`},
		{"--bootstrap-server typed.invalid:9092", []string{file}, 3, refused + `typed.invalid.*own.invalid`},
		{"--bootstrap-server typed.invalid:9092 --offline", []string{file}, 3, refused + `typed.invalid.*own.invalid`},
		{"--proxy socks5://typed.invalid", []string{file, noBrokers}, 3, refused + `typed.invalid.*own.invalid`},
		{"", []string{file}, 3, refused + `stale.invalid.*own.invalid`},
		{"", []string{"KAFKA_COMMAND_CONFIG=not-yet.properties"}, 3, refused},
	} {
		variables := append([]string{"HOME=" + home, "USERPROFILE=" + home, "CODEX_HOME="}, c.variables...)
		p.expectOf(p.command("install codex --dry-run "+c.flags, variables...), c.code, c.says)
	}
}

func TestRewordingTheHelpChangesNothingThatIsStored(t *testing.T) {
	t.Setenv("KAFKA_LAG_CONNECT_URL", "http://connect.invalid")
	root := &cobra.Command{}
	s := addSettings(root)
	before, err := s.carriedOver(s.flags)
	noError(t, err)
	s.flags.VisitAll(func(flag *pflag.Flag) { flag.Usage = "" })
	after, err := s.carriedOver(s.flags)
	noError(t, err)
	if diff := cmp.Diff(before, after); diff != "" {
		t.Error(diff)
	}
}
