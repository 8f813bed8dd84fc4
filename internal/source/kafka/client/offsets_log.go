package client

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
)

// OffsetsLog reads the partition of __consumer_offsets that holds a group.
func (c *Client) OffsetsLog(group string) (offsetslog.Source, error) {
	id, err := c.OffsetsPartition(group)
	return c.Log(id), err
}

// Log reads one partition of a coordinator's log.
func (c *Client) Log(id PartitionID) offsetslog.Source { return logSource{c, id} }

type logSource struct {
	client *Client
	id     PartitionID
}

func (s logSource) Bounds(ctx context.Context) (start, end int64, err error) {
	var first, last OffsetAnswer
	ids := []PartitionID{s.id}
	parallel.Run(
		func() { last = s.client.listBounds(ctx, readUncommitted, ids, logEnd)[s.id] },
		func() { first = s.client.listBounds(ctx, readUncommitted, ids, logStart)[s.id] },
	)
	return min(first.Offset, last.Offset), last.Offset, cmp.Or(last.Err, first.Err)
}

// Fetch waits until the brokers agree on a new leader. The offset is below the end, so an empty
// answer is from a replica that trails, and would otherwise be taken for compaction.
func (s logSource) Fetch(ctx context.Context, offset int64, maxBytes int32) ([]offsetslog.Batch, int, error) {
	var raw RawFetch
	send := func() {
		if raw = s.client.fetchOneRaw(ctx, s.id, offset, maxBytes); raw.Err == nil && len(raw.Batches) == 0 {
			raw.Err = kerr.OffsetNotAvailable
		}
	}
	send()
	retry(ctx, electionPause, func() bool { return inElection(raw.Err) }, func() {
		if raw.Err = s.client.ReadTopics(ctx, []string{s.id.Topic}); raw.Err == nil {
			send()
		}
	})
	batches, err := s.client.SplitBatches(raw)
	return batches, len(raw.Batches), err
}

// The cache holds the logs of two groups of 10,000 partitions, or of as many small groups as the sampler remembers.
const logCacheBytes, logCacheEntries = 24 << 20, 64

// A LogCache holds what calls have read of the offsets log, so that the next call reads only what is new.
type LogCache struct {
	mu sync.Mutex
	// logs has the least recently used first.
	logs []cachedLog
}

// A LogKey says what a log was read for. The topic id tells a recreated offsets topic from the old one.
type LogKey struct {
	Group    string
	TopicID  [16]byte
	LookBack time.Duration
}

type cachedLog struct {
	LogKey
	log   *offsetslog.Log
	bytes int
}

// Take is nil where there is none. The log is the caller's alone, until it is put back.
func (k *LogCache) Take(key LogKey) *offsetslog.Log {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := slices.IndexFunc(k.logs, func(kept cachedLog) bool { return kept.LogKey == key })
	if i < 0 {
		return nil
	}
	log := k.logs[i].log
	k.logs = slices.Delete(k.logs, i, i+1)
	return log
}

// Put keeps a log, and drops the least recently used ones that no longer fit.
func (k *LogCache) Put(key LogKey, log *offsetslog.Log) {
	latest := cachedLog{key, log, log.Suspend()}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.logs = append(slices.DeleteFunc(k.logs, func(kept cachedLog) bool { return kept.LogKey == key }), latest)
	bytes := 0
	for i, kept := range slices.Backward(k.logs) {
		if bytes += kept.bytes; bytes > logCacheBytes || len(k.logs)-i > logCacheEntries {
			k.logs = slices.Delete(k.logs, 0, i+1)
			return
		}
	}
}
