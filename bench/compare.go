//go:build kafka

package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const heading = "| Work | Time | Kafka's tool | Times as fast | Memory | Kafka's tool | Answer | Kafka's tool | Requests |\n|---|---|---|---|---|---|---|---|---|\n"

const (
	peerTool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
	// ownRuns is how many runs of the binary follow each of Kafka's tool: they are short, and so noisier.
	ownRuns = 3
	// warmUp lets the broker's JIT compile the paths that are timed, as it long has in production.
	warmUp = 10 * time.Second
)

// A sample is one run, from the start of the process to its answer.
type sample struct {
	took      time.Duration
	megabytes float64
	bytes     int
}

// compare prints a row for each call. The programs take turns, so that a busy moment costs both alike.
func (b *bench) compare(ctx context.Context, size string, peerArgs []string, calls ...call) error {
	for began := time.Now(); time.Since(began) < warmUp; {
		for _, c := range calls {
			if _, err := b.runOwn(ctx, b.kafka.Plain, c); err != nil {
				return err
			}
		}
	}
	own, peer := map[call][]sample{}, []sample{}
	for range *runs {
		s, err := b.runPeer(peerArgs)
		if err != nil {
			return err
		}
		peer = append(peer, s)
		for _, c := range slices.Repeat(calls, ownRuns) {
			if s, err = b.runOwn(ctx, b.kafka.Plain, c); err != nil {
				return err
			}
			own[c] = append(own[c], s)
		}
	}
	for _, c := range calls {
		requests, err := b.countRequests(ctx, c)
		if err != nil {
			return err
		}
		o, p := typical(own[c]), typical(peer)
		fmt.Printf("| `%s`, %s | %d ms | %d ms | %.1f | %.0f MB | %.0f MB | %.1f KB | %.1f KB | %d |\n", c.tool, size,
			o.took.Milliseconds(), p.took.Milliseconds(), float64(p.took)/float64(o.took), o.megabytes, p.megabytes, float64(o.bytes)/1000, float64(p.bytes)/1000, requests)
	}
	return nil
}

// firstCall is before any warming, and before Kafka's tool, which so meets the warmer broker. With -large no call has come before.
func (b *bench) firstCall(ctx context.Context, group string) (string, error) {
	own, err := b.runOwn(ctx, b.kafka.Plain, call{"partition_lag", group})
	if err != nil {
		return "", err
	}
	peer, err := b.runPeer([]string{"--group", group})
	return fmt.Sprintf("The first partition_lag on the large group took %d ms, and Kafka's tool then %d ms: %.1f times as fast.",
		own.took.Milliseconds(), peer.took.Milliseconds(), float64(peer.took)/float64(own.took)), err
}

// typical has the median time, and the most memory and bytes of any run.
func typical(samples []sample) sample {
	slices.SortFunc(samples, func(a, b sample) int { return int(a.took - b.took) })
	t := sample{took: samples[len(samples)/2].took}
	for _, s := range samples {
		t.megabytes, t.bytes = max(t.megabytes, s.megabytes), max(t.bytes, s.bytes)
	}
	return t
}

func (b *bench) runOwn(ctx context.Context, broker string, c call) (sample, error) {
	began := time.Now()
	s, err := b.serve(ctx, broker)
	if err != nil {
		return sample{}, err
	}
	defer s.stop()
	text, err := s.call(ctx, c)
	took := time.Since(began)
	if err != nil {
		return sample{}, err
	}
	// A quick answer counts only if it is whole.
	if c.tool != "list_groups" && !strings.Contains(text, `"skipped":[]`) || c.tool == "diagnose_group" && !strings.Contains(text, "too-few-consumers") {
		log.Printf("an answer falls short: %.150s … %s", text, text[max(0, len(text)-300):])
	}
	peak, err := megabytes(s.cmd, "VmHWM")
	return sample{took, peak, len(text)}, err
}

func (b *bench) countRequests(ctx context.Context, c call) (int, error) {
	b.tap.Take()
	_, err := b.runOwn(ctx, b.kafka.Nowhere, c)
	return b.takeRequests(), err
}

// takeRequests counts those that have passed the tap since it was last asked.
func (b *bench) takeRequests() (count int) {
	requests, _ := b.tap.Take()
	for _, n := range requests {
		count += n
	}
	return count
}

func (b *bench) runPeer(args []string) (sample, error) {
	out := &listing{cmd: b.kafka.Command(peerTool, slices.Concat([]string{"--bootstrap-server", b.kafka.Plain, "--describe"}, args)...)}
	out.cmd.Stdout = out
	began := time.Now()
	err := out.cmd.Run()
	out.took = time.Since(began)
	return out.sample, err
}

// A listing counts what Kafka's tool prints. It takes the tool's memory at the first line, when all has been fetched and the process still runs.
type listing struct {
	cmd *exec.Cmd
	sample
}

func (l *listing) Write(text []byte) (n int, err error) {
	if l.bytes == 0 {
		l.megabytes, err = megabytes(l.cmd, "VmHWM")
	}
	l.bytes += len(text)
	return len(text), err
}
