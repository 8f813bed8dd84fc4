package rule

import (
	"fmt"
	"maps"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var recordFails = Rule{
	Code:   "poison-record",
	Signal: "A log shows failure after failure at one offset.",
	Unlike: "Members that outlast the poll interval; members that die at varying offsets; partitions that a busy member never reaches.",
	Explains: slices.Concat(
		codes("consumer-died", "rebalance-storm", "no-consumers", "rebalance-blocked", "unowned-partitions", "idle-members", "stale-offsets"),
		Symptoms),
	Cure: "The code must survive that record, or send it to a dead-letter topic.",
	Rivals: []Rival{{
		Cause: "Every record would fail, because a sink or a schema registry is down, or the deserializer is the wrong one.",
		Check: "Read the exception in the log.", Codes: codes("group-stalled"),
		// It takes a single record, a commit that stands before it, and no other partition behind.
		RuledOut: func(g Group) bool {
			all := failingRecords(g)
			othersBehind := func(p *measure.Partition) bool { return p.Unread > measure.DefaultBatch && p != all[0].waiting }
			return len(all) == 1 && all[0].waiting != nil && all[0].Kind != observation.LogBatchRetried && !list.Any(g.Read, othersBehind)
		},
	}},
	Check: checkRecordFails,
}

const (
	// repeatedFailures is more mentions than one failure leaves: a message, an exception and its cause.
	repeatedFailures = 4
	// repeatedRetries is more than Spring's error handler makes by default before it gives a record up.
	repeatedRetries = 10
	// stillFailing is how long before the end of its log a record may last have failed, since retries back off.
	stillFailing = 600.0
)

// A failingRecord is the last failure at an offset that no commit has passed.
type failingRecord struct {
	measure.Event
	count int
	// waiting is nil unless the partition's commit is known to stand at or before it.
	waiting *measure.Partition
}

func (r failingRecord) place() string {
	if r.Kind == observation.LogBatchRetried {
		return fmt.Sprintf("at or after offset %d of %s", r.Offset, partitionName(r.PartitionID))
	}
	return fmt.Sprintf("at offset %d of %s", r.Offset, partitionName(r.PartitionID))
}

func failingRecords(g Group) (all []failingRecord) {
	latest, skipped := map[observation.PartitionID]failingRecord{}, g.Logged.Of(observation.LogSkipped)
	for _, e := range g.Logged.Of(observation.LogBadRecord, observation.LogRetried, observation.LogBatchRetried) {
		if latest[e.PartitionID].Offset != e.Offset { // a consumer that fails at another offset has got past this one
			delete(latest, e.PartitionID)
		}
		givenUp := list.Any(skipped, func(s measure.Event) bool {
			return s.PartitionID == e.PartitionID && s.Offset >= e.Offset && !s.At.Before(e.At)
		})
		if e.Topic != "" && !givenUp {
			latest[e.PartitionID] = failingRecord{Event: e, count: latest[e.PartitionID].count + 1}
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(latest), observation.PartitionID.Compare) {
		if r, blocks := latest[id].against(g); blocks {
			all = append(all, r)
		}
	}
	return all
}

// against compares the record with its partition's commit. One failure is enough where that has since stood within a batch of it.
func (r failingRecord) against(g Group) (_ failingRecord, blocks bool) {
	enough := repeatedRetries
	if r.Kind == observation.LogBadRecord {
		enough = repeatedFailures
	}
	repeats := r.count >= enough && (!r.Timed() || r.BeforeEnd <= stillFailing)
	switch p := g.Partition(r.PartitionID); {
	case p == nil:
		return r, repeats && g.LagIsPartial
	case p.Committed == nil:
		return r, repeats
	case p.Log == nil || *p.Committed > r.Offset || r.Offset >= p.Log.End:
		return r, false
	default:
		r.waiting = p
		return r, repeats || g.Known.History && r.Offset-*p.Committed <= measure.DefaultBatch && p.Waited.Low >= measure.ShortestFault
	}
}

func checkRecordFails(g Group) Answer {
	all := failingRecords(g)
	if len(all) == 0 {
		return ruledOut
	}
	f := newFinding(StatusError, "The consumer cannot get past the record %s: it fails on it each time.", series(all, failingRecord.place))
	for _, r := range firstFew(all) {
		if p := r.waiting; p != nil {
			f.note("The commit on %s stands at %d, with %s waiting.", nameOf(p), *p.Committed, records(p.Unread))
		}
		f.note("The log shows at least %s %s.", words.Count(r.count, "failure"), r.place())
	}
	first := all[0]
	if f.number("frozen_partitions", float64(len(all))); first.Failure != nil {
		f.noteFailure(*first.Failure)
	}
	if f.Remedies = runbook(g, first.LogEvent, frameworkCure(g, first.Framework)); first.Kind == observation.LogBatchRetried {
		f.note("That may be only where its batch begins, so no skip is offered. The record at fault may be on any partition of the batch.")
		f.Remedies = []Remedy{nameRecordInBatch, springDeadLetter}
	}
	f.avoid("Do not change timeouts or add consumers: each new owner fails too.", neverReset)
	return holds(f)
}
