//go:build kafka

package kafkatest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafkalag/internal/testkit/ports"
)

// FileSink is the class of a sink connector that appends a line such as "handled orders@7" to the file named by its setting "file".
const FileSink = "FileSink"

// A Worker is a standalone Kafka Connect worker.
type Worker struct {
	// URL is that of its REST API, and Log the path of its log, at level INFO.
	URL, Log string
}

const workerProperties = `
bootstrap.servers=%s
listeners=%s
offset.storage.file.filename=%s
offset.flush.interval.ms=1000
plugin.discovery=service_load
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
`

// StartWorker runs a worker until the test ends. Each setting is a line of its properties.
func (c *Cluster) StartWorker(t testing.TB, settings ...string) *Worker {
	t.Helper()
	dir, url := t.TempDir(), "http://"+ports.Address(t)
	file := filepath.Join(dir, "worker.properties")
	must(t, os.WriteFile(file, []byte(fmt.Sprintf(workerProperties, c.Plain, url, filepath.Join(dir, "offsets"))+strings.Join(settings, "\n")), 0o600))
	const logger = "-Dorg.slf4j.simpleLogger."
	options := []string{logger + "log.org.apache.kafka=info", logger + "showDateTime=true", logger + "dateTimeFormat=yyyy-MM-dd HH:mm:ss,SSS"}
	p, err := start(dir, nil, "java", append(options, c.javaArgs("Worker", file)...)...)
	must(t, err)
	t.Cleanup(p.stop)
	w := &Worker{url, p.log.Name()}
	Eventually(t, func() error {
		if _, err := w.Request(http.MethodGet, "/connectors", nil); err != nil {
			return fmt.Errorf("%w\n%s", err, p.tail())
		}
		return nil
	})
	return w
}

// Configure creates a connector, or replaces its settings.
func (w *Worker) Configure(t testing.TB, connector string, settings map[string]string) {
	t.Helper()
	Eventually(t, func() error {
		_, err := w.Request(http.MethodPut, "/connectors/"+connector+"/config", settings)
		return err
	})
}

// Request gives the body of a successful answer. The body that is sent may be nil.
func (w *Worker) Request(method, path string, body any) (string, error) {
	var sent bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&sent).Encode(body); err != nil {
			return "", err
		}
	}
	request, err := http.NewRequest(method, w.URL+path, &sent)
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return string(answer), err
}
