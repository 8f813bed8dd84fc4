package service

import (
	"os"
	"path/filepath"
	"testing"

	"kafkalag/internal/clients"
	"kafkalag/internal/service/workspace"
)

func TestAConnectorsPatternOfTopicsIsReadAsConnectReadsIt(t *testing.T) {
	for name, text := range map[string]string{
		"sink.json":       `{"name": "sink", "config": {"connector.class": "a.Sink", "topics.regex": "^Orders\\.\\S{2,}$"}}`,
		"sink.properties": "name=sink\nconnector.class=a.Sink\ntopics.regex=^Orders\\\\.\\\\S{2,}$\n",
		"sink.yaml": "kind: KafkaConnector\nmetadata:\n  name: sink\n" +
			"spec:\n  class: a.Sink\n  tasksMax: 1\n  config:\n    topics.regex: ^Orders\\.\\S{2,}$\n",
	} {
		roots := workspace.Roots{t.TempDir()}
		if err := os.WriteFile(filepath.Join(roots[0], name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		source, err := Open(roots, name)
		if err != nil {
			t.Fatal(err)
		}
		repo, err := Scan(t.Context(), roots)
		if err != nil {
			t.Fatal(err)
		}
		if s, err := repo.Load(source, Hints{}); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := s.Values[clients.TopicsRegex]; got != `^Orders\.\S{2,}$` {
			t.Errorf("%s gives %q", name, got)
		}
	}
}
