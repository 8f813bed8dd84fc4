//go:build kafka

// Package e2e drives the built binary over stdio against real Apache Kafka and real consumers.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	_ "kafkalag/tools" // so that a change to the binary's code voids a cached pass
)

type args = mcptest.Args

var (
	binary           mcptest.Binary
	kafka            *kafkatest.Cluster
	java, librdkafka *kafkatest.Host
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so all of them run side by side on one broker, whatever the number of cores.
	_ = flag.Set("test.parallel", "500")
	if err := runSuite(m); err != nil {
		fmt.Fprintln(os.Stderr, "the real-Kafka suite, which needs Java 17, Maven, Python with pip and Node with npm, failed:", err)
		os.Exit(1)
	}
}

func runSuite(m *testing.M) error {
	scratch, err := os.MkdirTemp("", "kafka-lag-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if binary, err = mcptest.Build(scratch); err != nil {
		return err
	}
	release, err := kafkatest.Fetch(kafkatest.Version(), scratch)
	if err != nil {
		return err
	}
	if kafka, err = release.Start(1); err != nil {
		return err
	}
	defer kafka.Stop()
	if java, err = kafka.JavaHost(); err != nil {
		return err
	}
	defer java.Stop()
	if librdkafka, err = kafka.LibrdkafkaHost(); err != nil {
		return err
	}
	defer librdkafka.Stop()
	m.Run()
	return scores.report()
}

// serve starts the binary, which has seen nothing of the cluster yet.
func serve(t *testing.T, flags ...string) *mcptest.Agent {
	t.Helper()
	return binary.Serve(t, flags...)
}

func serveAsAdmin(t *testing.T, flags ...string) *mcptest.Agent {
	t.Helper()
	return serve(t, append(flags, "--bootstrap-server", kafka.Plain)...)
}

// serveAsDescriber has no ACL but Describe, so it can read neither the offsets log nor a record.
func serveAsDescriber(t *testing.T, flags ...string) *mcptest.Agent {
	t.Helper()
	return serve(t, append(flags, "--bootstrap-server", kafka.SASL, "--command-config", describerConfig(t))...)
}

func describerConfig(t *testing.T) string {
	return writeFile(t, t.TempDir(), "client.properties", "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", jaas("plain.Plain", kafkatest.Describer, kafkatest.Password))
}

func jaas(module, user, password string) string {
	return fmt.Sprintf("sasl.jaas.config=org.apache.kafka.common.security.%sLoginModule required \\\n  username=%q \\\n  password=%q;", module, user, password)
}

func writeFile(t *testing.T, dir, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// awaitStable returns once the group has so many members, which own so many partitions between them.
func awaitStable(t *testing.T, agent *mcptest.Agent, group string, members, partitions int) (described mcptest.Answer) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		var err error
		if described, err = agent.Try(t, "describe_group", args{"group": group}); err != nil {
			return err
		}
		owned := 0
		for _, m := range described.Members {
			owned += m.PartitionCount
		}
		if described.State != "Stable" || len(described.Members) != members || owned != partitions {
			return fmt.Errorf("not settled: %s", described.Text)
		}
		return nil
	})
	return described
}
