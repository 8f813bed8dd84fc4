//go:build kafka

// Package offline stages incidents on real Apache Kafka, and diagnoses them from what an operator would hand over.
package offline

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kafkalag/internal/app"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/recording"
	"kafkalag/internal/text/ref"
)

type args = mcptest.Args

// toolClasses are the releases whose kafka-consumer-groups is run, whatever the broker's.
var toolClasses = map[string]string{
	"2.8.2": "kafka.admin.ConsumerGroupCommand",
	"3.9.2": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
	"4.4.0": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
}

// A site is a cluster with its incidents, and a folder from which an agent with no access reads.
type site struct {
	kafka    *kafkatest.Cluster
	binary   mcptest.Binary
	folder   string
	storming *kafkatest.Consumer
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the tests mostly wait
	m.Run()
}

func stage(t *testing.T) site {
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	s := site{binary: binary, folder: t.TempDir(), kafka: kafkatest.Start(t, 1, "group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=2")}
	const logger = "-Dorg.slf4j.simpleLogger."
	java, err := s.kafka.JavaHost(logger+"log.org.apache.kafka.clients.consumer=info", logger+"logFile="+filepath.Join(s.folder, "consumers.log"),
		logger+"showDateTime=true", logger+"dateTimeFormat=yyyy-MM-dd HH:mm:ss,SSS")
	must(t, err)
	t.Cleanup(java.Stop)

	for topic, rates := range map[string][]float64{"backlog": {2}, "orders": {2, 2}, "skewed": {4, 400, 4}} {
		s.kafka.CreateTopic(t, topic, int32(len(rates)))
		for partition, rate := range rates {
			s.kafka.Produce(t, kafkatest.Records(topic, int32(partition), 3000, 20*time.Minute, 2*time.Minute))
			s.kafka.Feed(t, topic, int32(partition), rate, "canary-key")
		}
	}
	s.kafka.Commit(t, "storm", "backlog", 0)
	s.kafka.Commit(t, "hot", "skewed", 3000, 0, 3000)
	s.kafka.Commit(t, "gone", "orders", 10, 20)
	s.kafka.Commit(t, "ahead", "orders", 900_000, 0)
	run := func(group, topic string, settings ...string) *kafkatest.Consumer {
		return java.Run(t, append(settings, "group.id="+group, "app.topics="+topic, "enable.auto.commit=false", "auto.offset.reset=earliest", "heartbeat.interval.ms=200")...)
	}
	s.storming = run("storm", "backlog", "max.poll.interval.ms=1500", "app.ms.per.record=5")
	run("healthy", "orders")
	for range 3 {
		run("hot", "skewed", "app.ms.per.record=20", "max.poll.records=20")
	}
	return s
}

func (s site) serve(t *testing.T, flags ...string) *mcptest.Agent {
	return s.binary.Serve(t, append([]string{"--workspace", s.folder}, flags...)...)
}

// credentials gives the flags of a user, whose password must not reach a capture.
func (s site) credentials(t *testing.T, user string) []string {
	file := filepath.Join(t.TempDir(), "client.properties")
	config := fmt.Sprintf("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;\n", user, kafkatest.Password)
	must(t, os.WriteFile(file, []byte(config), 0o600))
	return []string{"--bootstrap-server", s.kafka.SASL, "--command-config", file}
}

func TestWithoutAccess(t *testing.T) {
	s := stage(t)
	for version, class := range toolClasses {
		t.Run("pastes of "+version, func(t *testing.T) { t.Parallel(); s.pastes(t, version, class) })
	}
	t.Run("logs", func(t *testing.T) { t.Parallel(); s.logs(t) })
	for group, code := range map[string]string{"storm": "rebalance-storm", "hot": "hot-partition", "ahead": "commit-past-end"} {
		t.Run("capture of "+group, func(t *testing.T) { t.Parallel(); s.captures(t, group, code) })
	}
}

