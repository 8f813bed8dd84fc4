package sim

import (
	"math"
	"math/rand/v2"
	"sort"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

const (
	noCommit = -1
	noOffset = math.MaxInt64
)

// A partition is a log, and what the coordinator knows of it.
type partition struct {
	observation.PartitionID
	// number is its place among the partitions of all topics.
	number int
	topic  *scenario.Topic
	// fraction is its share of the topic's input, and phase keeps its arrivals out of step with the others'.
	fraction, phase float64
	// poison and openTransaction are the offsets of those records, or noOffset.
	poison, openTransaction int64

	committed int64
	// early is the last commit before the detailed part of the run.
	early record
	// holder has the partition now, and target is meant to. A target that has left stays until the next assignment.
	holder, target *member
}

func newPartitions(s scenario.Scenario, random *rand.Rand) []*partition {
	var all []*partition
	for i := range s.Topics {
		topic := &s.Topics[i]
		for index, fraction := range topic.Fractions() {
			p := &partition{
				PartitionID: observation.PartitionID{Topic: topic.Name, Index: int32(index)}, number: len(all), topic: topic,
				fraction: fraction, phase: random.Float64() * poissonRecords,
				poison: noOffset, openTransaction: noOffset, committed: noCommit, early: record{offset: noCommit},
			}
			if poison := s.Work.Poison; poison != nil && poison.Partition == p.number {
				p.poison = p.end(poison.At)
			}
			if txn := topic.Producer.Transactions; txn != nil && txn.Hang != nil && txn.Hang.Partition == index {
				p.openTransaction = p.end(txn.Hang.At)
			}
			all = append(all, p)
		}
	}
	return all
}

// written is the records due on a whole topic by a time.
func written(topic *scenario.Topic, t time.Duration) float64 {
	if t <= -topic.Backlog {
		return 0
	}
	return max(0, topic.Producer.Written(-topic.Backlog, t))
}

// stableAt is the time up to which a topic's transactions have ended.
func stableAt(topic *scenario.Topic, t time.Duration) time.Duration {
	if txn := topic.Producer.Transactions; txn != nil && t > 0 {
		return t.Truncate(txn.Every)
	}
	return t
}

// share is the partition's part of the records due on its topic.
func (p *partition) share(due float64) int64 {
	if p.topic.Producer.Poisson {
		return poissonCount(p.phase+due*p.fraction) - poissonCount(p.phase)
	}
	return int64(p.phase+due*p.fraction) - int64(p.phase)
}

// created counts the records that the producer has made by a time, whether or not it has sent them.
func (p *partition) created(t time.Duration) int64 { return p.share(written(p.topic, t)) }

// end is the high watermark at a time.
func (p *partition) end(t time.Duration) int64 { return p.created(p.topic.Producer.Pauses.Reached(t)) }

func (p *partition) lastStable(t time.Duration) int64 {
	return min(p.end(stableAt(p.topic, t)), p.openTransaction)
}

// writtenAt is the true time of a record, to the millisecond. It is past until if the record does not exist by then.
func (p *partition) writtenAt(offset int64, until time.Duration) time.Duration {
	at := func(step int) time.Duration { return time.Duration(step)*time.Millisecond - p.topic.Backlog }
	steps := int((until+p.topic.Backlog)/time.Millisecond) + 1
	return at(sort.Search(steps, func(step int) bool { return p.created(at(step)) > offset }))
}

// nextSurge is when records next become readable in bulk.
func nextSurge(topic *scenario.Topic, t time.Duration) time.Duration {
	next := never
	if bursts := topic.Producer.Bursts; bursts != nil {
		next = t.Truncate(bursts.Period) + bursts.Period
	}
	if txn := topic.Producer.Transactions; txn != nil {
		next = min(next, t.Truncate(txn.Every)+txn.Every)
	}
	for _, pause := range topic.Producer.Pauses {
		if pause.End() > t {
			next = min(next, pause.End())
		}
	}
	return next
}
