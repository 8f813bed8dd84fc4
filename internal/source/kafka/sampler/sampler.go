// Package sampler remembers the groups that were asked about, reads their members and offsets between calls, and saves
// the samples for later processes.
package sampler

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"kafkalag/internal/source/kafka/client"
)

const (
	// sampleInterval tells apart commits at the default 5 s, and sees a rebalance that waits out the default 3 s.
	sampleInterval = 2 * time.Second
	// sampleFor covers six cycles of a rebalance storm at the default max.poll.interval.ms.
	sampleFor = 30 * time.Minute
	// A group's samples are one round further apart for each partitionsPerRound partitions, which bounds what a large group costs.
	// At mostRoundsPerSample it is still sampled twice a minute.
	partitionsPerRound, mostRoundsPerSample = 1000, 15
	// A cluster that does not answer, or that refuses the password, is tried only once in retryRounds.
	retryRounds = 5
	// giveUpAfter is how long such a cluster is tried. It outlasts a broker's restart.
	giveUpAfter = 5 * time.Minute
)

// A Sampler reads groups between calls. It has a goroutine only while there is a group to sample.
type Sampler struct {
	pool   *client.Pool
	groups Groups
	// Interval is the time between rounds. It may be set before the first Follow.
	Interval            time.Duration
	length, giveUpAfter time.Duration

	mu sync.Mutex
	// stop is nil while no goroutine runs.
	stop    context.CancelFunc
	closed  bool
	running sync.WaitGroup
}

// New samples nothing until Follow is called.
func New(pool *client.Pool, groups Groups) *Sampler {
	return &Sampler{pool: pool, groups: groups, Interval: sampleInterval, length: sampleFor, giveUpAfter: giveUpAfter}
}

// Follow begins or prolongs the sampling of a group, and says how often and until when. partitions is zero where unknown.
func (s *Sampler) Follow(g *Group, partitions int) (every time.Duration, until time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _, rounds := g.schedule()
	if partitions > 0 || rounds == 0 {
		rounds = roundsPerSample(partitions)
	}
	every, until = s.Interval*time.Duration(rounds), client.Now().Add(s.length)
	g.reschedule(until, rounds)
	g.Recorder.Expect(every)
	if s.stop == nil && !s.closed {
		ctx, stop := context.WithCancel(context.Background())
		s.stop = stop
		s.running.Go(func() { s.run(ctx) })
	}
	return every, until
}

func roundsPerSample(partitions int) int {
	return min(1+max(0, partitions-1)/partitionsPerRound, mostRoundsPerSample)
}

// Close ends sampling for good, and waits for the round that is under way.
func (s *Sampler) Close() {
	s.mu.Lock()
	if s.closed = true; s.stop != nil {
		s.stop()
	}
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Sampler) run(ctx context.Context) {
	ticks := time.NewTicker(s.Interval)
	defer ticks.Stop()
	failures, answered := 0, client.Now()
	for number := 1; ; number++ {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		groups := s.remaining(failures > 0 && time.Since(answered) > s.giveUpAfter)
		if len(groups) == 0 {
			return
		}
		round := newRound(number, groups)
		if len(round.due) == 0 || failures > 1 && number%retryRounds != 0 {
			continue
		}
		if failures++; s.sample(ctx, round, failures > 1) {
			failures, answered = 0, client.Now()
			s.groups.Save(round.longestUnsaved()) // one a round, which bounds what is written however many there are
		}
	}
}

// sample reports whether the cluster answered. The library reconnects by itself, so the connections are discarded only at the second
// failure in a row. New ones read the settings again.
func (s *Sampler) sample(ctx context.Context, r round, failedBefore bool) (answered bool) {
	c, err := s.pool.Connect()
	if err != nil {
		return false // the next call reports what is wrong with the settings
	}
	defer c.Close()
	defer func() {
		if cause := recover(); cause != nil { // a fault in one round must not end the server
			slog.Error("sampling failed", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	if answered = r.sample(ctx, c); !answered && failedBefore {
		c.Discard()
	}
	return answered
}

// remaining gives the groups that are still to be sampled. If there are none, the goroutine must end.
// Where the cluster has long been unreachable, only the groups that a call has lately asked about remain.
func (s *Sampler) remaining(unreachable bool) []*Group {
	s.mu.Lock()
	defer s.mu.Unlock()
	groups := slices.DeleteFunc(s.groups.cache.Values(), func(g *Group) bool {
		until := g.SampledUntil()
		asked := until.Add(-s.length)
		return !client.Now().Before(until) || unreachable && time.Since(asked) > s.giveUpAfter
	})
	if len(groups) == 0 {
		s.stop()
		s.stop = nil
	}
	return groups
}
