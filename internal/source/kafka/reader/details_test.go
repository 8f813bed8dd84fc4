package reader

import (
	"crypto/rand"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/fakebroker"
)

func details(t *testing.T, b fakebroker.Broker, group string, needs observation.Needs) *observation.Observation {
	r, o := measure(t, b, group)
	r.AddDetails(t.Context(), o, needs)
	return o
}

func TestOnlyACommitThatStaysPendingCounts(t *testing.T) {
	for _, pendingFor := range []int32{0, pendingReadings - 1, pendingReadings} {
		c := fakebroker.Start(t)
		c.Commit("g", 1)
		var readings atomic.Int32
		c.Fake.ControlKey(kmsg.OffsetFetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			c.Fake.KeepControl()
			resp := req.ResponseKind().(*kmsg.OffsetFetchResponse)
			resp.Groups = []kmsg.OffsetFetchResponseGroup{{Group: "g", Topics: []kmsg.OffsetFetchResponseGroupTopic{{
				Topic: "orders", Partitions: []kmsg.OffsetFetchResponseGroupTopicPartition{{Offset: -1, ErrorCode: kerr.UnstableOffsetCommit.Code}},
			}}}}
			return resp, nil, req.(*kmsg.OffsetFetchRequest).RequireStable && readings.Add(1) <= pendingFor
		})
		o := details(t, c, "g", observation.Needs{Pending: true})
		if stays := pendingFor == pendingReadings; (o.Details.Pending != nil) != stays || o.Lacks(observation.PartProducers) != stays {
			t.Errorf("pending for %d readings: %+v, %+v", pendingFor, o.Details.Pending, o.Gaps)
		}
	}
}

func TestAUsersQuotaComesWithTheSizeOfARecord(t *testing.T) {
	const size = 1000
	c := fakebroker.Start(t)
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.Fake.ListenAddrs()...), kgo.ProducerBatchCompression(kgo.NoCompression()))
	c.Must(err)
	defer producer.Close()
	c.Must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: make([]byte, size)}, &kgo.Record{Topic: "orders", Value: make([]byte, size)}).FirstErr())
	c.Commit("g", 0)
	limit := []kadm.AlterClientQuotaOp{{Key: "consumer_byte_rate", Value: 5000}}
	_, err = c.Admin.AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{
		{Entity: kadm.ClientQuotaEntity{{Type: "user", Name: new("billing")}}, Ops: limit},
		{Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("no-member")}}, Ops: limit},
	})
	c.Must(err)
	o := details(t, c, "g", observation.Needs{Quotas: true})
	if d := o.Details; len(d.Quotas) != 1 || !d.Quotas[0].OfUser || d.Fetch == nil || d.Fetch.RecordBytes < size || d.Fetch.RecordBytes > 1.1*size {
		t.Errorf("got %+v, %+v and %+v", d.Quotas, d.Fetch, o.Gaps)
	}
}

func TestAKeysHashCannotBeRepeatedByAnotherProcess(t *testing.T) {
	c := fakebroker.Start(t)
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.Fake.ListenAddrs()...))
	c.Must(err)
	defer producer.Close()
	c.Must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Key: []byte("customer-7")}).FirstErr())
	c.Commit("billing", 0)
	hash := func() string {
		return details(t, c, "billing", observation.Needs{Keys: []observation.PartitionID{{Topic: "orders"}}}).Details.Keys[0].TopHash
	}
	first := hash()
	if again := hash(); len(first) != 2*hashBytes || again != first {
		t.Errorf("one process gives %q, and then %q", first, again)
	}
	own, other := hashSecret, rand.Text()
	defer func() { hashSecret = own }()
	if hashSecret = func() string { return other }; hash() == first {
		t.Error("the hash does not depend on the secret of the process")
	}
}
