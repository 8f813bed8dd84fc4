//go:build kafka

// Package connect signs the built binary in to real Apache Kafka in every way that can run on loopback, and fails to in every usual way.
package connect

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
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

var (
	scratch string
	binary  mcptest.Binary
	kafka   *kafkatest.Cluster
)

func TestMain(m *testing.M) {
	if err := runSuite(m); err != nil {
		fmt.Fprintln(os.Stderr, "these tests need Java 17, Maven, OpenSSL and MIT's KDC with its tools, and could not start:", err)
		os.Exit(1)
	}
}

func runSuite(m *testing.M) (err error) {
	if scratch, err = os.MkdirTemp("", "kafka-lag-connect-"); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	stopKDC, err := startKDC()
	if err != nil {
		return err
	}
	defer stopKDC()
	if provider, err = startProvider(); err != nil {
		return err
	}
	defer provider.Close()
	// Every JVM reads this.
	if err := os.Setenv("JAVA_TOOL_OPTIONS", "-Djava.security.krb5.conf="+inScratch("krb5.conf")+" -Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+provider.keysURL()); err != nil {
		return err
	}
	var starts errgroup.Group
	starts.Go(func() (err error) {
		binary, err = mcptest.Build(scratch)
		return err
	})
	starts.Go(func() error {
		release, err := kafkatest.Fetch(kafkatest.Version(), scratch)
		if err == nil {
			kafka, err = release.Start(1, slices.Concat(kerberosListener(), provider.listener(), []string{
				"listener.name.sasl_plaintext.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,GSSAPI,OAUTHBEARER",
				"offsets.topic.num.partitions=1", "delegation.token.secret.key=canary-key",
				"broker.session.timeout.ms=120000", // so that a frozen broker is not fenced
			})...)
		}
		return err
	})
	if err = starts.Wait(); kafka != nil {
		defer kafka.Stop()
	}
	if err == nil {
		m.Run()
	}
	return err
}

// An attempt is one way to connect. With no refusal it must work.
type attempt struct {
	broker  string
	config  string
	env     []string
	refusal string
}

// try makes each attempt through a tool call, on a group that is five records behind.
func try(t *testing.T, attempts map[string]attempt) {
	group := lagging(t)
	for name, a := range attempts {
		t.Run(name, func(t *testing.T) {
			agent := a.serve(t)
			if a.refusal == "" {
				if answer := agent.Call(t, "partition_lag", args{"group": group}); *answer.TotalLag != 5 {
					t.Error(answer.Text)
				}
				return
			}
			text := agent.Refusal(t, "partition_lag", args{"group": group})
			if t.Log(text); !strings.Contains(text, a.refusal) {
				t.Errorf("the error should say %q", a.refusal)
			}
		})
	}
}

func lagging(t *testing.T) (group string) {
	kafka.CreateTopic(t, t.Name(), 1)
	kafka.Produce(t, kafkatest.Records(t.Name(), 0, 7, 0, 0))
	kafka.Commit(t, t.Name(), t.Name(), 2)
	return t.Name()
}

// serve starts the binary, and fails the test if it logs a secret. The agent checks the answers for the same.
func (a attempt) serve(t *testing.T) *mcptest.Agent {
	t.Helper()
	return binary.ServeWith(t, a.env, "--bootstrap-server", a.broker, "--command-config", write(t, a.config))
}

func lines(all ...string) string { return strings.Join(all, "\n") + "\n" }

func jaas(module string, options ...string) string {
	return "sasl.jaas.config=" + module + " required \\\n  " + strings.Join(options, " \\\n  ") + ";"
}

func inScratch(name string) string { return filepath.Join(scratch, name) }

// write puts a file beside the key stores and keytabs, so that a config can name them by relative paths.
func write(t *testing.T, text string) string {
	t.Helper()
	file, err := os.CreateTemp(scratch, "file")
	must(t, err)
	_, err = file.WriteString(text)
	must(t, cmp.Or(err, file.Close()))
	return file.Name()
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func run(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// script runs shell commands in the scratch folder.
func script(text string) error { return run(scratch, "sh", "-ec", text) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
