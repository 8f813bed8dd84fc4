package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func (p person) properties(name, broker string) {
	p.write(name, "bootstrap.servers="+broker+"\n")
}

func TestCommandsChooseAmongClusters(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.properties("eu.properties", p.broker)
	p.properties("us.properties", newPerson(t).broker)
	const both = " --cluster eu=eu.properties --cluster us=us.properties"
	p.expect("lag billing --cluster eu=eu.properties", 0, `^Cluster: eu\n`)
	p.expect("diagnose ahead --window-seconds 0 --report ahead.html --cluster eu"+both, 2, `^Cluster: eu\n`)
	if page, err := os.ReadFile(filepath.Join(p.folder, "ahead.html")); !strings.Contains(string(page), "Kafka consumer group on eu") {
		t.Errorf("the report must name its cluster: %v", err)
	}
	p.expect("lag billing --json --cluster us"+both, 0, `"cluster":"us"`)
	p.expect("lag billing"+both, 3, `is on 2 clusters; give --cluster: eu or us`)
	p.expect("lag biling"+both, 3, "\neu: there is no group .*`kafka-lag groups`")
	p.expect("groups --cluster asia"+both, 3, `there is no cluster asia; choose eu or us`)
	p.expect("groups --cluster eu.properties", 3, `has no file; give it as --cluster NAME=FILE`)
	p.expect("groups --cluster me:canary@eu=eu.properties", 3, `--cluster takes NAME=FILE`)
	p.expect("serve --cluster eu=us.properties"+both, 3, `two files for eu`)
	p.expect("serve --broker-map a:1=b:1"+both, 3, `--broker-map cannot be combined with --cluster; put kafka-lag.broker-map`)
	if out, err := p.command("__complete lag" + both + " bil").Output(); err != nil || !strings.HasPrefix(string(out), "billing\n:") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestNoVariableSteersANamedCluster(t *testing.T) {
	for _, variable := range []string{"KAFKA_BOOTSTRAP_SERVERS", "KAFKA_COMMAND_CONFIG", "KAFKA_LAG_PROXY", "KAFKA_LAG_PROMETHEUS_URL", "KAFKA_LAG_CONNECT_URL"} {
		t.Setenv(variable, "canary")
	}
	t.Setenv("KAFKA_LAG_OFFLINE", "1")
	root := &cobra.Command{}
	s := addSettings(root)
	if usage := root.PersistentFlags().Lookup("proxy").DefValue; usage != "" || s.config().Cluster.Proxy != "canary" {
		t.Errorf("the proxy's variable must be read, and not be in the help: %q", usage)
	}
	noError(t, root.ParseFlags([]string{"--cluster", "eu=eu.properties"}))
	eu := s.config().Each()[0]
	if c := eu.Cluster; c.BootstrapServers+c.Proxy+eu.Prometheus.URL+eu.ConnectURL != "" || c.CommandConfig != "eu.properties" || !c.Offline {
		t.Errorf("got %+v", eu)
	}
}

func TestInstallCarriesClustersAndTunnels(t *testing.T) {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	noError(t, err)
	p := person{T: t, folder: home, broker: "stale:9092"}
	p.properties("eu.properties", "b:1")
	const secret = "socks5://me:canary-word@bastion:1080"
	for _, v := range []struct{ flags, variable, want string }{
		{"--cluster eu=eu.properties --proxy socks5://bastion:1080", "KAFKA_LAG_CONNECT_URL=http://stale:8083",
			`args = ["serve", "--cluster", "eu=` + filepath.ToSlash(home) + `/eu.properties", "--proxy", "socks5://bastion:1080"]`},
		{"--broker-map k0:9092=localhost:1,k1:9092=localhost:2", "", `"--broker-map", "k0:9092=localhost:1", "--broker-map", "k1:9092=localhost:2"`},
		{"", "KAFKA_LAG_PROXY=" + secret, "KAFKA_LAG_PROXY may hold a password, so it is not stored"},
		{"--proxy " + secret, "", "leave the flag out and set KAFKA_LAG_PROXY"},
		{"--proxy socks5://bastion:1080:me:canary-word", "", "nothing was changed, because --proxy must be"},
		{"--broker-map k0:9092", "", "nothing was changed, because --broker-map: entry 1"},
		{"--cluster eu=sasl.password=canary-word", "", "nothing was changed, because --cluster may hold a password"},
	} {
		out, _ := p.command("install codex --dry-run "+v.flags, "HOME="+home, "USERPROFILE="+home, "CODEX_HOME=", cmp.Or(v.variable, "NONE=")).CombinedOutput()
		if !strings.Contains(string(out), v.want) || strings.Contains(string(out), "canary") {
			t.Errorf("%s: want %q in %.1500s", v.flags, v.want, out)
		}
	}
}

func TestSavedClustersCountWhereNothingElseNamesOne(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	broker := p.broker
	p.broker = ""
	expect := func(line string, code int, pattern string, env ...string) {
		t.Helper()
		p.expectOf(p.command(line, append(env, configVariable+"="+p.folder)...), code, pattern)
	}
	p.write("consumer.properties", "group.id=billing\nmax.poll.records=500\n")
	const needsNoCluster = "tune --config-path consumer.properties --processing-ms-per-record 1000"
	expect("groups", 3, `no broker is set.*`+regexp.QuoteMeta(filepath.Join(p.folder, "clusters", "NAME.properties")))
	expect(needsNoCluster, 0, `max.poll.records=150`)

	noError(t, os.Mkdir(filepath.Join(p.folder, "clusters"), 0o700))
	for _, name := range []string{"eu.properties", "._eu.properties", "eu.properties.bak"} {
		p.properties("clusters/"+name, broker)
	}
	expect("lag billing", 0, `^Cluster: eu\n`, "KAFKA_LAG_PROXY=socks5://canary")
	expect("lag billing --broker-map a:1=b:1", 3, `--broker-map cannot be combined with the clusters in`)

	p.properties("clusters/us.properties", broker)
	expect("lag billing", 3, `is on 2 clusters; give --cluster: eu or us`)
	expect("lag billing --cluster us", 0, `^Cluster: us\n`, "KAFKA_BOOTSTRAP_SERVERS=canary:0")
	expect("lag billing --cluster asia=clusters/us.properties", 0, `^Cluster: asia\n`)
	expect("lag billing --bootstrap-server "+broker, 0, `^Group`)
	expect("lag billing", 0, `^Group`, "KAFKA_BOOTSTRAP_SERVERS="+broker)
	expect("lag billing", 0, `^Group`, "KAFKA_COMMAND_CONFIG=clusters/us.properties")

	p.properties("clusters/my prod.properties", broker)
	expect("lag billing", 3, `rename "my prod.properties"`)
	expect(needsNoCluster, 0, `max.poll.records=150`)
}

func TestNoVariablesCredentialsGoToASavedCluster(t *testing.T) {
	p := person{T: t, folder: t.TempDir()}
	noError(t, os.Mkdir(filepath.Join(p.folder, "clusters"), 0o700))
	p.properties("clusters/eu.properties", "b:1")
	t.Setenv(configVariable, p.folder)
	t.Setenv("KAFKA_BOOTSTRAP_SERVERS", "")
	t.Setenv("KAFKA_COMMAND_CONFIG", "")
	for _, variable := range []string{"KAFKA_LAG_PROXY", "KAFKA_LAG_PROMETHEUS_URL", "KAFKA_LAG_CONNECT_URL", prometheusToken} {
		t.Setenv(variable, "canary")
	}
	eu := addSettings(&cobra.Command{}).config().Each()[0]
	if eu.Cluster.Name != "eu" || strings.Contains(fmt.Sprintf("%+v", eu), "canary") {
		t.Errorf("got %+v", eu)
	}
}
