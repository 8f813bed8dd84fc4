package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
)

// logSource reads one partition of the offsets log.
type logSource struct {
	client *client
	id     partitionID
}

func (s logSource) Bounds(ctx context.Context) (start, end int64, err error) {
	var first, last answer
	ids := []partitionID{s.id}
	parallel.Run(
		func() { last = s.client.listBounds(ctx, readUncommitted, ids, logEnd)[s.id] },
		func() { first = s.client.listBounds(ctx, readUncommitted, ids, logStart)[s.id] },
	)
	return min(first.offset, last.offset), last.offset, cmp.Or(last.err, first.err)
}

// Fetch waits until the brokers agree on a new leader. The offset is below the end, so an empty
// answer is from a replica that trails, and would otherwise pass for compaction.
func (s logSource) Fetch(ctx context.Context, offset int64, maxBytes int32) ([]offsetslog.Batch, int, error) {
	for tries := 0; ; tries++ {
		raw := s.client.fetchOneRaw(ctx, s.id, offset, maxBytes)
		if raw.err == nil && len(raw.batches) == 0 {
			raw.err = kerr.OffsetNotAvailable
		}
		if !inElection(raw.err) || tries == retries {
			batches, err := s.client.splitBatches(raw)
			return batches, len(raw.batches), err
		}
		sleep(ctx, electionPause)
		if err := s.client.readTopics(ctx, []string{s.id.Topic}); err != nil {
			return nil, 0, err
		}
	}
}
