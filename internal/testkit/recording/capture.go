package recording

import (
	"compress/gzip"
	"io"
	"os"
	"testing"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/capture"
)

// LoadCapture reads a gzipped capture file.
func LoadCapture(t *testing.T, path string) *observation.Observation {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Open(path)
	must(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	must(err)
	data, err := io.ReadAll(unzipped)
	must(err)
	o, err := capture.Decode(data)
	must(err)
	return o
}
