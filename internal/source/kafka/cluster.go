// Package kafka reads a live Kafka cluster into Observations. It cannot write to one.
package kafka

import (
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/history"
)

// rememberedGroups bounds the groups whose samples are kept between calls, and so those that are sampled.
const rememberedGroups = 64

// A Cluster is safe for concurrent use. It connects only when asked for something, and keeps the connections until they are idle.
type Cluster struct {
	pool   *pool
	groups *lru.Cache[string, *remembered]
	// sampler is nil where nothing is read between calls.
	sampler *sampler
}

// A remembered is a group that was asked about.
type remembered struct {
	recorder history.Recorder
	// missing is true where the last sample did not find it.
	missing atomic.Bool

	mu sync.Mutex
	// known has the group's id, type and coordinator, which say how to describe it.
	known listedGroup
	// until is when its sampling ends.
	until time.Time
	// stride is the number of rounds from one of its samples to the next.
	stride int
}

// New accepts any settings. Trouble with them is reported by each call.
func New(settings connection.Settings) *Cluster {
	groups, _ := lru.New[string, *remembered](rememberedGroups) // it fails only for a size below 1
	return &Cluster{pool: newPool(settings), groups: groups}
}

// NewSampling is New for a server. Where the offsets log cannot show a group's past, the group is sampled between calls.
func NewSampling(settings connection.Settings) *Cluster {
	c := New(settings)
	c.sampler = newSampler(c.pool, c.groups.Values)
	return c
}

// Close ends sampling for good, and closes the connections that no call is using.
func (c *Cluster) Close() {
	if c.sampler != nil {
		c.sampler.close()
	}
	c.pool.close()
}

func (c *Cluster) remember(group string) *remembered {
	fresh := new(remembered)
	c.groups.ContainsOrAdd(group, fresh)
	if known, found := c.groups.Get(group); found {
		return known
	}
	return fresh
}

func (c *Cluster) recorder(group string) *history.Recorder { return &c.remember(group).recorder }

// likelyType saves a KIP-848 group the request for a classic one.
func (c *Cluster) likelyType(group string) observation.GroupType {
	if r, found := c.groups.Peek(group); found {
		if known, _, _ := r.schedule(); known.Type == observation.Consumer {
			return known.Type
		}
	}
	return ""
}

func (r *remembered) locate(g observation.Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known = listedGroup{ID: g.ID, Type: g.Type, Coordinator: g.Coordinator}
}

func (r *remembered) schedule() (known listedGroup, until time.Time, stride int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known, r.until, r.stride
}

func (r *remembered) reschedule(until time.Time, stride int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.until, r.stride = until, stride
}
