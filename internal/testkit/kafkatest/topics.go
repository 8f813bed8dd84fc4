//go:build kafka

package kafkatest

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Payload is the value of every record that tests produce. It must never show in an answer.
const Payload = `{"order":"canary-payload"}`

// CreateTopic returns once every partition answers. Each setting is "key=value".
func (c *Cluster) CreateTopic(t testing.TB, name string, partitions int32, settings ...string) {
	t.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		configs[key] = &value
	}
	_, err := c.Admin.CreateTopic(t.Context(), partitions, -1, configs, name)
	must(t, err)
	Eventually(t, func() error {
		ends, err := c.Admin.ListEndOffsets(t.Context(), name)
		return errors.Join(err, ends.Error())
	})
}

// Records makes records for one partition whose timestamps are spread evenly from oldest ago until newest ago.
func Records(topic string, partition int32, count int, oldest, newest time.Duration) []*kgo.Record {
	records, now := make([]*kgo.Record, count), time.Now()
	for i := range records {
		age := oldest - (oldest-newest)*time.Duration(i)/time.Duration(count)
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(Payload), Timestamp: now.Add(-age)}
	}
	return records
}

// Produce returns once the records are in the log.
func (c *Cluster) Produce(t testing.TB, records []*kgo.Record) {
	t.Helper()
	must(t, c.Client.ProduceSync(t.Context(), records...).FirstErr())
}

// Feed writes to a partition at a steady rate until the test ends. Its records take the keys in turn.
func (c *Cluster) Feed(t testing.TB, topic string, partition int32, perSecond float64, keys ...string) {
	const interval = 500 * time.Millisecond
	go func() {
		ticks, sent := time.NewTicker(interval), 0
		defer ticks.Stop()
		for began := time.Now(); t.Context().Err() == nil; <-ticks.C {
			due := int(time.Since(began).Seconds()*perSecond) - sent
			for _, record := range Records(topic, partition, due, 0, 0) {
				if len(keys) > 0 {
					record.Key = []byte(keys[sent%len(keys)])
				}
				c.Client.Produce(context.WithoutCancel(t.Context()), record, nil)
				sent++
			}
		}
	}()
}

// Commit sets a group's offsets as an operator would, one for each partition from 0 on. A negative one is left out.
func (c *Cluster) Commit(t testing.TB, group, topic string, offsets ...int64) {
	t.Helper()
	var all kadm.Offsets
	for partition, offset := range offsets {
		if offset >= 0 {
			all.AddOffset(topic, int32(partition), offset, -1)
		}
	}
	Eventually(t, func() error { return c.Admin.CommitAllOffsets(t.Context(), group, all) })
}

// Transact writes records in a transaction, and returns the function that ends it.
func (c *Cluster) Transact(t testing.TB, id string, records []*kgo.Record) (end func(kgo.TransactionEndTry)) {
	t.Helper()
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.TransactionalID(id), kgo.TransactionTimeout(15*time.Minute))
	must(t, err)
	t.Cleanup(producer.Close)
	must(t, producer.BeginTransaction())
	must(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	return func(how kgo.TransactionEndTry) { must(t, producer.EndTransaction(t.Context(), how)) }
}

// CommitAndAbort commits an offset of a topic's first partition inside a transaction, which it then aborts.
func (c *Cluster) CommitAndAbort(t testing.TB, group, topic string, offset int64) {
	t.Helper()
	c.CommitInTransaction(t, group+"-aborting", group, topic, offset)(kgo.TryAbort)
}
