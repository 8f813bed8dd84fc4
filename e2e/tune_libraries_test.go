//go:build kafka

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"kafkalag/internal/testkit/kafkatest"
)

func applyDiff(t *testing.T, workspace, diff string) {
	t.Helper()
	git := exec.Command("git", "apply", "--unidiff-zero")
	git.Dir, git.Stdin = workspace, strings.NewReader(diff)
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("git apply: %v\n%s\n%s", err, out, diff)
	}
}

// An acceptance is what a library must make of a patched file.
type acceptance struct {
	// refused is part of the library's complaint about the file as it was, or blank if it had none.
	refused string
	want    map[string]string
}

// TestRealLibrariesAcceptTheDiffs tunes for records of 200 s, which takes a batch of one and a limit of 400 s, or 600 s under KIP-848.
func TestRealLibrariesAcceptTheDiffs(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/tune_libraries.txtar")
	must(t, err)
	services, err := txtar.FS(archive)
	must(t, err)
	before, after := t.TempDir(), t.TempDir()
	must(t, os.CopyFS(before, services))
	must(t, os.CopyFS(after, services))
	agent, libraries := serve(t, "--workspace", after), kafkatest.NewLibraries(t)

	const assignors = "[org.apache.kafka.clients.consumer.CooperativeStickyAssignor, org.apache.kafka.clients.consumer."
	slow := func(pairs ...string) map[string]string {
		settings := map[string]string{"max.poll.records": "1", "max.poll.interval.ms": "400000"}
		for pair := range slices.Chunk(pairs, 2) {
			settings[pair[0]] = pair[1]
		}
		return settings
	}
	for _, runtime := range []struct {
		name      string
		construct func(testing.TB, ...string) kafkatest.Constructed
		cases     map[string]acceptance
	}{
		{"java", libraries.Java, map[string]acceptance{
			"classic/consumer.properties": {"Heartbeat must be set lower", slow("heartbeat.interval.ms", "3000", "enable.auto.commit", "false")},
			"kip848/consumer.properties":  {"cannot be set when group.protocol", slow("group.protocol", "consumer", "max.poll.interval.ms", "600000")},
			"source/Service.java":         {"", slow("partition.assignment.strategy", assignors+"RoundRobinAssignor]")},
			"nested/application.yml":      {"", slow("session.timeout.ms", "6000", "heartbeat.interval.ms", "2000", "partition.assignment.strategy", assignors+"RangeAssignor]")},
			"flat/application.properties": {"", slow()},
			"spring848/application.yml":   {"cannot be set when group.protocol", slow("group.protocol", "consumer", "max.poll.interval.ms", "600000")},
			"variables/.env":              {"", slow("partition.assignment.strategy", assignors+"RangeAssignor]")},
			"pod/pod.yaml":                {"", slow("heartbeat.interval.ms", "2000")},
		}},
		{"python", libraries.Python, map[string]acceptance{
			"rdkafka/consumer.conf":    {"max.poll.interval.ms", map[string]string{"max.poll.interval.ms": "400000", "partition.assignment.strategy": "range"}},
			"rdkafka848/consumer.conf": {"session.timeout.ms", map[string]string{"max.poll.interval.ms": "600000", "max.poll.records": ""}},
			"confluent/service.py":     {"", map[string]string{"max.poll.interval.ms": "400000", "enable.auto.commit": "False"}},
			"kafka-python/service.py":  {"", map[string]string{"max_poll_records": "1", "max_poll_interval_ms": "400000", "heartbeat_interval_ms": "2000", "enable_auto_commit": "False"}},
			"aiokafka/service.py":      {"", map[string]string{"_max_poll_records": "1", "_max_poll_interval_ms": "400000", "_enable_auto_commit": "False"}},
		}},
		{"node", libraries.Node, map[string]acceptance{
			"kafkajs/service.js": {"must be lower than sessionTimeout", map[string]string{"sessionTimeout": "400000", "rebalanceTimeout": "400000", "heartbeatInterval": "133333"}},
		}},
		{"go", libraries.Go, map[string]acceptance{
			"franz-go/service.go": {"heartbeat", map[string]string{"rebalance": "6m40s", "heartbeat": "15s", "manual": "true", "first": "cooperative-sticky"}},
			"sarama/service.go":   {"Heartbeat.Interval", map[string]string{"rebalance": "6m40s", "auto": "false"}},
			"kafka-go/service.go": {"", map[string]string{"heartbeat": "2s"}},
		}},
	} {
		t.Run(runtime.name, func(t *testing.T) {
			var files []string
			for _, name := range slices.Sorted(maps.Keys(runtime.cases)) {
				applyDiff(t, after, agent.Call(t, "tune_consumer", args{"config_path": name, "processing_ms_per_record": 200_000, "commits_in_code": true}).Diff)
				files = append(files, filepath.Join(before, name), filepath.Join(after, name))
			}
			constructed := runtime.construct(t, files...)
			for name, c := range runtime.cases {
				old, patched := constructed[filepath.Join(before, name)], constructed[filepath.Join(after, name)]
				if complaint := old["error"]; old == nil || (complaint == "") != (c.refused == "") || !strings.Contains(complaint, c.refused) {
					t.Errorf("%s as it was: the library says %q, want %q", name, complaint, c.refused)
				}
				for key, want := range c.want {
					if patched[key] != want {
						t.Errorf("%s: %s is %q, want %q. %s", name, key, patched[key], want, patched["error"])
					}
				}
			}
		})
	}
}
