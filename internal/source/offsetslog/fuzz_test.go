package offsetslog

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"kafkalag/internal/observation"
	_ "kafkalag/internal/testkit/seeded"
)

// keyOf is of group g, and long enough for a member or a partition.
func keyOf(kind byte) []byte { return []byte{0, kind, 0, 1, 'g', 0, 1, 'm', 0, 0, 0, 0} }

// survives reports whether a sound commit is still read after the records, given as keys and values by turns.
func survives(records ...[]byte) bool {
	var source fakeLog
	for i := 0; i < len(records); i += 2 {
		source.add(0, records[i], records[i+1])
	}
	source.commit(0, "g", 77)
	for _, kind := range []observation.GroupType{observation.Classic, observation.Consumer} {
		log, err := Read(context.Background(), &source, observation.Group{ID: "g", Type: kind, ProtocolType: "consumer"}, time.Hour, plenty)
		if err != nil {
			return false
		}
		if commits := log.Commits(firstPart, log.Past(time.Now(), Names{}).History.From); len(commits) == 0 || commits[len(commits)-1].Offset != 77 {
			return false
		}
	}
	return true
}

func TestNoRecordBreaksTheReplay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var records [][]byte
		for range rapid.IntRange(1, 8).Draw(t, "records") {
			records = append(records, keyOf(rapid.ByteMax(23).Draw(t, "type")), rapid.SliceOfN(rapid.ByteMax(4), 0, 40).Draw(t, "value"))
		}
		if !survives(records...) {
			t.Fatal("a broken record must not cost the others")
		}
	})
}

func FuzzRecords(f *testing.F) {
	var sound fakeLog
	sound.commit(0, "g", 1)
	sound.generation(0, 2, "m")
	member := []byte{0, 0, 0, 0, 2, 'c', 2, 'h', 2, 2, 't', 0, 0, 0, 0, 9, 0, 1, 0, 5, 1, 0, 0, 0, 9}
	assignment := append(append([]byte{0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 2}, make([]byte, 16)...), 2, 0, 0, 0, 0, 0)
	f.Add(sound.records[0].Key, sound.records[0].Value, sound.records[1].Key, sound.records[1].Value)
	f.Add(keyOf(memberRecord), member, keyOf(assignmentRecord), assignment)
	f.Add(keyOf(epochRecord), []byte{0, 0, 0, 0, 0, 3}, keyOf(memberRecord), member)
	f.Fuzz(func(t *testing.T, key, value, nextKey, nextValue []byte) {
		if !survives(key, value, nextKey, nextValue) {
			t.Error("a broken record must not cost the others")
		}
	})
}

// Any client can put any bytes into its subscription, and the group's leader into every assignment.
func FuzzConsumerProtocol(f *testing.F) {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{"t"}}
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "t", Partitions: []int32{0}}}}
	f.Add(subscription.AppendTo(nil), assignment.AppendTo(nil))
	f.Fuzz(func(t *testing.T, subscription, assignment []byte) {
		var m observation.Member
		if ReadConsumerProtocol(&m, "consumer", streamsAssignor, subscription, assignment); len(m.Topics) > len(subscription) || m.PartitionCount() > len(assignment) {
			t.Errorf("more came out than went in: %+v", m)
		}
	})
}
