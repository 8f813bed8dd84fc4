package offline_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"kafkalag/diagnose"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
)

var versions = []string{"2.8.2", "3.9.2", "4.4.0"}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recorded unpacks a file of testdata.
func recorded(t testing.TB, name string) string {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join("testdata", name+".gz"))
	ok(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	ok(t, err)
	text, err := io.ReadAll(r)
	ok(t, err)
	return string(text)
}

func modes(t testing.TB, version string) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "modes", version+".txtar"))
	ok(t, err)
	byName := map[string]string{}
	for _, file := range archive.Files {
		byName[file.Name] = string(file.Data)
	}
	return byName
}

func read(group string, texts ...string) (*offline.Evidence, error) {
	var inputs []offline.Input
	for i, text := range texts {
		inputs = append(inputs, offline.Input{Name: fmt.Sprint("input ", i+1), Reader: strings.NewReader(text)})
	}
	return offline.Read(context.Background(), group, inputs...)
}

func observeAll(group string, texts ...string) ([]*observation.Observation, error) {
	evidence, err := read(group, texts...)
	if err != nil {
		return nil, err
	}
	return evidence.Observations(context.Background())
}

// observe also holds each observation to keeping no payload.
func observe(t testing.TB, group string, texts ...string) *observation.Observation {
	t.Helper()
	all, err := observeAll(group, texts...)
	ok(t, err)
	if len(all) != 1 {
		t.Fatalf("want one group, got %d", len(all))
	}
	if text := asJSON(all[0]); strings.Contains(text, "canary") {
		t.Errorf("a payload was kept: %s", text)
	}
	return all[0]
}

func asJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// outline is the status and the faults, such as "STOP no-consumers/likely".
func outline(o *observation.Observation) string {
	d := diagnose.Diagnose(o)
	text := string(d.Status)
	if d.KeepsUp {
		text = "UNKNOWN, keeps up"
	}
	for _, f := range d.Findings {
		if f.Severity != "info" {
			text += " " + f.Code + "/" + f.Confidence
		}
	}
	return text
}

func expect(t testing.TB, o *observation.Observation, want string, phrases ...string) {
	t.Helper()
	d := diagnose.Diagnose(o)
	said := fmt.Sprint(d.Summary, asJSON(d.Findings), o.Gaps)
	if got := outline(o); got != want {
		t.Errorf("want %s, got %s: %s", want, got, said)
	}
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			t.Errorf("want %q in %s", phrase, said)
		}
	}
}
