package history

import (
	"maps"
	"time"

	"kafkalag/internal/observation"
)

// missedFor is how long a topic is remembered once its group no longer shows it: through an incident's next few calls.
const missedFor = 10 * time.Minute

// A Topic is one that the group has shown.
type Topic struct {
	id [16]byte
	// missed is when it was first not shown, and zero while it is.
	missed time.Time
	// Recreated is when it was first seen under another id, or zero.
	Recreated time.Time
}

// Differs reports whether the topic was known under another id. Brokers before 2.8 give none.
func (t Topic) Differs(id [16]byte) bool { return t.id != [16]byte{} && t.id != id }

// Topics records the ids of the topics that the group shows, and gives all that it has shown lately.
// The marks of a topic that was recreated or is forgotten are dropped: they are offsets of another log.
func (r *Recorder) Topics(at time.Time, shown map[string][16]byte) map[string]Topic {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at.Before(r.lastTopics) {
		return maps.Clone(r.topics) // a concurrent call knows better
	}
	void := r.show(at, shown)
	for name, t := range r.topics {
		if _, isShown := shown[name]; isShown {
			continue
		}
		if t.missed.IsZero() {
			t.missed = at
		}
		r.topics[name] = t
		if void[name] = at.Sub(t.missed) > missedFor; void[name] {
			delete(r.topics, name)
		}
	}
	r.dropOffsets(void)
	r.lastTopics = at
	return maps.Clone(r.topics)
}

// TopicIDs is Topics for a sample between calls. It misses no topic, since one must not be forgotten before a call has reported its loss.
func (r *Recorder) TopicIDs(at time.Time, shown map[string][16]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropOffsets(r.show(at, shown))
}

// show notes the topics that are shown, and gives which of them were recreated.
func (r *Recorder) show(at time.Time, shown map[string][16]byte) map[string]bool {
	if r.topics == nil {
		r.topics = map[string]Topic{}
	}
	recreated := map[string]bool{}
	for name, id := range shown {
		t := r.topics[name]
		if recreated[name] = t.Differs(id); recreated[name] {
			t.Recreated = at
			r.startOver()
		}
		r.topics[name] = Topic{id: id, Recreated: t.Recreated}
	}
	return recreated
}

func (r *Recorder) dropOffsets(topics map[string]bool) {
	maps.DeleteFunc(r.offsets, func(id observation.PartitionID, _ *offsets) bool { return topics[id.Topic] })
}
