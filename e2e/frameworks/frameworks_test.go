//go:build kafka

package frameworks

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/app"
	"kafkalag/internal/testkit/kafkatest"
)

// boot has too few consumers, a group that only an annotation names, and a batch size that the annotation overrides.
func (s stage) boot(t *testing.T) {
	const group, partitions = "orders", 8
	s.kafka.CreateTopic(t, group, partitions)
	s.kafka.Commit(t, group, group, make([]int64, partitions)...)
	log, stop := s.spring(t, "boot")
	log.await(t, `partitions assigned: \[orders`, 1)
	for partition := range int32(partitions) {
		s.kafka.Feed(t, group, partition, 2)
	}
	agent := s.agent(t)
	tuned := tune(t, agent, args{"group": group, "processing_ms_per_record": 150, "target_records_per_second": 16}, "too-few-consumers")
	threads, _ := strconv.Atoi(tuned.Setting("spring.kafka.listener.concurrency"))
	if threads < 3 || threads > partitions || !strings.Contains(tuned.Text, "thread-safe") {
		t.Fatalf("16 records a second at 150 ms need 3 consumers: %s", tuned.Text)
	}
	s.apply(t, tuned.Diff)
	stop()
	log, _ = s.spring(t, "boot")
	log.expect(t, threads, "max.poll.records", tuned.Setting("max.poll.records"))
	verify(t, agent, group)
	if described := agent.Call(t, "describe_group", args{"group": group}); !strings.Contains(described.Text, `"member_count":`+strconv.Itoa(threads)) {
		t.Errorf("want %d members: %s", threads, described.Text)
	}
}

// cloudStream is evicted by a batch size that the binder sets over Spring Boot's.
func (s stage) cloudStream(t *testing.T) {
	const group = "refunds"
	s.kafka.CreateTopic(t, group, 1)
	s.kafka.Produce(t, kafkatest.Records(group, 0, 1500, 20*time.Minute, 2*time.Minute))
	s.kafka.Commit(t, group, group, 0)
	log, stop := s.spring(t, "stream")
	log.await(t, `consumer poll timeout has expired`, 2)
	agent := s.agent(t)
	tuned := tune(t, agent, args{"group": group, "processing_ms_per_record": 50}, "rebalance-storm")
	s.apply(t, tuned.Diff)
	stop()
	log, _ = s.spring(t, "stream")
	log.await(t, `partitions assigned: \[refunds`, 1)
	log.expect(t, 1, "max.poll.records", "59")
	verify(t, agent, group)
}

// connect has a task that one record kills.
func (s stage) connect(t *testing.T) {
	const name, group = "archive", "connect-archive"
	s.kafka.CreateTopic(t, name, 1)
	worker := s.kafka.StartWorker(t)
	deploy := func() {
		var connector struct{ Config map[string]string }
		text, err := os.ReadFile(filepath.Join(s.workspace, "connect", "archive.json"))
		must(t, err)
		must(t, json.Unmarshal(text, &connector))
		connector.Config["file"] = filepath.Join(t.TempDir(), "archive.txt")
		worker.Configure(t, name, connector.Config)
	}
	s.kafka.Produce(t, kafkatest.Records(name, 0, 20, time.Minute, 0))
	deploy()
	kafkatest.Eventually(t, func() error {
		offsets, err := s.kafka.Admin.FetchOffsets(t.Context(), group)
		if at, _ := offsets.Lookup(name, 0); err == nil && at.At < 20 {
			return errors.New("the connector has not committed its first records")
		}
		return err
	})
	s.kafka.Produce(t, append([]*kgo.Record{{Topic: name, Value: []byte("{broken")}}, kafkatest.Records(name, 0, 20, 0, 0)...))
	agent := s.agent(t, "--connect-url", worker.URL)
	tuned := tune(t, agent, args{"group": group, "processing_ms_per_record": 1000}, "task-failed")
	s.apply(t, tuned.Diff)
	deploy()
	logFile(worker.Log).expect(t, 2, "max.poll.records", tuned.Setting("consumer.override.max.poll.records"))
	verify(t, agent, group)
	ends, err := s.kafka.Admin.ListEndOffsets(t.Context(), "archive-dlq")
	if end, _ := ends.Lookup("archive-dlq", 0); err != nil || end.Offset != 1 {
		t.Errorf("the dead-letter topic should hold the one record: %+v, %v", ends, err)
	}
}

// doesNotStart has each client refuse what a review calls critical, and accept the diff.
func (s stage) doesNotStart(t *testing.T) {
	agent, libraries := s.binary.Serve(t, "--offline", "--workspace", s.workspace), kafkatest.NewLibraries(t)
	mend := func(path string) {
		var r app.Review
		answer := agent.Call(t, "review_consumer", args{"paths": []string{path}})
		if must(t, json.Unmarshal([]byte(answer.Text), &r)); len(r.Findings) == 0 || r.Findings[0].Code != "does-not-start" {
			t.Fatalf("%s: %s", path, answer.Text)
		}
		s.apply(t, r.Findings[0].Diff)
	}
	for pattern, construct := range map[string]func(testing.TB, ...string) kafkatest.Constructed{"java/*/*": libraries.Java, "python/*/*": libraries.Python} {
		files, _ := filepath.Glob(filepath.Join(s.workspace, pattern))
		before := construct(t, files...)
		for _, file := range files {
			mend(file)
		}
		after := construct(t, files...)
		for _, file := range files {
			if before[file]["error"] == "" || after[file] == nil || after[file]["error"] != "" {
				t.Errorf("%s should be refused only before its diff: %q, then %q", file, before[file]["error"], after[file]["error"])
			}
		}
	}

	s.kafka.CreateTopic(t, "acks", 1)
	log, stop := s.spring(t, "acks")
	log.await(t, `Consumer cannot be configured for auto commit for ackMode MANUAL`, 1)
	stop()
	mend("acks")
	log, _ = s.spring(t, "acks")
	log.await(t, `partitions assigned: \[acks`, 1)
}
