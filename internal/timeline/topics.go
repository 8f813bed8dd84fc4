package timeline

import (
	"maps"
	"time"

	"kafkalag/diagnose"
)

// missedFor is how long a topic is remembered once its group no longer shows it: through an incident's next few calls.
const missedFor = 10 * time.Minute

// A Topic is one that the group has shown.
type Topic struct {
	id [16]byte
	// missed is when it was first not shown, and zero while it is.
	missed time.Time
	// MadeAnew is when it was first seen under another id, or zero.
	MadeAnew time.Time
}

// Differs reports whether the topic was known under another id. Brokers before 2.8 give none.
func (t Topic) Differs(id [16]byte) bool { return t.id != [16]byte{} && t.id != id }

// Topics records the ids of the topics that the group shows, and gives all that it has shown lately.
// The marks of a topic that was made anew or is forgotten are dropped: they are offsets of another log.
func (r *Recorder) Topics(at time.Time, shown map[string][16]byte) map[string]Topic {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at.Before(r.lastOffset) && r.topics != nil {
		return maps.Clone(r.topics) // a concurrent call knows better
	}
	topics, void := make(map[string]Topic, len(shown)), map[string]bool{}
	for name, id := range shown {
		t := r.topics[name]
		if void[name] = t.Differs(id); void[name] {
			t.MadeAnew = at
		}
		topics[name] = Topic{id: id, MadeAnew: t.MadeAnew}
	}
	for name, t := range r.topics {
		if _, isShown := shown[name]; isShown {
			continue
		}
		if t.missed.IsZero() {
			t.missed = at
		}
		if void[name] = at.Sub(t.missed) > missedFor; !void[name] {
			topics[name] = t
		}
	}
	maps.DeleteFunc(r.marks, func(id diagnose.PartitionID, _ marks) bool { return void[id.Topic] })
	r.topics = topics
	return maps.Clone(topics)
}
