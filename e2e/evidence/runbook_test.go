//go:build kafka

package evidence

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

// The phrases that pick the steps of a runbook.
const save, skip, undo, replay = "First save", "last resort", "To undo", "write the copy back"

// An incident is a group whose commit is at a bad record of the topic that is named like it, and the answer about that.
type incident struct {
	site
	name     string
	remedies []rule.Remedy
}

// stage has a record follow the bad one, so that a copy of the wrong offset would show.
func (s site) stage(t *testing.T, agent *mcptest.Agent, name string, bad kgo.Record) incident {
	s.kafka.CreateTopic(t, name, 1)
	records := kafkatest.Records(name, 0, poisonedRecords, 0, 0)
	bad.Topic, records[poisonAt] = name, &bad
	s.kafka.Produce(t, records)
	return s.blame(t, agent, name, poisonAt)
}

func (s site) blame(t *testing.T, agent *mcptest.Agent, name string, offset int64) incident {
	s.kafka.Commit(t, name, name, offset)
	line := fmt.Sprintf("%s ERROR [Consumer clientId=c, groupId=%s] Error deserializing VALUE for partition %[2]s-0 at offset %d\n",
		time.Now().Format(time.RFC3339), name, offset)
	log := s.save(t, name+".log", strings.Repeat(line, 5))
	return incident{s, name, diagnose(t, agent, name, "poison-record", files(log)).Remedies}
}

// with gives the commands another listener and a file of settings, in the way that the answer says.
func (in incident) with(t *testing.T, address, settings string) incident {
	flags := address + " --command-config " + in.save(t, in.name+".properties", settings)
	in.remedies = append([]rule.Remedy{}, in.remedies...)
	for i, r := range in.remedies {
		in.remedies[i].Command = strings.ReplaceAll(r.Command, "BROKER", flags)
	}
	return in
}

func (in incident) as(t *testing.T, user string) incident {
	return in.with(t, in.kafka.SASL, fmt.Sprintf("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"+
		"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;",
		user, kafkatest.Password))
}

func (in incident) do(t *testing.T, step string) {
	t.Helper()
	must(t, in.follow(t, in.remedies, step, ""))
}

// refuses holds a step to failing for a reason, with the commit left where it was.
func (in incident) refuses(t *testing.T, step, reason string) {
	t.Helper()
	before := in.commit(t)
	if err := in.follow(t, in.remedies, step, ""); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("%q should fail with %q, and gave: %v", step, reason, err)
	}
	in.expectCommit(t, before)
}

func (in incident) commit(t *testing.T) int64 {
	commits, err := in.kafka.Admin.FetchOffsets(t.Context(), in.name)
	must(t, err)
	commit, _ := commits.Lookup(in.name, 0)
	return commit.At
}

func (in incident) expectCommit(t *testing.T, want int64) {
	t.Helper()
	if got := in.commit(t); got != want {
		t.Errorf("the commit is %d, not %d", got, want)
	}
}

func (in incident) copy() string { return fmt.Sprintf("%s-0-%d.record", in.name, poisonAt) }

