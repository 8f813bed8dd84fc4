package offsetslog

import (
	"iter"
	"strings"

	"kafkalag/internal/observation"
)

// A commitTable holds a series for each partition. Commits come topic by topic, so it remembers the last topic and seldom hashes a name.
type commitTable struct {
	topics     map[string]*topicCommits
	last       *topicCommits
	partitions int
}

// pageSize partitions share a map entry, so that a wide topic's map stays in the processor's cache.
const pageSize = 32

type topicCommits struct {
	name  string
	pages map[uint32]*[pageSize]*series
}

func place(index int32) (page, slot uint32) {
	return uint32(index) / pageSize, uint32(index) % pageSize
}

// find is nil for a partition that has no record.
func (t *commitTable) find(id observation.PartitionID) *series {
	number, slot := place(id.Index)
	if topic := t.topics[id.Topic]; topic != nil && topic.pages[number] != nil {
		return topic.pages[number][slot]
	}
	return nil
}

func (t *commitTable) findOrAdd(id observation.PartitionID) *series {
	if t.last == nil || t.last.name != id.Topic {
		t.last = t.topics[id.Topic]
	}
	if t.last == nil {
		t.last = &topicCommits{strings.Clone(id.Topic), map[uint32]*[pageSize]*series{}} // or the name would hold a whole fetch in memory
		t.topics[t.last.name] = t.last
	}
	number, slot := place(id.Index)
	page := t.last.pages[number]
	if page == nil {
		page = new([pageSize]*series)
		t.last.pages[number] = page
	}
	if page[slot] == nil {
		page[slot] = new(series)
		t.partitions++
	}
	return page[slot]
}

func (t *commitTable) all() iter.Seq2[observation.PartitionID, *series] {
	return func(yield func(observation.PartitionID, *series) bool) {
		for name, topic := range t.topics {
			for number, page := range topic.pages {
				for slot, s := range page {
					if s != nil && !yield(observation.PartitionID{Topic: name, Index: int32(number)*pageSize + int32(slot)}, s) {
						return
					}
				}
			}
		}
	}
}
