package client

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

// Before Kafka 4.3, the assignment of a member that revokes already lacks those partitions.
func TestAMemberWithAnOldEpochHoldsUpTheRebalance(t *testing.T) {
	members := consumerMembers([]kmsg.ConsumerGroupDescribeResponseGroupMember{
		{MemberID: "revoking", MemberEpoch: 4, MemberType: 0}, {MemberID: "waiting", MemberEpoch: 5, MemberType: 1},
		{MemberID: "of-an-old-broker", MemberEpoch: 5, MemberType: -1},
	}, 5)
	want := []observation.Member{{ID: "revoking", Revoking: true, Classic: true}, {ID: "waiting"}, {ID: "of-an-old-broker"}}
	if diff := cmp.Diff(want, members); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyActiveTasksShortOfTheirEndRestore(t *testing.T) {
	const restores, done, unknownEnd, standby = 0, 1, 2, 3
	at := func(partition int32, offset int64) kmsg.TaskOffset {
		return kmsg.TaskOffset{SubtopologyID: "0", Partition: partition, Offset: offset}
	}
	got := restoring(kmsg.StreamsGroupDescribeResponseGroupMember{
		Assignment:     kmsg.StreamsAssignment{ActiveTasks: []kmsg.TaskIDs{{SubtopologyID: "0", Partitions: []int32{restores, done, unknownEnd}}}},
		TaskOffsets:    []kmsg.TaskOffset{at(restores, 10), at(done, 50), at(unknownEnd, 10), at(standby, 10)},
		TaskEndOffsets: []kmsg.TaskOffset{at(restores, 50), at(done, 50), at(unknownEnd, math.MaxInt64), at(standby, 50)},
	})
	if diff := cmp.Diff([]observation.TaskOffset{{Subtopology: "0", Offset: 10, End: 50}}, got); diff != "" {
		t.Error(diff)
	}
}
