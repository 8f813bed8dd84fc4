//go:build kafka

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
)

// A scene is where one incident is staged. Its name is that of the group, and of the main topic.
type scene struct {
	*testing.T
	kafka *kafkatest.Cluster
	name  string
}

// pass lets time go by, for incidents that are defined by how long something has been so.
func (s *scene) pass(seconds int) { time.Sleep(time.Duration(seconds) * time.Second) }

// topic makes the main topic, with one partition for each rate, and feeds each at so many records a second.
func (s *scene) topic(rates ...float64) { s.otherTopic("", rates...) }

func (s *scene) otherTopic(suffix string, rates ...float64) string {
	s.kafka.CreateTopic(s, s.name+suffix, int32(len(rates)))
	for partition, rate := range rates {
		if rate > 0 {
			s.kafka.Feed(s, s.name+suffix, int32(partition), rate)
		}
	}
	return s.name + suffix
}

// backlog makes the main topic with so many old records on each partition, then feeds each at the rate.
func (s *scene) backlog(rate float64, counts ...int) {
	s.kafka.CreateTopic(s, s.name, int32(len(counts)))
	for partition, count := range counts {
		s.kafka.Produce(s, kafkatest.Records(s.name, int32(partition), count, 20*time.Minute, 6*time.Minute))
		if rate > 0 {
			s.kafka.Feed(s, s.name, int32(partition), rate)
		}
	}
}

// idleTopic makes the main topic with so many records on each partition. They are hours old: later ones would be input that has stopped.
func (s *scene) idleTopic(counts ...int) {
	s.kafka.CreateTopic(s, s.name, int32(len(counts)))
	for partition, count := range counts {
		s.kafka.Produce(s, kafkatest.Records(s.name, int32(partition), count, 4*time.Hour, 3*time.Hour))
	}
}

// hourlyBursts makes the main topic, with 20 minutes of input in each of five hours. The last hour holds only the end of one, and the lull since.
func (s *scene) hourlyBursts(count int) {
	s.topic(0)
	for ended := 4*time.Hour + 45*time.Minute; ended > 0; ended -= time.Hour {
		s.kafka.Produce(s, kafkatest.Records(s.name, 0, count, ended+20*time.Minute, ended))
	}
}

// mirror makes the main topic, and feeds it with records that keep the timestamps of two hours ago.
func (s *scene) mirror(perSecond int) {
	s.topic(0)
	s.keep(func(int) {
		for _, record := range kafkatest.Records(s.name, 0, perSecond/2, 2*time.Hour, 2*time.Hour) {
			s.kafka.Client.Produce(context.Background(), record, nil)
		}
		s.wait(time.Second / 2)
	})
}

func (s *scene) commit(offsets ...int64) { s.kafka.Commit(s, s.name, s.name, offsets...) }

func (s *scene) deleteBefore(topic string, offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(topic, 0, offset, -1)
	deleted, err := s.kafka.Admin.DeleteRecords(s.Context(), offsets)
	must(s.T, errors.Join(err, deleted.Error()))
}

// poison writes a record that is cut short.
func (s *scene) poison(partition int32) {
	s.kafka.Produce(s, []*kgo.Record{{Topic: s.name, Partition: partition, Value: []byte(kafkatest.Payload[:20])}})
}

// run starts consumers that read the main topic from its start, and commit after each batch, unless the settings say otherwise.
func (s *scene) run(host *kafkatest.Host, count int, settings ...string) []*kafkatest.Consumer {
	usual := []string{"group.id=" + s.name, "app.topics=" + s.name, "auto.offset.reset=earliest", "enable.auto.commit=false"}
	var consumers []*kafkatest.Consumer
	for range count {
		consumers = append(consumers, host.Run(s, slices.Concat(usual, settings)...))
	}
	return consumers
}

func stop(consumers ...*kafkatest.Consumer) {
	for _, consumer := range consumers {
		consumer.Stop()
	}
}

// franz starts a franz-go consumer. It ends with the test, when it is fenced, or by the function returned, which also waits for that.
func (s *scene) franz(perRecord time.Duration, opts ...kgo.Opt) (done <-chan struct{}, end func()) {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(s.kafka.Plain), kgo.ConsumerGroup(s.name), kgo.ConsumeTopics(s.name), kgo.DisableAutoCommit(), kgo.FetchMaxWait(500 * time.Millisecond),
	}, opts...)...)
	must(s.T, err)
	ctx, cancel := context.WithCancel(s.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer client.Close()
		for ctx.Err() == nil {
			fetches := client.PollRecords(ctx, 50)
			if _, lost := errors.AsType[*kgo.ErrGroupSession](fetches.Err()); lost {
				return
			}
			time.Sleep(perRecord * time.Duration(fetches.NumRecords()))
			_ = client.CommitRecords(ctx, fetches.Records()...) // one that a rebalance refuses is covered by the next
		}
	}()
	end = func() { cancel(); <-ended }
	s.Cleanup(end)
	return ended, end
}

// keep calls step again and again until the test ends.
func (s *scene) keep(step func(round int)) {
	var running sync.WaitGroup
	s.Cleanup(running.Wait)
	running.Go(func() {
		for round := 0; s.Context().Err() == nil; round++ {
			step(round)
		}
	})
}

// wait is pass for use within keep: it ends with the test.
func (s *scene) wait(d time.Duration) {
	select {
	case <-time.After(d):
	case <-s.Context().Done():
	}
}

// fromHost makes a client connect from the loopback address that ends in number, as if from a machine of its own.
func fromHost(number int) kgo.Opt {
	return kgo.Dialer((&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, byte(number))}}).DialContext)
}

// untilCut gives a dialer whose connections all break when cut is called, as those of a killed process do.
func untilCut() (dialer kgo.Opt, cut func()) {
	alive, cut := context.WithCancel(context.Background())
	return kgo.Dialer(func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(alive, network, address)
		if err == nil {
			context.AfterFunc(alive, func() { _ = conn.Close() })
		}
		return conn, err
	}), cut
}

// settle returns once so many members own all the partitions of their topics.
func (s *scene) settle(members, partitions int) {
	awaitStable(s.T, serve(s.T, "--bootstrap-server", s.kafka.Plain), s.name, members, partitions)
}

// awaitCommits returns once the commits on the main topic add up to at least total.
func (s *scene) awaitCommits(total int64) {
	kafkatest.Eventually(s, func() error {
		commits, err := s.kafka.Admin.FetchOffsets(s.Context(), s.name)
		var sum int64
		for _, commit := range commits[s.name] {
			sum += commit.At
		}
		if err == nil && sum < total {
			err = fmt.Errorf("the commits add up to %d", sum)
		}
		return err
	})
}
