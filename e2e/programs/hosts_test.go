//go:build kafka && slow

package programs

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"kafkalag/internal/testkit/kafkatest"
)

// The releases that are not named in a pom.xml.
const (
	pythonClients = "kafka-python==3.0.11 aiokafka==0.14.0"
	nodeClients   = "kafkajs@2.2.4"
	goClients     = "github.com/twmb/franz-go/pkg/kgo@v1.22.4 github.com/IBM/sarama@v1.62.0 github.com/segmentio/kafka-go@v0.4.51"
	quixStreams   = "quixstreams==3.28.1 confluent-kafka==2.12.2"
	watermill     = "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka@v3.0.6 github.com/IBM/sarama@v1.62.0"
)

// hostOf names the process that a program shares with others.
var hostOf = map[string]string{
	"java": "kafka", "share": "kafka", "streams": "kafka", "flink": "flink", "parallel": "parallel",
	"sarama": "go", "kafka-go": "go", "franz-go": "go", "kafkajs": "node", "aiokafka": "python", "kafka-python": "python",
	"spring": "frameworks", "reactor": "frameworks", "vertx": "frameworks", "camel": "frameworks",
	"quix": "librdkafka", "confluent": "librdkafka", "watermill": "watermill",
}

// built gives the folder that a shell script fills, as $0. The script runs again once it, or a file that it reads, has changed.
func built(t *testing.T, script string, files ...string) string {
	t.Helper()
	sum := crc32.NewIEEE()
	fmt.Fprint(sum, script)
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join("testdata", file))
		must(t, err)
		fmt.Fprint(sum, string(text))
	}
	dir, err := kafkatest.Cached(fmt.Sprintf("programs-%08x", sum.Sum32()), func(dir string) error {
		cmd := exec.Command("sh", "-ec", `mkdir -p "$0"; `+script, dir)
		cmd.Dir = "testdata"
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", script, err, out)
		}
		return nil
	})
	must(t, err)
	return dir
}

// commandOf downloads and builds what a host needs.
func commandOf(t *testing.T, release *kafkatest.Release, host string) []string {
	switch host {
	case "go":
		script := `cp go/main.go "$0"; cd "$0"; go mod init programs; go get ` + goClients + `; go build`
		return []string{filepath.Join(built(t, script, "go/main.go"), "programs")}
	case "watermill":
		script := `cp watermill/main.go "$0"; cd "$0"; go mod init programs; go get ` + watermill + `; go build`
		return []string{filepath.Join(built(t, script, "watermill/main.go"), "programs")}
	case "librdkafka":
		packages := built(t, `python3 -m pip install --quiet --no-compile --target "$0" `+quixStreams)
		return []string{"env", "PYTHONPATH=" + packages, "python3", "-P", "testdata/librdkafka.py"}
	case "node":
		packages := built(t, `npm install --silent --ignore-scripts --no-audit --prefix "$0" `+nodeClients)
		return []string{"env", "NODE_PATH=" + filepath.Join(packages, "node_modules"), "node", "testdata/main.js"}
	case "python":
		// -P keeps the folder of the JVM's program, which is named kafka, from hiding the package.
		packages := built(t, `python3 -m pip install --quiet --target "$0" `+pythonClients)
		return []string{"env", "PYTHONPATH=" + packages, "python3", "-P", "testdata/main.py"}
	}
	jars := filepath.SplitList(release.ClassPath())[0]
	if pom := host + "/pom.xml"; host != "kafka" {
		jars = filepath.Join(built(t, `mvn -q -B -f `+pom+` dependency:copy-dependencies -DoutputDirectory="$0"`, pom), "*")
	}
	main := host + "/Main.java"
	classes := built(t, fmt.Sprintf(`javac -proc:none -d "$0" -cp '%s' Host.java %s`, jars, main), "Host.java", main)
	return []string{
		"java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Djava.io.tmpdir=" + t.TempDir(), "-cp", jars + string(os.PathListSeparator) + classes, "Main",
	}
}

// A host is one process that runs any number of instances.
type host struct {
	mu    sync.Mutex
	stdin io.Writer
}

// startHost runs a command until the test ends, and writes its output to a log.
func startHost(t *testing.T, command []string, logPath string) *host {
	t.Helper()
	log, err := os.Create(logPath)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	stdin, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // it was killed
		must(t, log.Close())
	})
	return &host{stdin: stdin}
}

func (h *host) tell(t *testing.T, words ...any) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := fmt.Fprintln(h.stdin, words...)
	must(t, err)
}
