//go:build kafka

package kafkatest

import (
	"embed"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

//go:embed libraries
var probes embed.FS

// The releases that must accept what tuning proposes.
const (
	springBoot = "4.1.1"
	kafkaJS    = "kafkajs@2.2.4"
)

var (
	pythonClients = []string{"confluent-kafka==2.16.0", "kafka-python==3.0.11", "aiokafka==0.14.0"}
	goClients     = []string{"github.com/twmb/franz-go/pkg/kgo@v1.22.4", "github.com/IBM/sarama@v1.62.0", "github.com/segmentio/kafka-go@v0.4.51"}
)

// Libraries constructs real consumers from config files, with no broker. Its methods each start one process for all their files.
type Libraries struct {
	dir string
	// address is that of a listener that never answers.
	address string
}

// Constructed holds, for each file, the settings that its consumer ended up with, or else an "error".
type Constructed map[string]map[string]string

// NewLibraries lasts as long as the test.
func NewLibraries(t testing.TB) *Libraries {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, probes))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return &Libraries{filepath.Join(dir, "libraries"), listener.Addr().String()}
}

// probe reads lines of file, key and value, split by tabs.
func (l *Libraries) probe(t testing.TB, command ...string) Constructed {
	t.Helper()
	out, err := run("env", append([]string{"BOOTSTRAP=" + l.address}, command...)...)
	must(t, err)
	found := Constructed{}
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimRight(line, "\n"), "\t", 3); len(fields) == 3 {
			if found[fields[0]] == nil {
				found[fields[0]] = map[string]string{}
			}
			found[fields[0]][fields[1]] = fields[2]
		}
	}
	return found
}

func cachedBy(t testing.TB, name string, command func(dir string) []string) string {
	t.Helper()
	dir, err := Cached(strings.NewReplacer("/", "-", "=", "").Replace(name), func(dir string) error {
		_, err := run("env", command(dir)...)
		return err
	})
	must(t, err)
	return dir
}

// Java takes properties, Java source, and what Spring Boot binds: its own files, .env files and Kubernetes manifests.
func (l *Libraries) Java(t testing.TB, files ...string) Constructed {
	jars := cachedBy(t, "spring-boot-"+springBoot, func(dir string) []string {
		return []string{"mvn", "-q", "-B", "-f", filepath.Join(l.dir, "pom.xml"), "dependency:copy-dependencies", "-Dboot.version=" + springBoot, "-DoutputDirectory=" + dir}
	})
	return l.probe(t, append([]string{"java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", filepath.Join(jars, "*"), filepath.Join(l.dir, "Probe.java")}, files...)...)
}

// PythonClients gives the folder of those libraries.
func PythonClients(t testing.TB) string {
	tag, err := run("python3", "-c", "import sys; print(sys.implementation.cache_tag, end='')")
	must(t, err)
	return cachedBy(t, strings.Join(append(pythonClients, tag), "-"), func(dir string) []string {
		return append([]string{"python3", "-m", "pip", "install", "--quiet", "--target", dir}, pythonClients...)
	})
}

// Python takes librdkafka's properties, and source that defines consumer().
func (l *Libraries) Python(t testing.TB, files ...string) Constructed {
	return l.probe(t, append([]string{"PYTHONPATH=" + PythonClients(t), "python3", filepath.Join(l.dir, "probe.py")}, files...)...)
}

// NodeClients gives the node_modules folder that holds KafkaJS.
func NodeClients(t testing.TB) string {
	packages := cachedBy(t, kafkaJS, func(dir string) []string {
		return []string{"npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", dir, kafkaJS}
	})
	return filepath.Join(packages, "node_modules")
}

// Node takes source that constructs a KafkaJS consumer.
func (l *Libraries) Node(t testing.TB, files ...string) Constructed {
	return l.probe(t, append([]string{"NODE_PATH=" + NodeClients(t), "node", filepath.Join(l.dir, "probe.js")}, files...)...)
}

// GoClients gives the folder of an empty module that requires those libraries.
func GoClients(t testing.TB) string {
	return cachedBy(t, strings.Join(goClients, "-"), func(dir string) []string {
		return append([]string{"sh", "-c", `mkdir -p "$0" && cd "$0" && go mod init probe && go get "$@"`, dir}, goClients...)
	})
}

// Go takes files that each have a package to themselves, and define Consumer.
func (l *Libraries) Go(t testing.TB, files ...string) Constructed {
	module := t.TempDir()
	must(t, os.CopyFS(module, os.DirFS(GoClients(t))))
	var imports, calls string
	for i, file := range files {
		source, err := os.ReadFile(file)
		must(t, err)
		name := "p" + strconv.Itoa(i)
		must(t, os.Mkdir(filepath.Join(module, name), 0o700))
		must(t, os.WriteFile(filepath.Join(module, name, "consumer.go"), source, 0o600))
		imports, calls = imports+fmt.Sprintf("import %s %q\n", name, "probe/"+name), calls+fmt.Sprintf("report(%q, %s.Consumer)\n", file, name)
	}
	main, err := os.ReadFile(filepath.Join(l.dir, "probe.go.txt"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(module, "main.go"), []byte(strings.NewReplacer("// IMPORTS", imports, "// CALLS", calls).Replace(string(main))), 0o600))
	return l.probe(t, "go", "run", "-C", module, ".")
}
