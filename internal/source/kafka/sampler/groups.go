package sampler

import (
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
)

type partitionID = observation.PartitionID

// rememberedGroups bounds the groups whose samples are kept between calls, and so those that are sampled.
const rememberedGroups = 64

// A Group is a group that was asked about.
type Group struct {
	Recorder history.Recorder
	// missing is true where the last sample did not find it.
	missing atomic.Bool

	mu sync.Mutex
	// known has the group's id, type and coordinator, which say how to describe it.
	known observation.Group
	// until is when its sampling ends.
	until time.Time
	// rounds is the number of rounds from one of its samples to the next.
	rounds int
}

// Groups holds the groups that were most recently asked about. It is safe for concurrent use.
type Groups struct {
	cache *lru.Cache[string, *Group]
}

// NewGroups gives an empty set.
func NewGroups() Groups {
	cache, _ := lru.New[string, *Group](rememberedGroups) // it fails only for a size below 1
	return Groups{cache}
}

// Remember gives a group, which it adds if it is new.
func (gs Groups) Remember(group string) *Group {
	fresh := new(Group)
	gs.cache.ContainsOrAdd(group, fresh)
	if known, found := gs.cache.Get(group); found {
		return known
	}
	return fresh
}

// LikelyType saves a KIP-848 group the request for a classic one.
func (gs Groups) LikelyType(group string) observation.GroupType {
	if r, found := gs.cache.Peek(group); found {
		if known, _, _ := r.schedule(); known.Type == observation.Consumer {
			return known.Type
		}
	}
	return ""
}

// Locate notes the group's type and coordinator, for the next sample.
func (r *Group) Locate(g observation.Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known = observation.Group{ID: g.ID, Type: g.Type, Coordinator: g.Coordinator}
}

// SampledUntil is when the group's sampling ends, or zero if it never began.
func (r *Group) SampledUntil() time.Time {
	_, until, _ := r.schedule()
	return until
}

func (r *Group) schedule() (known observation.Group, until time.Time, stride int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known, r.until, r.rounds
}

func (r *Group) reschedule(until time.Time, stride int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.until, r.rounds = until, stride
}
