package kafka

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/source/connection"
)

func TestMetadataComesFromAnotherBrokerWhereTheLibraryGivesUp(t *testing.T) {
	t.Parallel()
	fake := kfake.MustCluster(kfake.NumBrokers(3), kfake.SeedTopics(1, "orders"))
	defer fake.Close()
	pool := newPool(connection.Settings{BootstrapServers: fake.ListenAddrs()[0]})
	defer pool.close()
	client, err := pool.connect()
	if err != nil {
		t.Fatal(err)
	}
	defer client.close()
	if err := client.greet(t.Context()); err != nil {
		t.Fatal(err)
	}
	var tries atomic.Int32
	fake.ControlKey(kmsg.Metadata.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return nil, errors.New("crashed"), tries.Add(1) == 1 // the library does not retry on a new connection that closes
	})
	if err := client.readTopics(t.Context(), []string{"orders"}); err != nil || len(client.topics["orders"].leaders) != 1 {
		t.Errorf("after %d tries: %v", tries.Load(), err)
	}
}
