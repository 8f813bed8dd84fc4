package reader

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/text/quote"
)

var (
	errDeletedSince = errors.New("the records of that time have been deleted")
	errStartUnknown = errors.New("there was no commit, and the log start offset at that time is unknown")
	errMisdated     = errors.New("its timestamps do not fit the commit or the clock, as with a recreated topic or a wrong clock")
)

func readable(o *observation.Observation) []*observation.Partition {
	var parts []*observation.Partition
	for _, list := range [][]observation.Partition{o.Partitions, o.DeadLetters} {
		for i := range list {
			if list[i].Log != nil {
				parts = append(parts, &list[i])
			}
		}
	}
	return parts
}

// ReadEndsAt looks up where each log ended at the observation's time, and returns today's log start offsets.
// The log start offset of that time is unknown. It is left at zero, so that no record seems expired.
func (r *Reader) ReadEndsAt(ctx context.Context, o *observation.Observation, ahead time.Duration) map[client.PartitionID]int64 {
	starts, asks := map[partitionID]int64{}, map[partitionID]int64{}
	moment := o.At.Add(ahead).UnixMilli()
	for _, p := range readable(o) {
		starts[p.PartitionID], asks[p.PartitionID] = p.Log.Start, moment+1
	}
	answers, present := r.client.LookUp(ctx, asks), client.Now().Add(ahead).UnixMilli()
	for _, p := range readable(o) {
		end, err := endAt(p, answers[p.PartitionID], moment, present)
		p.Log = &observation.Log{LastStable: end, End: end}
		if err != nil {
			p.Log, p.Problem = nil, connection.Reason(err)
		}
	}
	for _, p := range o.DeadLetters {
		if err := answers[p.PartitionID].Err; err != nil {
			gap.Add(o, unreadDeadLetters(p.Topic, err))
		}
	}
	o.DeadLetters = slices.DeleteFunc(o.DeadLetters, func(p observation.Partition) bool { return p.Log == nil })
	for i := range o.Partitions {
		p := &o.Partitions[i]
		if p.Log != nil && p.Committed == nil && starts[p.PartitionID] > 0 {
			p.Log, p.Problem = nil, connection.Reason(errStartUnknown)
		}
		if _, asked := asks[p.PartitionID]; asked && p.Log == nil {
			gap.Note(o, observation.PartLag, "The lag at that time is unknown for some partitions of "+quote.Name(p.Topic)+": "+
				p.Problem+".")
		}
	}
	dropLaterPartitions(o)
	return starts
}

// NewPastEndSearch is NewEndSearch for an observation of a past time. starts is the result of ReadEndsAt.
func (r *Reader) NewPastEndSearch(o *observation.Observation, ahead time.Duration, starts map[partitionID]int64) *EndSearch {
	dropDeletedEnds(o, starts)
	search := r.NewEndSearch(o, ahead)
	search.starts = starts
	return search
}

// endAt is where a log ended at a moment, given today's offsets and the first record after that moment.
func endAt(p *observation.Partition, next client.OffsetAnswer, moment, present int64) (int64, error) {
	end, slack := next.EndOf(p), futureSlack.Milliseconds()
	switch {
	case next.Err != nil:
		return 0, next.Err
	case p.Log.Start > 0 && end <= p.Log.Start && (p.Committed == nil || *p.Committed < end):
		return 0, errDeletedSince
	case next.Offset >= 0 && next.Timestamp > present+slack:
		return 0, errMisdated
	case p.Committed == nil || *p.Committed <= end:
		return end, nil
	case next.Offset >= 0 && next.Timestamp <= moment+slack && *p.Committed <= p.Log.End:
		return *p.Committed, nil // its producer's clock was a little ahead
	}
	return 0, errMisdated
}

// dropLaterPartitions leaves out partitions that had no record, commit or owner at that time.
// They may have been added since, and would seem unassigned.
func dropLaterPartitions(o *observation.Observation) {
	owned := map[partitionID]bool{}
	for _, m := range o.Group.Members {
		for _, a := range m.Assigned {
			for _, index := range a.Partitions {
				owned[partitionID{Topic: a.Topic, Index: index}] = true
			}
		}
	}
	o.Partitions = slices.DeleteFunc(o.Partitions, func(p observation.Partition) bool {
		return p.Index > 0 && p.Log != nil && p.Log.End == 0 && p.Committed == nil && !owned[p.PartitionID] // a topic always has its first
	})
}

// dropDeletedEnds undoes look-ups of times whose records have been deleted: those only find the oldest record that is left.
func dropDeletedEnds(o *observation.Observation, starts map[partitionID]int64) {
	for _, p := range readable(o) {
		start := starts[p.PartitionID]
		p.DatedEnds = slices.DeleteFunc(p.DatedEnds, func(m observation.Mark) bool { return start > 0 && m.Offset <= start })
		if p.FirstUnread != nil && p.Position() < start {
			p.FirstUnread.Precision = observation.NoLater
		}
	}
}

// FillPartitionsAt gives the partitions the commits of a past time. Their log offsets are still today's.
func (r *Reader) FillPartitionsAt(ctx context.Context, o *observation.Observation, commits client.Commits) error {
	topics := topicsOf(o, commits)
	if err := r.client.ReadTopics(ctx, topics); err != nil {
		return r.client.Route.Explain(err)
	}
	topics = slices.DeleteFunc(topics, func(name string) bool {
		missing := errors.Is(r.client.Topic(name).Err, kerr.UnknownTopicOrPartition)
		if missing {
			gap.Note(o, observation.PartLag, "Topic "+quote.Name(name)+" does not exist today, so its lag at that time is unknown.")
		}
		return missing
	})
	r.fillPartitions(o, topics, commits, r.readLogsOf(ctx, topics))
	for i := range o.Partitions {
		o.Partitions[i].Leader, o.Partitions[i].Replication = nil, nil
	}
	return nil
}
