package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var openTransaction = Rule{
	Code:     "open-transaction",
	Signal:   "A commit rests at a last stable offset that has stood below the high watermark for several times as long as earlier transactions took.",
	Unlike:   "A poison record; the transactions of a job that ends them at each checkpoint.",
	Measures: []Measure{waitingTime, batchTime},
	Cure:     "The producer must commit or abort.",
	check:    checkOpenTransaction,
}

func checkOpenTransaction(q *inquiry) answer {
	resting := model.Filter(model.PartitionsIn(q.Working()), (*model.Partition).AtOpenTransaction)
	held := model.Filter(resting, func(p *model.Partition) bool {
		age := p.OpenFor()
		if age < model.ShortestFault {
			return false
		}
		limit := q.TransactionLimit(p)
		if age < limit {
			q.watch(q.Watched.Seconds() + limit - age + 1) // it will have ended, or be overdue
		}
		return age >= limit && p.LastMove() <= max(q.From, -model.ShortestFault)
	})
	if len(held) == 0 {
		if slices.ContainsFunc(resting, q.nearlyOverdue) {
			return open("A transaction has been open for longer than earlier ones. See whether it ends.", model.UsualTransaction)
		}
		return ruledOut
	}
	q.needs.Producers = model.IDs(firstFew(held))
	oldest := model.Most(held, 0, (*model.Partition).OpenFor)
	f := newFinding(StatusError, "A producer's transaction has been open for %s on %s, and read_committed consumers cannot read past it.", span(oldest), nameAll(held))
	for _, p := range firstFew(held) {
		producer := ""
		if i := slices.IndexFunc(q.Details.Transactions, func(txn observation.OpenTransaction) bool { return txn.PartitionID == p.PartitionID }); i >= 0 {
			producer = " The transaction belongs to " + transactionName(q.Details.Transactions[i].TransactionalID, q.Details.Transactions[i].ProducerID) + "."
		}
		f.note("On %s the group rests at the last stable offset, %d, with %s held back.%s", nameOf(p), p.Log.LastStable, records(p.Log.End-p.Log.LastStable), producer)
	}
	f.number("open_seconds", oldest)
	if model.Advance(held, q.From, 0) == 0 && oldest <= model.LongestTransaction || q.Brief() {
		f.rival("The producer keeps each transaction open for a long checkpoint, as Flink does.", "Compare its checkpoint interval with the transaction's age, or check again after one.", healthy)
	}
	f.Remedies = []Remedy{{
		Action:  "Find that producer and let it finish, or restart it with the same transactional.id, which aborts the open transaction.",
		Command: fmt.Sprintf("kafka-transactions.sh %s describe-producers --topic %s --partition %d", broker, quote.Shell(held[0].Topic), held[0].Index),
		Cost:    "An abort discards the transaction's records; the producer must send them again.",
	}}
	f.avoid("Do not switch to read_uncommitted, which delivers aborted records, and do not restart or scale the consumers.", neverReset)
	return holds(f)
}

// nearlyOverdue reports whether a transaction has held a partition for over half its limit.
func (q *inquiry) nearlyOverdue(p *model.Partition) bool {
	return p.AtOpenTransaction() && p.OpenFor() > model.ShortestFault && p.OpenFor() > q.TransactionLimit(p)/2
}

func transactionName(id string, producer int64) string {
	if id == "" {
		return fmt.Sprintf("producer id %d", producer)
	}
	return fmt.Sprintf("transactional id %s, producer id %d", quote.Name(id), producer)
}
