//go:build kafka

// Package cli runs the built binary's commands, as a person would, against a storm on real Apache Kafka.
package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	_ "kafkalag/internal/render/report" // these three, so that a change to the binary's code voids a cached pass
	_ "kafkalag/internal/render/terminal"
	_ "kafkalag/tools"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

const group = "order_processing_group"

// A desk is a folder with a service's config file, from which commands are run.
type desk struct {
	binary, folder string
	kafka          *kafkatest.Cluster
	java           *kafkatest.Host
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDesk(t *testing.T) desk {
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	d := desk{binary: string(binary), folder: t.TempDir(), kafka: kafkatest.Start(t, 1, "group.initial.rebalance.delay.ms=0")}
	d.java, err = d.kafka.JavaHost()
	must(t, err)
	t.Cleanup(d.java.Stop)
	return d
}

// try runs a shell's command line. It is an error unless that gives the exit code, and output that matches each pattern.
func (d desk) try(line string, code int, patterns ...string) error {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = d.folder
	cmd.Env = append(os.Environ(), "KAFKA_BOOTSTRAP_SERVERS="+d.kafka.Plain, "CLICOLOR_FORCE=", "CLAUDE_PROJECT_DIR=", "PATH="+filepath.Dir(d.binary)+":"+os.Getenv("PATH"))
	out, _ := cmd.CombinedOutput()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(out) {
			return fmt.Errorf("%s: want %s in\n%s", line, pattern, out)
		}
	}
	if got := cmd.ProcessState.ExitCode(); got != code || strings.Contains(string(out), "canary") {
		return fmt.Errorf("%s: want exit code %d and no payload, got %d\n%s", line, code, got, out)
	}
	return nil
}

func (d desk) deploy(t *testing.T) *kafkatest.Consumer {
	config, err := os.ReadFile(filepath.Join(d.folder, "consumer.properties"))
	must(t, err)
	return d.java.Run(t, string(config), "app.topics=orders", "app.ms.per.record=5")
}

func TestFromStormToCure(t *testing.T) {
	d := newDesk(t)
	d.kafka.CreateTopic(t, "orders", 3)
	for partition := range int32(3) {
		d.kafka.Produce(t, kafkatest.Records("orders", partition, 9000, 20*time.Minute, 2*time.Minute))
		d.kafka.Feed(t, "orders", partition, 4)
	}
	d.kafka.Commit(t, group, "orders", 0, 0, 0)
	config := "group.id=" + group + "\nenable.auto.commit=false\nmax.poll.records=500\nmax.poll.interval.ms=1500\nheartbeat.interval.ms=200\n"
	must(t, os.WriteFile(filepath.Join(d.folder, "consumer.properties"), []byte(config), 0o600))
	consumer := d.deploy(t)
	consumer.Await(t, "CommitFailedException", 3)

	must(t, d.try("kafka-lag diagnose "+group+" --window-seconds 1 --report incident.html", 2,
		`^STOP order_processing_group · rebalance-storm\n`, `Lag over time .*[▁-█]`, `Rebalances .*●.*●`, `orders-0 +9,\d{3}  █+`, "`kafka-lag tune`"))
	must(t, d.try("cat incident.html", 0, `<polyline class="lag"`, `(?s)(<g class="rebalance">.*){3}`))
	must(t, d.try("kafka-lag groups", 0, `order_processing_group +STOP +27,\d{3}`))
	must(t, d.try("kafka-lag lag --group "+group, 0, `orders-2 +9,\d{3}  █+.* +20 min +0`))
	must(t, d.try("kafka-lag history "+group, 0, `- left consumer-order.*\s+after`, `● rebalanced to 1 member \(epoch \d+\)`))
	must(t, d.try("kafka-lag verify "+group, 1, `^NOT PASSED`, `✗ stable`, `wait at least`))
	must(t, d.try("kafka-lag monitoring "+group+" 2>/dev/null", 0, `(?m)^groups:`))
	must(t, d.try("kafka-lag tune "+group+" --save-diff fix.patch && git apply --unidiff-zero < fix.patch", 0, `\n-max.poll.records=500\n\+max.poll.records=1\d\d\n`))

	consumer.Stop()
	d.deploy(t)
	kafkatest.Eventually(t, func() error { return d.try("kafka-lag verify "+group+" --window-seconds 1", 0, `^PASSED`) })
	must(t, d.try("kafka-lag describe "+group, 0, `is Stable, with 1 member`, `127.0.0.1 +3 +45 s +1.5 s\n  └ orders: 0-2\n`))
	must(t, d.try("kafka-lag diagnose "+group, 0, `^OK order_processing_group\n`, `Trend +-\d+/s`, `Drains in`))
}
