package kafka

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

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
			cluster := newSampledCluster(t)
			producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.fake.ListenAddrs()...))
			cluster.must(err)
			defer producer.Close()
			cluster.must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr())
			var asked atomic.Int32
			cluster.fake.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
				cluster.fake.KeepControl()
				resp := req.ResponseKind().(*kmsg.FetchResponse)
				resp.Topics = []kmsg.FetchResponseTopic{{Topic: "orders", Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: c.code}}}}
				return resp, nil, len(req.(*kmsg.FetchRequest).Topics) > 0 && asked.Add(1) <= c.times
			})
			client, err := cluster.connect()
			cluster.must(err)
			defer client.close()
			cluster.must(client.readTopics(t.Context(), []string{"orders"}))
			batches, _, err := logSource{client, partitionID{Topic: "orders"}}.Fetch(t.Context(), 0, 1<<10)
			if (err != nil) != c.fails || (len(batches) == 0) != c.fails {
				t.Errorf("%d batches: %v", len(batches), err)
			}
		})
	}
}
