//go:build kafka

package stage

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/scenario"
)

const (
	// tick is how often a producer sends what is due, and so the grain of record timestamps.
	tick = 100 * time.Millisecond
	// valueBytes dwarfs a batch's header, so that a fetch holds about as many records however they were batched.
	valueBytes = 1000
	// heldBack is how many records a producer keeps through an outage.
	heldBack = 1_000_000
	// backlogBatchBytes keeps a backlog's batches small: a fetch always returns its first batch whole.
	backlogBatchBytes = 16 << 10
	// transactionTimeout is the most that a broker allows by default.
	transactionTimeout = 15 * time.Minute
)

var (
	value = []byte(kafkatest.Payload[:len(kafkatest.Payload)-1] + strings.Repeat(" ", valueBytes-len(kafkatest.Payload)) + "}")
	// poisonValue is JSON that was cut short.
	poisonValue = value[:valueBytes/2]
)

// A producer writes one topic.
type producer struct {
	scenario.Producer
	run    *Run
	topic  string
	random *rand.Rand
	// poison and hang are nil once they are written.
	poison, hang *scenario.Record
	// fractions are the partitions' shares, and owed is how far each is behind its share.
	fractions, owed []float64
	// reached is the age up to which records are written, and untilNext the input that must pass before the next one.
	reached   time.Duration
	untilNext float64

	// mu is held while records are sent.
	mu     sync.Mutex
	client *kgo.Client
}

// startProducer returns once the backlog is written.
func (r *Run) startProducer(index int) *producer {
	topic := r.Topics[index]
	p := &producer{
		Producer: topic.Producer, run: r, topic: r.TopicName(index), random: rand.New(rand.NewPCG(r.Seed, uint64(index))),
		fractions: topic.Fractions(), owed: make([]float64, topic.Partitions), reached: -topic.Backlog, untilNext: 1,
	}
	if index == 0 && r.Work.Poison != nil {
		p.poison = &r.Work.Poison.Record
	}
	if p.Transactions != nil {
		p.hang = p.Transactions.Hang
	}
	must(r.t, p.connect())
	p.writeUntil(0)
	must(r.t, p.client.Flush(r.ctx))
	r.running.Go(p.keepWriting)
	return p
}

func (p *producer) connect() (err error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(p.run.broker.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedRecords(heldBack),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(backlogBatchBytes), kgo.UnknownTopicRetries(-1),
	}
	if p.Transactions != nil {
		options = append(options, kgo.TransactionalID(p.topic), kgo.TransactionTimeout(transactionTimeout))
	}
	if p.client, err = kgo.NewClient(options...); err != nil || p.Transactions == nil {
		return err
	}
	return p.client.BeginTransaction()
}

func (p *producer) keepWriting() {
	var begun time.Duration
	for sleep(p.run.ctx, tick) {
		p.mu.Lock()
		p.writeUntil(p.run.age())
		if p.Transactions != nil && p.reached-begun >= p.Transactions.Every {
			begun = p.reached
			p.run.check(errors.Join(p.client.Flush(p.run.ctx), p.client.EndTransaction(p.run.ctx, kgo.TryCommit), p.client.BeginTransaction()))
		}
		p.mu.Unlock()
	}
	p.client.Close()
}

func (p *producer) writeUntil(age time.Duration) {
	for p.reached < age {
		from := p.reached
		p.reached = min(age, from+tick)
		for p.untilNext -= p.Written(from, p.reached); p.untilNext <= 0; p.untilNext += p.gap() {
			p.write(p.nextPartition())
		}
	}
}

// gap is the input between two records, which is 1 on average.
func (p *producer) gap() float64 {
	if p.Poisson {
		return p.random.ExpFloat64()
	}
	return 1
}

func (p *producer) nextPartition() int {
	if p.Poisson {
		draw := p.random.Float64()
		for i, fraction := range p.fractions {
			if draw -= fraction; draw < 0 {
				return i
			}
		}
	}
	for i, fraction := range p.fractions {
		p.owed[i] += fraction
	}
	next := slices.Index(p.owed, slices.Max(p.owed))
	p.owed[next]--
	return next
}

func (p *producer) write(partition int) {
	record := &kgo.Record{Topic: p.topic, Partition: int32(partition), Value: value, Timestamp: p.run.Zero.Add(p.reached + p.ClockError)}
	is := func(r *scenario.Record) bool { return r != nil && r.Partition == partition && p.reached >= r.At }
	switch {
	case is(p.hang):
		p.hang = nil
		p.run.broker.Transact(p.run.t, p.topic+"-hung", []*kgo.Record{record})
		return
	case is(p.poison):
		p.poison, record.Value = nil, poisonValue
	}
	p.client.Produce(context.WithoutCancel(p.run.ctx), record, func(_ *kgo.Record, err error) { p.run.check(err) })
}

// RecreateTopic deletes one of the scenario's topics and creates it again. Its producer restarts, and the members carry on.
func (r *Run) RecreateTopic(index int) {
	p := r.producers[index]
	p.mu.Lock()
	defer p.mu.Unlock()
	r.check(p.client.Flush(r.ctx))
	p.client.Close()
	_, err := r.broker.Admin.DeleteTopic(r.ctx, p.topic)
	r.check(err)
	r.broker.Client.PurgeTopicsFromClient(p.topic)
	r.broker.CreateTopic(r.t, p.topic, int32(len(p.fractions)))
	r.check(p.connect())
	p.reached = r.age()
}
