package kafka

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

const (
	// sampleInterval tells apart commits at the default 5 s, and sees a rebalance that waits out the default 3 s.
	sampleInterval = 2 * time.Second
	// sampleFor holds six cycles of a storm at the default poll interval.
	sampleFor = 30 * time.Minute
	// A group is sampled one interval more rarely for each partitionsPerStride, so that a wide one costs no more than that many.
	// At longestStride it is still sampled twice a minute.
	partitionsPerStride, longestStride = 1000, 15
	// retryRounds spares a cluster that does not answer, or that refuses the password.
	retryRounds = 5
	// patience is how long such a cluster is tried. It outlasts a broker's restart.
	patience = 5 * time.Minute
)

// A sampler reads groups between calls. It has a goroutine only while there is a group to sample.
type sampler struct {
	pool                       *pool
	groups                     func() []*remembered
	interval, length, patience time.Duration

	mu sync.Mutex
	// stop is nil while no goroutine runs.
	stop    context.CancelFunc
	closed  bool
	running sync.WaitGroup
}

func newSampler(pool *pool, groups func() []*remembered) *sampler {
	return &sampler{pool: pool, groups: groups, interval: sampleInterval, length: sampleFor, patience: patience}
}

// follow begins or prolongs the sampling of a group, and says how often and until when. partitions is zero where unknown.
func (s *sampler) follow(r *remembered, partitions int) (every time.Duration, until time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _, stride := r.schedule()
	if partitions > 0 || stride == 0 {
		stride = strideFor(partitions)
	}
	every, until = s.interval*time.Duration(stride), now().Add(s.length)
	r.reschedule(until, stride)
	r.recorder.Expect(every)
	if s.stop == nil && !s.closed {
		ctx, stop := context.WithCancel(context.Background())
		s.stop = stop
		s.running.Go(func() { s.run(ctx) })
	}
	return every, until
}

func strideFor(partitions int) int {
	return min(1+max(0, partitions-1)/partitionsPerStride, longestStride)
}

func (s *sampler) close() {
	s.mu.Lock()
	if s.closed = true; s.stop != nil {
		s.stop()
	}
	s.mu.Unlock()
	s.running.Wait()
}

func (s *sampler) run(ctx context.Context) {
	ticks := time.NewTicker(s.interval)
	defer ticks.Stop()
	failures, answered := 0, now()
	for number := 1; ; number++ {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		groups := s.remaining(failures > 0 && time.Since(answered) > s.patience)
		if len(groups) == 0 {
			return
		}
		round := newRound(number, groups)
		if len(round.due) == 0 || failures > 1 && number%retryRounds != 0 {
			continue
		}
		if failures++; s.sample(ctx, round, failures > 1) {
			failures, answered = 0, now()
		}
	}
}

// sample reports whether the cluster answered. The library mends a dropped connection by itself,
// so the link is discarded only at a second failure: a new one reads the settings again.
func (s *sampler) sample(ctx context.Context, r round, failedBefore bool) (answered bool) {
	c, err := s.pool.connect()
	if err != nil {
		return false // the next call reports what is wrong with the settings
	}
	defer c.close()
	defer func() {
		if cause := recover(); cause != nil { // a fault in one round must not end the server
			slog.Error("sampling failed", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	if answered = r.sample(ctx, c); !answered && failedBefore {
		s.pool.discard(c.lease)
	}
	return answered
}

// remaining gives the groups that are still to be sampled. If there are none, the goroutine must end.
// Of a cluster that is lost, only those remain for which a call has lately reached it.
func (s *sampler) remaining(lost bool) []*remembered {
	s.mu.Lock()
	defer s.mu.Unlock()
	groups := slices.DeleteFunc(s.groups(), func(r *remembered) bool {
		_, until, _ := r.schedule()
		asked := until.Add(-s.length)
		return !now().Before(until) || lost && time.Since(asked) > s.patience
	})
	if len(groups) == 0 {
		s.stop()
		s.stop = nil
	}
	return groups
}
