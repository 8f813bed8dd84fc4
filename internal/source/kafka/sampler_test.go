package kafka

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/ports"
)

// A sampledCluster is a fake broker, which shows no offsets log, and a Cluster that samples it a hundred times as fast as usual.
type sampledCluster struct {
	*Cluster
	t     *testing.T
	fake  *kfake.Cluster
	admin *kadm.Client
}

func newSampledCluster(t *testing.T, options ...kfake.Opt) sampledCluster {
	address := netip.MustParseAddrPort(ports.Address(t)) // some tests stop the broker, and go on asking
	fake, err := kfake.NewCluster(append(options, kfake.Ports(int(address.Port())), kfake.SeedTopics(1, "orders"))...)
	c := sampledCluster{t: t, fake: fake}
	c.must(err)
	t.Cleanup(fake.Close)
	c.admin, err = kadm.NewOptClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.MetadataMinAge(10*time.Millisecond))
	c.must(err)
	t.Cleanup(c.admin.Close)
	c.Cluster = NewSampling(connection.Settings{BootstrapServers: fake.ListenAddrs()[0]})
	c.sampler.interval /= 100
	t.Cleanup(c.Close)
	return c
}

func (c sampledCluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c sampledCluster) await(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatal("still waiting for " + what)
		}
	}
}

func (c sampledCluster) commit(group string, offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, offset, -1)
	c.await("a commit", func() bool { return c.admin.CommitAllOffsets(c.t.Context(), group, offsets) == nil })
}

// produce writes records a second apart, the last of them so long ago.
func (c sampledCluster) produce(partition int32, count int, age time.Duration) {
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.fake.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	c.must(err)
	defer producer.Close()
	for i := count - 1; i >= 0; i-- {
		record := &kgo.Record{Topic: "orders", Partition: partition, Timestamp: time.Now().Add(-age - time.Duration(i)*time.Second)}
		c.must(producer.ProduceSync(c.t.Context(), record).FirstErr())
	}
}

func (c sampledCluster) commitAndAwaitSample(group string, offset int64) {
	c.commit(group, offset)
	c.await("a sample", func() bool {
		commits, _ := c.recorder(group).Marks(partitionID{Topic: "orders"}, time.Time{}, now())
		return len(commits) > 0 && commits[len(commits)-1].Offset == offset
	})
}

func (c sampledCluster) ask(group string) *observation.Observation {
	o, err := c.Snapshot(c.t.Context(), group, Scope{LookBack: time.Hour, Lag: true})
	c.must(err)
	return o
}

func (c sampledCluster) details(group string, needs observation.Needs) *observation.Observation {
	s, err := c.Open(c.t.Context(), group, Scope{Lag: true})
	c.must(err)
	defer s.Close()
	o, err := s.Observe(c.t.Context())
	c.must(err)
	s.AddDetails(c.t.Context(), o, needs)
	return o
}

func (c sampledCluster) hasStopped() bool {
	c.sampler.mu.Lock()
	defer c.sampler.mu.Unlock()
	return c.sampler.stop == nil
}

