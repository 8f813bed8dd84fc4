package sampler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/testkit/fakebroker"
)

// A sampledBroker is a fake broker, and a Sampler that reads it a hundred times as fast as usual.
type sampledBroker struct {
	fakebroker.Broker
	sampler *Sampler
	t       *testing.T
}

func newSampledBroker(t *testing.T) sampledBroker {
	b := fakebroker.Start(t)
	pool := client.NewPool(b.Settings())
	t.Cleanup(pool.Close)
	s := New(pool, NewGroups(""))
	s.Interval /= 100
	t.Cleanup(s.Close)
	return sampledBroker{b, s, t}
}

// follow does what a call does for a group whose offsets log it cannot read.
func (c sampledBroker) follow(id string) {
	own, err := c.sampler.pool.Connect()
	c.Must(err)
	defer own.Close()
	described := own.Redescribe(c.t.Context(), observation.Group{ID: id})
	c.Must(described.Err)
	g := c.sampler.groups.Remember(id)
	g.Locate(described.Group)
	c.sampler.Follow(g, 1)
}

func (c sampledBroker) commitAndAwaitSample(group string, offset int64) {
	c.Commit(group, offset)
	c.Await("a sample", func() bool {
		commits, _ := c.sampler.groups.Remember(group).Recorder.Marks(partitionID{Topic: "orders"}, time.Time{}, client.Now())
		return len(commits) > 0 && commits[len(commits)-1].Offset == offset
	})
}

func (c sampledBroker) hasStopped() bool {
	c.sampler.mu.Lock()
	defer c.sampler.mu.Unlock()
	return c.sampler.stop == nil
}

func TestTheLatestGroupsShareEachRequest(t *testing.T) {
	c := newSampledBroker(t)
	for i := range rememberedGroups + 1 {
		c.Commit(fmt.Sprint(i), 1)
		c.follow(fmt.Sprint(i))
	}
	c.commitAndAwaitSample("1", 2) // so that no round is left which began before the last call
	c.commitAndAwaitSample("1", 3)
	var mu sync.Mutex
	sent := map[string]int{}
	c.Fake.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		mu.Lock()
		defer mu.Unlock()
		sent[kmsg.NameForKey(req.Key())]++
		if describe, is := req.(*kmsg.DescribeGroupsRequest); is && (len(describe.Groups) != rememberedGroups || slices.Contains(describe.Groups, "0")) {
			t.Errorf("described %v", describe.Groups)
		}
		if fetch, is := req.(*kmsg.OffsetFetchRequest); is && len(fetch.Groups) != rememberedGroups {
			t.Errorf("read the commits of %d groups", len(fetch.Groups))
		}
		return nil, nil, false
	})
	var seen map[string]int
	c.Await("two readings of the ends", func() bool {
		mu.Lock()
		defer mu.Unlock()
		seen = maps.Clone(sent)
		return seen["ListOffsets"] >= 2
	})
	if seen["OffsetFetch"] < endsEvery || seen["Metadata"] >= endsEvery || seen["FindCoordinator"] > 0 || seen["ListGroups"] > 0 {
		t.Errorf("sent %v", seen)
	}
}

func TestSamplingEndsAndBeginsAgain(t *testing.T) {
	c := newSampledBroker(t)
	c.sampler.length = 3 * c.sampler.Interval
	c.Commit("g", 1)
	c.follow("g")
	c.Await("the end", c.hasStopped)
	c.sampler.running.Wait()
	c.sampler.length = sampleFor
	c.follow("g")
	c.commitAndAwaitSample("g", 2)
}

func TestSamplingReconnects(t *testing.T) {
	c := newSampledBroker(t)
	c.Commit("g", 1)
	c.follow("g")
	const outage = 3 * 4 // three rounds of four tries, after which the client is a new one
	var dropped atomic.Int32
	c.Fake.ControlKey(kmsg.DescribeGroups.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.Fake.KeepControl()
		return nil, errors.New("the connection is dropped"), dropped.Add(1) <= outage
	})
	c.Await("the outage", func() bool { return dropped.Load() >= outage })
	c.commitAndAwaitSample("g", 2)
}

func TestSamplingGivesUpOnAClosedCluster(t *testing.T) {
	c := newSampledBroker(t)
	c.sampler.giveUpAfter = 0
	c.Commit("g", 1)
	c.follow("g")
	c.Fake.Close()
	c.Await("the end", c.hasStopped)
}

func TestWideGroupsAreSampledLessOften(t *testing.T) {
	for partitions, want := range map[int]int{0: 1, 1000: 1, 1001: 2, 10_000: 10, 100_000: mostRoundsPerSample} {
		if got := roundsPerSample(partitions); got != want {
			t.Errorf("%d partitions: every %d rounds, want %d", partitions, got, want)
		}
	}
}
