package offsetslog

import (
	"iter"
	"strings"

	"kafkalag/diagnose"
)

// A commitTable holds a series for each partition. Commits come topic by topic, so it remembers the last topic and seldom hashes a name.
type commitTable struct {
	topics     map[string]*topicCommits
	last       *topicCommits
	partitions int
}

type topicCommits struct {
	name    string
	byIndex map[int32]*series
}

// find is nil for a partition that has no record.
func (t *commitTable) find(id diagnose.PartitionID) *series {
	if topic := t.topics[id.Topic]; topic != nil {
		return topic.byIndex[id.Index]
	}
	return nil
}

func (t *commitTable) findOrAdd(id diagnose.PartitionID) *series {
	if t.last == nil || t.last.name != id.Topic {
		t.last = t.topics[id.Topic]
	}
	if t.last == nil {
		t.last = &topicCommits{strings.Clone(id.Topic), map[int32]*series{}} // or the name would hold a whole fetch in memory
		t.topics[t.last.name] = t.last
	}
	found := t.last.byIndex[id.Index]
	if found == nil {
		found = new(series)
		t.last.byIndex[id.Index] = found
		t.partitions++
	}
	return found
}

func (t *commitTable) all() iter.Seq2[diagnose.PartitionID, *series] {
	return func(yield func(diagnose.PartitionID, *series) bool) {
		for name, topic := range t.topics {
			for index, s := range topic.byIndex {
				if !yield(diagnose.PartitionID{Topic: name, Index: index}, s) {
					return
				}
			}
		}
	}
}
