package capture_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"kafkalag/internal/app"
	"kafkalag/internal/source/capture"
)

// releasedCaptures are in a folder for each commit that wrote them. Together they hold every field that its recordings do.
const releasedCaptures = 24

func TestReleasedCapturesOpenWhole(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.json.gz")
	ok(t, err)
	if len(paths) != releasedCaptures {
		t.Fatalf("found %d captures, want %d", len(paths), releasedCaptures)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			zip, err := gzip.NewReader(strings.NewReader(fixture(t, strings.TrimPrefix(path, "testdata/"))))
			ok(t, err)
			released, err := io.ReadAll(zip)
			ok(t, err)
			o, err := decode(string(released))
			ok(t, err)
			again, err := capture.Encode(o, "today")
			ok(t, err)
			survives(t, "observation", observationIn(t, released), observationIn(t, again))
			getsDiagnosis(t, path)
		})
	}
}

func observationIn(t *testing.T, file []byte) any {
	var content struct{ Observation any }
	decoder := json.NewDecoder(bytes.NewReader(file))
	decoder.UseNumber()
	ok(t, decoder.Decode(&content))
	return content.Observation
}

// survives lets after have fields that before lacks.
func survives(t *testing.T, path string, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		fields, _ := after.(map[string]any)
		for name, value := range before {
			survives(t, path+"."+name, value, fields[name])
		}
	case []any:
		items, _ := after.([]any)
		if len(items) != len(before) {
			t.Fatalf("%s had %d items and has %d", path, len(before), len(items))
		}
		for i, item := range before {
			survives(t, fmt.Sprintf("%s[%d]", path, i), item, items[i])
		}
	default:
		if before != after {
			t.Fatalf("%s was %v and is %v", path, before, after)
		}
	}
}

// getsDiagnosis does not ask for the released verdict, which a later release may better.
func getsDiagnosis(t *testing.T, path string) {
	path, err := filepath.Abs(path)
	ok(t, err)
	a := app.New(app.Config{Workspace: []string{filepath.Dir(path)}})
	defer a.Close()
	d, err := a.DiagnoseOffline(app.Call{Context: t.Context()}, app.OfflineArgs{Paths: []string{path}})
	ok(t, err)
	if d.Status == "" || d.Summary == "" {
		t.Errorf("no diagnosis: %+v", d)
	}
}
