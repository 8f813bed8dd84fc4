package observation

// A Subtopology is a part of a Kafka Streams application. Each of its tasks reads one partition of each of its topics.
type Subtopology struct {
	ID     string   `json:"id"`
	Topics []string `json:"topics,omitempty"`
}

// A Topology is what a group of the streams protocol runs.
type Topology []Subtopology

// Topics names all that the application reads, its repartition topics included.
func (t Topology) Topics() (topics []string) {
	for _, sub := range t {
		topics = append(topics, sub.Topics...)
	}
	return topics
}

// Partitions gives what some tasks of one subtopology read. The topic's name is blank where the subtopology is not known.
func (t Topology) Partitions(subtopology string, tasks []int32) (assigned []Assignment) {
	for _, sub := range t {
		if sub.ID != subtopology {
			continue
		}
		for _, topic := range sub.Topics {
			assigned = append(assigned, Assignment{Topic: topic, Partitions: tasks})
		}
		return assigned
	}
	return []Assignment{{Partitions: tasks}}
}

// A StreamThread is what a member of a Kafka Streams application reports of itself.
type StreamThread struct {
	// ProcessID is the same for all threads of an instance.
	ProcessID string `json:"process_id"`
	// Restoring holds its active tasks that restore state. Only the streams protocol shows them, from Kafka 4.4.
	// By default they are reported once a minute.
	Restoring []TaskOffset `json:"restoring,omitempty"`
	// LocalState is what its instance held at the last rebalance. Only the classic protocol shows it.
	LocalState []TaskOffset `json:"local_state,omitempty"`
}

// A TaskOffset is how far a task has read its changelogs, summed over its stores.
type TaskOffset struct {
	Subtopology string `json:"subtopology"`
	Partition   int32  `json:"partition"`
	Offset      int64  `json:"offset"`
	// End is where a restore ends. It is zero for local state.
	End int64 `json:"end,omitempty"`
	// Running is true for a task that was processing records, so that it had all its state and gave no offset.
	Running bool `json:"running,omitempty"`
}

// A Changelog is one partition of the topic from which a Streams store is restored.
type Changelog struct {
	PartitionID
	// Compaction may have removed many of the records between Start and End.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}
