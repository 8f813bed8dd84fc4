//go:build kafka

package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"golang.org/x/sync/errgroup"

	"kafkalag/internal/source/offsetslog"
)

const (
	// The slow link is a VPN to another continent.
	slowTrip, slowBytesPerSecond = 150 * time.Millisecond, 10e6 / 8
	// floodRate offsets a second are committed beside the small group, floodPartitions at a time.
	floodRate, floodPartitions = 95_000, 1000
	// samplingTime passes between the calls beside the flood, as it would while an agent reads the first answer.
	samplingTime = time.Minute
)

// overSlowLink gives the table of calls about the small group over the slow link.
func (b *bench) overSlowLink(ctx context.Context) (string, error) {
	b.tap.RoundTrip.Store(int64(slowTrip))
	b.tap.BytesPerSecond.Store(slowBytesPerSecond)
	defer b.tap.RoundTrip.Store(0)
	defer b.tap.BytesPerSecond.Store(0)
	table := "| Work | First call | In round trips | Next call | In round trips |\n|---|---|---|---|---|\n"
	row := func(name string, c call, repeats int, pause time.Duration) error {
		var cold, warm []sample
		for range repeats {
			pair, err := b.twice(ctx, c, pause)
			if err != nil {
				return err
			}
			cold, warm = append(cold, pair[0]), append(warm, pair[1])
		}
		first, next := typical(cold).took, typical(warm).took
		table += fmt.Sprintf("| %s | %.1f s | %.1f | %.1f s | %.1f |\n", name, first.Seconds(), float64(first)/float64(slowTrip), next.Seconds(), float64(next)/float64(slowTrip))
		return nil
	}
	for _, c := range []call{{"partition_lag", smallGroup.name}, {"diagnose_group", smallGroup.name}, {"list_groups", ""}} {
		if err := row("`"+c.tool+"`", c, *runs, beat); err != nil {
			return "", err
		}
	}
	stop, err := b.flood(ctx)
	if err != nil {
		return "", err
	}
	err = row("`diagnose_group`, beside the flood", call{"diagnose_group", smallGroup.name}, 1, samplingTime)
	return table + fmt.Sprintf("\nThe flood was %.0f offsets a second.", stop()), err
}

// twice times a call on a new server, and the same call after a pause.
func (b *bench) twice(ctx context.Context, c call, pause time.Duration) (pair [2]sample, err error) {
	s, err := b.serve(ctx, b.kafka.Nowhere)
	if err != nil {
		return pair, err
	}
	defer s.stop()
	for i := range pair {
		time.Sleep(time.Duration(i) * pause)
		began := time.Now()
		text, err := s.call(ctx, c)
		if err != nil {
			return pair, err
		}
		if pair[i].took = time.Since(began); !strings.Contains(text, `"skipped":[]`) || c.tool != "partition_lag" && !strings.Contains(text, "too-few-consumers") {
			log.Printf("over the slow link, call %d falls short: %.300s … %s", i+1, text, text[max(0, len(text)-400):])
		}
	}
	return pair, nil
}

// flood commits for a group that shares the small one's partition of the offsets log. stop gives the rate that it reached.
func (b *bench) flood(ctx context.Context) (stop func() float64, err error) {
	const topic, writers = "flood", 4
	group := ""
	for i := 0; group == "" || offsetslog.PartitionFor(group, offsetsPartitions) != offsetslog.PartitionFor(smallGroup.name, offsetsPartitions); i++ {
		group = fmt.Sprint("flood-", i)
	}
	if err := b.createTopics(ctx, floodPartitions, []string{topic}); err != nil {
		return nil, err
	}
	var offsets kadm.Offsets
	for partition := range int32(floodPartitions) {
		offsets.AddOffset(topic, partition, 0, -1)
	}
	ctx, cancel := context.WithCancel(ctx)
	began, ticks := time.Now(), time.NewTicker(time.Second*floodPartitions/floodRate)
	var committed atomic.Int64
	var all errgroup.Group
	for range writers {
		all.Go(func() error {
			for ctx.Err() == nil {
				if <-ticks.C; b.kafka.Admin.CommitAllOffsets(ctx, group, offsets) == nil {
					committed.Add(floodPartitions)
				}
			}
			return nil
		})
	}
	time.Sleep(warmUp)
	return func() float64 {
		rate := float64(committed.Load()) / time.Since(began).Seconds()
		cancel()
		_ = all.Wait() // none gives an error
		ticks.Stop()
		return rate
	}, nil
}
