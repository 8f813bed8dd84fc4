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

// LikelyType is Consumer for a group last seen on the KIP-848 protocol, which saves describing it as a classic group first.
func (gs Groups) LikelyType(group string) observation.GroupType {
	if g, found := gs.cache.Peek(group); found {
		if known, _, _ := g.schedule(); known.Type == observation.Consumer {
			return known.Type
		}
	}
	return ""
}

// Locate notes the group's type and coordinator, for the next sample.
func (g *Group) Locate(seen observation.Group) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.known = observation.Group{ID: seen.ID, Type: seen.Type, Coordinator: seen.Coordinator}
}

// SampledUntil is when the group's sampling ends, or zero if it never began.
func (g *Group) SampledUntil() time.Time {
	_, until, _ := g.schedule()
	return until
}

func (g *Group) schedule() (known observation.Group, until time.Time, rounds int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.known, g.until, g.rounds
}

func (g *Group) reschedule(until time.Time, rounds int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.until, g.rounds = until, rounds
}