func TestALaterCallHasWhatHappenedSinceTheFirst(t *testing.T) {
	c := newSampledCluster(t)
	c.commit("g", 1)
	first := c.ask("g")
	if g := historyGap(first); g == nil || !strings.Contains(g.Reason, "now samples this group") {
		t.Errorf("got %+v", first.Gaps)
	}
	c.commitAndAwaitSample("g", 2)
	c.commitAndAwaitSample("g", 3)
	member, err := kgo.NewClient(kgo.SeedBrokers(c.fake.ListenAddrs()...), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	c.must(err)
	c.await("the member", func() bool { h, _ := c.recorder("g").History(time.Time{}); return len(h.Stays) > 0 })
	member.Close()
	o := c.ask("g")
	commits := o.Partitions[0].Commits
	if len(commits) != 3 || commits[1].Standing || commits[1].Within <= 0 || o.History.Unbroken.After(first.At) || o.History.Resolution <= 0 ||
		len(o.History.Stays) != 1 || o.History.Stays[0].Left.IsZero() || o.History.Stays[0].Rough {
		t.Errorf("got %+v and %+v", commits, o.History)
	}
}

func TestTheLatestGroupsShareEachRequest(t *testing.T) {
	c := newSampledCluster(t)
	for i := range rememberedGroups + 1 {
		c.commit(fmt.Sprint(i), 1)
		c.ask(fmt.Sprint(i))
	}
	c.commitAndAwaitSample("1", 2) // so that no round is left which began before the last call
	c.commitAndAwaitSample("1", 3)
	var mu sync.Mutex
	sent := map[string]int{}
	c.fake.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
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
	c.await("two readings of the ends", func() bool {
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
	c := newSampledCluster(t)
	c.sampler.length = 3 * c.sampler.interval
	c.commit("g", 1)
	c.ask("g")
	c.await("the end", c.hasStopped)
	c.sampler.running.Wait()
	c.sampler.length = sampleFor
	c.ask("g")
	c.commitAndAwaitSample("g", 2)
}

func TestSamplingReconnects(t *testing.T) {
	c := newSampledCluster(t)
	c.commit("g", 1)
	c.ask("g")
	const outage = 3 * (retries + 1) // three rounds, after which the client is a new one
	var dropped atomic.Int32
	c.fake.ControlKey(kmsg.DescribeGroups.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.fake.KeepControl()
		return nil, errors.New("the connection is dropped"), dropped.Add(1) <= outage
	})
	c.await("the outage", func() bool { return dropped.Load() >= outage })
	c.commitAndAwaitSample("g", 2)
}

func TestSamplingGivesUpOnAClosedCluster(t *testing.T) {
	c := newSampledCluster(t)
	c.sampler.patience = 0
	c.commit("g", 1)
	c.ask("g")
	c.fake.Close()
	c.await("the end", c.hasStopped)
}

func TestATopicRecreatedBetweenSamplesIsNoticed(t *testing.T) {
	c := newSampledCluster(t)
	c.commit("g", 1)
	c.ask("g")
	c.commitAndAwaitSample("g", 500)
	_, err := c.admin.DeleteTopic(t.Context(), "orders")
	c.must(err)
	_, err = c.admin.CreateTopic(t.Context(), 1, 1, nil, "orders")
	c.must(err)
	c.commit("g", 0)
	c.await("the old commits to go", func() bool {
		commits, _ := c.recorder("g").Marks(partitionID{Topic: "orders"}, time.Time{}, now())
		return len(commits) == 1 && commits[0].Offset == 0
	})
	if o := c.ask("g"); !o.Lacks(observation.PartTopics) || len(o.Partitions[0].Commits) != 1 {
		t.Errorf("got %+v and %+v", o.Gaps, o.Partitions[0].Commits)
	}
}

func TestWideGroupsAreSampledLessOften(t *testing.T) {
	for partitions, want := range map[int]int{0: 1, 1000: 1, 1001: 2, 10_000: 10, 100_000: longestStride} {
		if got := strideFor(partitions); got != want {
			t.Errorf("%d partitions: every %d rounds, want %d", partitions, got, want)
		}
	}
}

func TestSamplesJoinACompactedLog(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	commit := func(second, offset int64, within time.Duration) observation.Commit {
		return observation.Commit{Mark: observation.Mark{At: at(second), Offset: offset}, Within: within * time.Second}
	}
	commits := joinCommits(
		[]observation.Commit{commit(90, 1, 2), commit(96, 2, 2), commit(102, 3, 2)},
		[]observation.Commit{commit(95, 2, 0), commit(101, 3, 0), commit(106, 4, 0)}, at(100))
	if diff := cmp.Diff([]observation.Commit{commit(90, 1, 2), commit(96, 2, 2), commit(101, 3, 5), commit(106, 4, 0)}, commits); diff != "" {
		t.Error(diff)
	}
	a, b := observation.Member{ID: "a"}, observation.Member{ID: "b"}
	stays := joinLifetimes(
		[]observation.Lifetime{{Member: a, Left: at(50)}, {Member: a, Joined: at(60), Left: at(122)}, {Member: b, Joined: at(122)}},
		[]observation.Lifetime{{Member: a, Left: at(121)}, {Member: b, Joined: at(121)}}, at(100))
	if diff := cmp.Diff([]observation.Lifetime{{Member: a, Left: at(50)}, {Member: a, Joined: at(60), Left: at(121)}, {Member: b, Joined: at(121)}}, stays); diff != "" {
		t.Error(diff)
	}
}
