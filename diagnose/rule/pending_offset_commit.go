package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var pendingOffsetCommit = Rule{
	Code:     "pending-offset-commit",
	Signal:   "Commits stand still, and an open transaction holds offsets of those partitions, so their new owner cannot fetch its position.",
	Unlike:   "The moment for which each transaction of a healthy exactly-once application holds its offsets.",
	Explains: codes("never-committed", "group-stalled", "member-stalled", "partition-stalled"),
	Cure:     "That transaction must commit or abort.",
	Rivals: []Rival{{
		Cause:    "The transaction is the present owner's, and is about to commit.",
		Check:    "Check again in a minute. If the committed offset has advanced, the transaction was not stuck.",
		Codes:    codes(Healthy),
		RuledOut: func(g Group) bool { return heldStalls(g)[0].Proven() },
	}},
	Check: checkPendingOffsetCommit,
}

func longStalls(g Group) []measure.Stall {
	return list.Filter(g.Stalls, func(s measure.Stall) bool { return s.NoAdvanceFor >= measure.ShortPause })
}

// heldStalls narrows them to the partitions whose offsets a transaction holds.
func heldStalls(g Group) (held []measure.Stall) {
	pending := observation.ValueOf(g.Details.Pending).Partitions
	for _, s := range longStalls(g) {
		if s.Frozen = list.Filter(s.Frozen,
			func(p *measure.Partition) bool { return slices.Contains(pending, p.PartitionID) }); len(s.Frozen) > 0 {
			held = append(held, s)
		}
	}
	return held
}

func checkPendingOffsetCommit(g Group) Answer {
	stalls, pending, needs := heldStalls(g), g.Details.Pending, observation.Needs{Pending: len(longStalls(g)) > 0}
	if len(stalls) == 0 {
		return ruledOut.needing(needs)
	}
	held := frozenIn(stalls)
	f := newFinding(StatusError, "An open transaction holds the group's offsets for %s, so a new owner cannot start reading there.",
		Partitions(held))
	if len(held) == len(measure.Waiting(g.Read)) && g.Total.Silence >= measure.ShortPause {
		f.Status = StatusStop
	}
	f.note("Offset fetches for those partitions return UNSTABLE_OFFSET_COMMIT, and no committed offset has advanced %s.",
		g.Lasting(stalls[0].NoAdvanceFor))
	f.number("frozen_seconds", stalls[0].NoAdvanceFor)
	end := Remedy{
		Action: "Let that producer finish, or restart it with the same transactional.id, which aborts the open transaction. " +
			"Otherwise the broker aborts it after the producer's transaction.timeout.ms.",
		Command:  "kafka-transactions.sh " + broker + " list",
		ReadOnly: true,
		Cost:     "An abort discards the transaction's records and offsets, so that work is done again.",
	}
	if pending.ProducerID != nil {
		f.note("The transaction belongs to %s.", transactionName(pending.TransactionalID, *pending.ProducerID))
	}
	if pending.TransactionalID != "" {
		end.Command = "kafka-transactions.sh " + broker + " describe --transactional-id " + quote.Shell(pending.TransactionalID)
	}
	f.Remedies = []Remedy{end}
	f.avoid("Do not restart or scale the consumers: each new owner waits too.", neverReset)
	return holds(f).needing(needs)
}
