package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

var recordStallsMember = Rule{
	Code:     recordFails.Code,
	Signal:   "Or a member has stalled with a commit exactly at a record that is unlike those before it.",
	Explains: codes("group-stalled", "member-stalled", "partition-stalled"),
	Rivals: []Rival{{
		Cause: "The member hangs for another reason.", Check: "If its log has no error at that offset, take a thread dump.",
		Codes: codes("member-stalled", "group-stalled"),
	}},
	Check: checkRecordStallsMember,
}

func checkRecordStallsMember(g Group) Answer {
	stalls := list.Filter(g.Stalls, func(s measure.Stall) bool { return s.Proven() && scopeOf(g, s) >= oneMember })
	blocked := list.Filter(frozenIn(stalls), func(p *measure.Partition) bool { return standsAtOddRecord(g, p) })
	if len(blocked) == 0 || g.Rebalancing {
		return ruledOut
	}
	place := series(blocked, func(p *measure.Partition) string { return fmt.Sprintf("offset %d of %s", p.Position, nameOf(p)) })
	f := newFinding(StatusError, "The consumer cannot get past the record at %s, and reads none of its other partitions meanwhile.", place)
	f.note("No committed offset has advanced on %s %s.", Partitions(frozenIn(stalls)), g.Lasting(stalls[0].NoAdvanceFor))
	noteOddRecords(g, f, blocked)
	f.number("frozen_partitions", float64(len(frozenIn(stalls))))
	f.advise("Find the exception at "+place+" in its owner's log, and make the service handle that record. "+
		"In Spring, a failure to deserialize takes an ErrorHandlingDeserializer.", "")
	f.Remedies = append(f.Remedies, deadLetterOf(g))
	f.avoid("Do not restart it or add consumers: each new owner fails too.", neverReset)
	return holds(f).needing(shapesOf(frozenIn(stalls)))
}

// standsAtOddRecord leaves out the later records of the batch, among which some odd one is no rarity.
func standsAtOddRecord(g Group, p *measure.Partition) bool {
	return list.Any(g.Details.Records, func(s observation.RecordSample) bool {
		s.Shapes = list.Filter(s.Shapes, func(shape observation.Shape) bool { return shape.Offset <= p.Position })
		_, telling := oddity(s, p.Position)
		return s.PartitionID == p.PartitionID && telling
	})
}
