package rule

import (
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/text/quote"
)

var pendingOffsetCommit = Rule{
	Code:     "pending-offset-commit",
	Signal:   "Commits stand still, and an open transaction holds offsets of those partitions, so their new owner cannot fetch its position.",
	Unlike:   "The moment for which each transaction of a healthy exactly-once application holds its offsets.",
	Measures: []Measure{batchTime},
	Explains: []string{"never-committed", "group-stalled", "member-stalled", "partition-stalled"},
	Cure:     "That transaction must commit or abort.",
	check:    checkPendingOffsetCommit,
}

func checkPendingOffsetCommit(q *inquiry) answer {
	stalls := model.Filter(q.Stalls(), func(s model.Stall) bool { return s.Still >= model.Hiccup })
	q.needs.Pending = q.needs.Pending || len(stalls) > 0
	pending := q.Details.Pending
	if pending == nil {
		return ruledOut
	}
	var held []*model.Partition
	stalls = model.Filter(stalls, func(s model.Stall) bool {
		own := model.Filter(s.Frozen, func(p *model.Partition) bool { return slices.Contains(pending.Partitions, p.PartitionID) })
		held = append(held, own...)
		return len(own) > 0
	})
	if len(held) == 0 {
		return ruledOut
	}
	f := newFinding(StatusError, "An open transaction holds the group's offsets for %s, so a new owner cannot start reading there.", nameAll(held))
	if len(held) == len(model.Filter(q.Read, (*model.Partition).Waits)) && q.Total().Silence >= model.Hiccup {
		f.status = StatusStop
	}
	f.note("Offset fetches for those partitions return UNSTABLE_OFFSET_COMMIT, and no committed offset has advanced %s.", q.lasting(stalls[0].Still))
	f.number("frozen_seconds", stalls[0].Still)
	end := Remedy{
		Action:  "Let that producer finish, or restart it with the same transactional.id, which aborts the open transaction. Otherwise the broker aborts it after the producer's transaction.timeout.ms.",
		Command: "kafka-transactions.sh " + broker + " list",
		Cost:    "An abort discards the transaction's records and offsets, so that work is done again.",
	}
	if pending.ProducerID != nil {
		f.note("The transaction belongs to %s.", transactionName(pending.TransactionalID, *pending.ProducerID))
	}
	if pending.TransactionalID != "" {
		end.Command = "kafka-transactions.sh " + broker + " describe --transactional-id " + quote.Shell(pending.TransactionalID)
	}
	if !stalls[0].Proven() {
		f.rival("The transaction is the present owner's, and is about to commit.", "Check again in a minute. If the committed offset has advanced, the transaction was not stuck.", healthy)
	}
	f.Remedies = []Remedy{end}
	f.avoid("Do not restart or scale the consumers: each new owner waits too.", neverReset)
	return holds(f)
}
