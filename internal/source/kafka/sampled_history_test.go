package kafka

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/testkit/fakebroker"
)

// A sampledCluster is a fake broker, which shows no offsets log, and a Cluster that samples it a hundred times as fast as usual.
type sampledCluster struct {
	*Cluster
	fakebroker.Broker
	t *testing.T
}

func newSampledCluster(t *testing.T, options ...kfake.Opt) sampledCluster {
	b := fakebroker.Start(t, options...)
	c := sampledCluster{New(b.Settings(), Sampling{BetweenCalls: true}), b, t}
	c.sampler.Interval /= 100
	t.Cleanup(c.Close)
	return c
}

func (c sampledCluster) commitAndAwaitSample(group string, offset int64) {
	c.Commit(group, offset)
	c.Await("a sample", func() bool {
		commits, _ := c.groups.Remember(group).Recorder.Marks(partitionID{Topic: "orders"}, time.Time{}, client.Now())
		return len(commits) > 0 && commits[len(commits)-1].Offset == offset
	})
}

func (c sampledCluster) ask(group string) *observation.Observation {
	o, err := c.Snapshot(c.t.Context(), group, Scope{LookBack: time.Hour, Lag: true})
	c.Must(err)
	return o
}

func (c sampledCluster) details(group string, needs observation.Needs) *observation.Observation {
	s, err := c.Open(c.t.Context(), group, Scope{Lag: true})
	c.Must(err)
	defer s.Close()
	o, err := s.Observe(c.t.Context())
	c.Must(err)
	s.AddDetails(c.t.Context(), o, needs)
	return o
}

func TestALaterCallHasWhatHappenedSinceTheFirst(t *testing.T) {
	c := newSampledCluster(t)
	c.Commit("g", 1)
	first := c.ask("g")
	if g := historyGap(first); g == nil || !strings.Contains(g.Reason, "now samples this group") {
		t.Errorf("got %+v", first.Gaps)
	}
	c.commitAndAwaitSample("g", 2)
	c.commitAndAwaitSample("g", 3)
	member, err := kgo.NewClient(kgo.SeedBrokers(c.Fake.ListenAddrs()...), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	c.Must(err)
	c.Await("the member", func() bool { h, _ := c.groups.Remember("g").Recorder.History(time.Time{}); return len(h.Stays) > 0 })
	member.Close()
	o := c.ask("g")
	commits := o.Partitions[0].Commits
	if len(commits) != 3 || commits[1].Standing || commits[1].Within <= 0 || o.History.Unbroken.After(first.At) || o.History.Resolution <= 0 ||
		len(o.History.Stays) != 1 || o.History.Stays[0].Left.IsZero() || o.History.Stays[0].Rough {
		t.Errorf("got %+v and %+v", commits, o.History)
	}
}

func TestATopicRecreatedBetweenSamplesIsNoticed(t *testing.T) {
	c := newSampledCluster(t)
	c.Commit("g", 1)
	c.ask("g")
	c.commitAndAwaitSample("g", 500)
	_, err := c.Admin.DeleteTopic(t.Context(), "orders")
	c.Must(err)
	_, err = c.Admin.CreateTopic(t.Context(), 1, 1, nil, "orders")
	c.Must(err)
	c.Commit("g", 0)
	c.Await("the old commits to go", func() bool {
		commits, _ := c.groups.Remember("g").Recorder.Marks(partitionID{Topic: "orders"}, time.Time{}, client.Now())
		return len(commits) == 1 && commits[0].Offset == 0
	})
	if o := c.ask("g"); !o.Lacks(observation.PartTopics) || len(o.Partitions[0].Commits) != 1 {
		t.Errorf("got %+v and %+v", o.Gaps, o.Partitions[0].Commits)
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
