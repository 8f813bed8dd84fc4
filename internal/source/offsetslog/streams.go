package offsetslog

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

func decodeStreamsMember(id string, value []byte) (observation.Member, error) {
	r := valueReader(value)
	m := observation.Member{ID: id, InstanceID: observation.ValueOf(r.CompactNullableString())}
	r.CompactNullableString() // rack
	m.ClientID, m.Host, m.RebalanceTimeout = r.CompactString(), r.CompactString(), millis(r.Int32())
	r.Int32() // topology epoch
	m.Streams = &observation.StreamThread{ProcessID: r.CompactString()}
	return m, r.Complete()
}

// decodeTasks reads the active tasks with which a streams member's assignment begins.
func decodeTasks(r *kbin.Reader, topology observation.Topology) (assigned []observation.Assignment) {
	for range r.CompactArrayLen() {
		subtopology := r.CompactString()
		assigned = append(assigned, topology.Partitions(subtopology, decodeIndexes(r))...)
		kmsg.SkipTags(r)
	}
	slices.SortFunc(assigned, func(a, b observation.Assignment) int { return cmp.Compare(a.Topic, b.Topic) })
	return assigned
}

// streamsAssignor is the protocol of a classic group that Kafka Streams leads.
const streamsAssignor = "stream"

// decodeStreamThread reads the user data of a Streams subscription. It is nil for a layout that is not known.
func decodeStreamThread(userData []byte) *observation.StreamThread {
	// Streams has sent version 10 since 3.0. Version 11 only adds a field at the end.
	const firstVersion, lastVersion, running = 10, 11, -2
	r := kbin.Reader{Src: userData}
	if version := r.Int32(); version < firstVersion || version > lastVersion {
		return nil
	}
	r.Int32() // the latest version that it supports
	thread := &observation.StreamThread{ProcessID: uuid.UUID(r.Uuid()).String()}
	r.Bytes() // its endpoint
	for range r.ArrayLen() {
		task := observation.TaskOffset{Subtopology: strconv.Itoa(int(r.Int32())), Partition: r.Int32()}
		sum := r.Int64()
		r.NullableString() // the topology's name
		if task.Offset, task.Running = max(0, sum), sum == running; sum >= 0 || task.Running {
			thread.LocalState = append(thread.LocalState, task)
		}
	}
	if !r.Ok() {
		return nil
	}
	return thread
}
