package reader

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/testkit/fakebroker"
)

func connect(t *testing.T, settings connection.Settings) *Reader {
	pool := client.NewPool(settings)
	t.Cleanup(pool.Close)
	c, err := pool.Connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return New(c)
}

func measure(t *testing.T, b fakebroker.Broker, group string) (*Reader, *observation.Observation) {
	r := connect(t, b.Settings())
	described := r.client.Redescribe(t.Context(), observation.Group{ID: group})
	b.Must(described.Err)
	o := &observation.Observation{Group: described.Group}
	b.Must(r.Measure(t.Context(), []*observation.Observation{o}))
	return r, o
}

func TestATieredTopicIsSparedLookUpsByTime(t *testing.T) {
	const partitions, times = 8, 40
	for _, tiered := range []string{"false", "true"} {
		c := fakebroker.Start(t)
		_, err := c.Admin.UpdatePartitions(t.Context(), partitions, "orders")
		c.Must(err)
		var commits kadm.Offsets
		for partition := range int32(partitions) {
			c.Produce(partition, 30, time.Minute)
			commits.AddOffset("orders", partition, 10, -1)
		}
		c.Await("the commits", func() bool { return c.Admin.CommitAllOffsets(t.Context(), "g", commits) == nil })
		c.Fake.ControlKey(kmsg.DescribeConfigs.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			c.Fake.KeepControl()
			resp := req.ResponseKind().(*kmsg.DescribeConfigsResponse)
			resp.Resources = []kmsg.DescribeConfigsResponseResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "orders", Configs: []kmsg.DescribeConfigsResponseResourceConfig{
				{Name: remoteStorage, Value: &tiered}, {Name: "cleanup.policy", Value: new("delete")}, {Name: "retention.ms", Value: new("604800000")},
			}}}
			return resp, nil, true
		})
		c.Fake.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			c.Fake.KeepControl()
			resp := req.ResponseKind().(*kmsg.FetchResponse)
			resp.ErrorCode = kerr.TopicAuthorizationFailed.Code
			return resp, nil, true
		})
		var old, all atomic.Int32
		c.Fake.ControlKey(kmsg.ListOffsets.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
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

		listed, o := measure(t, c, "g")
		one := []*observation.Observation{o}
		listed.addTopicConfigs(one)
		if listed.readExpiry(t.Context(), one); (old.Load() == 0) != spared || one[0].Lacks(partTiered) != spared {
			t.Errorf("tiered %s: a listing made %d old look-ups, with %v", tiered, old.Load(), one[0].Gaps)
		}

		r, o := measure(t, c, "g")
		r.AddAges(t.Context(), []*observation.Observation{o}, 0, "", 0)
		dated := len(slices.DeleteFunc(slices.Clone(o.Partitions), func(p observation.Partition) bool { return p.FirstUnread == nil }))
		var wanted observation.Lookup
		for i := range times {
			wanted.Times = append(wanted.Times, o.At.Add(-time.Duration(60+i)*time.Second))
		}
		all.Store(0)
		r.ContinueSearch(t.Context(), r.NewEndSearch(o, 0), []observation.Lookup{wanted})
		want := map[bool][2]int{false: {partitions, partitions * (times + 1)}, true: {tieredDated, partitions * (tieredLookups + 1)}}[spared]
		if got := [2]int{dated, int(all.Load())}; got != want || o.Lacks(partTiered) != spared {
			t.Errorf("tiered %s: ages and look-ups are %v, want %v, with %v", tiered, got, want, o.Gaps)
		}
	}
}

func TestWideRoundsFindTheSameAgeInFewer(t *testing.T) {
	c := fakebroker.Start(t)
	c.Produce(0, 100, time.Hour)
	c.Commit("g", 37)
	r, o := measure(t, c, "g")
	read, p := o.Partitions[0], &o.Partitions[0]
	r.newAgeSearch(0).read(t.Context(), []*observation.Partition{&read}, usualBatch)
	var rounds []int
	for _, width := range []int64{1, widestRound} {
		b, present := &bisection{part: p, target: 37, above: 100, limit: client.Now().UnixMilli()}, client.Now().UnixMilli()
		for round, done := 0, false; !done; round++ {
			ps := client.Probes{}
			b.plan(ps, round == 0, width)
			r.client.RunProbes(t.Context(), ps)
			if _, done = b.take(ps[p.PartitionID], round == 0, present); done {
				rounds = append(rounds, round)
			}
		}
		if b.below.Timestamp != read.FirstUnread.At.UnixMilli() {
			t.Errorf("%d probes a round found %+v, and the record says %v", width, b.below, read.FirstUnread.At)
		}
	}
	if rounds[1] >= rounds[0] {
		t.Errorf("rounds: %v", rounds)
	}
}
