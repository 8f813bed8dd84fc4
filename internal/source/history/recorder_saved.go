package history

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

const (
	// KeptFor is how long saved samples are used. It lets a post-mortem reach last night.
	KeptFor = 24 * time.Hour
	// savedVersion must rise when a saved field changes its meaning. Samples of any other version are discarded.
	savedVersion = 1
)

// saved is a Recorder's samples as JSON. It is a cache and no stored format, so it may change with any release.
type saved struct {
	Version                                       int
	First, Unbroken, Last, LastOffset, LastTopics time.Time
	Resolution                                    time.Duration
	Pauses                                        []observation.Pause

	State, Assignor string
	Epoch           *int32
	Lifetimes       []observation.Lifetime
	Rebalances      []observation.Rebalance
	States          []observation.StateChange
	Replaced        []replacedAssignment
	AssignedFrom    time.Time

	Partitions []savedPartition
	Topics     map[string]savedTopic
}

type savedPartition struct {
	observation.PartitionID
	Commits, Ends []savedMark
	Read          int64
	Deletion      *observation.Deletion `json:",omitempty"`
}

// A savedMark has the fields of a mark in their order. Names would triple the size of a file.
type savedMark [4]int64

func (m mark) saved() savedMark {
	s := savedMark{m.at, m.offset, int64(m.within)}
	if m.standing {
		s[3] = 1
	}
	return s
}

func (s savedMark) mark() mark {
	return mark{at: s[0], offset: s[1], within: millis(s[2]), standing: s[3] == 1}
}

type savedTopic struct {
	ID                [16]byte
	Missed, Recreated time.Time
}

// Save gives the samples of the last KeptFor, for Restore in a later process.
func (r *Recorder) Save(now time.Time) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetUntil(now.Add(-KeptFor))
	s := saved{
		Version: savedVersion, First: r.first, Unbroken: r.unbroken, Last: r.last, LastOffset: r.lastOffset, LastTopics: r.lastTopics,
		Resolution: r.resolution, Pauses: r.pauses, State: r.group.State, Assignor: r.group.Assignor, Epoch: r.group.Epoch,
		Lifetimes:  list.Map(r.members.lifetimes, func(l *observation.Lifetime) observation.Lifetime { return *l }),
		Rebalances: r.members.rebalances, States: r.states, Replaced: r.replaced, AssignedFrom: r.assignedFrom,
		Topics: map[string]savedTopic{},
	}
	for id, o := range r.offsets {
		commits, ends := list.Map(o.commits, mark.saved), list.Map(o.ends, mark.saved)
		s.Partitions = append(s.Partitions, savedPartition{id, commits, ends, o.read, o.deletion})
	}
	for name, t := range r.topics {
		s.Topics[name] = savedTopic{t.id, t.missed, t.Recreated}
	}
	return json.Marshal(s)
}

var errUnusable = errors.New("the samples are of another release, too old, or from the future")

// Restore takes saved samples in place of its own, if they reach further. It reads the clock last, since another process may just
// have saved them. After an error they are of no use to anybody, and the Recorder is as it was.
func (r *Recorder) Restore(from io.Reader, now func() time.Time) error {
	var s saved
	decoder := json.NewDecoder(from)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, from); err != nil { // a checksum is compared at the end
		return err
	}
	restored, at := s.samples(), now()
	if age := at.Sub(restored.latest()); s.Version != savedVersion || age < 0 || at.Sub(s.Last) > KeptFor {
		return errUnusable
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if restored.latest().After(r.latest()) {
		r.samples = restored
		r.forgetUntil(at.Add(-KeptFor))
	}
	return nil
}

func (s saved) samples() samples {
	r := samples{
		first: s.First, unbroken: s.Unbroken, last: s.Last, lastOffset: s.LastOffset, lastTopics: s.LastTopics,
		resolution: s.Resolution, pauses: s.Pauses, states: s.States, replaced: s.Replaced, assignedFrom: s.AssignedFrom,
		group:   observation.Group{State: s.State, Assignor: s.Assignor, Epoch: s.Epoch},
		members: Builder{rebalances: s.Rebalances, present: map[string]*observation.Lifetime{}},
		offsets: map[observation.PartitionID]*offsets{}, topics: map[string]Topic{},
	}
	for _, l := range s.Lifetimes {
		if r.members.lifetimes = append(r.members.lifetimes, &l); l.Left.IsZero() {
			r.members.present[l.Member.ID] = &l
		}
	}
	for _, p := range s.Partitions {
		r.offsets[p.PartitionID] = &offsets{list.Map(p.Commits, savedMark.mark), list.Map(p.Ends, savedMark.mark), p.Read, p.Deletion}
	}
	for name, t := range s.Topics {
		r.topics[name] = Topic{t.ID, t.Missed, t.Recreated}
	}
	return r
}

// Latest is the time of the last sample, or zero.
func (r *Recorder) Latest() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest()
}

func (s *samples) latest() time.Time {
	return slices.MaxFunc([]time.Time{s.last, s.lastOffset}, time.Time.Compare)
}

// Paused reports whether the sampling has stopped by now, or never began.
func (r *Recorder) Paused(now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.isPause(now.Sub(r.last))
}
