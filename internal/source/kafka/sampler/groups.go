package sampler

import (
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/kafka/client"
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

	// disk is held while the file is read or written, and guards the rest.
	disk    sync.Mutex
	cluster string
	// file is blank where the samples are only kept in memory.
	file string
	// saved is the latest sample at the last attempt to save them, and onDisk whether that worked.
	saved  time.Time
	onDisk bool
}

// Groups holds the groups that were most recently asked about. It is safe for concurrent use.
type Groups struct {
	cache  *lru.Cache[string, *Group]
	folder folder
}

// NewGroups gives an empty set, which saves samples in a folder unless that is blank.
func NewGroups(in string) Groups {
	cache, _ := lru.New[string, *Group](rememberedGroups) // it fails only for a size below 1
	return Groups{cache, folder(in)}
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

// Recall is Remember at the start of a call. It takes up the samples that other processes have saved since this one last took any.
// cluster is the cluster's id. Without one, nothing shows whose a file is, so none is used.
func (gs Groups) Recall(cluster, group string) *Group {
	g := gs.Remember(group)
	g.disk.Lock()
	defer g.disk.Unlock()
	if g.cluster != cluster { // the address may lead to another cluster by now
		g.Recorder.Clear()
		g.cluster, g.file, g.onDisk = cluster, "", false
	}
	g.Recorder.CheckClock(client.Now())
	if gs.folder != "" && cluster != "" && g.Recorder.Paused(client.Now()) {
		g.file = gs.folder.fileOf(cluster, group)
		load(g.file, &g.Recorder)
	}
	return g
}

// Save reports whether a later process will find the group's samples.
func (gs Groups) Save(g *Group) bool {
	g.disk.Lock()
	defer g.disk.Unlock()
	if latest := g.Recorder.Latest(); g.file != "" && !latest.Equal(g.saved) {
		g.saved, g.onDisk = latest, save(g.file, &g.Recorder) == nil
		gs.folder.prune()
	}
	return g.onDisk
}

func (g *Group) lastSaved() time.Time {
	g.disk.Lock()
	defer g.disk.Unlock()
	return g.saved
}

// Close brings the files that were saved up to date.
func (gs Groups) Close() {
	for _, g := range gs.cache.Values() {
		// A group that is no longer sampled must not overwrite what another process has saved since.
		if !g.lastSaved().IsZero() && !g.Recorder.Paused(client.Now()) {
			gs.Save(g)
		}
	}
	gs.folder.prune()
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
