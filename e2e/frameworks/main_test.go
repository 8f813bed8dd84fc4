//go:build kafka

// Package frameworks closes the loop on real Spring Boot, Spring Cloud Stream and Kafka Connect:
// a fault is staged, the diff is applied unedited, and the restarted service must have the setting and be cured.
package frameworks

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	_ "kafkalag/tools" // so that a change to the binary's code voids a cached pass

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

const binderVersion = "5.0.2"

type args = mcptest.Args

// A stage is a cluster, and a workspace with the services.
type stage struct {
	kafka           *kafkatest.Cluster
	binary          mcptest.Binary
	workspace, jars string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func TestFrameworks(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/services.txtar")
	must(t, err)
	services, err := txtar.FS(archive)
	must(t, err)
	s := stage{workspace: t.TempDir(), kafka: kafkatest.Start(t, 1, "group.initial.rebalance.delay.ms=0")}
	must(t, os.CopyFS(s.workspace, services))
	s.binary, err = mcptest.Build(t.TempDir())
	must(t, err)
	s.jars, err = kafkatest.Cached("spring-cloud-stream-"+binderVersion, func(dir string) error {
		return run(exec.Command("mvn", "-q", "-B", "-f", "testdata/pom.xml", "dependency:copy-dependencies", "-Dbinder.version="+binderVersion, "-DoutputDirectory="+dir))
	})
	must(t, err)
	// They mostly wait, so they run side by side however few cores there are.
	var all sync.WaitGroup
	for name, test := range map[string]func(*testing.T){"Boot": s.boot, "CloudStream": s.cloudStream, "Connect": s.connect, "DoesNotStart": s.doesNotStart} {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

func (s stage) agent(t *testing.T, flags ...string) *mcptest.Agent {
	return s.binary.Serve(t, append(flags, "--bootstrap-server", s.kafka.Plain, "--workspace", s.workspace)...)
}

func (s stage) apply(t *testing.T, diff string) {
	t.Helper()
	t.Log(diff)
	git := exec.Command("git", "-C", s.workspace, "apply", "--unidiff-zero")
	git.Stdin = strings.NewReader(diff)
	must(t, run(git))
}

// tune waits for a diagnosis that the diff cures.
func tune(t *testing.T, agent *mcptest.Agent, request args, finding string) (tuned mcptest.Answer) {
	t.Helper()
	kafkatest.Eventually(t, func() (err error) {
		tuned, err = agent.Try(t, "tune_consumer", request)
		if err == nil && (!strings.Contains(tuned.Text, `"finding":"`+finding+`"`) || !strings.Contains(tuned.Text, `"purpose":"cure"`)) {
			return errors.New(tuned.Text)
		}
		return err
	})
	return tuned
}

func verify(t *testing.T, agent *mcptest.Agent, group string) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		if verified := agent.Call(t, "verify_fix", args{"group": group}); !verified.Passed {
			time.Sleep(verifyEvery)
			return errors.New(verified.Text)
		}
		return nil
	})
}

// verifyEvery leaves the machine to the services.
const verifyEvery = 3 * time.Second

// A logFile is that of a process with Kafka consumers in it.
type logFile string

// await gives the first group of each match, once there are so many.
func (l logFile) await(t *testing.T, pattern string, count int) (found []string) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		text, err := os.ReadFile(string(l))
		found = nil
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			found = append(found, match[len(match)-1])
		}
		if err == nil && len(found) < count {
			return fmt.Errorf("no %d of %s in\n%s", count, pattern, text[max(0, len(text)-4000):])
		}
		return err
	})
	return found
}

// expect reads a setting from the values that each client logs as it starts.
func (l logFile) expect(t *testing.T, consumers int, key, want string) {
	t.Helper()
	if got := l.await(t, `(?m)^\t`+regexp.QuoteMeta(key)+` = (.*)\n`, consumers); want == "" || got[len(got)-1] != want {
		t.Errorf("the running client has %s=%v, want %q", key, got, want)
	}
}

// spring builds a service from the workspace, and runs it until stop or the end of the test.
func (s stage) spring(t *testing.T, name string) (log logFile, stop func()) {
	t.Helper()
	classes, main := t.TempDir(), filepath.Join(s.workspace, name, "src", "main")
	path := strings.Join([]string{classes, filepath.Join(main, "resources"), filepath.Join(s.jars, "*")}, string(os.PathListSeparator))
	sources, _ := filepath.Glob(filepath.Join(main, "java", "shop", "*.java"))
	must(t, run(exec.Command("javac", slices.Concat([]string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", classes, "-cp", path, filepath.Join(s.workspace, "Main.java")}, sources)...)))
	out, err := os.Create(filepath.Join(classes, "log"))
	must(t, err)
	java := exec.Command("java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", path, "shop.Main",
		"--spring.main.web-application-type=none", "--spring.kafka.bootstrap-servers="+s.kafka.Plain)
	java.Stdout, java.Stderr = out, out
	var stdin io.Closer
	stdin, err = java.StdinPipe()
	must(t, errors.Join(err, java.Start(), out.Close()))
	stop = func() { _, _ = stdin.Close(), java.Wait() } // it has no exit status worth reading
	t.Cleanup(stop)
	return logFile(out.Name()), stop
}
