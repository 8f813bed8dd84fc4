package kafka

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
)

func TestRedpandaIsKnownByItsClusterID(t *testing.T) {
	for id, place := range map[string]func(string, int) int32{"redpanda.4711": offsetslog.RedpandaPartitionFor, "MkU3OEVBNTcwNTJENDM2Qk": offsetslog.PartitionFor} {
		c := newSampledCluster(t, kfake.ClusterID(id), kfake.SeedTopics(16, offsetslog.Topic))
		client, err := c.connect()
		c.must(err)
		defer client.close()
		c.must(client.greet(t.Context()))
		for _, group := range []string{"billing", "shipping", "orders"} {
			if got, _ := client.offsetsPartition(group); got.Index != place(group, 16) {
				t.Errorf("%s on %s: partition %d", group, id, got.Index)
			}
		}
	}
}

func TestEventHubsKeepsTheOffsetsOfAGroupThatItCallsDead(t *testing.T) {
	c := newSampledCluster(t)
	c.sampler.close()
	c.produce(0, 10, 0)
	c.commit("stopped", 4)
	c.fake.ControlKey(kmsg.ListGroups.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.fake.KeepControl()
		return req.ResponseKind(), nil, true
	})
	c.fake.ControlKey(kmsg.DescribeGroups.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.fake.KeepControl()
		resp := req.ResponseKind().(*kmsg.DescribeGroupsResponse)
		resp.Groups = []kmsg.DescribeGroupsResponseGroup{{Group: req.(*kmsg.DescribeGroupsRequest).Groups[0], State: "Dead"}}
		return resp, nil, true
	})
	if _, err := c.Snapshot(t.Context(), "stopped", Scope{Lag: true}); !errors.Is(err, ErrUnknownGroup) {
		t.Fatal("on Kafka a dead group is none:", err)
	}
	c.pool.current.route.Brokers = []string{"shop.servicebus.invalid:9093"} // only its name: the connections stay
	if o := c.ask("stopped"); o.Group.State != observation.Empty || observation.ValueOf(o.Lag().Total) != 6 {
		t.Errorf("got %+v", o)
	}
	if _, err := c.Snapshot(t.Context(), "never", Scope{Lag: true}); !errors.Is(err, ErrUnknownGroup) {
		t.Error("a group with no offsets:", err)
	}
}

func TestATieredTopicIsSparedLookUpsByTime(t *testing.T) {
	const partitions, times = 8, 40
	for _, tiered := range []string{"false", "true"} {
		c := newSampledCluster(t)
		c.sampler.close()
		_, err := c.admin.UpdatePartitions(t.Context(), partitions, "orders")
		c.must(err)
		var commits kadm.Offsets
		for partition := range int32(partitions) {
			c.produce(partition, 30, time.Minute)
			commits.AddOffset("orders", partition, 10, -1)
		}
		c.await("the commits", func() bool { return c.admin.CommitAllOffsets(t.Context(), "g", commits) == nil })
		c.fake.ControlKey(kmsg.DescribeConfigs.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			c.fake.KeepControl()
			resp := req.ResponseKind().(*kmsg.DescribeConfigsResponse)
			resp.Resources = []kmsg.DescribeConfigsResponseResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "orders", Configs: []kmsg.DescribeConfigsResponseResourceConfig{
				{Name: remoteStorage, Value: &tiered}, {Name: "cleanup.policy", Value: new("delete")}, {Name: "retention.ms", Value: new("604800000")},
			}}}
			return resp, nil, true
		})
		c.fake.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			c.fake.KeepControl()
			resp := req.ResponseKind().(*kmsg.FetchResponse)
			resp.ErrorCode = kerr.TopicAuthorizationFailed.Code
			return resp, nil, true
		})
		var old, all atomic.Int32
		c.fake.ControlKey(kmsg.ListOffsets.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			for _, p := range req.(*kmsg.ListOffsetsRequest).Topics[0].Partitions {
				if p.Timestamp >= 0 {
					if all.Add(1); time.Since(time.UnixMilli(p.Timestamp)) > time.Hour {
						old.Add(1)
					}
				}
			}
			return nil, nil, false
		})
		spared := tiered == "true"

		listed, err := c.connect()
		c.must(err)
		defer listed.close()
		one := []*observation.Observation{{Group: observation.Group{ID: "g"}}}
		c.must(listed.measure(t.Context(), one))
		listed.addTopicSettings(one)
		if listed.readExpiry(t.Context(), one); (old.Load() == 0) != spared || one[0].Lacks(partTiered) != spared {
			t.Errorf("tiered %s: a listing made %d old look-ups, with %v", tiered, old.Load(), one[0].Gaps)
		}

		s, err := c.Open(t.Context(), "g", Scope{Lag: true, Ages: true})
		c.must(err)
		defer s.Close()
		o, err := s.Observe(t.Context())
		c.must(err)
		dated := len(slices.DeleteFunc(slices.Clone(o.Partitions), func(p observation.Partition) bool { return p.FirstUnread == nil }))
		var wanted observation.Lookup
		for i := range times {
			wanted.Times = append(wanted.Times, o.At.Add(-time.Duration(60+i)*time.Second))
		}
		all.Store(0)
		s.AddPastEnds(t.Context(), []observation.Lookup{wanted})
		want := map[bool][2]int{false: {partitions, partitions * (times + 1)}, true: {tieredDated, partitions * (tieredLookups + 1)}}[spared]
		if got := [2]int{dated, int(all.Load())}; got != want || o.Lacks(partTiered) != spared {
			t.Errorf("tiered %s: ages and look-ups are %v, want %v, with %v", tiered, got, want, o.Gaps)
		}
	}
}

func TestWideRoundsFindTheSameAgeInFewer(t *testing.T) {
	c := newSampledCluster(t)
	c.produce(0, 100, time.Hour)
	c.commit("g", 37)
	client, err := c.connect()
	c.must(err)
	defer client.close()
	o := &observation.Observation{Group: observation.Group{ID: "g"}}
	c.must(client.measure(t.Context(), []*observation.Observation{o}))
	read, p := o.Partitions[0], &o.Partitions[0]
	client.newDating(0).read(t.Context(), []*observation.Partition{&read}, usualBatch)
	var rounds []int
	for _, width := range []int64{1, widestRound} {
		b, present := &bisection{part: p, target: 37, above: 100, limit: now().UnixMilli()}, now().UnixMilli()
		for round, done := 0, false; !done; round++ {
			ps := probes{}
			b.plan(ps, round == 0, width)
			client.runProbes(t.Context(), ps)
			if _, done = b.take(ps[p.PartitionID], round == 0, present); done {
				rounds = append(rounds, round)
			}
		}
		if b.below.timestamp != read.FirstUnread.At.UnixMilli() {
			t.Errorf("%d probes a round found %+v, and the record says %v", width, b.below, read.FirstUnread.At)
		}
	}
	if rounds[1] >= rounds[0] {
		t.Errorf("rounds: %v", rounds)
	}
}
