package kafka

import (
	"crypto/rand"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/observation"
)

func TestAKeysHashCannotBeRepeatedByAnotherProcess(t *testing.T) {
	c := newSampledCluster(t)
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.fake.ListenAddrs()...))
	c.must(err)
	defer producer.Close()
	c.must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Key: []byte("customer-7")}).FirstErr())
	c.commit("billing", 0)
	hash := func() string {
		return c.details("billing", observation.Needs{Keys: []observation.PartitionID{{Topic: "orders"}}}).Details.Keys[0].TopHash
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
