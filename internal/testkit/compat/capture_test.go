package compat

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"kafkalag/internal/source/capture"
	"kafkalag/tools"
)

// releasedCaptures were chosen so that together they hold every field that the release's recordings do.
const releasedCaptures = 12

func TestReleasedCapturesOpenWhole(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.json.gz")
	check(t, err)
	if len(paths) != releasedCaptures {
		t.Fatalf("found %d captures, want %d", len(paths), releasedCaptures)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			zip, err := gzip.NewReader(bytes.NewReader(read(t, path)))
			check(t, err)
			released, err := io.ReadAll(zip)
			check(t, err)
			o, _, err := capture.Decode(bytes.NewReader(released))
			check(t, err)
			again, err := capture.Encode(o, "today")
			check(t, err)
			survives(t, "observation", observationIn(t, released), observationIn(t, again))
			getsDiagnosis(t, path)
		})
	}
}

func observationIn(t *testing.T, file []byte) any {
	var content struct{ Observation any }
	decoder := json.NewDecoder(bytes.NewReader(file))
	decoder.UseNumber()
	check(t, decoder.Decode(&content))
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
	check(t, err)
	session := tools.NewSession(tools.Config{Workspace: []string{filepath.Dir(path)}})
	answer, err := session.Call(t.Context(), "diagnose_offline", map[string]any{"paths": []any{path}}, nil)
	check(t, err)
	var diagnosis struct{ Status, Summary string }
	check(t, json.Unmarshal(answer.Result, &diagnosis))
	if diagnosis.Status == "" || diagnosis.Summary == "" {
		t.Errorf("no diagnosis: %s", answer.Result)
	}
}
