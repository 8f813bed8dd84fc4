// Package fakebroker gives tests an in-process Kafka broker with one topic, orders. It shows no offsets log.
package fakebroker

import (
	"net/netip"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/ports"
)

// A Broker stops when its test ends.
type Broker struct {
	Fake  *kfake.Cluster
	Admin *kadm.Client
	t     *testing.T
}

// Start starts a broker on a port that stays reserved, since some tests stop it and go on asking.
func Start(t *testing.T, options ...kfake.Opt) Broker {
	address := netip.MustParseAddrPort(ports.Address(t))
	fake, err := kfake.NewCluster(append(options, kfake.Ports(int(address.Port())), kfake.SeedTopics(1, "orders"))...)
	b := Broker{t: t, Fake: fake}
	b.Must(err)
	t.Cleanup(fake.Close)
	b.Admin, err = kadm.NewOptClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.MetadataMinAge(10*time.Millisecond))
	b.Must(err)
	t.Cleanup(b.Admin.Close)
	return b
}

// Settings connect to the broker.
func (b Broker) Settings() connection.Settings {
	return connection.Settings{BootstrapServers: b.Fake.ListenAddrs()[0]}
}

// Must ends the test at an error.
func (b Broker) Must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Await waits until done is true, and ends the test if it never is.
func (b Broker) Await(what string, done func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatal("still waiting for " + what)
		}
	}
}

// Commit commits an offset on the first partition of orders.
func (b Broker) Commit(group string, offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, offset, -1)
	b.Await("a commit", func() bool { return b.Admin.CommitAllOffsets(b.t.Context(), group, offsets) == nil })
}

// Produce writes records a second apart, the last of them so long ago.
func (b Broker) Produce(partition int32, count int, age time.Duration) {
	producer, err := kgo.NewClient(kgo.SeedBrokers(b.Fake.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	b.Must(err)
	defer producer.Close()
	for i := count - 1; i >= 0; i-- {
		record := &kgo.Record{Topic: "orders", Partition: partition, Timestamp: time.Now().Add(-age - time.Duration(i)*time.Second)}
		b.Must(producer.ProduceSync(b.t.Context(), record).FirstErr())
	}
}
