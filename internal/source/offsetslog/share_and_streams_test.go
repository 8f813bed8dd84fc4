package offsetslog

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kafkalag/internal/observation"
)

// These keys and values were written by the classes of Apache Kafka 4.4.0, for group g and member m.
var (
	streamsMember     = [2]string{"001300016700016d", "0000026902720263026800001f40000000030270ff0100"}
	streamsEpoch      = [2]string{"0011000167", "000000000002000000000000000900"}
	streamsAssignment = [2]string{"001600016700016d", "000000000002000000000103023003000000010000000201000903000000020000000202310200" +
		"000000000202300200000005000101010100"}

	shareMember     = [2]string{"000a00016700016d", "000002720263026802027400"}
	shareEpoch      = [2]string{"000b000167", "000000000002000000000000000000"}
	shareAssignment = [2]string{"000e00016700016d", "00000000000200000000000200000000000000fbff000000000000070300000001000000020000"}

	snapshotAt40     = [2]string{"0000000167" + sharedPartition, "00000000000100000002000000030000000000000028" + snapshotEnd}
	snapshotNoOffset = [2]string{"0000000167" + sharedPartition, "0000000000000000000000000000ffffffffffffffff" + snapshotEnd}
	updateTo77       = [2]string{"0001000167" + sharedPartition, "00000000000100000003000000000000004d0100"}
	updateOfAnother  = [2]string{"000100016f" + sharedPartition, "0000000000000000000000000000000000050100"}

	// The topic's id has both of the characters in which the two alphabets of Base64 differ.
	topicID = [16]byte{7: 0xfb, 8: 0xff, 15: 7}
)

const sharedPartition, snapshotEnd = "00000000000000fbff0000000000000700000000", "000000000000000000000000000000000100"

func unhex(text string) []byte {
	raw, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return raw
}

func (l *fakeLog) written(ago time.Duration, records ...[2]string) {
	for _, r := range records {
		l.add(ago, unhex(r[0]), unhex(r[1]))
	}
}

func TestMembersOfShareAndStreamsGroups(t *testing.T) {
	names := Names{
		Topics:   map[[16]byte]string{topicID: "t"},
		Topology: observation.Topology{{ID: "0", Topics: []string{"left", "right"}}, {ID: "1", Topics: []string{"moved"}}},
	}
	for kind, c := range map[observation.GroupType]struct {
		records [][2]string
		want    observation.Member
	}{
		observation.Share: {[][2]string{shareMember, shareEpoch, shareAssignment}, observation.Member{
			ID: "m", ClientID: "c", Host: "h", Topics: []string{"t"}, Assigned: []observation.Assignment{{Topic: "t", Partitions: []int32{1, 2}}},
		}},
		observation.Streams: {[][2]string{streamsMember, streamsEpoch, streamsAssignment}, observation.Member{
			ID: "m", InstanceID: "i", ClientID: "c", Host: "h", Topics: []string{"left", "right", "moved"}, RebalanceTimeout: 8 * time.Second,
			Streams: &observation.StreamThread{ProcessID: "p"},
			Assigned: []observation.Assignment{
				{Topic: "left", Partitions: []int32{1, 2}}, {Topic: "moved", Partitions: []int32{0}}, {Topic: "right", Partitions: []int32{1, 2}},
			},
		}},
	} {
		var source fakeLog
		source.noise(3*time.Hour, 2*time.Hour)
		source.written(2*time.Hour, c.records...)
		source.add(time.Minute, unhex(c.records[0][0]), nil)
		log, err := Read(t.Context(), &source, observation.Group{ID: "g", Type: kind}, time.Hour, plenty)
		if err != nil {
			t.Fatal(err)
		}
		past := log.Past(time.Now(), names)
		if h := past.History; past.Unreadable > 0 || len(h.Stays) != 1 || len(h.Rebalances) != 1 || *h.Rebalances[0].Epoch != 2 {
			t.Fatalf("%s: %+v", kind, past)
		}
		stay := past.History.Stays[0]
		if diff := cmp.Diff(c.want, stay.Member); diff != "" || minutesAgo(stay.FirstAssigned) != 120 || minutesAgo(stay.Left) != 1 {
			t.Errorf("%s: %+v\n%s", kind, stay, diff)
		}
		if source.fetched > firstChunk {
			t.Errorf("%s: the read went on for %d records, past the group's first", kind, source.fetched)
		}
	}
}

func TestLocalStateOfAClassicStreamsMember(t *testing.T) {
	// It has task 0_1 up to offset 500, runs 1_0, and does not know the offset of 1_2.
	userData := unhex("0000000b0000000b0000000000000001000000000000000200000003683a3100000003" +
		"000000000000000100000000000001f4ffff0000000100000000fffffffffffffffeffff0000000100000002fffffffffffffffdffff000000000000000000")
	want := &observation.StreamThread{ProcessID: "00000000-0000-0001-0000-000000000002", LocalState: []observation.TaskOffset{
		{Subtopology: "0", Partition: 1, Offset: 500}, {Subtopology: "1", Running: true},
	}}
	if diff := cmp.Diff(want, decodeStreamThread(userData)); diff != "" {
		t.Error(diff)
	}
	if cut := decodeStreamThread(userData[:60]); cut != nil {
		t.Errorf("user data that is cut short must not pass for an instance with less state: %+v", cut)
	}
}

func TestSharePartitionFor(t *testing.T) {
	for index, want := range []int32{26, 25, 24} {
		if got := SharePartitionFor("g", topicID, int32(index), 50); got != want {
			t.Errorf("partition %d: got %d, want %d", index, got, want)
		}
	}
}

func TestStartOffsets(t *testing.T) {
	read := func(source *fakeLog, budget Budget) (*StartOffsets, []int64) {
		s, err := ReadStartOffsets(t.Context(), source, "g", map[[16]byte]string{topicID: "t"}, time.Now().Add(-time.Hour), budget)
		if err != nil {
			t.Fatal(err)
		}
		var offsets []int64
		for _, c := range s.Commits(firstPart, time.Time{}, 0) {
			offsets = append(offsets, c.Offset)
		}
		return s, offsets
	}
	var source fakeLog
	source.written(30*time.Minute, snapshotNoOffset, snapshotAt40)
	for range 2 * firstChunk {
		source.written(20*time.Minute, updateOfAnother)
	}
	source.written(time.Minute, updateTo77)
	if s, offsets := read(&source, plenty); !s.From.IsZero() || !cmp.Equal(offsets, []int64{40, 77}) {
		t.Errorf("the whole log gave %v from %v", offsets, s.From)
	}
	if s, offsets := read(&source, Budget{Bytes: 1, Time: time.Minute}); minutesAgo(s.From) != 20 || !cmp.Equal(offsets, []int64{77}) {
		t.Errorf("one fetch gave %v from %v", offsets, s.From)
	}
}
