//go:build kafka

package harmless

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
)

func (l *lab) abortedCommit(t *testing.T) {
	const name = "exactly-once"
	l.backlog(t, name, name, 100)
	session, err := kgo.NewGroupTransactSession(kgo.SeedBrokers(l.kafka.Plain), kgo.TransactionalID(name), kgo.ConsumerGroup(name), kgo.ConsumeTopics(name))
	must(t, err)
	defer session.Close()
	must(t, session.Begin())
	read := session.PollRecords(t.Context(), 10).NumRecords()
	_, err = session.End(t.Context(), kgo.TryCommit)
	must(t, err)
	l.kafka.CommitAndAbort(t, name, name, 90)
	kafkatest.Eventually(t, func() error {
		if h := l.agent.Call(t, "group_history", args{"group": name, "window_seconds": 0}); h.Source != "offsets-log" || h.Commits.Records != int64(read) {
			return errors.New(h.Text)
		}
		return nil
	})
}

// largeRecords has 40 MB waiting in records of a megabyte, and one partition whose small batch inflates to 40 MB.
func (l *lab) largeRecords(t *testing.T) {
	const name, partitions = "large", 41
	l.kafka.CreateTopic(t, name, partitions)
	noise := make([]byte, 900_000)
	_, _ = rand.Read(noise)
	producer, err := kgo.NewClient(kgo.SeedBrokers(l.kafka.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(50<<20))
	must(t, err)
	defer producer.Close()
	for partition := range int32(partitions) {
		record := &kgo.Record{Topic: name, Partition: partition, Value: noise, Timestamp: time.Now().Add(-time.Hour)}
		if partition == 0 {
			record.Value = bytes.Repeat([]byte{' '}, 40<<20)
		}
		must(t, producer.ProduceSync(t.Context(), record).FirstErr())
	}
	l.kafka.Commit(t, name, name, make([]int64, partitions)...)
	l.tap.Take()
	lag := l.agent.Call(t, "partition_lag", args{"group": name})
	if _, moved := l.tap.Take(); moved > 10<<20 || *lag.TotalLag != partitions || strings.Contains(lag.Summary, "not dated") {
		t.Errorf("%d bytes were read; look-ups should date what the budget leaves: %.400s", moved, lag.Text)
	}
}

func (l *lab) slowLink(t *testing.T) {
	const name, partitions, rounds = "chatty", 200, 600
	l.kafka.CreateTopic(t, name, partitions)
	for range rounds {
		l.kafka.Commit(t, name, name, make([]int64, partitions)...)
	}
	l.join(t, name, name)
	l.tap.BytesPerSecond.Store(300_000)
	defer l.tap.BytesPerSecond.Store(0)
	h := l.agent.Call(t, "group_history", args{"group": name, "window_seconds": 0})
	if h.Source != "offsets-log" || h.Rebalances != 1 || !strings.Contains(h.Text, "the limit on reading __consumer_offsets was reached") {
		t.Errorf("the rebalance is the newest record of 6 MB, and the cut must be named: %s", h.Text)
	}
}

// secondDiagnosis asks a new server about the group of slowLink.
func (l *lab) secondDiagnosis(t *testing.T) {
	agent := l.binary.Serve(t, "--bootstrap-server", l.kafka.Nowhere, "--no-sampling")
	var moved, connections [2]int64
	var answers [2]string
	for i := range moved {
		l.tap.Take()
		d := agent.Call(t, "diagnose_group", args{"group": "chatty", "window_seconds": 0})
		_, moved[i] = l.tap.Take()
		connections[i], answers[i] = l.tap.Accepted.Load(), d.Source+" "+d.Status+" "+strings.Join(d.Codes(), " ")
	}
	if moved[1] > moved[0]/20 || connections[1] != connections[0] || answers[1] != answers[0] || !strings.HasPrefix(answers[1], "offsets-log") {
		t.Errorf("%d bytes and %d connections gave %q", moved, connections, answers)
	}
}

func (l *lab) outrunLink(t *testing.T) {
	const name, partitions = "flood", 500
	l.kafka.CreateTopic(t, name, partitions)
	var offsets kadm.Offsets
	for partition := range int32(partitions) {
		offsets.AddOffset(name, partition, 0, -1)
	}
	for range 40 {
		must(t, l.kafka.Admin.CommitAllOffsets(t.Context(), name, offsets))
	}
	ctx, stop := context.WithCancel(t.Context())
	var flood sync.WaitGroup
	defer flood.Wait()
	defer stop()
	flood.Go(func() {
		for err := error(nil); err == nil; {
			err = l.kafka.Admin.CommitAllOffsets(ctx, name, offsets)
		}
	})
	l.tap.BytesPerSecond.Store(100_000)
	defer l.tap.BytesPerSecond.Store(0)
	if h := l.agent.Call(t, "group_history", args{"group": name, "window_seconds": 0}); h.Source == "offsets-log" || !strings.Contains(h.Text, "this link carries") || strings.Contains(h.Text, "Grant") {
		t.Error(h.Text)
	}
}

func (l *lab) deathDuringWatch(t *testing.T) {
	const name = "last-watched"
	l.backlog(t, name, name, 100)
	l.agent.Call(t, "partition_lag", args{"group": name})
	var calls sync.WaitGroup
	defer calls.Wait()
	l.tap.Take()
	calls.Go(func() {
		d, err := l.agent.Try(t, "diagnose_group", args{"group": name, "window_seconds": 15})
		if err != nil || d.TotalLag == nil || *d.TotalLag != 60 || !d.Partial || d.Status == "OK" || !strings.Contains(d.Text, "stopped answering during the watch") {
			t.Errorf("%v %s", err, d.Text)
		}
		t.Log(d.Text)
	})
	const twoSamples = 10 // descriptions, which come four to a sample
	l.awaitRequests(t, "DescribeGroups", twoSamples/2)
	l.kafka.Commit(t, name, name, 40)
	l.tap.Take()
	l.awaitRequests(t, "DescribeGroups", twoSamples)
	l.kafka.Crash(t, 0)
}
