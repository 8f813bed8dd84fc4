//go:build kafka

// Package evidence stages faults inside real services, and diagnoses them with their own dumps, metrics and logs.
package evidence

import (
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/ports"
)

const (
	springBoot = "4.1.1"
	// Each poisoned topic holds so many records, written in one batch, of which the one at poisonAt is bad.
	poisonedRecords, poisonAt = 40, 17
)

var pythonPackages = []string{"confluent-kafka==2.16.0", "py-spy==0.4.4"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(program string, args ...string) (string, error) {
	var errors strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stderr = &errors
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &errors)
	}
	return string(out), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := output(program, args...)
	must(t, err)
	return out
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// A site is a cluster, and a workspace that holds the services' code and all that they write.
type site struct {
	kafka     *kafkatest.Cluster
	workspace string
	// bin holds the programs that remedies name.
	bin string
}

func newSite(t *testing.T, binary string) site {
	s := site{kafkatest.Start(t, 1, "group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=2"), t.TempDir(), t.TempDir()}
	must(t, os.CopyFS(s.workspace, os.DirFS("testdata")))
	groups := s.kafka.Command("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand").Args
	for name, command := range map[string][]string{
		"kafka-lag": {binary}, "kafka-consumer-groups.sh": groups, "kafka-run-class.sh": groups[:len(groups)-1],
	} {
		must(t, os.WriteFile(filepath.Join(s.bin, name), []byte("#!/bin/sh\nexec "+shellescape.QuoteCommand(command)+` "$@"`), 0o700))
	}
	return s
}

// save gives the path of the file.
func (s site) save(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(s.workspace, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// poison makes a topic with one record that is no JSON.
func (s site) poison(t *testing.T, topic string) {
	s.kafka.CreateTopic(t, topic, 1)
	records := kafkatest.Records(topic, 0, poisonedRecords, 0, 0)
	records[poisonAt].Value = []byte("canary-poison")
	s.kafka.Produce(t, records)
}

// A service ends when its standard input closes.
type service struct {
	pid, log, url string
	stop          func()
}

func (s site) start(t *testing.T, address, program string, args ...string) service {
	log, err := os.CreateTemp(s.workspace, "*.log")
	must(t, err)
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	stdin, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	stop := sync.OnceFunc(func() { _, _, _ = stdin.Close(), cmd.Wait(), log.Close() })
	t.Cleanup(stop)
	return service{fmt.Sprint(cmd.Process.Pid), log.Name(), "http://" + address, stop}
}

func (s service) get(path string) (string, error) {
	response, err := http.Get(s.url + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// await gives the first text that holds a phrase.
func await(t *testing.T, phrase string, get func() (string, error)) (text string) {
	t.Helper()
	kafkatest.Eventually(t, func() (err error) {
		if text, err = get(); err == nil && !strings.Contains(text, phrase) {
			err = fmt.Errorf("%q is not in a text that ends:\n%s", phrase, text[max(0, len(text)-4000):])
		}
		return err
	})
	return text
}

func contents(path string) func() (string, error) {
	return func() (string, error) {
		text, err := os.ReadFile(path)
		return string(text), err
	}
}

// spring compiles the service as the workspace has it now, and starts it.
func (s site) spring(t *testing.T, flags ...string) service {
	pom := filepath.Join(s.workspace, "spring", "pom.xml")
	jars, err := kafkatest.Cached(fmt.Sprintf("spring-service-%s-%08x", springBoot, crc32.ChecksumIEEE([]byte(read(t, pom)))), func(dir string) error {
		_, err := output("mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", "-Dboot.version="+springBoot, "-DoutputDirectory="+dir)
		return err
	})
	must(t, err)
	classes := t.TempDir()
	classPath := filepath.Join(jars, "*") + string(os.PathListSeparator) + classes
	sources, _ := filepath.Glob(filepath.Join(s.workspace, "spring/src/main/java/example/shop/*.java"))
	run(t, "javac", append([]string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-parameters", "-d", classes, "-cp", classPath}, sources...)...)
	address := ports.Address(t)
	host, port, _ := net.SplitHostPort(address)
	return s.start(t, address, "java", append([]string{
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classPath, "example.shop.Shop", "--server.address=" + host, "--server.port=" + port,
		"--management.endpoints.web.exposure.include=threaddump,prometheus", "--spring.kafka.bootstrap-servers=" + s.kafka.Plain,
		"--spring.kafka.consumer.auto-offset-reset=earliest", "--spring.kafka.consumer.properties.session.timeout.ms=10000",
	}, flags...)...)
}

// python gives the service, and the path of py-spy.
func (s site) python(t *testing.T, group string) (service, string) {
	tag := run(t, "python3", "-c", "import sys; print(sys.implementation.cache_tag, end='')")
	packages, err := kafkatest.Cached(strings.ReplaceAll(strings.Join(append(pythonPackages, tag), "-"), "=", ""), func(dir string) error {
		_, err := output("python3", append([]string{"-m", "pip", "install", "--quiet", "--target", dir}, pythonPackages...)...)
		return err
	})
	must(t, err)
	return s.start(t, "", "env", "PYTHONPATH="+packages, "python3", filepath.Join(s.workspace, "python", "worker.py"), s.kafka.Plain, group), filepath.Join(packages, "bin", "py-spy")
}

func (s site) golang(t *testing.T, group string) service {
	program, address := filepath.Join(t.TempDir(), "worker"), ports.Address(t)
	run(t, "go", "build", "-o", program, "./testdata/go")
	return s.start(t, address, program, s.kafka.Plain, group, address)
}

// streams takes further lines of its properties.
func (s site) streams(t *testing.T, id, settings string) service {
	settings += fmt.Sprintf("\napplication.id=%s\nbootstrap.servers=%s\nstate.dir=%s\nsession.timeout.ms=10000", id, s.kafka.Plain, t.TempDir())
	command := s.kafka.Command(filepath.Join(s.workspace, "streams", "Prices.java"), settings).Args
	return s.start(t, "", command[0], command[1:]...)
}
