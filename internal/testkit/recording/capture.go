package recording

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"testing"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/capture"
)

// SaveCapture writes a gzipped capture file.
func SaveCapture(path string, o *observation.Observation) error {
	data, err := capture.Encode(o, "test")
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err = zip.Write(data)
	return errors.Join(err, zip.Close(), os.WriteFile(path, packed.Bytes(), 0o600))
}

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
