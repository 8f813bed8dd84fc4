//go:build kafka

// Package monitoring gives what plan_monitoring writes to the programs that must read it: promtool, amtool,
// Prometheus, the JMX exporter and KEDA's schemas. It also reads history back from a real Prometheus.
package monitoring

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"kafkalag/internal/monitoring"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/recording"
)

var allExporters = exporters.IDs()

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // the live test mostly waits
	// .ci/run unpacks Debian's packages there, since installing them would start their services.
	cache, _ := os.UserCacheDir()
	_ = os.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Join(cache, "kafka-lag", "prometheus", "usr", "bin"))
	m.Run()
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run fails the test unless the program succeeds.
func run(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%.6000s", program, err, out)
	}
	return string(out)
}

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	ok(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

type object = map[string]any

func writeYAML(t testing.TB, dir, name string, value object) string {
	t.Helper()
	text, err := json.Marshal(value) // which is YAML too
	ok(t, err)
	return write(t, dir, name, string(text))
}

// lastFile is the rule file of the kind jmx, and the only file of the others.
func lastFile(r monitoring.Request) string {
	files := monitoring.Write(r).Files
	return files[len(files)-1].Content
}

// recorded is a group as it was observed on a real broker.
func recorded(t testing.TB, name string) *observation.Observation {
	t.Helper()
	r, err := recording.Load(filepath.Join("..", "..", "diagnose", "testdata", "quick", name+".full.json.gz"))
	ok(t, err)
	return r.Observation
}
