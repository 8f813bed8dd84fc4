//go:build kafka

package harmless

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

// The clients of this broker's tap authenticate, so that ACLs can hide the offsets log from them as hosted Kafka does.
func TestWithACLs(t *testing.T) {
	l := &lab{kafka: kafkatest.Start(t, 1, "offsets.topic.num.partitions=1", "group.initial.rebalance.delay.ms=0",
		"listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,ASTRAY:SASL_PLAINTEXT",
		"listener.name.astray.sasl.enabled.mechanisms=PLAIN",
		fmt.Sprintf("listener.name.astray.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%s=%q user_%s=%[2]q;",
			kafkatest.Describer, kafkatest.Password, kafkatest.Reader))}
	var err error
	l.binary, err = mcptest.Build(t.TempDir())
	must(t, err)
	l.tap, err = l.kafka.Tap(t.Context())
	must(t, err)
	defer l.tap.Close()

	t.Run("sampling only reads, and only where it is needed and wanted", l.sampling)
	t.Run("a pending commit is named as far as the ACLs allow", l.pendingCommit)
	t.Run("quotas come with the size of a record", l.quotas)
}

func configOf(t *testing.T, user string) string {
	config := filepath.Join(t.TempDir(), "client.properties")
	must(t, os.WriteFile(config, []byte("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username="+user+"\nsasl.password="+kafkatest.Password), 0o600))
	return config
}

func (l *lab) sampling(t *testing.T) {
	const group, announcement = "sampled", "now samples this group every 2 s until"
	l.backlog(t, group, group, 100)
	serve := func(user string, env []string, flags ...string) *mcptest.Agent {
		return l.binary.ServeWith(t, env, append(flags, "--bootstrap-server", l.kafka.Nowhere, "--command-config", configOf(t, user))...)
	}
	history := func(agent *mcptest.Agent) mcptest.Answer {
		return agent.Call(t, "group_history", args{"group": group, "window_seconds": 0})
	}
	for name, agent := range map[string]*mcptest.Agent{
		"the flag":        serve(kafkatest.Describer, nil, "--no-sampling"),
		"the variable":    serve(kafkatest.Describer, []string{"KAFKA_LAG_NO_SAMPLING=1"}),
		"the offsets log": serve(kafkatest.Reader, nil),
	} {
		if h := history(agent); strings.Contains(h.Text, announcement) {
			t.Errorf("with %s: %s", name, h.Text)
		}
	}

	// Those three servers live on. Had one of them sampled, it would have connected by the second sample of this one.
	agent := serve(kafkatest.Describer, nil)
	if h := history(agent); !strings.Contains(h.Text, announcement) {
		t.Fatal(h.Text)
	}
	began := time.Now()
	l.tap.Take()
	if sent := l.awaitRequests(t, "OffsetFetch", 2); time.Since(began) < 3*time.Second {
		t.Errorf("within %s, one server cannot have sent %v", time.Since(began), sent)
	}
	l.kafka.Commit(t, group, group, 40)
	first := l.awaitRequests(t, "ListOffsets", 1)
	l.kafka.Commit(t, group, group, 70)
	connections := l.tap.Accepted.Load()
	later := l.awaitRequests(t, "OffsetFetch", 3)
	t.Log(first)
	for name := range first {
		if name == "Fetch" || !slices.Contains(reads, name) && !strings.HasPrefix(name, "SASL") {
			t.Errorf("sampling sent %s", name)
		}
	}
	if len(later) != 2 || later["DescribeGroups"] > 4 || l.tap.Accepted.Load() != connections {
		t.Errorf("three samples took %v and %d new connections", later, l.tap.Accepted.Load()-connections)
	}
	since := int(time.Since(began).Seconds())
	if h := history(agent); h.Source != "watching" || h.CoversSeconds < since || h.Commits.Records != 70 {
		t.Errorf("the first call was %d s ago: %s", since, h.Text)
	}
}

// awaitRequests gives all that was sent until the tap has seen so many of one request.
func (l *lab) awaitRequests(t *testing.T, request string, count int) map[string]int {
	all := map[string]int{}
	kafkatest.Eventually(t, func() error {
		sent, _ := l.tap.Take()
		for name, n := range sent {
			all[name] += n
		}
		if all[request] < count {
			return fmt.Errorf("only %v", all)
		}
		return nil
	})
	return all
}
