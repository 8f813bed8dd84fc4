//go:build kafka && slow

// Package scraped has OpenTelemetry's Kafka metrics receiver watch real incidents for a real Prometheus. A user with Describe
// alone then asks about each for the first time.
package scraped

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/ports"
	_ "kafkalag/tools" // so that a change to the binary's code voids a cached pass
)

var record = flag.Bool("record", false, "rewrite the captures in diagnose/testdata/scraped")

const (
	// Every group is healthy until the turn, and is asked about so long after it.
	turn, afterTurn = 130 * time.Second, 170 * time.Second
	// The receiver reads the cluster less often than Prometheus scrapes, so some scrapes repeat the one before.
	readEvery, scrapeEvery = "20s", "15s"
	// downtime is how long a deploy leaves a group without its members.
	downtime = 25 * time.Second
	// Each group reads so many partitions with two members. A partition takes perSecond records.
	partitions, perSecond = 6, 5
)

// An incident is what happens to a group at the turn. A blank cause is no fault.
type incident struct {
	group, cause string
	// settings are those of the first members, and deployed those of the ones that replace them, if any do.
	settings, deployed string
	moreInput          float64
}

var incidents = []incident{
	{group: "shortage", cause: "too-few-consumers", settings: "app.ms.per.record=40", moreInput: 2 * perSecond},
	{group: "stall", cause: "group-stalled", settings: fmt.Sprint("app.ms.per.record=10\napp.hang.after.ms=", turn.Milliseconds())},
	{group: "slow-deploy", cause: "deploy-regression", settings: "app.ms.per.record=30", deployed: "app.ms.per.record=150"},
	{group: "harmless-deploy", settings: "app.ms.per.record=30", deployed: "app.ms.per.record=30"},
}

func TestAFirstCallWithDescribeAlone(t *testing.T) {
	dir := t.TempDir()
	binary, err := mcptest.Build(dir)
	must(t, err)
	collector := buildCollector(t)
	kafka := kafkatest.Start(t, 1, "offsets.topic.num.partitions=1", "group.initial.rebalance.delay.ms=0")
	flags := []string{"--no-sampling", "--bootstrap-server", kafka.SASL, "--prometheus-url", startPrometheus(t, collector, kafka.Plain),
		"--command-config", write(t, dir, "describer.properties", fmt.Sprintf("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"+
			"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;\n",
			kafkatest.Describer, kafkatest.Password))}
	turned := stage(t, kafka)

	var calls sync.WaitGroup
	asked := time.Now()
	for _, c := range incidents {
		calls.Go(func() {
			t.Run(c.group, func(t *testing.T) {
				c.check(t, binary.Serve(t, flags...).Call(t, "diagnose_group", mcptest.Args{"group": c.group}), turned)
			})
		})
		calls.Go(func() { t.Run(c.group+" captured", func(t *testing.T) { c.capture(t, binary, flags) }) })
	}
	calls.Wait()
	agent := binary.Serve(t, flags...)
	for _, c := range incidents {
		at := func(moment time.Time) mcptest.Answer {
			return agent.Call(t, "diagnose_group", mcptest.Args{"group": c.group, "at": moment.UTC().Format(time.RFC3339)})
		}
		t.Run(c.group+" at a past time", func(t *testing.T) {
			c.check(t, at(asked), turned)
			if before := at(turned.Add(-10 * time.Second)); firstFault(before) != "" {
				t.Errorf("before the turn: %s", before.Text)
			}
		})
	}
}

// stage returns once the incidents have gone on for long enough, with the time at which they began.
func stage(t *testing.T, kafka *kafkatest.Cluster) time.Time {
	host, err := kafka.JavaHost()
	must(t, err)
	t.Cleanup(host.Stop)
	start := func(c incident, settings string) (members []*kafkatest.Consumer) {
		for range 2 {
			members = append(members, host.Run(t, "group.id="+c.group, "app.topics="+c.group, "auto.offset.reset=earliest",
				"max.poll.records=20", settings))
		}
		return members
	}
	feed := func(topic string, rate float64) {
		for partition := range int32(partitions) {
			kafka.Feed(t, topic, partition, rate)
		}
	}
	for _, c := range incidents {
		kafka.CreateTopic(t, c.group, partitions)
	}
	members := map[string][]*kafkatest.Consumer{}
	for _, c := range incidents {
		members[c.group] = start(c, c.settings)
		feed(c.group, perSecond)
	}
	time.Sleep(turn)
	turned := time.Now()
	for _, c := range incidents {
		if c.moreInput > 0 {
			feed(c.group, c.moreInput)
		}
		for _, m := range members[c.group] {
			if c.deployed != "" {
				m.Stop()
			}
		}
	}
	time.Sleep(downtime)
	for _, c := range incidents {
		if c.deployed != "" {
			start(c, c.deployed)
		}
	}
	time.Sleep(afterTurn - downtime)
	return turned
}