func (in incident) recordAt(t *testing.T, offset int64) *kgo.Record {
	start := map[string]map[int32]kgo.Offset{in.name: {0: kgo.NewOffset().At(offset)}}
	client, err := kgo.NewClient(kgo.SeedBrokers(in.kafka.Plain), kgo.ConsumePartitions(start))
	must(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	fetches := client.PollRecords(ctx, 1)
	must(t, fetches.Err())
	return fetches.Records()[0]
}

// expectSame tells null from empty.
func expectSame(t *testing.T, original, replayed *kgo.Record) {
	t.Helper()
	parts := func(r *kgo.Record) []any { return []any{r.Key, r.Value, r.Headers, r.Timestamp} }
	if want, got := parts(original), parts(replayed); !reflect.DeepEqual(want, got) {
		t.Errorf("the record was\n%#v\nand came back as\n%#v", want, got)
	}
}

func (s site) testRunbook(t *testing.T, agent *mcptest.Agent) {
	everyByte := []byte(mcptest.Canary)
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	binary := kgo.Record{Key: []byte("\x00\xff\r\nkey"), Value: everyByte, Timestamp: time.Now().Add(-time.Minute)}
	binary.Headers = []kgo.RecordHeader{
		{Key: "trace: é, \n", Value: everyByte}, {Key: "", Value: []byte("null")},
		{Key: "twice", Value: nil}, {Key: "twice", Value: []byte{}},
	}

	t.Run("binary", func(t *testing.T) {
		in := s.stage(t, agent, "binary", binary)
		in.as(t, kafkatest.Reader).do(t, save)
		if info, err := os.Stat(filepath.Join(s.workspace, in.copy())); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("only its owner may read the copy: %v, %v", info, err)
		}
		s.kafka.Commit(t, in.name, in.name, poisonAt-1)
		in.refuses(t, skip, "commit is not at")
		s.kafka.Commit(t, in.name, in.name, poisonAt)
		in.do(t, skip)
		in.expectCommit(t, poisonAt+1)
		in.do(t, undo)
		in.expectCommit(t, poisonAt)

		// The copy has to do without the log.
		original := in.recordAt(t, poisonAt)
		in.expire(t)
		in.do(t, replay)
		expectSame(t, original, in.recordAt(t, poisonedRecords))
	})
	t.Run("tombstone with a null key", func(t *testing.T) {
		in := s.stage(t, agent, "tombstone", kgo.Record{})
		in = in.with(t, s.kafka.Plain, "group.id=tombstone\nenable.auto.commit=true\ntransactional.id=shop")
		in.do(t, save)
		in.do(t, replay)
		expectSame(t, in.recordAt(t, poisonAt), in.recordAt(t, poisonedRecords))
		in.expectCommit(t, poisonAt)
	})
	t.Run("expired", func(t *testing.T) {
		in := s.stage(t, agent, "expired", binary)
		in.expire(t)
		in.refuses(t, save, "OffsetOutOfRangeException")
		in.refuses(t, skip, "is missing")
	})
	t.Run("gap in the offsets", func(t *testing.T) {
		s.kafka.CreateTopic(t, "gap", 1)
		s.kafka.Transact(t, "gap", kafkatest.Records("gap", 0, poisonAt, 0, 0))(kgo.TryCommit) // its marker takes the next offset
		s.kafka.Transact(t, "gap", kafkatest.Records("gap", 0, 1, 0, 0))(kgo.TryCommit)
		s.blame(t, agent, "gap", poisonAt).refuses(t, save, "there is no record at")
	})
	t.Run("header that Java would alter", func(t *testing.T) {
		s.stage(t, agent, "header", kgo.Record{Headers: []kgo.RecordHeader{{Key: "\xff"}}}).refuses(t, save, "not UTF-8")
	})
	t.Run("denied", func(t *testing.T) {
		in := s.stage(t, agent, "denied", binary)
		in.as(t, kafkatest.Describer).refuses(t, save, "TopicAuthorizationException")
		in.refuses(t, skip, "is missing")
	})
	t.Run("existing copy", func(t *testing.T) {
		in := s.stage(t, agent, "recreated", binary)
		in.do(t, save)
		first := read(t, filepath.Join(s.workspace, in.copy()))
		_, err := s.kafka.Admin.DeleteTopic(t.Context(), in.name)
		must(t, err)
		s.kafka.Client.PurgeTopicsFromClient(in.name)
		in = s.stage(t, agent, in.name, kgo.Record{Value: []byte("another")})
		in.refuses(t, save, "exists")
		if read(t, filepath.Join(s.workspace, in.copy())) != first {
			t.Error("the copy was overwritten")
		}
		in.refuses(t, skip, "differs from the record")
		s.save(t, in.copy(), strings.Replace(first, "\nheader ", "", 1))
		in.refuses(t, replay, "not a whole copy")
	})
}

// expire deletes the bad record and all before it.
func (in incident) expire(t *testing.T) {
	var start kadm.Offsets
	start.AddOffset(in.name, 0, poisonAt+1, -1)
	deleted, err := in.kafka.Admin.DeleteRecords(t.Context(), start)
	must(t, err)
	must(t, deleted.Error())
}
