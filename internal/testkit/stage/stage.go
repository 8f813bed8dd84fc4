//go:build kafka

// Package stage plays a scenario on real Apache Kafka, with real Java and librdkafka consumers.
package stage

import (
	"context"
	"sync"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/scenario"
)

// A Broker is a cluster of one, with a process for each library in which members run.
type Broker struct {
	*kafkatest.Cluster
	hosts map[scenario.Library]*kafkatest.Host
}

// NewBroker runs a broker until the test ends. Scenarios can share it, except one with an outage.
func NewBroker(t testing.TB, release *kafkatest.Release) *Broker {
	t.Helper()
	cluster, err := release.Start(1)
	must(t, err)
	t.Cleanup(cluster.Stop)
	b := &Broker{cluster, map[scenario.Library]*kafkatest.Host{}}
	for _, library := range []scenario.Library{scenario.Java, scenario.Librdkafka} {
		b.hosts[library], err = b.newHost(library)
		must(t, err)
		t.Cleanup(b.hosts[library].Stop)
	}
	return b
}

func (b *Broker) newHost(library scenario.Library) (*kafkatest.Host, error) {
	if library == scenario.Librdkafka {
		return b.LibrdkafkaHost()
	}
	return b.JavaHost()
}

// A Run is a scenario in progress. Its group is named after the scenario's Kind, and so are its topics.
type Run struct {
	scenario.Scenario
	// Zero is when the scenario began.
	Zero time.Time

	t       testing.TB
	broker  *Broker
	ctx     context.Context
	running sync.WaitGroup
	// outage is locked while the broker is down.
	outage sync.RWMutex

	producers []*producer

	mu      sync.Mutex
	members map[int]*member
}

// Start plays a scenario until the test ends.
func (b *Broker) Start(t testing.TB, s scenario.Scenario) *Run {
	t.Helper()
	r := &Run{Scenario: s, t: t, broker: b, ctx: t.Context(), members: map[int]*member{}}
	if s.Work.SinkRate > 0 && r.mortal() {
		t.Fatal("members that crash or are killed run in processes of their own, and cannot share a sink")
	}
	if s.Operators.CompactAt > 0 {
		t.Fatal("a broker cannot be made to compact its offsets log at a given time")
	}
	for i, topic := range s.Topics {
		b.CreateTopic(t, r.TopicName(i), int32(topic.Partitions))
	}
	r.Zero = time.Now()
	for i := range s.Topics {
		r.producers = append(r.producers, r.startProducer(i))
	}
	t.Cleanup(r.running.Wait)
	r.scale(s.Group.Members)
	r.operate()
	return r
}

// TopicName is the name in Kafka of one of the scenario's topics.
func (r *Run) TopicName(topic int) string { return r.Kind + "." + r.Topics[topic].Name }

// Await returns once the scenario has reached an age and the broker is up. It is false if the test ended first.
func (r *Run) Await(age time.Duration) bool {
	reached := sleep(r.ctx, time.Until(r.Zero.Add(age)))
	r.outage.RLock()
	defer r.outage.RUnlock()
	return reached
}

func (r *Run) age() time.Duration { return time.Since(r.Zero) }

// check reports an error from any goroutine. Once the test is over, errors are only its cancellation.
func (r *Run) check(err error) bool {
	if err != nil && r.ctx.Err() == nil {
		r.t.Errorf("staging %s: %v", r.Kind, err)
	}
	return err == nil
}

// sleep is false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
