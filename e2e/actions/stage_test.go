//go:build kafka && slow && linux

package actions

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/ports"
)

const (
	springBoot = "4.1.1"
	partitions = 12
	configFile = "src/main/resources/application.properties"

	concurrency  = "spring.kafka.listener.concurrency"
	listenerType = "spring.kafka.listener.type"
	poolSize     = "spring.datasource.hikari.maximum-pool-size"
	statement    = "shop.statement"
	outputTopic  = "shop.output"
	inputTopic   = "shop.input"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var errors strings.Builder
	cmd.Stderr = &errors
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &errors)
	}
	return string(out)
}

// A site is the cluster, the database server and the JVM that all scenes share.
type site struct {
	kafka    *kafkatest.Cluster
	postgres postgres
	binary   mcptest.Binary
	// host is the address of the JVM.
	host string
}

func newSite(t *testing.T) *site {
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	s := &site{binary: binary, postgres: startPostgres(t), host: ports.Address(t)}
	s.kafka = kafkatest.Start(t, 1, "group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=4")
	s.startHost(t)
	return s
}

func (s *site) startHost(t *testing.T) {
	pom, err := os.ReadFile("testdata/pom.xml")
	must(t, err)
	jars, err := kafkatest.Cached(fmt.Sprintf("spring-jdbc-%s-%08x", springBoot, crc32.ChecksumIEEE(pom)), func(dir string) error {
		run(t, exec.Command("mvn", "-q", "-B", "-f", "testdata/pom.xml", "dependency:copy-dependencies",
			"-Dboot.version="+springBoot, "-DoutputDirectory="+dir))
		return nil
	})
	must(t, err)
	classes := t.TempDir()
	classPath := filepath.Join(jars, "*") + string(os.PathListSeparator) + classes
	sources, _ := filepath.Glob("testdata/src/main/java/example/shop/*.java")
	compile := []string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-parameters", "-d", classes, "-cp", classPath}
	run(t, exec.Command("javac", append(compile, sources...)...))

	_, port, _ := net.SplitHostPort(s.host)
	cmd := exec.Command("java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classPath, "example.shop.Host", port)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	stdin, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = stdin.Close(), cmd.Wait() })
	kafkatest.Eventually(t, func() error {
		_, err := s.ask("threads", "")
		return err
	})
}

func (s *site) ask(what, config string) (string, error) {
	response, err := http.Get((&url.URL{Scheme: "http", Host: s.host, Path: what, RawQuery: url.PathEscape(config)}).String())
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", what, body)
	}
	return string(body), err
}

type settings = map[string]any

// A service is one group's Spring Boot application. Its group and its database have its name, and its config is in a repository of its own.
type service struct {
	*site
	t               *testing.T
	name, workspace string
	// perSecond is the input, where the test writes it.
	perSecond atomic.Int64
}

// takes is a statement that takes so many seconds.
func takes(seconds float64) string { return fmt.Sprintf("call store(?, %g)", seconds) }

// service reads the topic of its name. Kafka's timeouts are the defaults; small batches give commits within the minutes that a scene has.
func (s *site) service(t *testing.T, name string, own settings) *service {
	v := &service{site: s, t: t, name: name, workspace: t.TempDir()}
	s.kafka.CreateTopic(t, name, partitions)
	must(t, os.CopyFS(v.workspace, os.DirFS("testdata")))
	must(t, os.MkdirAll(filepath.Dir(v.config()), 0o700))
	must(t, os.WriteFile(v.config(), nil, 0o600))
	v.git("init")
	all := settings{
		"spring.main.banner-mode": "off", "logging.level.root": "error",
		"spring.datasource.url": s.postgres.create(t, name), "spring.datasource.hikari.minimum-idle": 1,
		"spring.kafka.bootstrap-servers": s.kafka.Plain, "spring.kafka.consumer.group-id": name,
		"spring.kafka.consumer.auto-offset-reset": "earliest", "spring.kafka.consumer.max-poll-records": 20,
		inputTopic: name, listenerType: "single", statement: takes(0.1),
	}
	maps.Copy(all, own)
	v.change("Start the service", all)
	return v
}

func (v *service) config() string { return filepath.Join(v.workspace, configFile) }

func (v *service) git(args ...string) {
	author := []string{"-C", v.workspace, "-c", "user.name=shop", "-c", "user.email=shop@example.com", "-c", "commit.gpgsign=false"}
	run(v.t, exec.Command("git", append(author, args...)...))
}

func (v *service) settings() settings {
	text, err := os.ReadFile(v.config())
	must(v.t, err)
	all := settings{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		all[key] = value
	}
	return all
}

// change commits settings and deploys them.
func (v *service) change(subject string, changed settings) {
	all := v.settings()
	maps.Copy(all, changed)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(&text, "%s=%v\n", key, all[key])
	}
	must(v.t, os.WriteFile(v.config(), []byte(text.String()), 0o600))
	v.git("add", "src")
	v.git("commit", "-m", subject)
	v.deploy()
}

func (v *service) deploy() {
	_, err := v.ask("deploy", v.config())
	must(v.t, err)
}

// feed writes to the partitions in turn until the test ends, at whatever perSecond then is.
func (v *service) feed(perSecond int64) {
	v.perSecond.Store(perSecond)
	go func() {
		ticks := time.NewTicker(250 * time.Millisecond)
		defer ticks.Stop()
		for due, sent, last := 0.0, 0, time.Now(); v.t.Context().Err() == nil; {
			now := <-ticks.C
			due, last = due+now.Sub(last).Seconds()*float64(v.perSecond.Load()), now
			for ; sent < int(due); sent++ {
				v.kafka.Client.Produce(context.WithoutCancel(v.t.Context()), kafkatest.Records(v.name, int32(sent%partitions), 1, 0, 0)[0], nil)
			}
		}
	}()
}

// evidence gives the paths of a thread dump and a scrape of this moment.
func (v *service) evidence() (paths []string) {
	for _, what := range []string{"threads", "metrics"} {
		text, err := v.ask(what, v.config())
		must(v.t, err)
		path := filepath.Join(v.workspace, what+".txt")
		must(v.t, os.WriteFile(path, []byte(text), 0o600))
		paths = append(paths, path)
	}
	return paths
}
