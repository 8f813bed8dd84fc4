package offsetslog

import (
	"context"
	"time"

	"kafkalag/internal/observation"
)

// A TooEarlyError means that the log does not show how the group stood at a moment.
type TooEarlyError struct {
	// Earliest is the first moment that it may show, on the local clock.
	Earliest time.Time
	Reason   string
}

func (e *TooEarlyError) Error() string { return e.Reason }

// ReadAt is Read as of a past moment. It goes through the later records too, since only
// if none of them is missing has compaction spared the earlier ones. The Log cannot catch up.
func ReadAt(ctx context.Context, source Source, live observation.Group, moment time.Time, lookBack time.Duration, budget Budget) (*Log, error) {
	start, end, err := source.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	l := &Log{source: source, group: live.ID, stretch: newStretch(end, lookBack), end: end}
	l.until = moment
	l.Cut, err = l.readBack(ctx, &l.stretch, chunks{start: start, end: end, span: firstChunk}, budget, func() bool {
		// The members of any but a classic group have a record each, of any age, and nothing lists those of then.
		return l.broken && l.since.After(l.until) || live.Type == observation.Classic && !l.newest.IsZero() && l.reachesPast(live) && l.knowsChanged()
	})
	if err != nil {
		return nil, err
	}
	l.ahead = l.until.Sub(moment)
	switch existed := len(l.membership) > 0 || len(l.Topics()) > 0; {
	case l.since.After(l.until) && l.Cut:
		return nil, &TooEarlyError{l.since.Add(-l.ahead), "the limit on reading __consumer_offsets was reached there"}
	case l.since.After(l.until) && !l.whole:
		return nil, &TooEarlyError{l.since.Add(-l.ahead), "__consumer_offsets is compacted before that"}
	case !existed && !l.firstLater.IsZero():
		return nil, &TooEarlyError{l.firstLater.Add(-l.ahead), "no earlier record of the group was found in __consumer_offsets"}
	case !existed:
		return nil, ErrNoTrace
	}
	return l, nil
}

// knowsChanged reports whether each commit that has changed since the moment is known as it was then.
func (s *stretch) knowsChanged() bool {
	for _, commits := range s.commits.all() {
		if !commits.known() {
			return false
		}
	}
	return true
}

func (s *series) known() bool { return s.count > 0 || s.closed }

// A Position is where a partition's commit stood at the moment of a Log.
type Position struct {
	// Offset is nil where there was no commit, or where it is Unknown because the budget ran out.
	Offset  *int64
	Unknown bool
}

// Positions has each partition that the part which was read mentions. The commit of any other has not changed since the moment.
func (l *Log) Positions() map[observation.PartitionID]Position {
	positions := make(map[observation.PartitionID]Position, l.commits.partitions)
	for id, s := range l.commits.all() {
		position := Position{Unknown: l.Cut && !s.known()}
		if s.count > 0 {
			position.Offset = new(s.kept[0].offset)
		}
		positions[id] = position
	}
	return positions
}