func (c incident) check(t *testing.T, a mcptest.Answer, turned time.Time) {
	const twoReadings = 45 * time.Second
	t.Log(a.Text)
	if firstFault(a) != c.cause || !strings.Contains(a.Text, `"source":"prometheus"`) || a.Skips("prometheus") {
		t.Errorf("want the cause %q from Prometheus", c.cause)
	}
	var dated struct{ Onset struct{ At time.Time } }
	must(t, json.Unmarshal([]byte(a.Text), &dated))
	if c.cause != "" && dated.Onset.At.Sub(turned).Abs() > twoReadings {
		t.Errorf("it began at %s", turned.UTC())
	}
}

func firstFault(a mcptest.Answer) string {
	if len(a.Findings) == 0 || a.Findings[0].Severity == "info" {
		return ""
	}
	return a.Findings[0].Code
}

func (c incident) capture(t *testing.T, binary mcptest.Binary, flags []string) {
	file, err := exec.CommandContext(t.Context(), string(binary), append([]string{"capture", c.group, "--output", "-"}, flags...)...).Output()
	must(t, err)
	if *record {
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		_, _ = zip.Write(file) // to memory
		must(t, zip.Close())
		write(t, filepath.Join("..", "..", "diagnose", "testdata", "scraped"), c.group+".json.gz", packed.String())
	}
	if a := binary.Serve(t, "--offline").Call(t, "diagnose_offline", mcptest.Args{"text": string(file)}); firstFault(a) != c.cause {
		t.Errorf("want the cause %q: %s", c.cause, a.Text)
	}
}

// buildCollector takes minutes the first time.
func buildCollector(t *testing.T) string {
	source, sum := filepath.Join("testdata", "collector"), crc32.NewIEEE()
	for _, name := range []string{"main.go", "go.mod"} {
		text, err := os.ReadFile(filepath.Join(source, name))
		must(t, err)
		sum.Write(text)
	}
	dir, err := kafkatest.Cached(fmt.Sprintf("collector-%08x", sum.Sum32()), func(dir string) error {
		if out, err := exec.Command("go", "build", "-C", source, "-o", filepath.Join(dir, "collector")).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
	must(t, err)
	return filepath.Join(dir, "collector")
}

// startPrometheus also starts the collector that it scrapes, and gives its URL.
func startPrometheus(t *testing.T, collector, broker string) string {
	dir, exporter, address := t.TempDir(), ports.Address(t), ports.Address(t)
	// .ci/run unpacks Debian's package there, since installing it would start its service.
	cache, _ := os.UserCacheDir()
	t.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Join(cache, "kafka-lag", "prometheus", "usr", "bin"))
	serve(t, collector, broker, exporter, readEvery)
	config := fmt.Sprintf("scrape_configs: [{job_name: collector, scrape_interval: %s, static_configs: [{targets: [%q]}]}]",
		scrapeEvery, exporter)
	serve(t, "prometheus", "--web.listen-address="+address, "--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--config.file="+write(t, dir, "prometheus.yml", config))
	return "http://" + address
}

// serve has a shell end the program once its input closes, which happens also if this test is killed.
func serve(t *testing.T, command ...string) {
	var log bytes.Buffer
	cmd := exec.Command("sh", append([]string{"-c", `"$@" & read -r _; kill $!; wait`, "sh"}, command...)...)
	cmd.Stderr = &log
	input, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		if _, _ = input.Close(), cmd.Wait(); t.Failed() {
			t.Logf("%s said:\n%s", command[0], log.Bytes()[max(0, log.Len()-500):])
		}
	})
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
