package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
)

var recordUnacknowledged = Rule{
	Code:   "partition-stalled",
	Signal: "SmallRye logs a record that is not acknowledged.",
	Unlike: "A hot partition, whose commit moves; a busy member, which reads its partitions in long turns.",
	Cure:   "Find what holds that partition.",
	Rivals: []Rival{{Cause: "That record is only slow.", Check: "See whether the log has moved on to another offset.", Codes: codes(Healthy)}},
	Check:  checkRecordUnacknowledged,
}

var partitionStalled = Rule{
	Code:   recordUnacknowledged.Code,
	Signal: "Or one commit is frozen with records waiting, while its owner has no backlog on its other partitions.",
	Rivals: onePartition.withCommonRivals(),
	Check:  checkPartitionStalled,
}

func checkPartitionStalled(g Group) Answer {
	return onePartition.checkStalls(g, failingOffsetCheck, func(stalls []measure.Stall) *Finding {
		frozen := frozenIn(stalls)
		f := newFinding(StatusError, "The committed offset on %s is stuck while the other partitions keep up. "+
			"Possible causes: a record that always fails, pause() without resume(), or a client bug.", Partitions(frozen))
		f.note("The committed offset on %s is %d.", nameOf(frozen[0]), frozen[0].Position)
		f.advise("Search the owner's log for that offset. With no error there, look for a pause() that has no resume(), or restart the owner.",
			"")
		f.Remedies = append(f.Remedies, deadLetter)
		return f
	})
}

func checkRecordUnacknowledged(g Group) Answer {
	const repeatsWithin = 60.0 // seconds, while the record is open
	for _, e := range slices.Backward(g.Logged.Of(observation.LogUnacknowledged)) {
		if p := g.Partition(e.PartitionID); p != nil && observation.ValueOf(p.Committed) > e.Offset || p == nil && e.Age > repeatsWithin {
			continue
		}
		f := newFinding(StatusError, "The commit on %s is frozen, because the record at offset %d was never acknowledged.",
			partitionName(e.PartitionID), e.Offset)
		f.note("SmallRye commits only up to the first record that is still open, and logged that this one is overdue (SRMSG18231).")
		f.advise("Find the path of the @Incoming method that neither acks nor nacks its message, or a stage that never completes.", "")
		f.avoid("Do not raise or turn off throttled.unprocessed-record-max-age.ms to silence it: the commit stays frozen.", neverReset)
		return holds(f)
	}
	return ruledOut
}
