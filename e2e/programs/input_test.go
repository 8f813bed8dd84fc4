//go:build kafka && slow

package programs

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// tick is how often producers write. All do so at once, which spares the brokers requests.
	tick = 500 * time.Millisecond
	// keys is few enough for compaction to find something, and enough for the Parallel Consumer's threads.
	keys = 200
	// A quiet topic gets up to quietBurst records every quietGap on average, and has for quietFor. When it is asked about, it has had none for lull.
	quietBurst               = 15
	quietGap, quietFor, lull = 90 * time.Second, 3 * time.Hour, 3 * time.Minute
)

func (r *run) topics() []string {
	topics := []string{r.Group}
	for i := range r.Input.Topics {
		topics = append(topics, fmt.Sprint(r.Group, ".", i))
	}
	return topics
}

func (r *run) createTopics() {
	var settings []string
	if r.Input.Compacted {
		settings = []string{"cleanup.policy=compact", "segment.ms=60000", "min.cleanable.dirty.ratio=0.01"}
	}
	for _, topic := range r.topics() {
		r.cluster.CreateTopic(r.t, topic, int32(r.Input.Partitions), settings...)
	}
	if r.Input.State == 0 {
		return
	}
	changelog := r.Group + "-latest-changelog"
	r.cluster.CreateTopic(r.t, changelog, int32(r.Input.Partitions), "cleanup.policy=compact")
	state := make([]*kgo.Record, r.Input.State)
	for i := range state {
		state[i] = r.record(changelog, i)
	}
	r.cluster.Produce(r.t, state)
}

func (r *run) record(topic string, key int) *kgo.Record {
	const usualBytes = 100
	padding := strings.Repeat("x", max(usualBytes, r.Input.Bytes))
	return &kgo.Record{
		Topic: topic, Partition: int32(key % r.Input.Partitions), Key: fmt.Append(nil, key), Value: fmt.Appendf(nil, `{"note":%q}`, padding),
	}
}

func (r *run) writeBadRecord() {
	bad := r.record(r.Group, 0)
	bad.Key, bad.Value = []byte("bad"), []byte("\x00\xff\xfe")
	r.cluster.Produce(r.t, []*kgo.Record{bad})
}

// feed writes the input until the test ends.
func (r *run) feed() {
	ctx, random, topics, every := r.t.Context(), rand.New(rand.NewPCG(1, 1)), r.topics(), tick
	if r.Input.Topics > 0 {
		topics = topics[1:]
		go r.feedQuietly(ctx)
	}
	// Uncompressed, so that a value takes on a link the bytes that it has.
	options := []kgo.Opt{
		kgo.SeedBrokers(r.cluster.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()),
	}
	if r.Input.Singly {
		options = append(options, kgo.ProducerBatchMaxBytes(int32(r.Input.Bytes*3/2)))
	}
	if r.Input.Transactional {
		options, every = append(options, kgo.TransactionalID(r.Group)), 2*time.Second
	}
	producer, err := kgo.NewClient(options...)
	must(r.t, err)
	began := time.Now()
	go func() {
		defer producer.Close()
		for sent, round := 0, 0; ctx.Err() == nil; round++ {
			time.Sleep(time.Until(time.Now().Truncate(every).Add(every)))
			var records []*kgo.Record
			for ; sent < int(time.Since(began).Seconds()*float64(r.Input.PerSecond)); sent++ {
				records = append(records, r.record(topics[random.IntN(len(topics))], random.IntN(keys*r.Input.Partitions)))
			}
			if err := r.write(ctx, producer, records, round); err != nil && ctx.Err() == nil {
				r.t.Log("producing:", err)
			}
		}
	}()
}

// write aborts every tenth transaction.
func (r *run) write(ctx context.Context, producer *kgo.Client, records []*kgo.Record, round int) error {
	if !r.Input.Transactional {
		return producer.ProduceSync(ctx, records...).FirstErr()
	}
	if err := producer.BeginTransaction(); err != nil {
		return err
	}
	failed := producer.ProduceSync(ctx, records...).FirstErr() != nil
	return producer.EndTransaction(ctx, kgo.TransactionEndTry(!failed && round%10 != 9))
}

// feedQuietly writes records at random times, of which those before the run are backdated.
func (r *run) feedQuietly(ctx context.Context) {
	random := rand.New(rand.NewPCG(2, 2))
	var times []time.Time
	for at := r.zero.Add(askHealthyAt - lull); at.After(r.zero.Add(-quietFor)); at = at.Add(-time.Duration(random.ExpFloat64() * float64(quietGap))) {
		times = append(times, at)
	}
	for i := len(times) - 1; i >= 0 && sleepUntil(ctx, times[i]); i-- {
		for range 1 + random.IntN(quietBurst) {
			record := r.record(r.Group, random.IntN(keys))
			record.Timestamp = times[i]
			r.cluster.Client.Produce(ctx, record, nil)
		}
	}
}

// sleepUntil is false if the test ended first.
func sleepUntil(ctx context.Context, at time.Time) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Until(at)):
		return true
	}
}
