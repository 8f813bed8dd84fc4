package offsetslog

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"kafkalag/internal/observation"
)

// ShareTopic is where the share coordinator records acknowledgements. Every five minutes it deletes what a restart would not need.
const ShareTopic = "__share_group_state"

func decodeShareMember(id string, value []byte) (observation.Member, error) {
	r := valueReader(value)
	r.CompactNullableString() // rack
	m := observation.Member{ID: id, ClientID: r.CompactString(), Host: r.CompactString()}
	for range r.CompactArrayLen() {
		m.Topics = append(m.Topics, r.CompactString())
	}
	return m, r.Complete()
}

// SharePartitionFor gives the partition of ShareTopic that holds a group's state on one partition of a topic.
func SharePartitionFor(group string, topicID [16]byte, index int32, partitions int) int32 {
	return PartitionFor(fmt.Sprintf("%s:%s:%d", group, base64.RawURLEncoding.EncodeToString(topicID[:]), index), partitions)
}

// StartOffsets is what one partition of ShareTopic holds on a group. Its times are on the broker's clock.
type StartOffsets struct {
	// From is the time of the oldest record read. It is zero where that is the first that was ever written.
	From    time.Time
	offsets commitTable
}

// Commits gives a partition's start offsets as Log.Commits gives its commits, from a clock that is ahead by so much.
func (s *StartOffsets) Commits(id observation.PartitionID, from time.Time, ahead time.Duration) []observation.Commit {
	if series := s.offsets.find(id); series != nil {
		return series.since(from, ahead)
	}
	return nil
}

// ReadStartOffsets goes backwards through one partition of ShareTopic, until a time or the end of the budget.
func ReadStartOffsets(ctx context.Context, source Source, group string, topicNames map[[16]byte]string, since time.Time,
	budget Budget) (*StartOffsets, error) {
	start, end, err := source.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	timed, cancel := context.WithTimeout(ctx, budget.Time)
	defer cancel()
	s := &StartOffsets{offsets: commitTable{topics: map[string]*topicCommits{}}}
	c := chunks{log: &Log{source: source}, start: start, end: end, span: firstChunk, bytesLeft: budget.Bytes}
	for now := time.Now(); c.end > start && (s.From.IsZero() || s.From.After(since)); {
		c.fetch(timed)
		if overBudget := errors.Is(c.err, errOverBudget) || timed.Err() != nil && ctx.Err() == nil; overBudget && !s.From.IsZero() {
			return s, nil
		}
		if c.err != nil {
			return nil, c.err
		}
		if err := s.addOlder(c.batches, group, topicNames, now); err != nil {
			return nil, err
		}
	}
	if c.end == 0 {
		s.From = time.Time{}
	}
	return s, nil
}

// addOlder takes batches, given oldest first, that came before those already taken.
func (s *StartOffsets) addOlder(batches []Batch, group string, topicNames map[[16]byte]string, now time.Time) (err error) {
	var records []record
	for i := range slices.Backward(batches) {
		if records, err = batches[i].appendRecords(records[:0]); err != nil {
			return err
		}
		for _, r := range slices.Backward(records) {
			s.From = time.UnixMilli(r.at).UTC()
			if id, offset, known := decodeStartOffset(r, group, topicNames); known {
				s.offsets.findOrAdd(id).addOlder(r.at, offset, false, newGrid(now.UnixMilli(), s.offsets.partitions))
			}
		}
	}
	return nil
}

// decodeStartOffset is false for a record of another group, and for one that does not give the start offset.
func decodeStartOffset(r record, group string, topicNames map[[16]byte]string) (id observation.PartitionID, offset int64, known bool) {
	const snapshotRecord, updateRecord = 0, 1
	key := kbin.Reader{Src: r.key}
	kind := key.Int16()
	if r.control || kind != snapshotRecord && kind != updateRecord || key.UnsafeString() != group {
		return id, 0, false
	}
	id = observation.PartitionID{Topic: topicNames[key.Uuid()], Index: key.Int32()}
	value := valueReader(r.value)
	value.Int32() // snapshot epoch
	if kind == snapshotRecord {
		value.Int32() // state epoch
	}
	value.Int32() // leader epoch
	offset = value.Int64()
	return id, offset, id.Topic != "" && key.Ok() && value.Ok() && offset >= 0
}
