package client

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
	"kafkalag/internal/testkit/fakebroker"
)

func connect(t *testing.T, b fakebroker.Broker) *Client {
	pool := NewPool(b.Settings())
	t.Cleanup(pool.Close)
	client, err := pool.Connect()
	b.Must(err)
	t.Cleanup(client.Close)
	return client
}

func TestMetadataCanBeReadAndRefreshedAtOnce(t *testing.T) {
	b := fakebroker.Start(t)
	client := connect(t, b)
	b.Must(client.Bootstrap(t.Context()))
	use := func() {
		for range 20 {
			err := client.ReadTopics(t.Context(), []string{"orders"})
			if topic := client.Topic("orders"); err != nil || len(topic.Leaders) != 1 || client.TopicNames()[topic.ID] != "orders" {
				t.Errorf("got %+v: %v", topic, err)
			}
		}
	}
	parallel.Run(use, use, use, use)
}

func TestRetryEndsAtSuccessOrAtItsLimit(t *testing.T) {
	for failures, want := range map[int]int{0: 0, 1: 1, retries: retries, retries + 1: retries} {
		resent := 0
		retry(t.Context(), 0, func() bool { return resent < failures }, func() { resent++ })
		if resent != want {
			t.Errorf("after %d failures: resent %d times, want %d", failures, resent, want)
		}
	}
}

func TestMetadataComesFromAnotherBrokerWhereTheLibraryGivesUp(t *testing.T) {
	t.Parallel()
	fake := kfake.MustCluster(kfake.NumBrokers(3), kfake.SeedTopics(1, "orders"))
	defer fake.Close()
	pool := NewPool(connection.Settings{BootstrapServers: fake.ListenAddrs()[0]})
	defer pool.Close()
	client, err := pool.Connect()
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.Bootstrap(t.Context()); err != nil {
		t.Fatal(err)
	}
	var tries atomic.Int32
	fake.ControlKey(kmsg.Metadata.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return nil, errors.New("crashed"), tries.Add(1) == 1 // the library does not retry on a new connection that closes
	})
	if err := client.ReadTopics(t.Context(), []string{"orders"}); err != nil || len(client.Topic("orders").Leaders) != 1 {
		t.Errorf("after %d tries: %v", tries.Load(), err)
	}
}

func TestAFetchOfTheOffsetsLogOutlastsAnElection(t *testing.T) {
	for name, c := range map[string]struct {
		code  int16
		times int32
		fails bool
	}{
		"a replica that trails":  {0, 1, false},
		"a leader not yet ready": {kerr.NotLeaderForPartition.Code, 2, false},
		"nothing, ever":          {0, retries + 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := fakebroker.Start(t)
			producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.Fake.ListenAddrs()...))
			cluster.Must(err)
			defer producer.Close()
			cluster.Must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr())
			var asked atomic.Int32
			cluster.Fake.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
				cluster.Fake.KeepControl()
				resp := req.ResponseKind().(*kmsg.FetchResponse)
				resp.Topics = []kmsg.FetchResponseTopic{{Topic: "orders", Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: c.code}}}}
				return resp, nil, len(req.(*kmsg.FetchRequest).Topics) > 0 && asked.Add(1) <= c.times
			})
			client := connect(t, cluster)
			cluster.Must(client.ReadTopics(t.Context(), []string{"orders"}))
			batches, _, err := logSource{client, PartitionID{Topic: "orders"}}.Fetch(t.Context(), 0, 1<<10)
			if (err != nil) != c.fails || (len(batches) == 0) != c.fails {
				t.Errorf("%d batches: %v", len(batches), err)
			}
		})
	}
}

func TestRedpandaIsKnownByItsClusterID(t *testing.T) {
	for id, place := range map[string]func(string, int) int32{"redpanda.4711": offsetslog.RedpandaPartitionFor, "MkU3OEVBNTcwNTJENDM2Qk": offsetslog.PartitionFor} {
		c := fakebroker.Start(t, kfake.ClusterID(id), kfake.SeedTopics(16, offsetslog.Topic))
		client := connect(t, c)
		c.Must(client.Bootstrap(t.Context()))
		for _, group := range []string{"billing", "shipping", "orders"} {
			if got, _ := client.OffsetsPartition(group); got.Index != place(group, 16) {
				t.Errorf("%s on %s: partition %d", group, id, got.Index)
			}
		}
	}
}

func TestLargeCallsQueueAndSmallOnesDoNot(t *testing.T) {
	c := NewPool(connection.Settings{BootstrapServers: "127.0.0.1:1"}) // nothing is sent
	defer c.Close()
	reserve := func(ctx context.Context, partitions int) (*Client, error) {
		client, err := c.Connect()
		if err == nil {
			_, err = client.Reserve(ctx, partitions)
		}
		return client, err
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	huge, err := reserve(ended, 2*PartitionsAtOnce)
	if err != nil {
		t.Fatal("a call that is larger than the limit must run alone:", err)
	}
	if _, err := reserve(ended, smallCall); err != nil {
		t.Error("a small call waited:", err)
	}
	if _, err := reserve(ended, smallCall+1); !errors.Is(err, context.Canceled) {
		t.Error("a large call did not wait:", err)
	}
	huge.Close()
	if _, err := reserve(ended, PartitionsAtOnce); err != nil {
		t.Error("the room was not freed:", err)
	}
}
