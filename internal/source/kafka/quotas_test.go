package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/observation"
)

func TestAUsersQuotaComesWithTheSizeOfARecord(t *testing.T) {
	const size = 1000
	c := newSampledCluster(t)
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.fake.ListenAddrs()...), kgo.ProducerBatchCompression(kgo.NoCompression()))
	c.must(err)
	defer producer.Close()
	c.must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: make([]byte, size)}, &kgo.Record{Topic: "orders", Value: make([]byte, size)}).FirstErr())
	c.commit("g", 0)
	limit := []kadm.AlterClientQuotaOp{{Key: "consumer_byte_rate", Value: 5000}}
	_, err = c.admin.AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{
		{Entity: kadm.ClientQuotaEntity{{Type: "user", Name: new("billing")}}, Ops: limit},
		{Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("no-member")}}, Ops: limit},
	})
	c.must(err)
	o := c.details("g", observation.Needs{Quotas: true})
	if d := o.Details; len(d.Quotas) != 1 || !d.Quotas[0].OfUser || d.Fetch == nil || d.Fetch.RecordBytes < size || d.Fetch.RecordBytes > 1.1*size {
		t.Errorf("got %+v, %+v and %+v", d.Quotas, d.Fetch, o.Gaps)
	}
}
