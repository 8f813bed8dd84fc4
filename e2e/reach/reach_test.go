//go:build kafka

// Package reach has the built binary reach real brokers whose advertised addresses are closed: through a real SOCKS5 server,
// through a map, and as one of two clusters. It also shows that these paths send nothing that they should not.
package reach

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	_ "kafkalag/tools" // so that a change to the binary's code voids a cached pass
)

type args = mcptest.Args

const (
	farPassword, nearPassword = "canary-far", "canary-near"
	proxyUser, proxyPassword  = "canary-tunnel", "canary-p@ss"
	// farLag is 5 on each of the partitions, of which every broker leads two.
	farPartitions, farLag, nearLag = 6, 30, 7
)

// A lab has three brokers, far, and one more of another cluster, near. Both have the group "shared", and each a group of its own name.
type lab struct {
	far, near *kafkatest.Hidden
	binary    mcptest.Binary
	proxy     *kafkatest.Proxy
}

// The steps share the brokers, which take most of the time to start.
func TestBehindClosedAddresses(t *testing.T) {
	l := startLab(t)
	t.Run("through a proxy or a map", l.throughTunnels)
	t.Run("the error gives flags that work", l.errorGivesFlags)
	t.Run("a map that lacks a broker", l.partialMap)
	t.Run("TLS verifies the advertised name", l.advertisedName)
	t.Run("a proxy that refuses, ends and returns", l.faultyProxy)
	t.Run("Prometheus and Connect follow the proxy", l.services)
	t.Run("two clusters in one server", l.twoClusters)
	t.Run("every tool only reads, with each cluster's own credentials", l.onlyReads)
	t.Run("nothing goes round the proxy or the map", l.nothingGoesRound)
	t.Run("offline opens nothing", l.offline)
}

func startLab(t *testing.T) *lab {
	l := &lab{proxy: kafkatest.StartProxy(t, "-u", proxyUser, "-P", proxyPassword)}
	release, err := kafkatest.Fetch(kafkatest.Version(), t.TempDir())
	must(t, err)
	var starts errgroup.Group
	starts.Go(func() (err error) {
		l.binary, err = mcptest.Build(t.TempDir())
		return err
	})
	starts.Go(func() (err error) {
		l.far, err = release.StartHidden(t, 3, farPassword, "offsets.topic.num.partitions=3")
		return err
	})
	starts.Go(func() (err error) {
		l.near, err = release.StartHidden(t, 1, nearPassword, "offsets.topic.num.partitions=1")
		return err
	})
	must(t, starts.Wait())

	l.far.CreateTopic(t, "orders", farPartitions)
	for partition := range int32(farPartitions) {
		l.far.Produce(t, kafkatest.Records("orders", partition, 7, 0, 0))
	}
	for _, group := range []string{"far", "shared", "connect-sink"} {
		l.far.Commit(t, group, "orders", slices.Repeat([]int64{2}, farPartitions)...)
	}
	l.near.CreateTopic(t, "orders", 1)
	l.near.Produce(t, kafkatest.Records("orders", 0, nearLag, 0, 0))
	for _, group := range []string{"near", "shared"} {
		l.near.Commit(t, group, "orders", 0)
	}
	return l
}

func proxyURL(address string) string {
	return fmt.Sprintf("socks5://%s:%s@%s", proxyUser, strings.Replace(proxyPassword, "@", "%40", 1), address)
}

// mapOf gives an entry for each address.
func mapOf(advertised ...string) string {
	var entries []string
	for _, address := range advertised {
		entries = append(entries, address+"="+kafkatest.Behind(address))
	}
	return strings.Join(entries, ",")
}

// properties writes a client's file for SASL_PLAINTEXT. Later lines override earlier ones.
func properties(t *testing.T, broker, password string, more ...string) string {
	path := filepath.Join(t.TempDir(), "client.properties")
	lines := []string{
		"bootstrap.servers=" + broker, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN",
		fmt.Sprintf("sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;", kafkatest.Reader, password),
	}
	must(t, os.WriteFile(path, []byte(strings.Join(append(lines, more...), "\n")), 0o600))
	return path
}

func (l *lab) farClear(t *testing.T, more ...string) string {
	return properties(t, l.far.Clear[0], farPassword, more...)
}

func (l *lab) farSecure(t *testing.T, more ...string) string {
	return properties(t, l.far.Secure[0], farPassword, append([]string{"security.protocol=SASL_SSL", "ssl.ca.location=" + l.far.CA}, more...)...)
}

// bothClusters reaches far through the proxy and near through a map.
func (l *lab) bothClusters(t *testing.T, proxy string) []string {
	return []string{
		"--cluster", "far=" + l.farClear(t, "kafka-lag.proxy="+proxyURL(proxy)),
		"--cluster", "near=" + properties(t, l.near.Clear[0], nearPassword, "kafka-lag.broker-map="+mapOf(l.near.Clear...)),
	}
}

// expectWholeLag needs every broker: each leads some partitions, from which it also reads a record's time.
func expectWholeLag(t *testing.T, agent *mcptest.Agent) {
	t.Helper()
	answer := agent.Call(t, "partition_lag", args{"group": "far"})
	undated := slices.ContainsFunc(answer.Partitions, func(row mcptest.Row) bool { return row.LagSeconds == nil })
	if answer.TotalLag == nil || *answer.TotalLag != farLag || answer.Partial || undated {
		t.Error(answer.Text)
	}
}

func expectRefusal(t *testing.T, agent *mcptest.Agent, call args, want string) string {
	t.Helper()
	text := agent.Refusal(t, "partition_lag", call)
	if t.Log(text); !strings.Contains(text, want) {
		t.Errorf("the error should say %q", want)
	}
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