// pastes gives the tool's standard output alone, as a pipe does, and adds runs as an operator would until they show a trend.
func (s site) pastes(t *testing.T, version, class string) {
	release, err := kafkatest.Fetch(version, t.TempDir())
	must(t, err)
	agent := s.serve(t, "--offline")
	describe := func(mode ...string) string {
		out, err := release.Tool(class, append([]string{"--bootstrap-server", s.kafka.Plain, "--timeout", "120000", "--describe", "--all-groups"}, mode...)...)
		must(t, err)
		return out
	}
	text := describe()
	must(t, agent.Call(t, "diagnose_offline", args{"text": text, "group": "gone"}).Expect("STOP", "no-consumers"))
	must(t, agent.Call(t, "diagnose_offline", args{"text": text, "group": "ahead"}).Expect("STOP", "commit-past-end"))
	kafkatest.Eventually(t, func() error {
		text += describe()
		healthy, err := agent.Try(t, "diagnose_offline", args{"text": text, "group": "healthy"})
		if err != nil || !recording.SaysItKeepsUp(healthy.Summary) {
			return fmt.Errorf("want it to keep up: %w %s", err, healthy.Text)
		}
		return agent.Call(t, "diagnose_offline", args{"text": text, "group": "hot"}).Expect("ERROR", "hot-partition")
	})
	if members := agent.Call(t, "diagnose_offline", args{"text": describe("--members", "--verbose"), "group": "hot"}); members.MemberCount == nil || *members.MemberCount != 3 || members.Status != "UNKNOWN" {
		t.Error(members.Text)
	}
}

func (s site) logs(t *testing.T) {
	const cause = "a batch takes longer than max.poll.interval.ms"
	s.storming.Await(t, "CommitFailedException", 7)
	alone := s.serve(t, "--offline").Call(t, "diagnose_offline", args{"paths": "consumers.log"})
	if must(t, alone.Expect("ERROR", "rebalance-storm")); !strings.Contains(alone.Summary, cause) || !strings.Contains(alone.Summary, `"healthy" (UNKNOWN)`) {
		t.Error(alone.Text)
	}
	// With Describe alone, a watch sees the storm and not its cause.
	agent := s.serve(t, s.credentials(t, kafkatest.Describer)...)
	kafkatest.Eventually(t, func() error {
		return agent.Call(t, "diagnose_group", args{"group": "storm", "window_seconds": 8}).Expect("STOP", "rebalance-storm")
	})
	without := agent.Call(t, "diagnose_group", args{"group": "storm", "window_seconds": 0})
	with := agent.Call(t, "diagnose_group", args{"group": "storm", "window_seconds": 0, "log_paths": []string{"consumers.log"}})
	if strings.Contains(without.Summary, cause) || !strings.Contains(with.Summary, cause) || with.Findings[0].Confidence != "sure" {
		t.Errorf("only the log tells the cause:\n%s\n%s", without.Text, with.Text)
	}
}

func (s site) captures(t *testing.T, group, code string) {
	user, agent := s.credentials(t, kafkatest.Reader), s.serve(t, "--offline")

	// What one live call saw gives that call's answer, word for word.
	a := app.New(app.Config{NoSampling: true, Cluster: connection.Settings{BootstrapServers: user[1], CommandConfig: user[3]}})
	defer a.Close()
	var live app.Result
	var answer []byte
	kafkatest.Eventually(t, func() (err error) {
		diagnose := app.Jobs[slices.IndexFunc(app.Jobs, func(job app.Job) bool { return job.Tool == ref.DiagnoseGroup })]
		if live, err = diagnose.Run(a, app.Call{Context: t.Context()}, args{"group": group, "window_seconds": 0.0}); err != nil {
			return err
		}
		if answer, err = json.Marshal(live); err == nil && !strings.Contains(string(answer), `"findings":[{"code":"`+code) {
			err = fmt.Errorf("want %s: %s", code, answer)
		}
		return err
	})
	data, err := capture.Encode(live.Observed(), "test")
	must(t, err)
	var want, got map[string]any
	must(t, json.Unmarshal(answer, &want))
	must(t, json.Unmarshal([]byte(agent.Call(t, "diagnose_offline", args{"text": string(data)}).Text), &got))
	delete(got, "captured_at")
	delete(got, "next")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("a capture must give the live answer:\n%s", diff)
	}

	// The command fetches what the rules ask for, as that call did.
	file := filepath.Join(s.folder, group+".json")
	command := exec.Command(string(s.binary), slices.Concat([]string{"capture", group, "--window-seconds", "2", "--output", file}, user)...)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	saved, err := os.ReadFile(file)
	must(t, err)
	if strings.Contains(string(saved), "canary") || strings.Contains(string(saved), kafkatest.Reader) {
		t.Errorf("the capture holds a password, a user, a key or a payload:\n%s", saved)
	}
	replayed := agent.Call(t, "diagnose_offline", args{"paths": file})
	if replayed.Codes()[0] != code || group == "hot" && !strings.Contains(replayed.Text, "most frequent key (hash") {
		t.Error(replayed.Text)
	}
}
